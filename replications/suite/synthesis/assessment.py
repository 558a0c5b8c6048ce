"""Measures generated data against published statistics, and against real data."""

from itertools import combinations
from typing import NamedTuple

import pandas as pd

from replications.benchmark.simulation import Fidelity
from replications.common import intervals
from replications.common.data import Data, Tables
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from synthetic.fidelity import records, series
from synthetic.fidelity.statistics import Agreement, against_published, against_real

MIN_GROUPS = 3


class Comparison(NamedTuple):
    """Only summaries, so that it can be published. Pairs are real, then synthetic."""

    statistics: list[Agreement]
    series: dict[str, tuple[series.Summary, series.Summary]]
    step: str
    record: str
    correlations: pd.DataFrame
    auc: Estimate
    auc_between_draws: Estimate
    transfer: dict[str, records.Transfer]
    distances: pd.DataFrame


def as_data(tables: Tables) -> Data:
    return Data(tables, "synthetic", "synthetic")


def check_published(fidelity: Fidelity, generated: Data) -> list[Agreement]:
    """Against the study's printed statistics and, where it prints none, another herd's."""
    found = fidelity.statistics(generated)
    return [
        *against_published(found, fidelity.published),
        *(a._replace(other_herd=True) for a in against_real(found, fidelity.other_herd)),
    ]


def compare(fidelity: Fidelity, real: Data, generated: Data, again: Data) -> Comparison:
    """`again` is the same generator's output under another seed."""
    theirs, ours = fidelity.view(real), fidelity.view(generated)
    if min(view.records.index.nunique() for view in (theirs, ours)) < MIN_GROUPS:
        raise UserError(
            f"Real and synthetic data can be compared only with {MIN_GROUPS} or more animals, "
            f"pens or herds on each side, each with at least {theirs.record}."
        )
    shared = [name for name in theirs.records if name in ours.records]
    sides = theirs.records[shared], ours.records[shared]
    matrices = [side.corr() for side in sides]
    pairs = {(a, b): [m.loc[a, b] for m in matrices] for a, b in combinations(shared, 2)}
    nearest = records.nearest(*sides)
    distances = {
        name: [*pd.Series(values).quantile([0, 0.05, 0.5]), (values < 1e-6).mean()]
        for name, values in nearest._asdict().items()
    }
    return Comparison(
        against_real(fidelity.statistics(generated), fidelity.statistics(real)),
        {
            name: (
                series.summarise(values, theirs.hours, theirs.lags),
                series.summarise(ours.series[name], ours.hours, theirs.lags),
            )
            for name, values in theirs.series.items()
            if name in ours.series
        },
        theirs.step,
        theirs.record,
        pd.DataFrame(pairs, index=["real", "synthetic"]).T.dropna(),
        intervals.auc(*records.tell_apart(*sides)),
        intervals.auc(*records.tell_apart(fidelity.view(again).records[shared], sides[1])),
        {
            name: records.transfer(problem, ours.problems[name][problem.columns])
            for name, problem in theirs.problems.items()
            if name in ours.problems and _enough_groups(problem, ours.problems[name])
        },
        pd.DataFrame(distances, index=["least", "p05", "median", "identical"]).T,
    )


def _enough_groups(*problems: pd.DataFrame) -> bool:
    return all(problem.dropna().index.nunique() >= MIN_GROUPS for problem in problems)
