"""Scores of predicted numbers, with 95 % intervals over units.

Every method of `Numbers` takes predictions, or else their `totals`, which are small enough to keep
when the predictions are not.

>>> rows = pd.DataFrame({"unit": list("aabb"), "truth": 0.0, "prediction": [1, 1, 1, 5]})
>>> rows = rows.assign(protocol="leak_free", task="gain", method="mine")
>>> Numbers("herds").estimates(rows)["leak_free", "gain", "mine"]["mae"].value
2.0
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.contests import Metric
from replications.benchmark.numbers import measures as known
from replications.benchmark.numbers.measures import Errors, Measure
from replications.benchmark.scores import Score, score_table, side_by_side
from replications.common import intervals, over_seeds, paired
from replications.common.intervals import Estimate
from replications.common.over_seeds import SEED_NUMBER, OverSeeds

_TOTALS_KEY = ["protocol", "task", "method", SEED_NUMBER, "horizon", "unit"]

Estimates = dict[tuple[str, str, str], dict[str, Estimate]]
"""By protocol, task and method, and then by measure."""
_Sums = dict[str, np.ndarray]
"""One method's totals under one seed, with an entry for each `unit` that it has."""


@dataclass(frozen=True)
class Numbers:
    units: str
    """What the intervals are over, in the plural."""
    measures: tuple[Measure, ...] = (
        *(known.MAE, known.RMSE, known.MAE.skill()),
        *(known.COVERAGE, known.INTERVAL_SCORE),
    )
    """The first ranks the methods. A method has no row for one that does not apply to it."""
    baseline: str | None = None
    """The naive method that skill is measured against."""
    cross_validated: bool = False
    """Whether each held-out unit also trains the models that score the others."""
    each_unit_once: bool = False
    """Whether a score is the mean of the units' own scores, or else pools their cases."""
    by_unit: tuple[str, ...] = ()
    """The measures that `scores` also gives for each unit."""
    by_horizon: tuple[str, ...] = ()
    """Those that it also gives for each `horizon`."""

    @property
    def metric(self) -> Metric:
        return self.measures[0].metric

    def measure(self, name: str | None = None) -> Measure:
        return {m.name: m for m in self.measures}[name] if name else self.measures[0]

    def totals(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """A row for each method, seed, horizon and unit: its count of cases `n`, and their sums.

        The totals of batches may be joined, and a unit may then have several rows.
        """
        if "prediction" not in predictions:
            return predictions
        if (lacking := predictions["prediction"].isna() | predictions["truth"].isna()).any():
            predictions = predictions[~lacking]
        key = [name for name in _TOTALS_KEY if name in predictions]
        groups = predictions.groupby(key, sort=False, observed=True, dropna=False)
        group, errors = groups.ngroup().to_numpy(), Errors(predictions)
        sums = {term: np.bincount(group, errors.term(term)) for term in self._terms}
        first = np.empty(groups.ngroups, dtype=int)
        first[group] = np.arange(len(group))
        return predictions[key].take(first).assign(n=np.bincount(group), **sums)

    def sums(self, truth: np.ndarray, prediction: np.ndarray, scored: Any = True) -> dict[str, Any]:
        """The columns of `totals` for one unit's arrays of cases by horizons, by horizon."""
        errors = Errors({"truth": truth, "prediction": prediction})
        counts = np.broadcast_to(scored, truth.shape).sum(axis=0)
        return {"n": counts} | {t: errors.term(t).sum(axis=0, where=scored) for t in self._terms}

    def estimates(self, predictions: pd.DataFrame) -> Estimates:
        """The overall scores. Where a method has several seeds, they are means over those."""
        found: Estimates = {}
        for score in self._scores(predictions, by_unit=()):
            found.setdefault(score[:3], {})[score.metric] = score.estimate
        return found

    def scores(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """The overall scores, each method's followed by its units', and then those by horizon."""
        rows = list(self._scores(predictions, self.by_unit))
        if self.by_horizon and "horizon" in predictions:
            measures = [self.measure(name) for name in self.by_horizon]
            for horizon, own in predictions.groupby("horizon"):
                found = self._scores(own, (), measures)
                rows += (score._replace(horizon=int(horizon)) for score in found)
        return score_table(rows)

    def paired(self, predictions: pd.DataFrame, metric: str | None = None) -> OverSeeds:
        """Every method of one protocol and task that has the measure, on their shared cases.

        A skill or ratio is paired as the error that it is made from.
        """
        measure = replace(self.measure(metric), against=None)
        sums, counts, methods = _shared(predictions, measure.term)
        if self.each_unit_once or measure.form == "log":
            found = paired.means(_own_scores(measure, sums.div(counts, axis=0)))
        else:
            found = paired.ratios(measure.scale * sums, counts, root=measure.form == "root")
        return OverSeeds.of(found.cross_validated() if self.cross_validated else found, methods)

    @property
    def _terms(self) -> list[str]:
        return list(dict.fromkeys(measure.term for measure in self.measures))

    def _scores(
        self, predictions: pd.DataFrame, by_unit: Sequence[str], measures: Sequence[Measure] = ()
    ) -> Iterator[Score]:
        totals = self.totals(predictions)
        for (protocol, task), of_task in _groups(totals, ["protocol", "task"]):
            runs = _by_method(of_task)
            for method in runs:
                key, of_units = (protocol, task, method), list[Score]()
                for measure in measures or self.measures:
                    if not (ratios := self._ratios(measure, key, runs, predictions)):
                        continue
                    by_seed = [self._estimate(measure, method, a, b) for _, a, b in ratios]
                    yield Score(*key, measure.name, over_seeds.combine(by_seed, *measure.limits))
                    if measure.name in by_unit:
                        of_units += (
                            Score(*key, measure.name, Estimate(value, n=1), str(unit))
                            for unit, value in _of_each_unit(measure, ratios)
                        )
                yield from of_units

    def _ratios(
        self,
        measure: Measure,
        key: tuple[str, str, str],
        runs: dict[str, list[_Sums]],
        predictions: pd.DataFrame,
    ) -> list[tuple[np.ndarray, ...]]:
        """For each seed: the units, their sums and what those are divided by. It may have none."""
        (protocol, task, method), term = key, measure.term
        baseline = measure.baseline or self.baseline
        if any(np.isnan(own[term]).any() for own in runs[method]):
            return []
        if not measure.against:
            return [(own["unit"], own[term], own["n"]) for own in runs[method]]
        if baseline not in runs:
            return []
        naive = runs[baseline][0]
        if all(np.array_equal(own[c], naive[c]) for own in runs[method] for c in ("unit", "n")):
            return [(own["unit"], own[term], naive[term]) for own in runs[method]]
        # One of the two lacks some cases, so both are scored on those that they share.
        both = predictions["method"].isin([method, baseline])
        both &= (predictions["protocol"] == protocol) & (predictions["task"] == task)
        sums, _, methods = _shared(predictions[both], term)
        units, theirs = sums.index.to_numpy(), sums[methods.index(baseline)].to_numpy()
        own = (sums[n].to_numpy() for n, name in enumerate(methods) if name == method)
        return [(units, mine, theirs) for mine in own if len(units)]

    def _estimate(
        self, measure: Measure, method: str, top: np.ndarray, bottom: np.ndarray
    ) -> Estimate:
        crossed = self.cross_validated
        if self.each_unit_once or measure.form == "log":
            value, low, high, n = intervals.mean(
                _own_scores(measure, _divided(top, bottom)), crossed
            )
            return Estimate(value, float(np.maximum(low, measure.limits[0])), high, n)
        if measure.form == "share":
            return intervals.proportion(top, bottom, crossed)
        ratio = intervals.ratio(top, bottom, crossed, chance=1 if measure.against else np.inf)
        value, *ends = (float(_own_scores(measure, x)) for x in ratio[:3])
        if measure.against == "skill" and method == (measure.baseline or self.baseline):
            return Estimate(0.0, n=ratio.n)
        return Estimate(value, min(ends), max(ends), ratio.n)


def _own_scores(measure: Measure, ratios: Any) -> Any:
    """From sums over counts, or over the baseline's sums."""
    values = ratios**0.5 if measure.form == "root" else ratios
    if measure.against:
        return 1 - values if measure.against == "skill" else values
    return measure.scale * values


def _groups(rows: pd.DataFrame, key: Any) -> Iterator[tuple[Any, pd.DataFrame]]:
    return iter(rows.groupby(key, sort=False, observed=True, dropna=False))


def _divided(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom


def _of_each_unit(measure: Measure, ratios: Sequence[tuple[np.ndarray, ...]]) -> list[tuple]:
    """Each unit with its own score, which is a mean where there are several seeds."""
    each = [pd.Series(_own_scores(measure, _divided(a, b)), units) for units, a, b in ratios]
    means = each[0] if len(each) == 1 else pd.concat(each, axis=1).mean(axis=1)
    return [(unit, value) for unit, value in means.items() if not math.isnan(value)]


def _by_method(totals: pd.DataFrame) -> dict[str, list[_Sums]]:
    """One protocol and task, by seed. On arrays, since there may be thousands of small groups."""
    key = [name for name in ("method", SEED_NUMBER) if name in totals]
    run = totals.groupby(key, sort=False, observed=True, dropna=False).ngroup().to_numpy()
    methods = totals["method"].take(np.unique(run, return_index=True)[1])
    unit, names = pd.factorize(totals["unit"], sort=True)
    cell, size, units = run * len(names) + unit, len(methods) * len(names), np.asarray(names)
    sums = {
        name: np.bincount(cell, totals[name], size).reshape(len(methods), -1)
        for name in totals
        if name not in _TOTALS_KEY
    }
    runs: dict[str, list[_Sums]] = {}
    for number, method in enumerate(methods):
        has = sums["n"][number] > 0
        own = {name: values[number, has] for name, values in sums.items()}
        runs.setdefault(method, []).append(own | {"unit": units[has]})
    return runs


def _shared(predictions: pd.DataFrame, term: str) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Units' sums with a column for each method and seed, their counts, and whose each column is.

    Totals do not show single cases, so a unit is left out unless all have as many of its cases.
    """
    if "prediction" in predictions:
        lined = side_by_side(predictions)
        scored = lined.case("truth").notna().to_numpy()
        unit, names = pd.factorize(lined.case("unit")[scored], sort=True)
        terms = lined.table(Errors(predictions).term(term)).to_numpy()[scored]
        sums = pd.DataFrame(np.transpose([np.bincount(unit, own) for own in terms.T]), names)
        counts, methods = pd.Series(np.bincount(unit), names), lined.methods
    else:
        runs = [(m, own) for m, by_seed in _by_method(predictions).items() for own in by_seed]
        each, sums = (
            pd.concat(
                [pd.Series(own[name], own["unit"]) for _, own in runs], axis=1, ignore_index=True
            )
            for name in ("n", term)
        )
        same = each.eq(each[0], axis=0).all(axis=1)
        sums, counts, methods = sums[same], each[0][same], [method for method, _ in runs]
    kept = np.flatnonzero(sums.notna().all())
    return sums[kept].set_axis(range(len(kept)), axis=1), counts, [methods[n] for n in kept]
