"""Links for what a page's text mentions, and a key to the abbreviations that it uses."""

import re
from collections.abc import Collection, Iterable, Mapping
from urllib.parse import quote

from markupsafe import Markup, escape

_MENTION = re.compile(
    r"\b(?P<kinds>Tables|Figures) (?P<numbers>S?\d+[a-z]?(?:(?:, | and | to )S?\d+[a-z]?\b)*)"
    r"|\b(?P<numbered>(?:Table|Figure) S?\d+)[a-z]?\b"
    r"|“(?P<title>[^“”]+)”"
    r"|(?:\bdoi:|https://doi\.org/)(?P<doi>10\.\d{4,}/[\w./()-]*\w)"
    r"|(?<![\w/=.'])(?P<file>\w+\.(?:csv|json|md|bib))\b"
)
_USUAL = {
    "AUC": "area under the ROC curve, where 0.5 is chance and 1 is perfect",
    "Challenger": "our own method, which we designed for herdbench",
    "CUSUM": "cumulative sum of a sensor's departures from its usual level",
    "EWMA": "exponentially weighted moving average",
    "DLM": "dynamic linear model",
    "MAE": "mean absolute error",
    "MAPE": "mean absolute percentage error",
    "MRE": "mean relative error",
    "MSE": "mean squared error",
    "RMSE": "root mean squared error",
    "R²": "share of the variance that is explained",
    "BIC": "Bayesian information criterion, where lower is better",
    "HMM": "hidden Markov model",
    "LSTM": "long short-term memory network",
    "GLM": "generalised linear model",
    "GBM": "gradient boosted trees",
    "DNN": "deep neural network",
    "RF": "random forest",
    "sd": "standard deviation",
}


class Linker:
    """Escapes a text, and links the exhibits, sections, files and DOIs that it names.

    >>> link = Linker({"Table 3": "table3"}, ["scores.csv"])
    >>> print(link("<Tables 2 and 3b> are in scores.csv."))
    &lt;Tables 2 and <a href="#table3">3b</a>&gt; are in <a href="scores.csv">scores.csv</a>.
    """

    def __init__(self, anchors: Mapping[str, str], files: Collection[str]) -> None:
        """`anchors` are ids on the page, by title. `files` lie beside the page."""
        self._anchors, self._files = anchors, files

    def __call__(self, text: str, here: str = "") -> Markup:
        """`here` is the id of the exhibit that holds the text, which does not link to itself."""
        parts, end = [], 0
        for found in _MENTION.finditer(text):
            parts += [text[end : found.start()], self._mention(found, here)]
            end = found.end()
        return Markup().join([*parts, text[end:]])

    def cell(self, text: str, here: str) -> Markup:
        """A table's cell, which links only if all of it is a numbered section's title."""
        return self._to(text, text if re.match(r"\d+\. ", text) else "", here)

    def _mention(self, found: re.Match[str], here: str) -> Markup:
        if found["kinds"]:
            kind, pieces = found["kinds"][:-1], re.split(r"(S?\d+[a-z]?)", found[0])
            titles = (f"{kind} {piece.rstrip('abcdefgh')}" for piece in pieces)
            return Markup().join(self._to(*pair, here) for pair in zip(pieces, titles, strict=True))
        if found["doi"]:
            return anchor(f"https://doi.org/{quote(found['doi'])}", found[0])
        if found["file"] in self._files:
            return anchor(found["file"], found[0])
        return self._to(found[0], found["numbered"] or found["title"], here)

    def _to(self, text: str, title: str, here: str) -> Markup:
        id = self._anchors.get(title, here)
        return escape(text) if id == here else anchor(f"#{id}", text)


def anchor(address: str, text: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(address, text)


def used(texts: Iterable[str], terms: Mapping[str, str] = _USUAL) -> dict[str, str]:
    """The abbreviations and terms that stand in these texts.

    >>> used(["The RMSE of the GLMs"])
    {'RMSE': 'root mean squared error'}
    """
    text = " ".join(texts)
    return {k: v for k, v in terms.items() if re.search(rf"(?<!\w){re.escape(k)}(?!\w)", text)}
