"""What a file of predictions can show to be going wrong, each with its evidence."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.audit import shortcuts
from replications.benchmark.audit.scoring import NAIVE, Scored
from replications.benchmark.verdict import MOST, SLIGHT, Gain, Rival, corrected, gain, overall
from replications.common.intervals import MIN_UNITS, Estimate

Result = Literal["problem", "caution", "note", "passed", "not checked"]

FEW_UNITS = 10
NARROWER = 0.8
"""An interval from independent rows is told of when it is under this share of the right width."""


class Check(NamedTuple):
    name: str
    result: Result
    evidence: str


def run_checks(scored: Scored) -> list[Check]:
    checks = []
    for name, check in _CHECKS.items():
        result, values = check(scored)
        facts = {"s": scored, "best": scored.best, "result": result} | values
        checks.append(Check(name, result, scored.wording.text(name, __package__, **facts)))
    return checks


Outcome = tuple[Result, dict[str, Any]]
"""With the values for the block of `prose.jinja` that has the check's name."""


def _folds(scored: Scored) -> Outcome:
    results: dict[str, Result] = {
        "mixed": "problem",
        "forward": "note",
        "unknown": "not checked",
        "single": "not checked",
        "by_unit": "passed",
    }
    worst = min((own.layout for own in scored.folds.values()), key=list(results).index)
    methods = [name for name, own in scored.folds.items() if own.layout == worst]
    units = scored.given[methods[0]]["unit"].nunique()
    return results[worst], {"folds": scored.folds[methods[0]], "methods": methods, "units": units}


def _clock(scored: Scored) -> Outcome:
    w, cases, best = scored.wording, scored.cases, scored.best
    bins = shortcuts.clock_bins(cases)
    if not bins or not w.verdict.tested:
        return "not checked", {}
    clocks = {f" {way}": shortcuts.from_other_units(cases, own) for way, own in bins.items()}
    paired, metric = (
        scored.kind.paired(scored.rows({**scored.predictions, **clocks})),
        w.verdict.metric,
    )
    over_naive = corrected({name: gain(paired, metric, name, NAIVE) for name in clocks})
    clock = max(clocks, key=lambda name: (over_naive[name].clear, over_naive[name].estimate.value))
    alone = Estimate(paired.values[clock])

    def rival(method: str) -> Rival:
        return Rival(alone, over_naive[clock], gain(paired, metric, method, clock))

    def agreements(method: str) -> list[float]:
        every = (np.zeros(len(cases)), bins[clock.strip()])
        return [shortcuts.agreement(cases, scored.predictions[method], own).value for own in every]

    def is_explained(method: str) -> bool:
        """Not if it does as well among cases at the same time: then it only equals the clock."""
        if not rival(method).explains(metric):
            return False
        whole, within = agreements(method)
        return not within >= MOST * whole

    explained = [name for name in w.clear if is_explained(name)]
    result: Result = "note" if over_naive[clock].clear else "passed"
    if explained:
        result = "problem" if best in explained else "caution"
    shown = best if best in explained or not explained else explained[0]
    values = {"way": clock.strip(), "ways": list(bins), "alone": alone, "explained": explained}
    return result, values | {"shown": shown, "agreements": agreements(shown)}


def _unit_means(scored: Scored) -> Outcome:
    w, cases, best = scored.wording, scored.cases, scored.best
    unit = pd.factorize(cases["unit"])[0]
    found = {
        name: [
            shortcuts.agreement(cases, scored.predictions[name], own) for own in (0 * unit, unit)
        ]
        for name in dict.fromkeys([best, *w.clear])
    }
    if math.isnan(found[best][1].high) or not w.clear:
        return "not checked", {"varies": not math.isnan(found[best][1].value)}
    explained = [
        name
        for name, (whole, within) in found.items()
        if within.value < (1 - MOST) * whole.value and within.high < MOST * whole.value
    ]
    # Telling new units apart is a real skill, and telling known ones apart is none.
    held_out = scored.folds[best].layout == "by_unit"
    result: Result = "passed"
    if best in explained:
        result = "caution" if held_out else "problem"
    elif explained:
        result = "note"
    flat = pd.Series(scored.predictions[best]).groupby(unit).transform("mean").to_numpy()
    return result, {
        "explained": explained,
        "agreements": [own.value for own in found[best]],
        "flat": scored.kind.paired(scored.rows({best: flat})).values[best],
    }


class _Baseline(NamedTuple):
    is_last: bool
    score: float
    own: float
    """The best method's score on the same cases."""
    lead: Gain

    @property
    def does_as_well(self) -> bool:
        return not self.lead.clear and self.lead.estimate.value <= SLIGHT / 2 * self.score


def _baselines(scored: Scored) -> Outcome:
    """Whether an event was due at the last step is not known in time, so there it is no rival."""
    w, best, metric = scored.wording, scored.best, scored.kind.metric
    lead = w.verdict.over_naive.get(best, Gain(Estimate(0.0), 1.0))
    found = [_Baseline(False, w.estimates[NAIVE].value, w.estimates[best].value, lead)]
    if "time" in scored.cases and not w.is_auc:
        last = shortcuts.last_value(scored.cases)
        if np.isfinite(last).mean() >= 0.25:
            paired = scored.kind.paired(scored.rows({best: scored.predictions[best], NAIVE: last}))
            values = paired.values
            found.append(
                _Baseline(True, values[NAIVE], values[best], gain(paired, metric, best, NAIVE))
            )
    result: Result = "passed" if all(own.lead.clear for own in found) else "caution"
    if any(own.does_as_well for own in found):
        result = "problem"
    return result, {"baselines": found, "backwards": w.is_auc and w.estimates[best].high < 0.5}


def _perfection(scored: Scored) -> Outcome:
    methods = scored.wording.too_good
    return "caution" if methods else "passed", {"methods": methods}


def _duplicates(scored: Scored) -> Outcome:
    """Rows can be alike by chance, so copies count only where near misses are rarer than they."""
    copies = clashes = 0
    timed = "time" in scored.cases
    for rows in scored.given.values():
        key = [name for name in ("unit", "time", "horizon", "fold") if name in rows]
        distinct = rows.drop_duplicates([*key, "truth", "prediction"])
        near = int(distinct.duplicated(key if timed else ["truth", "prediction"]).sum())
        own = len(rows) - len(distinct)
        if timed:
            copies, clashes = copies + own * (own > near), clashes + near
        elif own >= 5 * (near + 1) and len(distinct) >= 10 * rows["unit"].nunique():
            copies += own
    result: Result = "note" if clashes else "passed" if timed else "not checked"
    if copies:
        result = "problem" if timed else "caution"
    return result, {"copies": copies, "clashes": clashes, "timed": timed}


def _same_cases(scored: Scored) -> Outcome:
    if len(scored.given) < 2:
        return "not checked", {}
    counts = {name: len(rows) for name, rows in scored.given.items()}
    lost = 1 - scored.shared / max(counts.values())
    result: Result = "passed" if not lost else "note" if lost < 0.01 else "problem"
    return result, {"fewest": min(counts, key=counts.__getitem__), "counts": counts}


def _units(scored: Scored) -> Outcome:
    units = scored.wording.verdict.paired.mean.units
    result: Result = (
        "problem" if units < MIN_UNITS else "caution" if units < FEW_UNITS else "passed"
    )
    return result, {}


def _independence(scored: Scored) -> Outcome:
    kind, best = replace(scored.kind, cross_validated=False), scored.best
    rows = scored.rows({best: scored.predictions[best]})
    by_unit, by_row = (
        overall(kind.scores(own), kind.metric.name)[best]
        for own in (rows, rows.assign(unit=rows.index))
    )
    if not by_unit.high > by_unit.low:
        return "not checked", {}
    share = (by_row.high - by_row.low) / (by_unit.high - by_unit.low)
    return "note" if share < NARROWER else "passed", {"by_row": by_row, "share": share}


_CHECKS: dict[str, Callable[[Scored], Outcome]] = {
    "folds": _folds,
    "clock": _clock,
    "unit_means": _unit_means,
    "baselines": _baselines,
    "perfection": _perfection,
    "duplicates": _duplicates,
    "same_cases": _same_cases,
    "units": _units,
    "independence": _independence,
}
