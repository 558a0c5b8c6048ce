"""A table as LaTeX, rounded as on the page, and laid out to fit a page at a readable size."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replications.common.article import Table
from replications.suite.pages import Cell, columns, title_of

PREAMBLE = r"\usepackage[T1]{fontenc} \usepackage{array,booktabs,longtable}"
# In em of \footnotesize. The narrowest line of LaTeX's own classes is 39.
_LINE, _GAP, _NARROWEST_PROSE, _WIDEST_WORD = 38.5, 1.0, 9.0, 15.0
_MOST_LINES_IN_A_FLOAT = 32

_GREEK = {
    letter: "$\\" + (name.title() if letter.isupper() else name).replace("amda", "ambda") + "$"
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower()]
}
_MATHS = {
    **{"−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "≤": r"\leq", "≥": r"\geq"},
    **{"≈": r"\approx", "≠": r"\neq", "→": r"\rightarrow", "←": r"\leftarrow", "∞": r"\infty"},
    **{"√": r"\surd", "′": "'", "µ": r"\mu", "<": "<", ">": ">", "|": "|", "⁻": "^-"},
    **{digit: f"^{n}" for n, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{digit: f"_{n}" for n, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_SPELT = {
    **_GREEK,
    **{sign: f"${formula}$" for sign, formula in _MATHS.items()},
    **{sign: f"\\{sign}" for sign in "&%$#{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # which the end of a row would take as its own
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{'"': r"\textquotedbl{}", "`": r"\textasciigrave{}", "°": r"\textdegree{}", "\xa0": "~"},
    **{sign: f"{sign}{{}}" for sign in "-,"},  # two in a row would become another sign
    **{"_": r"\_\allowbreak{}", "–": "--", "—": "---", "…": r"\dots{}"},
}
_MOST_ROWS = 1000  # some twenty pages
_IN_T1 = re.compile(r"[ -~¡-ſ‘’“”€‰](?<![ĦħĸĿŀŉŦŧſ])")


class _Column(NamedTuple):
    cells: list[Cell]
    least: float
    """Its width with every line broken that can be."""
    most: float


def latex(table: Table, source: str) -> str:
    """For `\\input`. A wide table comes in parts, which repeat the columns that name a row."""
    parts = list(_parts([_measured(cells) for cells in columns(table, _MOST_ROWS)]))
    title = escaped(title_of(table))
    cut = f" The first {_MOST_ROWS:,} rows are shown." * (len(table.frame) > _MOST_ROWS)
    caption = escaped(f"{table.caption} {table.source or source}.{cut}")
    lines = [f"% Needs {PREAMBLE}"]
    for number, part in enumerate(parts, 1):
        which = f" (part {number} of {len(parts)})" * (len(parts) > 1)
        text = f"{caption}{which}" if number == 1 else f"Continued{which}."
        label = f"tab:{table.name}" + f"-{number}" * (number > 1)
        lines += _environment(part, rf"\caption[{title}{which}]{{{text}}}\label{{{label}}}")
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    r"""
    >>> print(escaped("−2 °C, 5 % of ρ & Køge"))
    $-$2 \textdegree{}C, 5 \% of $\rho$ \& Køge
    """
    text = re.sub(r"[\x00-\x20\x7f]+", " ", unicodedata.normalize("NFC", text))
    text = re.sub(r"(?<![^ (=])-(?=\d)", "−", text)
    return re.sub(r"-(?=-)|,(?=,)|[^-,a-zA-Z0-9 .()]", lambda found: _spelt(found[0]), text)


def _spelt(sign: str) -> str:
    if sign in _SPELT or _IN_T1.match(sign):
        return _SPELT.get(sign, sign)
    # XeLaTeX and LuaLaTeX take any letter. pdfLaTeX would stop, so it gets the letter's number.
    return rf"{{\ifdefined\Umathchar {sign}\else(U+{ord(sign):04X})\fi}}"


def _width(text: str) -> float:
    """A little more than Computer Modern needs."""
    narrow, wide = len(re.findall(r"[ .,()ilft]", text)), len(re.findall(r"[A-Zmw%]|[^ -~]", text))
    return 0.52 * len(text) - 0.17 * narrow + 0.3 * wide + 0.1


def _measured(cells: list[Cell]) -> _Column:
    heading, texts = cells[0].text, {cell.text for cell in cells[1:]}
    most = max(map(_width, texts), default=0)
    # An interval may stand under its value, but is never broken.
    breaks = r" (?=\()" if cells[0].numeric else r" |(?<=_)"
    pieces = [*re.split(r" |(?<=_)", heading), *(p for t in texts for p in re.split(breaks, t))]
    least = min(max(map(_width, pieces)), _WIDEST_WORD * (1 + cells[0].numeric))
    if not cells[0].numeric:
        least = max(least, min(most / 2, _NARROWEST_PROSE))
    return _Column(cells, least, max(least, most, min(_width(heading), _NARROWEST_PROSE)))


def _needed(part: Sequence[_Column]) -> float:
    return sum(column.least + _GAP for column in part) - _GAP


def _parts(every: Sequence[_Column]) -> Iterator[list[_Column]]:
    names = list(every[:1])
    for column in every[1:]:
        rows = list(zip(*(name.cells for name in names), strict=True))
        if len(set(rows)) == len(rows) or _needed([*names, column]) > _LINE * 0.6:
            break
        names.append(column)
    part = list(names)
    for column in every[len(names) :]:
        if len(part) > len(names) and _needed([*part, column]) > _LINE:
            yield part
            part = list(names)
        part.append(column)
    if part:
        yield part


def _widths(part: Sequence[_Column]) -> list[float]:
    """The spare room goes first to those that need little of it to stay on one line."""
    widths, spare = [column.least for column in part], max(_LINE - _needed(part), 0)
    order = sorted(range(len(part)), key=lambda n: part[n].most - part[n].least)
    for done, n in enumerate(order):
        more = min(part[n].most - part[n].least, spare / (len(part) - done))
        widths[n], spare = widths[n] + more, spare - more
    return widths


def _environment(part: Sequence[_Column], caption: str) -> list[str]:
    widths = _widths(part)
    form = "".join(
        rf">{{\ragged{'left' if column.cells[0].numeric else 'right'}\arraybackslash}}"
        f"p{{{width:.1f}em}}"
        for column, width in zip(part, widths, strict=True)
    )
    heading, *rows = zip(*(column.cells for column in part), strict=True)
    head = [r"\toprule", " & ".join(escaped(cell.text) for cell in heading) + r" \\", r"\midrule"]
    body = [" & ".join(map(_cell, row)) + r" \\" for row in rows]
    style = rf"\footnotesize\setlength{{\tabcolsep}}{{{_GAP / 2}em}}"
    heights = (
        max(
            1 + _width(cell.text) // (width + 0.01) for cell, width in zip(row, widths, strict=True)
        )
        for row in rows[: _MOST_LINES_IN_A_FLOAT + 1]
    )
    if sum(heights) <= _MOST_LINES_IN_A_FLOAT:
        return [
            *[r"\begin{table}[htbp]", caption, rf"\smallskip\centering{style}"],
            *[rf"\begin{{tabular}}{{@{{}}{form}@{{}}}}", *head, *body, r"\bottomrule"],
            *[r"\end{tabular}", r"\end{table}"],
        ]
    return [
        rf"{{{style}\setlength{{\LTcapwidth}}{{\linewidth}}",
        *[rf"\begin{{longtable}}{{@{{}}{form}@{{}}}}", caption + r" \\", *head, r"\endfirsthead"],
        *[*head, r"\endhead", r"\bottomrule", r"\endfoot", *body, r"\end{longtable}}"],
    ]


def _cell(cell: Cell) -> str:
    text = escaped(cell.text)
    return re.sub(r" (?!\()", "~", text) if cell.numeric else text
