"""One repeat of both activity protocols, with the truth from many fresh pigs.

Each pig has models of its own, so the truth is the procedure's mean score over all possible pigs.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from replications.benchmark.numbers.measures import MAE
from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.pig_activity import leak_free, protocol
from replications.pig_activity.baselines import Baselines
from replications.pig_activity.fits import fit_and_forecast
from replications.pig_activity.methods import LR
from replications.pig_activity.series import STEPS_PER_DAY, Series, ten_minute_series
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.windows import Rows
from synthetic import pig_activity as generator

_WINDOWS = (48, 168)
_SETTINGS = PigActivitySettings(
    windows=_WINDOWS, horizon=24, train_share=0.7, stack_folds=3, diagnostic=False
)
_KIND = replace(protocol.KIND, measures=(MAE, MAE.skill()))
_FRESH_PIGS, _DAYS, _MISSING = 500, 12, 0.01


def _pigs(seed: int, effect: float, pigs: int) -> Iterator[Series]:
    """Independent pigs: a herd that is scaled to the printed sd would vary too little."""
    p = generator.Parameters(described_animals=False)
    for rng in np.random.default_rng(seed).spawn(pigs):
        sd = p.sd * rng.lognormal(-(p.animal_spread**2), p.animal_spread)
        lengths = generator.sum_vectors(
            rng, 0, _DAYS * STEPS_PER_DAY, p.mean, sd, effect, p
        ).ravel()
        kept, times = generator.reading_times(rng, len(lengths), _MISSING, p)
        yield ten_minute_series(times, lengths[kept])


def _scores(series: Series, train: Rows, test: Rows) -> dict[str, float]:
    (forecast,) = fit_and_forecast(LR(), train, 0, [test])
    truth, mean = test.targets[test.scored], Baselines.fit(train, series.start).mean
    mae = np.abs(forecast[test.scored] - truth).mean()
    return {"mae": 1000 * mae, "skill": 1 - mae / np.abs(truth - mean).mean()}


def _fair(series: Series, window: int) -> dict[str, float]:
    return _scores(series, *leak_free.fair_rows(series, window, _SETTINGS))


def reference(seed: int, effect: float) -> pd.DataFrame:
    """The mean scores of fresh pigs, by window."""
    rows = [
        {"window": w, **_fair(s, w)} for s in _pigs(seed, effect, _FRESH_PIGS) for w in _WINDOWS
    ]
    return pd.DataFrame(rows).groupby("window").mean()


def trial(seed: int, effect: float, pigs: int, truth: pd.DataFrame) -> dict[str, Trial]:
    herd = list(_pigs(seed, effect, pigs))
    shape = (_SETTINGS.horizon, _SETTINGS.train_share)
    paper = {
        w: pd.DataFrame(_scores(s, *protocol.chronological(s, w, *shape)) for s in herd).mean()
        for w in _WINDOWS
    }
    best = min(paper, key=lambda window: paper[window]["mae"])
    fair = pd.DataFrame(_fair(series, _WINDOWS[0]) for series in herd)
    # Each pig is one case, whose error is its MAE.
    errors = pd.DataFrame({"lr": fair["mae"], "mean": fair["mae"] / (1 - fair["skill"])})
    totals = errors.reset_index(names="unit").melt("unit", None, "method", "absolute")
    found = _KIND.estimates(totals.assign(protocol="", task="", n=1))["", "", "lr"]
    return {
        name: Trial(paper[best][name], truth[name][best], estimate, truth[name][_WINDOWS[0]])
        for name, estimate in found.items()
    }


CALIBRATION = Calibration(
    method=(
        f"Linear regression. The published protocol picks the better of windows {_WINDOWS[0]} and "
        f"{_WINDOWS[1]} on its test rows; the fair one scores window {_WINDOWS[0]}, fixed "
        "beforehand. Each pig has its own models, so the truth is the mean over "
        f"{_FRESH_PIGS} fresh pigs. The ensemble and its in-sample stacking are not repeated."
    ),
    published=(
        "The paper picks its best window on the test rows. Its ensemble is not repeated here."
    ),
    proviso="tried without its ensemble",
    trial=trial,
    measures={
        "mae": Measure(
            "MAE (thousandths of g)", "over all 24 steps ahead.", higher_is_better=False
        ),
        "skill": Measure(
            "Skill over the mean", "the share of the training mean's MAE removed.", 0.0
        ),
    },
    unit="pigs",
    size=20,
    other_sizes=(5, 10, 50),
    reference=reference,
)
