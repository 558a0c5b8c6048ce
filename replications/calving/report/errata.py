"""Slips in the paper, and remarks on what is no error, each recomputed from its numbers."""

from itertools import product

import numpy as np
import pandas as pd

from replications.calving import hmm
from replications.calving.levels import HIGH, LOW
from replications.calving.printed_heifer import (
    WorkedExample,
    printed,
    printed_accuracy,
    printed_schedule,
)
from replications.calving.report.labels import paragraphs
from replications.common.article import Erratum

TYPING_SLIP = "Section 2.4, stationary vector of P"
_INTERVALS, _HOURS = 24, 72


def errata(example: WorkedExample) -> list[Erratum]:
    entries = example.matrices.sort_index()
    slip = entries.loc[("stationary_P", "NC", "L")]
    return [
        Erratum(
            TYPING_SLIP,
            f"{slip.printed} for the low level, so that the vector sums to "
            f"{entries.loc['stationary_P', 'printed'].sum():.3f}",
            f"{slip.recomputed:.3f}, as the paper prints in matrix B",
            "A typing slip, which does not affect the model.",
        ),
        Erratum(
            "Sections 2.3 and 2.4",
            "Matrix B comes from a logistic regression. The mean and sd are in Table 3",
            "Matrix B comes from the stationary vectors alone. The mean and sd are in Table 4",
            "Editing slips, which change no result.",
        ),
    ]


def remarks(example: WorkedExample) -> list[str]:
    """What a reader should know, though the paper is right under some reading."""
    cut, heifers = example.statistics["mean_plus_sd"], len(printed("table6")) - 1
    return paragraphs(
        "remarks",
        highs=_highs_needed(example.printed_model),
        fit_hours=len(rows_without_negatives(_HOURS)),
        heifers=heifers,
        hours=_HOURS,
        fit_intervals=len(rows_without_negatives(_INTERVALS)),
        intervals=_INTERVALS,
        imprecise=(printed("table6")["precision_pct"][:-1] < 100).sum(),
        accuracy=printed_accuracy(cut)["overall_accuracy"],
        cut=cut,
        short=_short_spans(),
    )


def rows_without_negatives(total: int) -> list[str]:
    """Heifers of Table 6 whose percentages fit counts with TP + FN + FP = `total`."""
    counts = [(tp, fn, total - tp - fn) for tp, fn in product(range(1, total + 1), range(total))]
    tp, fn, fp = np.array([row for row in counts if row[2] >= 0]).T
    possible = 100 * np.column_stack([tp / (tp + fn), tp / (tp + fp)])
    rows = printed("table6").set_index("heifer").drop("Average")
    fits = (np.abs(rows.to_numpy()[:, None] - possible) < 0.0051).all(axis=2).any(axis=1)
    return list(rows.index[fits])


def _highs_needed(model: hmm.Model) -> int:
    endings = ([LOW] * _INTERVALS + [HIGH] * n for n in range(1, _INTERVALS))
    return next(
        n for n, e in enumerate(endings, 1) if hmm.viterbi(model, np.array(e)).calving[0, -1]
    )


def _short_spans() -> str:
    schedule = printed_schedule().set_index("heifer")
    spans = (schedule["calving_time"] - schedule["start"]) / pd.Timedelta(hours=1)
    short = spans[spans < _HOURS - 1]
    return "; ".join(f"heifer {heifer}: {span:.1f} h" for heifer, span in short.items())
