"""Scikit-learn's own checks, on every estimator of the learners, the studies and the tasks.

The herds' forecasters are plain classes, and the activity stack only names its base learners, so
they are not among them.
"""

import pkgutil
from importlib import import_module
from inspect import isabstract

import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import check_estimator, estimator_checks_generator

from replications.benchmark.tasks.regression import rivals
from replications.benchmark.tasks.regression.additive import AdditiveMixedModel
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.calving import alarms
from replications.calving.challenger import OwnBaseline
from replications.common.methods import accepts
from replications.entrants.searched import Searched
from replications.learners import fast, genetic, original
from replications.learners.estimator import Estimator
from replications.learners.lstm import on_keras, on_numba
from replications.learners.step_trees import StepTrees
from replications.pig_activity import methods
from replications.pig_activity.challenger import HerdModel
from replications.piglet_temperature.baselines import StratumMean
from replications.piglet_temperature.search import Checked
from replications.suite.config import options
from replications.tail_biting.baselines import ErrorLimit
from replications.tail_biting.challenger import CalibratedLogistic

WITHOUT_ROWS = {
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_get_params_invariance",
    "check_mixin_order",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_set_params",
    "check_valid_tag_types",
}
GAPS = {"check_estimators_nan_inf": "A gap is left to the model, and LightGBM's trees take one."}
UNTRAINED = GAPS | {"check_regressors_train": "One epoch is too few to reach an R² of 0.5."}
DNN = {"neurons": (8,), "dropout": (0.0,), "epochs": 10, "epsilon": 1e-4}

# Each with its expected failures, or with the reason for running only the checks that fit nothing.
ESTIMATORS = [
    (fast.GLM(), {}),
    (fast.RF(5, variables_per_split=5), {}),
    (fast.GBM(5, 2, learning_rate=0.4), {}),
    (fast.DNN(**DNN), {}),
    (original.GLM(), {}),
    (original.RF(3, variables_per_split=5), {}),
    (original.GBM(3, 2, learning_rate=0.5), {}),
    (original.DNN(**DNN), {}),
    (genetic.GP(60, 3, 0.7, 0.1, 0.05, 0.1), {}),
    (StepTrees({"learning_rate": 0.3}, 5), GAPS),
    (on_numba.LSTM((2,), 1, 32, 0.05), UNTRAINED),
    (on_keras.LSTM((2,), 1, 32, 0.05), "XLA compiles anew for each of the checks' many shapes."),
    (methods.PerStep(Ridge()), GAPS),
    (methods.LR(), {}),
    (methods.KNN(1), {}),
    (methods.LSTM((2,), 1, 32, 0.05, "fast"), UNTRAINED),
    (methods.RF(3), GAPS),
    (methods.GP(200, 3, engine="fast"), GAPS),
    (methods.GBoost(3, learning_rate=0.5), GAPS),
    (methods.LightGB(3, 0.5), GAPS),
    (HerdModel(), "It takes whole series of several animals."),
    (AdditiveMixedModel(), {}),
    (MixedModelWithTrees(), {}),
    (rivals.LightGBM(20, 0.2), {}),
    (Searched([fast.GLM()], {"glm": 2}, folds=2), {}),
    (StratumMean(), {}),
    (Checked(Ridge(), 0), "It passes rows on unchecked, and rewords the user's method's errors."),
    (CalibratedLogistic(), "It takes a data frame of named columns, and gives probabilities only."),
    (ErrorLimit(), "It takes a data frame of named columns, and gives probabilities only."),
    (OwnBaseline(), "It takes cows' records."),
    (alarms.Classified(LogisticRegression(), 3), "It takes cows' records."),
    (alarms.LevelFilter(), "It takes cows' records."),
    (alarms.PoissonFilter(), "It takes cows' records."),
    (alarms.TrailingSum(), "It takes cows' records."),
    (alarms.Never(), "It takes cows' records."),
]


def name_of(estimator):
    return f"{type(estimator).__module__.removeprefix('replications.')}.{type(estimator).__name__}"


def check_without_rows(estimator):
    checks = [
        c for _, c in estimator_checks_generator(estimator) if c.func.__name__ in WITHOUT_ROWS
    ]
    assert {check.func.__name__ for check in checks} == WITHOUT_ROWS
    for check in checks:
        check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "excused"), ESTIMATORS, ids=[name_of(e) for e, _ in ESTIMATORS]
)
def test_only_the_stated_checks_fail(estimator, excused, request):
    if isinstance(excused, str):
        check_without_rows(estimator)
        return
    if type(estimator).__module__ == original.__name__:
        request.getfixturevalue("java")
    results = check_estimator(estimator, expected_failed_checks=excused, on_skip=None)
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(excused)


def is_estimator(kind):
    return issubclass(kind, BaseEstimator | Estimator) and kind is not Estimator


def estimators_in(*packages):
    for name in packages:
        package = import_module(f"replications.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            classes = (x for x in vars(import_module(module.name)).values() if isinstance(x, type))
            yield from (c for c in classes if c.__module__ == module.name and is_estimator(c))


LISTED = {base for estimator, _ in ESTIMATORS for base in type(estimator).__mro__}


def test_no_estimator_is_forgotten():
    assert set(estimators_in("learners", *options("study"))) - LISTED == set()


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")
def test_the_tasks_other_methods_pass_the_checks_that_fit_nothing():
    """Alarms and forecasters take windows, and two baselines are scikit-learn's own."""
    others = set(estimators_in("benchmark", "entrants")) - LISTED
    built = [c() for c in others if not isabstract(c) and accepts(c, "__init__(self)")]
    assert len(built) > 15
    for estimator in built:
        check_without_rows(estimator)
