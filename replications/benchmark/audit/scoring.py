"""The file's methods, scored and paired as those of a run are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from replications.benchmark.audit import shortcuts
from replications.benchmark.audit.folds import Folds, folds_of
from replications.benchmark.audit.reading import Keys, Predictions
from replications.benchmark.events.scoring import Events, by_seed
from replications.benchmark.numbers import measures
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.scores import side_by_side
from replications.benchmark.tasks.nouns import noun
from replications.benchmark.tasks.report.wording import Wording
from replications.benchmark.verdict import bare, judge, overall
from replications.common.errors import UserError

NAIVE = " naive"
"""The baseline that the audit adds. No name in a file begins with a space."""


@dataclass(frozen=True)
class Scored:
    kind: Events | Numbers
    given: Mapping[str, pd.DataFrame]
    """Each method's rows, of its first seed."""
    folds: Mapping[str, Folds]
    scores: pd.DataFrame
    """Each method on its own cases."""
    shared: int
    """How many cases all methods have."""
    cases: pd.DataFrame
    """Those on which methods are compared: the shared ones, or else one method's."""
    predictions: Mapping[str, np.ndarray]
    """For those cases, with `NAIVE`."""
    wording: Wording

    @property
    def best(self) -> str:
        return next(name for name in self.wording.verdict.order if name != NAIVE)

    def rows(self, predictions: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """Any predictions for the cases, in the form that a kind scores."""
        frames = (self.cases.assign(method=n, prediction=own) for n, own in predictions.items())
        return pd.concat(frames, ignore_index=True)


def score(found: Predictions, keys: Keys) -> Scored:
    rows = found.rows[found.rows["prediction"].notna()]
    given, lined = _by_method(rows), side_by_side(found.rows)
    folds = {name: folds_of(own) for name, own in given.items()}
    names = noun(keys.unit_name, rows["unit"].unique())
    kind = _kind(found, keys, names.many, folds)
    if shared := len(lined.positions):
        compared = bare(found.rows.take(lined.positions.T.ravel()))
    else:
        compared = bare(max(given.values(), key=len))
    aligned = _by_method(compared)
    cases = next(iter(aligned.values())).reset_index(drop=True)
    if found.are_events and cases["truth"].nunique() < 2:
        raise UserError("The cases that all methods predict are all events, or all without one.")
    naive = np.zeros(len(cases))
    if not found.are_events:
        naive = shortcuts.from_other_units(cases, naive)
    predictions = {name: own["prediction"].to_numpy() for name, own in aligned.items()}
    compared = pd.concat(
        [compared, cases.assign(method=NAIVE, prediction=naive)], ignore_index=True
    )
    constant = [n for n, own in predictions.items() if found.are_events and not np.ptp(own)]
    verdict = judge(kind, compared, [NAIVE, *constant])
    labels = {name: name for name in given}
    labels[NAIVE] = "chance" if found.are_events else "the mean"
    estimates = overall(kind.scores(compared), kind.metric.name)
    wording = Wording(verdict, estimates, labels, names.many, names.one)
    predictions[NAIVE] = naive
    scores = kind.scores(rows)
    return Scored(kind, given, folds, scores, shared, cases, predictions, wording)


def _by_method(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    methods = rows.groupby("method", sort=False, observed=True)
    return {str(name): by_seed(own)[0] for name, own in methods}


def _kind(
    found: Predictions, keys: Keys, units: str, folds: Mapping[str, Folds]
) -> Events | Numbers:
    """Where the file does not show how it was split, the wider intervals are the safe ones."""
    are_forecasts = "horizon" in found.rows
    crossed = keys.cross_validated
    if crossed is None:
        apart = {"single", "forward", *(["unknown"] if are_forecasts else [])}
        crossed = any(own.layout not in apart for own in folds.values())
    if found.are_events:
        return Events(units, crossed, baseline=None)
    errors = [measures.RMSE, measures.MAE]
    if (keys.metric or ("mae" if are_forecasts else "rmse")) == "mae":
        errors.reverse()
    return Numbers(units, (*errors, measures.COVERAGE), cross_validated=crossed)
