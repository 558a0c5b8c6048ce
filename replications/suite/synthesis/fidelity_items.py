"""The words, tables and figures of a fidelity page or section."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from replications.benchmark.simulation import Fidelity
from replications.common.article import Figure, Item, Section, Table
from replications.suite.synthesis import fidelity_figures
from replications.suite.synthesis.assessment import Comparison
from synthetic.fidelity.parameters import flatten, source_of
from synthetic.fidelity.records import MOST_RECORDS
from synthetic.fidelity.statistics import LEVEL, Agreement

SYNTHETIC = "Synthetic data"
BOTH = "Real data beside synthetic data"
_MOST_NAMED = 6
_MATCHED = " within sampling error."


def parameter_table(fidelity: Fidelity, parameters: Any) -> Table:
    """A value that is not the default one was estimated for a twin."""
    defaults, rows = dict(flatten(fidelity.parameters)), []
    for name, value in flatten(parameters):
        kind, meaning = source_of(name, fidelity.sources)
        is_default = name in defaults and defaults[name] == value
        rows.append(
            (name, _shown(value), kind if is_default else "estimated for the twin", meaning)
        )
    frame = pd.DataFrame(rows, columns=["Parameter", "Value", "Source", "Meaning"])
    caption = (
        "Published: printed in the study. Estimated: from its printed numbers or raw data. "
        "Another herd: estimated from other real animals, where the study says nothing. "
        "Assumed: our choice, where no data tell."
    )
    if fidelity.limits and parameters == fidelity.parameters:
        caption += f" {fidelity.limits}"
    return Table("generator_parameters", caption, frame, source=SYNTHETIC)


def answer(sections: Sequence[Section]) -> str:
    """The first sentence on each set of statistics."""
    texts = (item for section in sections for item in section.items if isinstance(item, str))
    return " ".join(text.partition(_MATCHED)[0] + _MATCHED for text in texts if _MATCHED in text)


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    return f"{value:z.4g}" if isinstance(value, float) else str(value)


def _agreement_items(
    name: str, found: Sequence[Agreement], reference: str, whose: str, source: str
) -> list[Item]:
    judged = [a for a in found if not math.isnan(a.generated + a.tolerance)]
    misses = [a.name for a in judged if not a.holds]
    named = "; ".join(misses[:_MOST_NAMED]) + ("; and more" if misses[_MOST_NAMED:] else "")
    summary = (
        f"The synthetic data match {len(judged) - len(misses)} of {len(judged)} {whose}{_MATCHED}"
        + (f" They do not match: {named}." if misses else "")
        + (
            f" {len(found) - len(judged)} more cannot be computed on these data."
            if found != judged
            else ""
        )
    )
    frame = pd.DataFrame(
        [a[:4] for a in found], columns=["Statistic", reference, "Generated", "Tolerance"]
    )
    frame["Within"] = [a.holds if a in judged else None for a in found]
    caption = (
        f"The tolerance is a {100 * LEVEL:.0f} % margin of sampling error, so about one statistic "
        "in a hundred falls outside it by chance. A match means little where it is wide."
    )
    return [summary, Table(name, caption, frame, source=source)]


def published_items(found: Sequence[Agreement]) -> list[Item]:
    printed = [a for a in found if not a.other_herd]
    items = _agreement_items(
        "published_statistics", printed, "Published", "published statistics", SYNTHETIC
    )
    if borrowed := [a for a in found if a.other_herd]:
        whose = "statistics of another herd (which stand in for what the study does not print)"
        items += _agreement_items("other_herd_statistics", borrowed, "Another herd", whose, BOTH)
    return items


def comparison_items(comparison: Comparison) -> list[Item]:
    series = [
        {"Variable": name, "Data": side, **summary.numbers}
        for name, summaries in comparison.series.items()
        for side, summary in zip(("real", "synthetic"), summaries, strict=True)
    ]
    pairs = comparison.correlations.rename(columns=str.title)
    pairs = pairs.rename_axis(["First", "Second"]).reset_index()
    return [
        *_agreement_items(
            "real_statistics", comparison.statistics, "Real", "statistics of the real data", BOTH
        ),
        Figure(
            "real_and_synthetic",
            "Each variable in the real and the synthetic data. Autocorrelation pools all animals, "
            "so lasting differences between them raise it.",
            partial(fidelity_figures.series_summaries, comparison.series, comparison.step),
            BOTH,
        ),
        Table(
            "levels_and_gaps",
            f"Gaps are counted inside each record, in steps of {comparison.step}.",
            pd.DataFrame(series),
            2,
            BOTH,
        ),
        Figure(
            "correlations_compared",
            f"One point for each pair of numbers in a record, which is {comparison.record}.",
            partial(fidelity_figures.correlations, comparison.correlations),
            BOTH,
        ),
        Table("correlation_pairs", "The same pairs.", pairs, 2, BOTH),
        *_classifier_items(comparison),
        *_transfer_items(comparison),
        *_distance_items(comparison),
    ]


def _classifier_items(comparison: Comparison) -> list[Item]:
    auc, alike = comparison.auc, comparison.auc_between_draws
    frame = pd.DataFrame(
        [("Real and synthetic", auc, auc.n), ("Two synthetic sets", alike, alike.n)],
        columns=["Told apart", "AUC", "Groups"],
    )
    return [
        f"A random forest tells real records from synthetic ones with an AUC of {auc.text()}. "
        f"At 1 it could always tell them apart. Compare that with {alike.text()}, its AUC between "
        "two synthetic sets, which can lie under 0.5. The generator was fitted to these real "
        "records, which flatters it.",
        Table(
            "real_or_synthetic",
            "Whole pens or animals are held out, and the 95 % interval is over those, where there "
            f"are five or more. At most {MOST_RECORDS:,} records of each side are used.",
            frame,
            2,
            BOTH,
        ),
    ]


def _transfer_items(comparison: Comparison) -> list[Item]:
    if not comparison.transfer:
        return ["There are too few records to train on synthetic data and test on real data."]
    frame = pd.DataFrame(
        [
            (name, *t, t.synthetic_trained / t.real_trained)
            for name, t in comparison.transfer.items()
        ],
        columns=["Predicted", "Trained on real", "Trained on synthetic", "Mean only", "Ratio"],
    )
    caption = (
        "RMSE of a random forest on held-out real animals, and the ratio of synthetic to real "
        "training. The generator's parameters come from all the real data, which flatters it. "
        "Where the mean does as well, the ratio shows little."
    )
    return [Table("train_on_synthetic", caption, frame, source=BOTH)]


def _distance_items(comparison: Comparison) -> list[Item]:
    names = {"synthetic": "A synthetic record", "real": "A real record of another animal"}
    frame = comparison.distances.rename(names).reset_index()
    frame.columns = ["From", "Least", "5th percentile", "Median", "Share identical"]
    caption = (
        "Distance to the nearest real record, in standard deviations. The generator is given "
        "summary parameters and no row, so any closeness is by chance; the second line shows how "
        "close real animals come to each other. This is no formal guarantee of privacy."
    )
    return [Table("nearest_real_record", caption, frame, source=BOTH)]
