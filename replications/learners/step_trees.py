"""One LightGBM model for each column of a target matrix, on inputs that are binned once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from replications.learners.multi_step import MultiStep

_FIXED = {"objective": "l2", "num_threads": 1, "force_row_wise": True, "verbosity": -1}


@dataclass(eq=False, repr=False)
class StepTrees(MultiStep):
    """Predicts what an `LGBMRegressor` for each column would. `parameters` are LightGBM's."""

    parameters: Mapping[str, Any]
    trees: int
    random_state: int = 0

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        import lightgbm

        X, Y = self._to_fit(X, Y)
        if self.trees < 1:
            raise ValueError(f"trees must be at least 1, not {self.trees}")
        parameters = _FIXED | dict(self.parameters)
        # In forest mode, a tree that finds no split predicts 0 and not the mean.
        is_forest = parameters.get("boosting") == "rf"
        self.offsets_ = Y.mean(axis=0) if is_forest else np.zeros(Y.shape[1])
        rows = lightgbm.Dataset(X, Y[:, 0].copy(), params=parameters).construct()
        self.boosters_ = []
        for step, target in enumerate((Y - self.offsets_).T):
            seeded = parameters | {"bagging_seed": (self.random_state + 1000 * step) % 2**31}
            booster = lightgbm.Booster(seeded, rows.set_label(target.copy()))
            for _ in range(self.trees):
                booster.update()
            # Rebuilt from its text, a booster lets go of its training buffers.
            self.boosters_.append(
                booster.model_from_string(booster.model_to_string()).free_dataset()
            )
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self._to_predict(X)
        return self.offsets_ + np.column_stack(
            [b.predict(X, num_threads=1) for b in self.boosters_]
        )
