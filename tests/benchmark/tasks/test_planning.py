"""Advice from a pilot, against fresh trials of the advised size.

Run this file itself for a larger simulation, of 500 pilots with 20 or 60 animals. Under
cross-validation, "needed" reaches the width in 47 to 56 % of trials, with a power of 80 to 87 %;
"to be safe" reaches it in 84 to 90 %, with a power of 96 to 98 %. For fixed methods on a separate
test set, the power is 71 to 78 % and 92 to 95 %.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestPower

from replications.benchmark.tasks import planning
from replications.common import paired

ROWS = 12
WIDTHS = {"auc": 0.08, "rmse": 0.2}


def trial(measure, units, rng, cross_validated=False):
    """Two methods that share a unit's own error. Half of the units have an event."""
    unit = np.repeat(np.arange(units), ROWS)
    if measure == "auc":
        event = (np.arange(len(unit)) % ROWS < 2) & (rng.random(units) < 0.5)[unit]
        signal = event * rng.normal(2, 1, units)[unit] + rng.normal(0, 0.5, units)[unit]
        readings = signal[:, None] + rng.normal(0, [1, 1.4], (len(unit), 2))
        target = event.astype(float)
    else:
        target = rng.normal(0, 2, len(unit))
        own = rng.normal(0, 0.6, (units, 2)) + rng.normal(0, 0.6, (units, 1))
        readings = target[:, None] + own[unit] + rng.normal(0, [0.8, 1.05], (len(unit), 2))
    if cross_validated:
        readings = np.column_stack([held_out(x, target, unit % 5, rng) for x in readings.T])
    if measure == "auc":
        found = paired.aucs(event, pd.DataFrame(readings), unit)
    else:
        sums = ((readings - target[:, None]) ** 2).reshape(units, ROWS, 2).sum(axis=1)
        found = paired.ratios(pd.DataFrame(sums), np.full(units, ROWS), root=True)
    return found.cross_validated() if cross_validated else found


def held_out(reading, target, fold, rng):
    """Least squares on the reading and two useless inputs."""
    x = np.column_stack([np.ones(len(fold)), reading, rng.normal(size=(len(fold), 2))])
    slopes = np.array([np.linalg.lstsq(x[fold != k], target[fold != k])[0] for k in range(5)])
    return (x * slopes[fold]).sum(axis=1)


def reached(measure, pilot_units, pilots, cross_validated=False):
    """One fresh trial for each pilot, aim and number advised."""
    rng, width = np.random.default_rng(0), WIDTHS[measure]
    truth = abs(trial(measure, 20_000, rng, cross_validated).values.diff()[1])
    rows = []
    for _ in range(pilots):
        pilot = trial(measure, pilot_units, rng, cross_validated)
        needs = planning.for_width(pilot, 0, width), planning.for_difference(pilot, 0, 1, truth)
        if None in needs:
            continue
        for advice, *sizes in zip(planning.Need._fields, *needs, strict=True):
            wide, tested = (trial(measure, size, rng, cross_validated) for size in sizes)
            _, low, high, _ = wide.estimate(0, perfect=int(measure == "auc"))
            rows.append((advice, (high - low) / width, tested.difference(0, 1).p < 0.05, *sizes))
    found = pd.DataFrame(rows, columns=["advice", "width", "power", "for width", "for power"])
    found = found.assign(met=found["width"] <= 1).groupby("advice")
    return found.median().assign(**found[["met", "power"]].mean(), truth=truth)


@pytest.mark.parametrize("measure", WIDTHS)
def test_fresh_trials_of_the_advised_size_reach_the_width_and_the_power(measure):
    likely, safe = (row for _, row in reached(measure, 60, pilots=100).iterrows())
    assert likely["width"] == pytest.approx(1, abs=0.08) and 0.68 <= likely["power"] <= 0.9
    assert safe["met"] >= 0.7 and safe["power"] >= 0.8


def test_a_difference_needs_what_the_paired_t_test_needs():
    exact = TTestPower().solve_power(0.3, alpha=0.05, power=0.8)
    gaps = stats.zscore(stats.norm.ppf(np.linspace(0.01, 0.99, 50)), ddof=1)
    pilot = paired.means(pd.DataFrame({"a": 5 + gaps, "b": 5.0}))
    assert planning.for_difference(pilot, "a", "b", 0.3).likely == np.ceil(exact)


@pytest.mark.parametrize("cross_validated", [False, True])
@pytest.mark.parametrize("measure", WIDTHS)
def test_the_pilots_own_width_needs_the_pilots_own_size(measure, cross_validated):
    pilot = trial(measure, 50, np.random.default_rng(1), cross_validated)
    _, low, high, _ = pilot.estimate(0, perfect=int(measure == "auc"))
    assert planning.for_width(pilot, 0, 1.0001 * (high - low)).likely == 50


def test_there_is_no_advice_without_a_spread_and_none_beyond_the_limit():
    pilot = trial("rmse", 30, np.random.default_rng(0))
    assert planning.for_difference(pilot, 0, 0, 0.1) is None
    assert planning.for_width(trial("rmse", 4, np.random.default_rng(0)), 0, 0.1) is None
    assert planning.for_width(pilot, 0, 1e-9).likely == np.inf


def test_a_near_copy_of_the_best_method_is_not_the_typical_rival():
    noise = np.random.default_rng(0).normal(size=(30, 4)) * [0, 0.001, 1, 5]
    pilot = paired.means(pd.DataFrame(noise, columns=["best", "copy", "usual", "wild"]))
    assert planning.typical_rival(pilot, "best", ["copy", "wild", "usual"]) == "usual"


if __name__ == "__main__":
    designs = [(m, n, cv) for m in WIDTHS for n in (20, 60) for cv in (False, True)]
    print(pd.concat({d: reached(d[0], d[1], 500, d[2]) for d in designs}).round(3).to_string())
