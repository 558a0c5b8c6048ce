"""One repeat of both piglet protocols, with the truth from many fresh pens and days."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from replications.benchmark.run import Run
from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.common.data import Data
from replications.common.folds import group_folds
from replications.common.methods import SELECTED
from replications.common.running.tasks import Runner
from replications.common.seeds import derive_rng, derive_seed
from replications.learners import fast
from replications.learners.settings import mse
from replications.learners.validation import Problem
from replications.piglet_temperature import leak_free, printed, protocol
from replications.piglet_temperature.data import INPUTS, complete_rows
from replications.piglet_temperature.search import Winner, search
from replications.piglet_temperature.settings import Candidates, FairTestSettings, PigletSettings
from synthetic.piglet_temperature import from_moments, generate

_TARGET = "skin_temp"
_METHODS = {"glm": fast.GLM(), "gbm": fast.GBM()}
_BUDGET = Candidates(glm=3, rf=1, gbm=3, dnn=1)
_SETTINGS = PigletSettings(
    candidates=_BUDGET,
    test_share=0.25,
    folds=5,
    random_inputs=2,
    refit_seeds=5,
    splits=0,
    fair_test=FairTestSettings(candidates=_BUDGET, folds=10),
)


def _rows(seed: int, effect: float, pens: int, days: int = 5) -> pd.DataFrame:
    """Each pen has days of its own, so that pens are independent and more of them tell more."""
    parameters = from_moments(printed.summary(), printed.correlations())
    variables = {
        name: replace(v, shares=(0, v.shares[0] + v.shares[1], *v.shares[2:]))
        for name, v in parameters.variables.items()
    }
    parameters = replace(parameters, variables=variables)
    return generate(
        parameters=parameters, seed=seed, effect=effect, pens=pens, days=days, exact=False
    )["piglets"]


def trial(seed: int, effect: float, pens: int) -> dict[str, Trial]:
    rows = complete_rows(Data({"piglets": _rows(seed, effect, pens)}))[0]
    fresh = _rows(derive_seed(seed, "fresh"), effect, pens=500, days=5)
    X, y = rows[INPUTS].to_numpy(dtype=float), rows[_TARGET].to_numpy()

    def winners(problem: Problem) -> list[Winner]:
        found = search("", {_TARGET: [problem]}, _METHODS, dict(_BUDGET), seed, Runner())
        return [winner for (winner,) in found.values()]

    def truth(learner: BaseEstimator, used: np.ndarray) -> dict[str, float]:
        guess = clone(learner).fit(X[used], y[used]).predict(fresh[INPUTS].to_numpy(dtype=float))
        actual = fresh[_TARGET].to_numpy()
        skill = 1 - mse(actual, guess) / np.mean((actual - y[used].mean()) ** 2)
        return {"mae": np.abs(guess - actual).mean(), "skill": skill}

    is_test, strata = (
        protocol.main_split(rows, _SETTINGS.test_share, seed),
        rows["stratum"].to_numpy(),
    )
    (problem,) = protocol.training_problems(rows, is_test, _SETTINGS.folds)[_TARGET]
    means = protocol.mean_data_set(rows, _TARGET)
    fits = [
        (w.learner, protocol.fit(w.learner, X, y, strata, means, is_test)) for w in winners(problem)
    ]
    picked, fit = min(fits, key=lambda pair: pair[1].errors["test_mse"])
    claims = {
        "mae": np.abs(fit.strata - means[:, -1]).mean(),
        "skill": 1 - fit.errors["test_mse"] / np.mean((y[is_test] - y[~is_test].mean()) ** 2),
    }

    by_pen = leak_free.HeldOutGroups(rows.drop(columns="day"), _SETTINGS, targets=[_TARGET])
    fair = by_pen.held_out(_METHODS, Run(Data({}), _SETTINGS, _METHODS, "fast", seed, Runner()))
    measured = by_pen.kind.estimates(pd.concat(fair))["leak_free", _TARGET, SELECTED]
    folds = group_folds(rows["pen"], _SETTINGS.folds, derive_rng(seed, "final"))
    final = min(winners(Problem(X, y, folds)), key=lambda winner: winner.cv_mse).learner
    paper_truth, fair_truth = truth(picked, ~is_test), truth(final, np.ones(len(y), dtype=bool))
    return {m: Trial(claims[m], paper_truth[m], measured[m], fair_truth[m]) for m in claims}


CALIBRATION = Calibration(
    method=(
        f"Skin temperature, with {_BUDGET.glm} candidates each of GLM and GBM. The published "
        "protocol picks between their winners on the test rows; the fair one picks inside each "
        "training part, with whole pens held out. The truth is measured on 500 fresh pens. "
        "Each pen is measured on five days of its own. Where all pens share their days, as in the "
        "study, more pens say nothing more about other days, and the curves below are too hopeful."
    ),
    published=(
        "As the paper states, its error is on group means, which also include the training rows; "
        "the true error is for single readings."
    ),
    proviso="which says that it scores group means",
    trial=trial,
    measures={
        "mae": Measure(
            "Mean absolute error (°C)",
            "the published protocol gives the error on the stratum means, and the paper says so. "
            "All the others are errors for single readings.",
            higher_is_better=False,
        ),
        "skill": Measure(
            "Skill over the mean", "the share of the training mean's squared error removed.", 0.0
        ),
    },
    unit="pens",
    size=5,
    other_sizes=(10, 20, 40),
)
