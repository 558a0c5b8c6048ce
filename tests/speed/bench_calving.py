"""The published calving protocol for 10,000 cows, against pandas and hmmlearn, cow by cow.

Both sides start from the two tables, fit on 60 % of the cows, and score the others one by one.
"""

import numpy as np
import pandas as pd
from hmmlearn.hmm import CategoricalHMM
from measuring import CORES, SEED, measure, plain_workers, ratio, within

from replications.calving import protocol
from replications.calving.data import align
from replications.calving.study import STUDY
from replications.common.data import Data
from replications.common.seeds import derive_rng

COWS, HOUR = 10_000, pd.Timedelta(hours=1)


def each_cow(postures, calvings):
    for cow, rows in postures.groupby("cow"):
        lead = (calvings[cow] - rows["time"]) // HOUR - 1
        yield cow, pd.Series(rows["posture_changes"].to_numpy(), lead)[lambda s: s.index < 72]


def levels_of(counts, low, high):
    mean, sd = counts.mean(), counts.std()
    return (counts >= mean + low * sd).astype(int) + (counts > mean + high * sd)


def tally(postures, calvings):
    """Hours in each state, and the pairs of successive levels within it."""
    hours, pairs = np.zeros(2), np.zeros((2, 3, 3))
    for _, counts in each_cow(postures, calvings):
        for state, levels in levels_of(counts, 0, 1).groupby((counts.index < 12).astype(int)):
            hours[state] += len(levels)
            np.add.at(pairs[state], (levels.to_numpy()[:-1], levels.to_numpy()[1:]), 1)
    return hours, pairs


def score(postures, calvings, model):
    rates = {}
    for cow, counts in each_cow(postures, calvings):
        sums = counts.groupby(counts.index // 3, sort=False).sum(min_count=3).dropna()
        said, truth = model.predict(levels_of(sums, 1, 2).to_numpy()[:, None]), sums.index < 4
        right = (said == truth).sum()
        rates[cow] = [100 * right / (right + wrong.sum()) for wrong in (truth > said, said > truth)]
    return rates


def stock(clock, tables):
    def by_core(function, cows, *more):
        parts = (postures[postures["cow"].isin(some)] for some in np.array_split(cows, CORES))
        return spread(function, [(part, calvings, *more) for part in parts])

    spread = plain_workers(__name__)
    with clock():
        postures, calvings = tables["postures"], tables["calvings"].set_index("cow")["calving_time"]
        cows = derive_rng(SEED, "split", 0).permutation(np.sort(calvings.index.to_numpy()))
        training, test = np.split(cows, [round(0.6 * COWS)])
        hours, pairs = map(sum, zip(*by_core(tally, training), strict=True))
        leave = len(training) / (hours + len(training))
        model = CategoricalHMM(2, n_features=3)
        model.startprob_ = np.array([0.5, 0.5])
        model.transmat_ = np.array([[1 - leave[0], leave[0]], [leave[1], 1 - leave[1]]])
        chains = pairs / pairs.sum(axis=2, keepdims=True)
        model.emissionprob_ = np.linalg.matrix_power(chains, 256)[:, 0]
        return pd.concat(pd.DataFrame(part).T for part in by_core(score, test, model)).sort_index()


def ours(clock, tables):
    with clock():
        records, _ = align(Data(tables), 72, 12)
        table = protocol.score_records(protocol.decode_split(records, 3, 0.6, SEED, 0))
    main = protocol.under(table, ("hmm", *protocol.MAIN_READING[1:]))
    return main.set_index("cow")[protocol.METRICS].sort_index()


def run():
    tables = STUDY.generate(seed=SEED, cows=COWS)
    theirs, found = (measure(side, tables) for side in (stock, ours))
    gap = np.abs(found.result.to_numpy() - theirs.result.to_numpy()).max()
    agrees = within(gap, 1e-9, "the cows' sensitivities and precisions")
    method = "One split, run in full. Ours also checks the rows, and scores 29 other readings."
    work = "Calving, 10,000 cows"
    return [ratio(work, "both", theirs, found, target=10, agrees=agrees, method=method)]
