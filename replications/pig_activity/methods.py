"""The paper's seven single methods (Section 3.2). The defaults are its printed settings.

A method is a scikit-learn regressor, which is fitted once for each step ahead, or a `Forecaster`,
which takes all steps at once. Any parameter named `random_state` is set from the run's seed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

from replications.benchmark.run import Engine
from replications.common.methods import answer, call, seeded
from replications.common.seeds import derive_seed
from replications.learners import genetic
from replications.learners.lstm import on_keras, on_numba
from replications.learners.multi_step import MultiStep
from replications.learners.plain import Outputs, plain
from replications.learners.step_trees import StepTrees
from replications.pig_activity.series import is_in_g

FAST_BINS = 63
GP_FUNCTIONS = tuple(genetic.FUNCTIONS)


@dataclass(eq=False, repr=False)
class PerStep(MultiStep):
    """One model for each step ahead, each with a seed of its own."""

    estimator: Any
    random_state: int = 0

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        X, Y = self._to_fit(X, Y)
        self.models_ = []
        for step, target in enumerate(Y.T):
            model = seeded(self.estimator, derive_seed(self.random_state, step))
            call(model, "fit", X, target)
            self.models_.append(model)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self._to_predict(X)
        return np.column_stack([answer(model, "predict", X) for model in self.models_])


@dataclass(eq=False, repr=False, kw_only=True)
class Forecaster(MultiStep):
    """`fit` takes X (rows by window) and Y (rows by horizon); `predict` gives rows by horizon."""

    random_state: int = 0
    cost: ClassVar[float] = 1
    """Rough relative duration of a fit."""

    def model(self) -> Any:
        """An unfitted regressor with several outputs."""
        raise NotImplementedError("a Forecaster needs model(), or its own fit and predict")

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        X, Y = self._to_fit(X, Y)
        self.model_ = seeded(self.model(), self.random_state).fit(X, Y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self._to_predict(X)
        return self.model_.predict(X).reshape(len(X), -1)


def as_forecaster(method: Any) -> Any:
    return method if isinstance(method, Forecaster) else PerStep(method)


@dataclass(eq=False, repr=False)
class LR(Forecaster):
    """One factorisation gives every step's model."""

    cost = 0.02

    def model(self) -> Any:
        return LinearRegression()


@dataclass(eq=False, repr=False)
class KNN(Forecaster):
    """One search serves every step. With so many inputs, a KD-tree is slower than brute force."""

    neighbours: int = 8
    engine: Engine = "original"
    cost = 0.05
    keeps_rows = True

    def model(self) -> Any:
        search = "kd_tree" if self.engine == "original" else "brute"
        return KNeighborsRegressor(self.neighbours, algorithm=search)


@dataclass(eq=False, repr=False)
class LSTM(Forecaster):
    """The paper's readings are unscaled, in g, and so near 1. Others are brought to that level."""

    units: Sequence[int] = (48, 24)
    epochs: int = 1000
    batch_size: int = 24
    learning_rate: float = 0.001
    engine: Engine = "original"
    cost = 5

    def model(self) -> Any:
        network = on_keras.LSTM if self.engine == "original" else on_numba.LSTM
        return network(tuple(self.units), self.epochs, self.batch_size, self.learning_rate)

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        X, Y = self._to_fit(X, Y)
        self.gravity_ = 1.0 if is_in_g(X) else float(X.mean()) or 1.0
        return super().fit(X / self.gravity_, Y / self.gravity_)

    def predict(self, X: np.ndarray) -> np.ndarray:
        X = self._to_predict(X)
        return self.gravity_ * super().predict(X / self.gravity_)


@dataclass(eq=False, repr=False)
class RF(Forecaster):
    """`joint` grows one scikit-learn forest for all steps, on either engine."""

    trees: int = 50
    depth: int = 8
    min_split: int = 5
    joint: bool = False
    engine: Engine = "original"

    def model(self) -> Any:
        if self.engine == "original" or self.joint:
            forest = RandomForestRegressor(
                self.trees, max_depth=self.depth, min_samples_split=self.min_split
            )
            return forest if self.joint else PerStep(forest)
        # A bootstrap sample holds 63.2 % of the rows. LightGBM limits leaves, not splits.
        bagging = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.632}
        return StepTrees(_histogram(self.depth, max(1, self.min_split // 2)) | bagging, self.trees)


@dataclass(eq=False, repr=False)
class GP(Forecaster):
    population: int = 600
    generations: int = 20
    crossover: float = 0.7
    subtree_mutation: float = 0.1
    hoist_mutation: float = 0.05
    point_mutation: float = 0.1
    engine: Engine = "original"

    def model(self) -> Any:
        if self.engine == "fast":
            settings = {
                name: value for name, value in self.get_params().items() if name != "engine"
            }
            return PerStep(genetic.GP(**settings))
        from gplearn.genetic import SymbolicRegressor

        return PerStep(
            SymbolicRegressor(
                population_size=self.population,
                generations=self.generations,
                function_set=GP_FUNCTIONS,
                metric="mse",
                p_crossover=self.crossover,
                p_subtree_mutation=self.subtree_mutation,
                p_hoist_mutation=self.hoist_mutation,
                p_point_mutation=self.point_mutation,
                low_memory=True,
            )
        )


@dataclass(eq=False, repr=False)
class GBoost(Forecaster):
    trees: int = 100
    depth: int = 4
    learning_rate: float = 0.05
    engine: Engine = "original"

    def model(self) -> Any:
        if self.engine == "original":
            return PerStep(
                GradientBoostingRegressor(
                    n_estimators=self.trees, max_depth=self.depth, learning_rate=self.learning_rate
                )
            )
        rate = {"learning_rate": self.learning_rate}
        return StepTrees(_histogram(self.depth, smallest_leaf=1) | rate, self.trees)


@dataclass(eq=False, repr=False)
class LightGB(Forecaster):
    """`linear=False` gives LightGBM's default, constant leaves."""

    trees: int = 200
    learning_rate: float = 0.05
    linear: bool = True
    engine: Engine = "original"

    def model(self) -> Any:
        parameters = {"learning_rate": self.learning_rate, "linear_tree": self.linear}
        bins = {"max_bin": FAST_BINS} if self.engine == "fast" else {}
        return StepTrees(parameters | bins, self.trees)


def to_keep(fitted: Any) -> Any:
    """A built-in method's model in plain form. Any other is kept as it is."""
    if type(fitted) not in (LR, KNN, RF, GP, GBoost, LightGB):
        return fitted
    if isinstance(model := fitted.model_, PerStep):
        return Outputs([plain(one) for one in model.models_])
    return plain(model)


def _histogram(depth: int, smallest_leaf: int) -> dict[str, Any]:
    return {
        "max_depth": depth,
        "num_leaves": 2 ** min(depth, 16),
        "min_data_in_leaf": smallest_leaf,
        "max_bin": FAST_BINS,
    }
