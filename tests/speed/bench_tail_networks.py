"""The tail-biting network search: 48 architectures, leaving out one pair at a time."""

from functools import partial
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import stock_h2o
from measuring import CORES, SEED, largest_gap, measure, our_workers, ratio, two_jobs, within
from scipy import stats

from replications.common.data import Data
from replications.common.running.tasks import Runner, Task
from replications.learners import classifiers
from replications.tail_biting import ann
from replications.tail_biting.ann import ALARM_TYPES, prepare
from replications.tail_biting.data import assemble
from synthetic.tail_biting import generate

left_out = stock_h2o.left_out

WORK = "Tail-biting network search"
GRID, EPOCHS = ann.architectures(get_args(classifiers.Activation), [1, 2]), 10
STOCK_FOLDS, H2O_FOLDS = 2, 16


def training_sets():
    herd, _ = assemble(Data(generate(seed=SEED)))
    trial, _ = prepare(herd, np.arange(80, 101) / 100, 5, SEED, Runner())
    for alarm_type, source, cases in product(
        ALARM_TYPES, trial.sources.values(), trial.matching.training
    ):
        days = cases.complete_pairs(source.complete, alarm_type).window(
            source.predictors, alarm_type
        )
        yield days.reshape(-1, 2, *days.shape[1:])


def stock(clock, problems, folds):
    def fit(problem, architectures):
        classes = np.where(problem.y, "yes", "no")
        training = h2o.H2OFrame(pd.DataFrame(problem.X).add_prefix("x").assign(y=classes))
        new = h2o.H2OFrame(pd.DataFrame(problem.X_new).add_prefix("x"))
        for architecture in architectures:
            settings = stock_h2o.plain(classifiers.h2o_parameters(architecture, EPOCHS))
            model = h2o.estimators.H2ODeepLearningEstimator(seed=problem.seed, **settings)
            model.train(y="y", training_frame=training)
            rows = model.predict(new).as_data_frame(use_pandas=False, header=False)
            yield [float(row[-1]) for row in rows]

    with stock_h2o.client(clock) as h2o:
        with clock():
            list(fit(problems[-1], GRID[::3]))
        with clock(times=folds / STOCK_FOLDS):
            return [np.array(list(fit(problem, GRID))) for problem in problems[:STOCK_FOLDS]]


def fold_task(problem, engine):
    return Task(partial(classifiers.probabilities, [problem], GRID, EPOCHS, engine))


def original(clock, problems, folds):
    with our_workers("replications.tail_biting.ann") as runner:
        with clock():
            first = {n: fold_task(problems[-1]._replace(seed=n), "original") for n in range(CORES)}
            runner.run("Start", first)
        with clock(times=(folds - CORES) / len(problems)):
            tasks = {n: fold_task(problem, "original") for n, problem in enumerate(problems)}
            return [only for (only,) in runner.run("Sample", tasks).values()]


def fast(clock, sets, jobs):
    search = ann.Search(GRID, EPOCHS, "fast")
    with our_workers("replications.tail_biting.ann", "numba", jobs=jobs) as runner, clock():
        tasks = {
            n: Task(
                partial(ann.cross_validate, pairs, np.arange(len(pairs)), search, n), pairs.size
            )
            for n, pairs in enumerate(sets)
        }
        return runner.run("Search", tasks)


def engines_agree(problems, on_h2o):
    """Held-out Brier scores by activation, paired by fold, and the mean probabilities.

    Those must follow H2O's nearly as closely as they follow the fast engine's under other seeds.
    """
    ours = classifiers.probabilities(problems, GRID, EPOCHS, "fast")
    activations = [architecture.activation for architecture in GRID]

    def brier(found):
        truth = np.repeat([1, 0], found.shape[1] // 2)
        return pd.Series(((found - truth) ** 2).mean(axis=1)).groupby(activations).mean()

    scores = [np.array([brier(found) for found in side]) for side in (ours, on_h2o)]
    p = stats.ttest_rel(*scores).pvalue.min()
    reseeded = [problem._replace(seed=problem.seed + len(problems)) for problem in problems]
    again = classifiers.probabilities(reseeded, GRID, EPOCHS, "fast")
    _, r, by_seed = np.corrcoef([np.hstack(side).mean(axis=0) for side in (ours, on_h2o, again)])[0]
    return p > 0.01 / 4 and r > by_seed - 0.1, (
        f"Brier score {scores[0].mean():.3f} against H2O's {scores[1].mean():.3f}, least p of four "
        f"activations {p:.2f}; mean probabilities correlate by {r:.3f}, and by {by_seed:.3f} "
        "between two seeds of fast"
    )


def run():
    sets = list(training_sets())
    every_fold = [(pairs, held) for pairs in sets for held in range(len(pairs))]
    drawn = np.random.default_rng(SEED).choice(len(every_fold), H2O_FOLDS, replace=False)
    problems = [
        ann._problem(np.delete(pairs, held, axis=0), pairs[held], seed)
        for seed, (pairs, held) in enumerate(every_fold[n] for n in drawn)
    ]
    theirs, on_h2o = (measure(side, problems, len(every_fold)) for side in (stock, original))
    two, one = (measure(fast, sets, jobs) for jobs in (CORES, 1))
    method = (
        f"{len(every_fold) * len(GRID):,} fits. The baseline is extrapolated from "
        f"{STOCK_FOLDS * len(GRID)} and original from {H2O_FOLDS * len(GRID)}; fast runs them all."
    )
    gap = largest_gap(theirs.result, on_h2o.result[:STOCK_FOLDS])
    same, close = within(gap, 1e-6, "probabilities"), engines_agree(problems, on_h2o.result)
    return [
        ratio(WORK, "original", theirs, on_h2o, target=3, agrees=same, method=method),
        ratio(WORK, "fast", theirs, two, target=100, agrees=close, method=method),
        two_jobs(WORK, one, two, one.result == two.result),
    ]
