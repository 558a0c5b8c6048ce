"""Repeats each study's cheap method on generated data, and summarises the repeats."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from replications.benchmark.simulation import Calibration, Measure
from replications.common import intervals
from replications.common.intervals import Estimate
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_seed

_SIZING_SHARE = 0.25  # of the repeats, at each of the other sizes, since large herds are slow
_COLUMNS = ["paper", "paper_truth", "fair", "low", "high", "fair_truth"]


def run_trials(
    study: str,
    calibration: Calibration,
    repeats: int,
    seed: int,
    runner: Runner,
    methods: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """By effect, size, repeat, measure and method. Fewer repeats are a prefix of more."""
    cases = [(float(effect), calibration.size, repeats) for effect in calibration.effects]
    fewer = max(2, round(_SIZING_SHARE * repeats))
    cases += [
        (effect, size, fewer)
        for effect in (0.0, calibration.sizing_effect)
        for size in calibration.other_sizes
    ]
    shared: dict[float, list] = {effect: [] for effect, _, _ in cases}
    if make := calibration.reference:
        fresh = {e: Task(partial(make, derive_seed(seed, "fresh"), e)) for e in shared}
        shared = {e: [made] for e, made in runner.run(f"{study}: truth", fresh).items()}
    given = {"methods": methods} if calibration.every_method else {}
    tasks = {
        (effect, size, n): Task(
            partial(
                calibration.trial,
                derive_seed(seed, "trial", n),
                effect,
                size,
                *shared[effect],
                **given,
            ),
            size,
        )
        for effect, size, count in cases
        for n in range(count)
    }
    rows = [
        (*case, *(key if given else (key, "")), t.paper, t.paper_truth, *t.fair[:3], t.fair_truth)
        for case, trials in runner.run(study, tasks, optional=True).items()
        for key, t in trials.items()
    ]
    table = pd.DataFrame(rows, columns=["effect", "size", "repeat", "measure", "method", *_COLUMNS])
    return table if given else table.drop(columns="method")


def coverage(trials: pd.DataFrame) -> Estimate:
    """The share of fair intervals that hold the truth, with Clopper and Pearson's interval."""
    bounded = trials.dropna(subset=["low", "fair_truth"])
    if bounded.empty:
        return Estimate(np.nan, n=0)
    hits = int(bounded["fair_truth"].between(bounded["low"] - 1e-9, bounded["high"] + 1e-9).sum())
    test = stats.binomtest(hits, len(bounded))
    low, high = test.proportion_ci()
    return Estimate(test.statistic, low, high, len(bounded))


def summarise(trials: pd.DataFrame) -> Mapping[str, Estimate]:
    """Means over the repeats of one case."""
    means = {name: trials[name] for name in ("paper", "paper_truth", "fair", "fair_truth")}
    means |= {f"{name}_bias": trials[name] - trials[f"{name}_truth"] for name in ("paper", "fair")}
    means["half_width"] = (trials["high"] - trials["low"]) / 2
    error = np.sqrt((means["fair_bias"] ** 2).mean())
    return {name: intervals.mean(values) for name, values in means.items()} | {
        "coverage": coverage(trials),
        "rms_error": Estimate(error),
    }


def against_chance(score: Estimate, measure: Measure) -> str:
    """Where a mean score at zero effect lies. A fitted model may do a little worse than chance."""
    if measure.chance is None or np.isnan(score.low):
        return "not judged"
    if score.low <= measure.chance <= score.high:
        return "at chance"
    is_better = (score.value > measure.chance) == measure.higher_is_better
    return "better than chance" if is_better else "worse than chance"


def against_nominal(covered: Estimate) -> str:
    if np.isnan(covered.low):
        return "no intervals"
    return (
        "too low" if covered.high < 0.95 else "above 95 %" if covered.low > 0.95 else "about 95 %"
    )
