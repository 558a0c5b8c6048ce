"""Small two-class networks with H2O's default training, on either engine.

`probabilities` fits every architecture to every problem, so that a problem's rows are scaled, or
sent to H2O, only once. `fit` gives one network to keep.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy

from replications.learners import networks
from replications.learners.h2o.workspace import Workspace, workspace
from replications.learners.scaling import Scale
from replications.learners.threads import one_thread

Activation = Literal["Rectifier", "RectifierWithDropout", "Maxout", "MaxoutWithDropout"]

# H2O's defaults.
DROPOUT, RHO, EPSILON = 0.5, 0.99, 1e-8


class Architecture(NamedTuple):
    activation: Activation
    hidden: tuple[int, ...]

    @property
    def maxout(self) -> bool:
        return self.activation.startswith("Maxout")

    def design(self, inputs: int) -> networks.Design:
        dropped = DROPOUT if self.activation.endswith("Dropout") else 0.0
        dropout = (dropped,) * len(self.hidden)
        kind = networks.Kind(maxout=self.maxout, softmax=True)
        return networks.Design((inputs, *self.hidden, 2), dropout, RHO, EPSILON, kind)


class Problem(NamedTuple):
    """Rows to learn from, with both classes in `y`, and rows to predict."""

    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    seed: int


def probabilities(
    problems: Sequence[Problem],
    architectures: Sequence[Architecture],
    epochs: int,
    engine: Literal["fast", "original"],
) -> list[np.ndarray]:
    """For each problem, the probability of the true class, as architectures by new rows."""
    fit = _on_h2o if engine == "original" else _in_process
    return [fit(problem, architectures, epochs) for problem in problems]


def h2o_parameters(architecture: Architecture, epochs: int) -> dict[str, object]:
    return {
        "activation": architecture.activation,
        "hidden": list(architecture.hidden),
        "epochs": epochs,
        "reproducible": True,
        "shuffle_training_data": True,
        # H2O scores by the clock, so its early stopping and best model depend on the machine.
        "stopping_rounds": 0,
        "classification_stop": -1,
        "overwrite_with_best_model": False,
        # None of these changes the model, and all are slow.
        "gainslift_bins": 0,
        "variable_importances": False,
        "quiet_mode": True,
    }


def _table(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


def _train_on_h2o(
    h2o: Workspace, problem: Problem, architectures: Sequence[Architecture], epochs: int
) -> Iterator[str]:
    classes = pd.Categorical(np.where(problem.y, "yes", "no"))
    training = h2o.upload(_table(problem.X).assign(y=classes))
    for architecture in architectures:
        yield h2o.train(
            "deeplearning",
            training_frame=training,
            response_column="y",
            seed=problem.seed,
            **h2o_parameters(architecture, epochs),
        )


def _on_h2o(problem: Problem, architectures: Sequence[Architecture], epochs: int) -> np.ndarray:
    with workspace() as h2o:
        new = h2o.upload(_table(problem.X_new))
        models = _train_on_h2o(h2o, problem, architectures, epochs)
        return np.array([h2o.predict(model, new)["yes"] for model in models])


class OnH2O(NamedTuple):
    model: bytes
    """In H2O's binary form."""

    def probability(self, X: np.ndarray) -> np.ndarray:
        with workspace() as h2o:
            return h2o.predict(h2o.load(self.model), h2o.upload(_table(X)))["yes"].to_numpy()


class Trained(NamedTuple):
    scale: Scale
    design: networks.Design
    weights: list[np.ndarray]

    def probability(self, X: np.ndarray) -> np.ndarray:
        design = self.design
        output = networks.predict(self.weights, design.dropout, self.scale.apply(X), design.kind)
        return scipy.special.expit(output[:, 1] - output[:, 0])


def train(
    X: np.ndarray, y: np.ndarray, architectures: Sequence[Architecture], epochs: int, seed: int
) -> list[Trained]:
    """On the fast engine."""
    scale = Scale.of(X)
    start, shuffle = np.random.SeedSequence(seed).spawn(2)
    passes = np.tile(np.arange(len(y)), (epochs, 1))
    order = np.random.default_rng(shuffle).permuted(passes, axis=1).ravel()
    X, y = scale.apply(X)[order], np.eye(2)[y.astype(int)][order]
    trained = []
    for architecture in architectures:
        design = architecture.design(X.shape[1])
        network = networks.Network(design, np.random.default_rng(start))
        network.learn(X, y)
        trained.append(Trained(scale, design, network.weights))
    return trained


def fit(
    problem: Problem, architecture: Architecture, epochs: int, engine: Literal["fast", "original"]
) -> Trained | OnH2O:
    """The very network behind `probabilities` for that problem."""
    if engine == "original":
        with workspace() as h2o:
            (model,) = _train_on_h2o(h2o, problem, [architecture], epochs)
            return OnH2O(h2o.save(model))
    (trained,) = train(problem.X, problem.y, [architecture], epochs, problem.seed)
    return trained._replace(weights=[layer.copy() for layer in trained.weights])


@one_thread
def _in_process(problem: Problem, architectures: Sequence[Architecture], epochs: int) -> np.ndarray:
    trained = train(problem.X, problem.y, architectures, epochs, problem.seed)
    return np.array([network.probability(problem.X_new) for network in trained])
