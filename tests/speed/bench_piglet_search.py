"""The piglet search: 15,000 candidates, each validated on five folds."""

from functools import partial

import pandas as pd
import stock_h2o
from measuring import CORES, SEED, alike, measure, our_workers, ratio, two_jobs, within

from replications.common.data import Data
from replications.common.running.tasks import Task
from replications.learners import fast, original
from replications.piglet_temperature.data import complete_rows
from replications.piglet_temperature.protocol import main_split, training_problems
from replications.piglet_temperature.search import candidates, cost_of, validate
from replications.piglet_temperature.study import STUDY

left_out = stock_h2o.left_out

WORK = "Piglet search"
PUBLISHED = {"glm": 1000, "rf": 1000, "gbm": 1000, "dnn": 2000}
ONE_IN = 200
ESTIMATORS = {
    "glm": "H2OGeneralizedLinearEstimator",
    "drf": "H2ORandomForestEstimator",
    "gbm": "H2OGradientBoostingEstimator",
    "deeplearning": "H2ODeepLearningEstimator",
}


def drawn(engine, problems, one_in, seed):
    budget = {name: count // one_in for name, count in PUBLISHED.items()}
    return {
        (name, target, number): learner
        for name in PUBLISHED
        for target in problems
        for number, learner in enumerate(
            candidates(getattr(engine, name.upper())(), target, budget, seed)
        )
    }


def warm_up(engine, problems):
    """Fifteen other candidates, which take the start of servers and the compilations."""
    return drawn(engine, problems, 1000, SEED + 1)


def stock(clock, problems):
    def error(target, learner):
        settings = stock_h2o.plain(learner._fold_parameters(problems[target][0].X))
        if "lambda" in settings:
            settings["lambda_"] = settings.pop("lambda")
        model = getattr(h2o.estimators, ESTIMATORS[learner.algorithm])(
            seed=learner.seed, **settings
        )
        model.train(y="y", training_frame=frames[target], fold_column="fold")
        return model.mse(xval=True)

    with stock_h2o.client(clock) as h2o:
        with clock():
            frames = {
                target: h2o.H2OFrame(pd.DataFrame(X).add_prefix("x").assign(y=y, fold=folds))
                for target, [(X, y, folds)] in problems.items()
            }
            for key, learner in warm_up(original, problems).items():
                error(key[1], learner)
        with clock(times=ONE_IN):
            sample = drawn(original, problems, ONE_IN, SEED)
            return pd.Series({key: error(key[1], learner) for key, learner in sample.items()})


def ours(clock, problems, name, jobs=CORES, one_in=ONE_IN):
    def errors(learners):
        tasks = {
            key: Task(partial(validate, learner, problems[key[1]]), cost_of(learner))
            for key, learner in learners.items()
        }
        return pd.Series({key: found[0][0] for key, found in runner.run(WORK, tasks).items()})

    engine = {"fast": fast, "original": original}[name]
    libraries = ["lightgbm", "numba"] if engine is fast else []
    with our_workers(validate.__module__, engine.__name__, *libraries, jobs=jobs) as runner:
        with clock():
            errors(warm_up(engine, problems))
        with clock(times=one_in):
            return errors(drawn(engine, problems, one_in, SEED))


def run():
    rows = complete_rows(Data(STUDY.generate(seed=SEED)))[0]
    problems = training_problems(rows, main_split(rows, 0.25, SEED), 5)
    theirs = measure(stock, problems)
    on_h2o, found = (measure(ours, problems, engine) for engine in ("original", "fast"))
    one, two = (measure(ours, problems, "fast", jobs, 50) for jobs in (1, CORES))
    method = f"Extrapolated from the same {len(theirs.result)} of 15,000 candidates on every side."
    gap = (on_h2o.result / theirs.result - 1).abs().max(skipna=False)
    same = within(gap, 1e-4, "validation errors, relatively,")
    close = alike(found.result, theirs.result, 3, "validation errors against H2O's")
    return [
        ratio(WORK, "original", theirs, on_h2o, target=2, agrees=same, method=method),
        ratio(WORK, "fast", theirs, found, target=20, agrees=close, method=method),
        two_jobs(WORK, one, two, one.result.equals(two.result)),
    ]
