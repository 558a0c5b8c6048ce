"""The data frame that a scikit-learn regressor is given: a row for each case and step ahead."""

import re

import numpy as np
import pandas as pd

from replications.benchmark.tasks.forecast.past import Past
from replications.benchmark.tasks.forecast.summaries import (
    by_phase,
    carried,
    latest,
    mean,
    otherwise,
    roughness,
)

_LAGS, _SPANS = 7, (3, 7, 14, 28, 72, 288)
_REFUSED_IN_NAMES = re.compile(r'[\[\]{}<>":,\s]+')  # by LightGBM or XGBoost


def features(past: Past, case: np.ndarray, step: np.ndarray) -> pd.DataFrame:
    """In the sensors' own units. `step` counts from 0. NaN only where a whole window is empty."""
    name, filled = past.sensors[0], carried(past.target)
    lags = range(1, min(_LAGS, past.history) + 1)
    by_case = {f"{name}_lag_{lag}": filled[:, -lag] for lag in lags}
    by_case |= _summaries(name, past.target, _SPANS)
    by_case |= _summaries(f"{name}_others", otherwise(past.others, filled), (1, 7))
    for place, sensor in enumerate(past.sensors[1:], 1):
        by_case |= _summaries(sensor, past.windows[:, place], (1, 7))
    by_case |= {f"fact_{fact}": values.to_numpy() for fact, values in past.facts.items()}
    columns = {column: values[case] for column, values in by_case.items()}
    columns["steps_ahead"] = step + 1.0
    if past.season > 1:
        cycles, usual = by_phase(past.target, past.season), mean(past.target)[:, None]
        angle = 2 * np.pi * (past.phase[case] + step) / past.season
        for column, summary in {"last": latest, "mean": mean}.items():
            at_phase = otherwise(summary(cycles), usual)
            columns[f"{name}_season_{column}"] = at_phase[case, step % past.season]
        columns |= {"season_sin": np.sin(angle), "season_cos": np.cos(angle)}
    frame = pd.DataFrame(columns, dtype=float)
    return frame.set_axis(_plain(list(columns)), axis=1)


def _summaries(name: str, window: np.ndarray, spans: tuple[int, ...]) -> dict[str, np.ndarray]:
    last = latest(window)
    return {
        **{
            f"{name}_mean_{span}": otherwise(mean(window[:, -span:]), last)
            for span in spans
            if span < window.shape[1]
        },
        f"{name}_mean": mean(window),
        f"{name}_roughness": roughness(window),
    }


def _plain(names: list[str]) -> list[str]:
    plain = [_REFUSED_IN_NAMES.sub("_", name) for name in names]
    return [f"{name}_{n}" if name in plain[:n] else name for n, name in enumerate(plain)]
