"""`methods.md` and `references.bib`: what a run did, as a manuscript would say it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import pandas as pd

from replications.benchmark.contests import Contest
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common.article import Article
from replications.common.data import PublicData
from replications.common.report.words import listed
from replications.suite.config import described
from replications.suite.departures import Departure, in_brief
from replications.suite.output.latex import escaped

_FAIR = "leak_free"
_MEASURES = {
    "events_warned": "the events warned of",
    "false_alarms_per_100_unit_days": "the rate of false alarms",
    "lead_hours": "the lead time",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "mae": "MAE",
    "rmse": "RMSE",
    "mape": "MAPE",
    "skill": "skill over a naive baseline",
    "coverage": "the coverage of prediction intervals",
    "interval_score": "the interval score",
    "log_score": "the log score",
}
_LIBRARIES = {
    "numpy": "NumPy",
    "pandas": "pandas",
    "scipy": "SciPy",
    "scikit-learn": "scikit-learn",
}
_ADDED = (".object", "._target_")
_OPENING = (
    "Made from this run's settings and data: read it before you use it. Citations are in "
    "Pandoc's form, and their works are in references.bib."
)


class Manuscript(NamedTuple):
    methods: str
    references: str


def manuscript(study: Study, run: Run, article: Article, record: Mapping[str, Any]) -> Manuscript:
    public = {data.name: data for data in study.public_data}.get(record["config"]["data"]["name"])
    scored = set(article.scores["protocol"].unique())
    contests = (c for c in study.contests if c.protocol.startswith(_FAIR) and c.protocol in scored)
    contest = next(contests, None)
    fair = article.scores[article.scores["protocol"] == (contest and contest.protocol)]
    tested = {name: run.methods.get(name) for name in fair["method"].unique()}
    label = article.design.label
    paragraph = [
        _data(run, record, public),
        _plain(article.design.split),
        *(
            [*_methods(tested, label, run, record), *_scoring(contest, article, fair)]
            if contest
            else []
        ),
        _plain(article.design.analysis),
        *_settings(study, record),
    ]
    if paper := article.design.paper:
        opening = f"We reimplemented the method of a published study [@{paper}]"
        paragraph.insert(
            0, opening + ", and also put it to a fair test." * bool(tested) + "." * (not tested)
        )
    lines = ["# Methods", "", f"<!-- {_OPENING} -->", "", " ".join(filter(None, paragraph))]
    if details := [*_details(tested, label)]:
        lines += ["", "## The methods in detail", "", *details]
    lines += ["", "## What was read and left out", ""]
    lines += [f"- {_plain(note)}" for note in [*article.data_notes, *run.data.notes]]
    text, works = "\n".join(lines) + "\n", works_on_file() | _software(record) | _data_set(public)
    keys = dict.fromkeys(re.findall(r"(?<!\\)@([\w-]+)", text))
    return Manuscript(text, "\n".join(works[key] for key in keys))


@cache
def works_on_file() -> dict[str, str]:
    """BibTeX entries by key."""
    text = files("replications.suite").joinpath("templates/references.bib").read_text("utf-8")
    return {found[1]: found[0] for found in re.finditer(r"(?ms)^@\w+\{([\w-]+),.*?^\}\n", text)}


def _plain(text: object) -> str:
    r"""Markdown that shows as the text itself.

    >>> print(_plain("<b>2*3</b> of air_temp [°C] @home"))
    \<b\>2\*3\</b\> of air_temp \[°C\] \@home
    """
    marks = r"[\\`*\[\]<>@$~^&]|(?<![^\W_])_|_(?![^\W_])|^[#+-]"
    return re.sub(marks, r"\\\g<0>", " ".join(str(text).split()))


def _cited(keys: Iterable[str]) -> str:
    return f" [{'; '.join(f'@{key}' for key in keys)}]" if keys else ""


def _data(run: Run, record: Mapping[str, Any], public: PublicData | None) -> str:
    data, keys = run.data, record["config"]["data"]
    sizes = listed(f"{len(table):,} in the table {name}" for name, table in data.tables.items())
    sizes = sizes.replace(" in ", " rows in ", 1)
    sizes = sizes.partition(" in ")[0] if len(data.tables) == 1 else sizes
    if public:
        whose = "the study's own set" if data.own else "the public set"
        return f"The data were {whose} {_plain(data.name)} [@data-{public.name}], with {sizes}."
    if data.origin != "synthetic":
        file = f" ({_plain(data.name)})" * (not record["command"].startswith("herdbench."))
        return f"The data{file} had {sizes}."
    effect = f", with its signal scaled by {keys['effect']:g}" * (keys["effect"] != 1)
    return f"The data were synthetic, from herdbench's generator{effect}, and had {sizes}."


def _methods(
    tested: Mapping[str, Any], label: Callable[[str], str], run: Run, record: Mapping[str, Any]
) -> Iterator[str]:
    names = (_plain(label(name)) + _cited(_works(method)) for name, method in tested.items())
    yield f"The fair test scored these methods: {'; '.join(names)}."
    failures = record["failed_tasks"]
    if lost := [name for name in run.methods if name not in tested and failures]:
        yield f"There is no score for {listed(map(_plain, lost))}."
    if failures:
        yield f"Fits that failed, and gave no result, numbered {len(failures):,}."


def _works(method: Any) -> list[str]:
    """A user's method may have an attribute of this name for its own ends."""
    keys = getattr(method, "references", ())
    return [key for key in keys if key in [*works_on_file()]] if isinstance(keys, tuple) else []


def _details(tested: Mapping[str, Any], label: Callable[[str], str]) -> Iterator[str]:
    for name, method in tested.items():
        is_ours = type(method).__module__.startswith("replications.")
        told = getattr(
            method, "description", "" if is_ours or method is None else described(method)
        )
        if told:
            yield f"- **{_plain(label(name))}.** {_plain(told)}"


def _scoring(contest: Contest, article: Article, fair: pd.DataFrame) -> Iterator[str]:
    kind = contest.kind
    units = _plain(article.design.units or kind.units)
    computed = set(fair.loc[fair["value"].notna(), "metric"])
    words = [said for name, said in _MEASURES.items() if name in computed - {kind.metric.name}]
    also = f"; others included {listed(words)}" * bool(words)
    yield f"The main measure was the {_plain(kind.metric.label)}{also}."
    main = fair[(fair["metric"] == kind.metric.name) & (fair["unit"] == "all")]
    main = main[main["horizon"].isna() & main["low"].notna()]
    if main.empty:
        yield f"There were too few {units} for confidence intervals."
        return
    count = " to ".join(dict.fromkeys(f"{n:,.0f}" for n in (main["n"].min(), main["n"].max())))
    yield (
        f"Confidence intervals (95 %) take {units} as the independent units (n = {count}). They "
        "are Student's t intervals from the infinitesimal jackknife"
        + " (Wilson's for proportions)"
        * bool({"sensitivity", "coverage"} & computed)
        + ", widened for skewness, and for cross-validation wherever a held-out unit also trained "
        "the models that scored the others."
    )


def _settings(study: Study, record: Mapping[str, Any]) -> Iterator[str]:
    config, versions = record["config"], record["versions"]
    changed = [Departure(**d) for d in record["departures"] if d["key"] not in ("engine", "only")]
    # What a task was asked, and a method that was added, are told elsewhere.
    told = {d for d in changed if d.is_choice and (study.is_task or d.key.endswith(_ADDED))}
    changed = [d for d in changed if d not in told and d.applies_to(config["only"])]
    full = (
        "the task's full defaults" if study.is_task else "herdbench's full settings for the study"
    )
    if changed:
        phrases = (phrase for departure in changed for phrase in in_brief([departure]))
        yield f"The run departed from {full}: {_plain('; '.join(phrases))}."
    if study.engines:
        yield f"The engine was “{config['engine']}” ({_plain(study.engines[config['engine']])})."
    libraries = listed(f"{name} {versions[key]}" for key, name in _LIBRARIES.items())
    yield (
        f"The analysis used herdbench {versions['herdbench']} [@herdbench] with profile "
        f"{config['profile']} and seed {record['seed']}, on Python {versions['python']} with "
        f"{libraries}."
    )


def _software(record: Mapping[str, Any]) -> dict[str, str]:
    return _misc(
        "herdbench",
        author="{The herdbench contributors}",
        title="{herdbench}",
        note=f"Software, version {escaped(record['versions']['herdbench'])}",
    )


def _data_set(data: PublicData | None) -> dict[str, str]:
    if not data:
        return {}
    return _misc(
        f"data-{data.name}",
        key=escaped(data.name),
        title=f"{{{escaped(data.name)} ({escaped(data.description.removesuffix('.'))})}}",
        note=f"Data set. Credit: {escaped(data.credit.removesuffix('.'))}",
        url=data.base_url,
    )


def _misc(name: str, **fields: str) -> dict[str, str]:
    lines = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items())
    return {name: f"@misc{{{name},\n{lines}}}\n"}
