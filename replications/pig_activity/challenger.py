"""The challenger: one boosted model for all animals and all steps, with an absolute-error loss.

The forecast task's challenger is not used here: its MAE is at most 2 % lower, and `predict` takes
over twice as long on records of two months.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from replications.pig_activity.series import STEP, STEPS_PER_DAY
from replications.pig_activity.windows import Past

_RECENT_STEPS = (1, 2, 4, 12, 48)
_DAYS_BACK = 7
_ROWS_AT_ONCE = 4096


@dataclass(eq=False, repr=False)
class HerdModel(BaseEstimator):
    """Learns from at most `most_cases` targets, drawn at random from all animals.

    An animal's values are measured from its own median of the last week, in its own typical
    deviations, so the model also serves an animal that it has not seen.
    """

    trees: int = 60
    leaves: int = 7
    learning_rate: float = 0.1
    most_cases: int = 60_000
    random_state: int = 0

    description = (
        "The challenger is one LightGBM model for all animals and all steps ahead, with an "
        "absolute-error loss. It sees the step, the time of day, the animal's recent means and its "
        "activity at that time on earlier days, all against its own last week. So it looks further "
        "back than the window, and it forecasts a median, which suits MAE and not MSE."
    )

    def fit(self, animals: Sequence[Past]) -> Self:
        import lightgbm

        rng = np.random.default_rng(self.random_state)
        total = sum(len(past.rows) * past.rows.horizon for past in animals)
        features, targets, scales = [], [], []
        for past in animals:
            drawn = rng.random((len(past.rows), past.rows.horizon)) < self.most_cases / total
            row, step = np.nonzero(drawn)
            origins = past.rows.origins[row]
            X, centre, scale = _Summaries(past).at(origins, step)
            features.append(X)
            targets.append((past.rows.values[origins + step] - centre) / scale)
            scales.append(scale)
        parameters = {
            "objective": "l1",
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": 200,
            "max_bin": 63,
            "num_threads": 1,
            "force_col_wise": True,
            "verbosity": -1,
        }
        # Weighted so, the loss is the error in the data's own unit.
        weights = np.concatenate(scales)
        cases = lightgbm.Dataset(
            np.concatenate(features), np.concatenate(targets), weight=weights / weights.mean()
        )
        self.booster_ = lightgbm.train(parameters, cases, self.trees)
        return self

    def predict(self, animal: Past) -> np.ndarray:
        summaries, horizon, parts = _Summaries(animal), animal.rows.horizon, []
        for first in range(0, len(animal.rows), _ROWS_AT_ONCE):
            origins = animal.rows.origins[first : first + _ROWS_AT_ONCE]
            steps = np.tile(np.arange(horizon), len(origins))
            X, centre, scale = summaries.at(origins.repeat(horizon), steps)
            parts.append(centre + scale * self.booster_.predict(X, num_threads=1))
        return np.concatenate(parts).reshape(-1, horizon)


class _Summaries:
    """Trailing statistics of the measured values. That at a position uses nothing after it."""

    def __init__(self, past: Past) -> None:
        rows, week = past.rows, _DAYS_BACK * STEPS_PER_DAY
        values = pd.Series(np.where(rows.scorable, rows.values, np.nan)[: rows.origins[-1]])

        def trailing(series: pd.Series, steps: int) -> pd.api.typing.Rolling:
            return series.rolling(steps, min_periods=1)

        centre = trailing(values, week).median().ffill().fillna(rows.values[0])
        # No animal's level moves by a quarter, so that is another logger, and the week is stale.
        today = trailing(values, STEPS_PER_DAY).median()
        centre = centre.mask((today / centre - 1).abs() > 0.25, today)
        scale = trailing((values - centre).abs(), week).mean().ffill().fillna(0)
        self.centre = centre.to_numpy()
        self.scale = np.maximum(scale.to_numpy(), 1e-6 * self.centre)
        self.recent = np.column_stack([trailing(values, n).mean() for n in _RECENT_STEPS])
        self.hourly = trailing(values, 7).mean().to_numpy()
        self.first_step = (past.start - past.start.astype("datetime64[D]")) // STEP

    def at(self, origins: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, ...]:
        """The features of targets `steps` after their rows' `origins`, their centre and scale."""
        now, target = origins - 1, origins + steps
        centre, scale = self.centre[now], self.scale[now]
        # The 70 minutes round the target's time on each earlier day, where they have ended.
        ends = target[:, None] + 3 - STEPS_PER_DAY * np.arange(1, _DAYS_BACK + 1)
        known = (ends >= 0) & (ends <= now[:, None])
        earlier = np.ma.masked_invalid(np.where(known, self.hourly[ends * known], np.nan))
        levels = np.column_stack([self.recent[now], earlier.mean(axis=1).filled(np.nan)])
        clock = (self.first_step + target) % STEPS_PER_DAY
        standard = (levels - centre[:, None]) / scale[:, None]
        return np.column_stack([steps, clock, earlier.count(axis=1), standard]), centre, scale
