"""The four regressors on H2O, which the piglet study used."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.learners import validation
from replications.learners.h2o.server import H2OError
from replications.learners.h2o.workspace import Workspace, workspace
from replications.learners.settings import (
    DNNSettings,
    GBMSettings,
    GLMSettings,
    Regressor,
    RFSettings,
    curve,
    mse,
)
from replications.learners.validation import Problem, Validated


def _table(X: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(np.asarray(X, dtype=float)).add_prefix("x").assign(**columns)


class _H2ORegressor(Regressor):
    """A fitted model lives in ``model_`` as bytes, so the server holds nothing between calls."""

    algorithm: ClassVar[str]
    seed: int

    @abstractmethod
    def _parameters(self, X: np.ndarray) -> dict[str, Any]:
        """The settings under H2O's names."""

    def _fold_parameters(self, X: np.ndarray) -> dict[str, Any]:
        return self._parameters(X)

    def _only_the_mean(self, X: np.ndarray, y: np.ndarray) -> bool:
        """Whether nothing but the mean can be learned, a case that H2O refuses."""
        return np.ptp(y) == 0 or not np.ptp(X, axis=0).any()

    def _train(self, h2o: Workspace, frame: str, **parameters: Any) -> str:
        return h2o.train(
            self.algorithm, training_frame=frame, response_column="y", seed=self.seed, **parameters
        )

    def _read_fit(self, h2o: Workspace, model: str) -> None:
        """Keep whatever else is wanted of a model that has just been fitted."""

    def _settled(self, h2o: Workspace, model: str) -> dict[str, Any]:
        return {}

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True)
        self.mean_ = float(y.mean())
        self.model_ = None
        if not self._only_the_mean(X, y):
            with workspace() as h2o:
                model = self._train(h2o, h2o.upload(_table(X, y=y)), **self._parameters(X))
                self._read_fit(h2o, model)
                self.model_ = h2o.save(model)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        if self.model_ is None:
            return np.full(len(X), self.mean_)
        with workspace() as h2o:
            return h2o.predict(h2o.load(self.model_), h2o.upload(_table(X)))["predict"].to_numpy()

    def cross_validate(self, problems: Sequence[Problem]) -> list[Validated]:
        """H2O's own cross-validation, one job for each problem."""
        return [self._cross_validate(problem) for problem in problems]

    def _cross_validate(self, problem: Problem) -> Validated:
        X, y, folds = problem
        if any(self._only_the_mean(X[~held], y[~held]) for held in problem.held_out()):
            return validation.cross_validate(self, [problem])[0]
        with workspace() as h2o:
            try:
                model = self._train(
                    h2o,
                    h2o.upload(_table(X, y=y, fold=np.unique(folds, return_inverse=True)[1])),
                    fold_column="fold",
                    keep_cross_validation_predictions=True,
                    **self._fold_parameters(X),
                )
            except H2OError as error:
                if "unstable" not in str(error):
                    raise
                return Validated(np.full(len(y), np.nan), {})
            predictions = h2o.download(f"cv_holdout_prediction_{model}")["predict"].to_numpy()
            return Validated(predictions, self._settled(h2o, model))


class _Iterative(_H2ORegressor):
    """A model that H2O can score after each tree or epoch."""

    def learning_curve(
        self, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray
    ) -> pd.DataFrame:
        self.fit(X, y)
        if self.model_ is None:
            return curve([mse(y, self.predict(X))], [mse(y_test, self.predict(X_test))])
        # H2O's own training error is out-of-bag for a forest and sampled for a large network, so
        # the training rows too are scored as a validation frame. The seed repeats the model.
        return curve(
            self._errors(X, y, _table(X, y=y)), self._errors(X, y, _table(X_test, y=y_test))
        )

    def _curve_parameters(self, X: np.ndarray) -> dict[str, Any]:
        return self._parameters(X) | {"score_each_iteration": True}

    def _errors(self, X: np.ndarray, y: np.ndarray, scored: pd.DataFrame) -> list[float]:
        with workspace() as h2o:
            model = self._train(
                h2o,
                h2o.upload(_table(X, y=y)),
                validation_frame=h2o.upload(scored),
                **self._curve_parameters(X),
            )
            # The first row is the untrained model.
            return [float(rmse) ** 2 for rmse in h2o.scoring_history(model)["validation_rmse"][1:]]


class _Trees(_Iterative):
    n_trees: int
    min_leaf: int
    max_depth: int

    def _only_the_mean(self, X: np.ndarray, y: np.ndarray) -> bool:
        return len(y) < 2 * self.min_leaf or super()._only_the_mean(X, y)

    def _parameters(self, X: np.ndarray) -> dict[str, Any]:
        return {
            "ntrees": self.n_trees,
            "min_rows": self.min_leaf,
            "max_depth": self.max_depth,
            # By default H2O scores after nearly every tree, which costs more than growing it.
            "score_tree_interval": self.n_trees,
        }


class GLM(GLMSettings, _H2ORegressor):
    """H2O's generalised linear model, Gaussian family."""

    algorithm = "glm"

    def _parameters(self, X: np.ndarray) -> dict[str, Any]:
        return {"family": "gaussian", "lambda": [self.penalty], "alpha": [self.alpha]}


class RF(RFSettings, _Trees):
    """H2O's distributed random forest."""

    algorithm = "drf"

    def _parameters(self, X: np.ndarray) -> dict[str, Any]:
        # H2O drops constant columns, and refuses to draw more than are left.
        varying = int(np.count_nonzero(np.ptp(X, axis=0)))
        return super()._parameters(X) | {"mtries": min(self.variables_per_split, varying)}

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        super().fit(X, y)
        if self.model_ is None:
            self.oob_mse_ = float(np.var(y))
        return self

    def _read_fit(self, h2o: Workspace, model: str) -> None:
        self.oob_mse_ = float(h2o.output(model)["training_metrics"]["MSE"])


class GBM(GBMSettings, _Trees):
    """H2O's gradient boosting machine."""

    algorithm = "gbm"

    def _parameters(self, X: np.ndarray) -> dict[str, Any]:
        return super()._parameters(X) | {
            "learn_rate": self.learning_rate,
            "learn_rate_annealing": self.annealing,
        }


class DNN(DNNSettings, _Iterative):
    """H2O's deep learning, on one thread so that a seed repeats it."""

    algorithm = "deeplearning"

    def _fold_parameters(self, X: np.ndarray) -> dict[str, Any]:
        return {
            "activation": "RectifierWithDropout",
            "hidden": list(self.neurons),
            "hidden_dropout_ratios": list(self.dropout),
            "epochs": self.epochs,
            "mini_batch_size": self.mini_batch,
            "rho": self.rho,
            "epsilon": self.epsilon,
            "reproducible": True,
            "shuffle_training_data": True,
            # H2O's default scores by the clock, so that stopping depends on the machine.
            "train_samples_per_iteration": 0,
            "score_each_iteration": True,
            # Neither changes the model, and both are slow.
            "variable_importances": False,
            "quiet_mode": True,
        }

    def _parameters(self, X: np.ndarray) -> dict[str, Any]:
        _, share = self._rounds()
        return self._fold_parameters(X) | {
            "train_samples_per_iteration": max(round(share * len(X)), 1),
            # H2O ends after the first round to reach this, and short rounds vary in length.
            "epochs": self.epochs - share / 2,
            "stopping_rounds": 0,
            "regression_stop": -1,
            "overwrite_with_best_model": self.keep_best,
        }

    def _curve_parameters(self, X: np.ndarray) -> dict[str, Any]:
        return self._parameters(X) | {"overwrite_with_best_model": False}

    def _settled(self, h2o: Workspace, model: str) -> dict[str, Any]:
        return {"epochs": min(h2o.actual_parameters(model)["epochs"], self.epochs)}
