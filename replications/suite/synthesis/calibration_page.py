"""The page on each protocol's bias."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.tasks.report import figures
from replications.common.article import Figure, Item, Section, Table
from replications.common.intervals import Estimate
from replications.common.report import prose
from replications.common.report.words import listed
from replications.suite.output.documents import Document
from replications.suite.synthesis.calibrated import SLIGHT, Bias, Calibrated, Summaries
from replications.suite.synthesis.calibration_figures import (
    Gap,
    claims_figure,
    gaps_figure,
    sizing_figure,
)
from replications.suite.synthesis.trials import against_chance, against_nominal

TRIALS = "trials.csv"


def calibration_page(
    studies: Sequence[Calibrated], repeats: int, command: str, failures: Sequence[str]
) -> Document:
    studies = [study for study in studies if len(study.trials)]
    gravest = {study.name: pair for study in studies if (pair := _gravest(study))}
    by_ruling: dict[str, list[str]] = {}
    for study in (study for study in studies if study.name in gravest):
        proviso = study.calibration.proviso
        called = _spaced(study.name) + f" ({proviso})" * bool(proviso)
        by_ruling.setdefault(gravest[study.name][0].ruling, []).append(called)
    verdicts = [f"“{study.title}”. {_verdict(study, gravest.get(study.name))}" for study in studies]
    how = prose.paragraphs(__package__, "how", slight=SLIGHT)
    sections = [
        Section("Is each protocol biased?", [*verdicts, *([_gaps(gravest)] if gravest else [])]),
        Section(f"Repeats that failed: {len(failures)}", failures[:20]),
        Section(
            "How bias is measured", [*how, f"Every repeat is in {TRIALS}. Made with: {command}"]
        ),
        Section("With nothing to predict", [_zero_effect(studies)] if studies else []),
        *map(_section, studies),
    ]
    values = {"published": gravest, "by_ruling": by_ruling, "listed": listed}
    return Document(
        "Are the published ways of testing biased?" if gravest else "Is the fair test biased?",
        f"Synthetic data, {repeats} repeats for each strength of signal. This page checks ways of "
        "testing a method. It does not show how large the bias is on a paper's own animals.",
        "Synthetic data",
        [section for section in sections if section.items],
        prose.paragraph(__package__, "answer", **values, **_with_no_signal(studies)),
        "bias" if gravest or not studies else f"{studies[0].name}_claims",
        (TRIALS,),
    )


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def _gravest(study: Calibrated) -> tuple[Bias, Bias] | None:
    """The published protocol's gravest bias, and the fair test's in the same case."""
    for paper in study.biases("paper")[:1]:
        for fair in study.biases("fair"):
            if (fair.measure, fair.effect) == (paper.measure, paper.effect):
                return paper, fair
    return None


def _verdict(study: Calibrated, gravest: tuple[Bias, Bias] | None) -> str:
    paper, fair = gravest or (None, None)
    values = {"s": study, "paper": paper, "fair": fair} | _with_no_signal([study])
    return prose.paragraph(__package__, "study", **values)


def _with_no_signal(studies: Sequence[Calibrated]) -> dict[str, Any]:
    """What the prose says of the fair test."""
    cases = [
        (against_chance(zero["fair"], study.measures[name]), 100 * zero["coverage"].value)
        for study in studies
        for name, by_effect in study.by_effect().items()
        if (zero := by_effect.get(0))
    ]
    shares = sorted(round(share) for _, share in cases if not math.isnan(share))
    ends = dict.fromkeys(map(str, shares[:1] + shares[-1:]))
    return {
        "judged": sum(place != "not judged" for place, _ in cases),
        "lucky": sum(place == "better than chance" for place, _ in cases),
        "coverage": f"{' to '.join(ends)} %" if shares else "",
    }


def _gaps(gravest: dict[str, tuple[Bias, Bias]]) -> Figure:
    gaps = {
        _spaced(name).capitalize(): Gap(
            paper.measure.label + f", at effect {paper.effect:g}" * bool(paper.effect),
            (paper.score.value, paper.truth),
            (fair.score.value, fair.truth),
        )
        for name, (paper, fair) in gravest.items()
    }
    caption = (
        "The score that each way of testing gives, beside the true score of the same model: the "
        "longer the line, the larger the bias. Unless an effect is named, there is nothing to "
        "predict. Where a study has two measures and one is biased, that one is drawn."
    )
    return Figure("bias", caption, partial(gaps_figure, gaps), title="Each test against the truth")


def _percent(estimate: Estimate) -> Estimate:
    return Estimate(100 * estimate.value, 100 * estimate.low, 100 * estimate.high, estimate.n)


def _of_protocols(rows: list[dict]) -> pd.DataFrame:
    """Without the published protocol's columns, where no row has one."""
    table = pd.DataFrame(rows)
    if len(table) and table["Published protocol"].isna().all():
        return table.drop(
            columns=["Published protocol", "Its truth", "Published bias"], errors="ignore"
        )
    return table


def _zero_effect(studies: Sequence[Calibrated]) -> Table:
    rows = [
        {
            "Study": _spaced(study.name),
            "Score": study.measures[name].label,
            "Chance": study.measures[name].chance,
            "Published protocol": zero["paper"].value,
            "Its truth": zero["paper_truth"].value,
            "Fair protocol": zero["fair"].value,
            "The fair score is": against_chance(zero["fair"], study.measures[name]),
            "Coverage (%)": _percent(zero["coverage"]),
            "The coverage is": against_nominal(zero["coverage"]),
        }
        for study in studies
        for name, by_effect in study.by_effect().items()
        if (zero := by_effect.get(0))
    ]
    caption = (
        "The score that each protocol gives when there is nothing to predict. Coverage is how "
        "often the fair test's 95 % confidence interval holds the truth; its brackets show how "
        "far the number of repeats leaves that open. A score without a chance level is not judged."
    )
    digits = {"Chance": 1, "Coverage (%)": 0}
    return Table("zero_effect", caption, _of_protocols(rows), digits, title="Scores on pure noise")


def _section(study: Calibrated) -> Section:
    calibration, name = study.calibration, study.name
    by_effect, by_size = study.by_effect(), study.by_size(calibration.sizing_effect)
    labels = {key: measure.label for key, measure in study.measures.items()}
    bias = [
        {
            "Score": labels[key],
            "Effect": effect,
            "Published protocol": s["paper"].value,
            "Published bias": s["paper_bias"],
            "Fair protocol": s["fair"].value,
            "Fair bias": s["fair_bias"],
            "Coverage (%)": _percent(s["coverage"]),
            "Repeats with an interval": s["coverage"].n,
        }
        for key, cases in by_effect.items()
        for effect, s in cases.items()
    ]
    precision = [
        {
            "Score": labels[key],
            calibration.unit.title(): size,
            "Repeats": s["fair"].n,
            "Half-width of the interval": s["half_width"].value,
            "RMS error": s["rms_error"].value,
        }
        for key, cases in by_size.items()
        for size, s in cases.items()
    ]
    digits = {"Coverage (%)": 0}
    shared_error = (
        " One fresh sample serves all repeats and effects, so its own sampling error shifts every "
        "bias alike, and is in no interval."
    ) * bool(calibration.reference)
    sizing = (
        f"How precisely a trial with so many {calibration.unit} would measure the fair score, "
        f"at effect {calibration.sizing_effect:g}. Read off the size that gives the precision "
        "you need; it holds as far as the generator's assumptions do."
    )
    claims = (
        f"Each protocol's score and the truth, with {calibration.size} {calibration.unit}: "
        "means over the repeats, with 95 % intervals for the scores."
    )
    draw, called = partial(claims_figure, by_effect, study.measures), _spaced(name).capitalize()
    scores = [Figure(f"{name}_claims", claims, draw, title=f"{called}: scores and truth")]
    by_units = f"{called}: precision by number of {calibration.unit}"
    sizes: list[Item] = [
        Figure(
            f"{name}_sizing",
            sizing,
            partial(sizing_figure, by_size, labels, calibration.unit),
            title=by_units,
        ),
        Table(
            f"{name}_precision",
            "The figure's numbers.",
            pd.DataFrame(precision),
            title=f"{called}: precision",
        ),
    ]
    if calibration.every_method:  # a panel for each method would not fit on the page
        scores = [_methods_figure(study, by_effect)]
        sizes = [Table(f"{name}_precision", sizing, pd.DataFrame(precision), title=by_units)]
    items: list[Item] = [
        calibration.method,
        *(f"{measure.label}: {measure.meaning}" for measure in calibration.measures.values()),
        *scores,
        Table(
            f"{name}_bias",
            "Bias is a protocol's score minus the true score. Coverage is how often the fair "
            f"test's 95 % confidence interval holds the truth.{shared_error}",
            _of_protocols(bias),
            digits,
            title=f"{called}: bias",
        ),
        *sizes,
        _coverage_table(study),
    ]
    return Section(study.title, items)


def _methods_figure(study: Calibrated, by_effect: Summaries) -> Figure:
    calibration = study.calibration

    def scores(key: str, effect: float) -> list[Estimate]:
        own = (by_effect[f"{key} {name}"].get(effect) for name in study.methods)
        return [summary["fair"] if summary else Estimate(np.nan) for summary in own]

    panels = [
        figures.Panel(
            measure.label,
            {f"Effect {effect:g}": scores(key, effect) for effect in calibration.effects},
            {} if measure.chance is None else {"Chance": measure.chance},
        )
        for key, measure in calibration.measures.items()
    ]
    caption = (
        f"Each method's fair score with {calibration.size} {calibration.unit}: the mean over the "
        "repeats, with its 95 % interval."
    )
    draw = partial(figures.rows, list(study.methods.values()), panels)
    return Figure(f"{study.name}_claims", caption, draw, title=f"{study.name.capitalize()}: scores")


def _coverage_table(study: Calibrated) -> Table:
    calibration = study.calibration
    effect, unit = calibration.sizing_effect, calibration.unit
    columns = {"Nothing to predict": study.by_size(0), f"Effect {effect:g}": study.by_size(effect)}
    sizes = sorted({calibration.size, *calibration.other_sizes})
    rows = [
        {"Score": measure.label, unit.title(): size}
        | {
            title: _percent(cases[name][size]["coverage"])
            for title, cases in columns.items()
            if size in cases[name]
        }
        for name, measure in study.measures.items()
        for size in sizes
    ]
    caption = (
        f"Coverage by the number of {unit}: the percentage of the fair protocol's 95 % intervals "
        "that hold the truth. Under 95, intervals are too narrow, and above it too wide. The "
        "brackets show how far so few repeats leave that open (a binomial 95 % interval)."
    )
    return Table(
        f"{study.name}_coverage",
        caption,
        pd.DataFrame(rows),
        0,
        title=f"{_spaced(study.name).capitalize()}: coverage",
    )
