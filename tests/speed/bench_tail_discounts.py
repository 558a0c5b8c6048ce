"""The search for each sensor's discount factor and variance, against a NumPy filter per pen."""

from functools import partial

import numpy as np
from measuring import SEED, measure, our_workers, plain_workers, ratio, within
from scipy import linalg

from replications.common.data import Data
from replications.common.running.tasks import Runner, Task
from replications.tail_biting import dlm
from replications.tail_biting.data import assemble
from replications.tail_biting.dlm import model_sources, training_pens
from synthetic.tail_biting import generate

DISCOUNTS = np.arange(80, 101) / 100


def plain_filter(y, start, discount, V):
    turns = [[[np.cos(w), np.sin(w)], [-np.sin(w), np.cos(w)]] for w in np.pi / 12 * np.r_[1:4]]
    F, G = np.array([1.0, 0] * 4), linalg.block_diag([[1, 1], [0, 1]], *turns)
    (a, R), errors, variances = start, np.empty(len(y)), np.empty(len(y))
    for t, value in enumerate(y):
        RF = R @ F
        errors[t], variances[t] = value - F @ a, F @ RF + V
        inflation = 1 / discount if R[2:, 2:].trace() < dlm.VARIANCE_CAP * V else 1
        if not np.isnan(value):
            gain = RF / variances[t]
            a, R = a + gain * errors[t], R - np.outer(gain, RF)
        a, R = G @ a, G @ (R + R.T) @ G.T * (inflation / 2)
    return errors, variances


def plain_search(readings, start):
    def every_pen(discount):
        return np.array([plain_filter(y, start, discount, V) for y in readings]).swapaxes(0, 1)

    V = np.nanvar(readings - dlm.design(range(readings.shape[1])) @ start.mean)
    best = min(DISCOUNTS, key=lambda discount: np.nanmean(every_pen(discount)[0] ** 2))
    excess = np.inf
    while abs(excess - 1) >= 0.01:
        errors, variances = every_pen(best)
        excess = np.nanvar(errors / np.sqrt(variances))
        V *= excess
    return best, V


def stock(clock, sensors):
    spread = plain_workers(__name__)
    with clock():
        return spread(plain_search, sensors)


def ours(clock, sensors):
    with our_workers("replications.tail_biting.dlm") as runner, clock():
        tasks = {n: Task(partial(dlm.tune, *each, DISCOUNTS)) for n, each in enumerate(sensors)}
        return [(m.discount, m.variance) for m in runner.run("Search", tasks).values()]


def run():
    herd, _ = assemble(Data(generate(seed=SEED)))
    sources = model_sources(herd, training_pens(herd)[0], DISCOUNTS, Runner())
    sensors = [(herd.readings[name][s.pens], s.model.start) for name, s in sources.items()]
    theirs, found = (measure(side, sensors) for side in (stock, ours))
    gap = np.abs(np.divide(found.result, theirs.result) - 1).max()
    pens, hours = sensors[0][0].shape
    return [
        ratio(
            "Tail-biting discount and variance search",
            "both",
            theirs,
            found,
            target=50,
            agrees=within(gap, 1e-4, "discounts and variances, relatively,"),
            method=f"Four sensors, {pens} pens, {hours:,} hours and 21 discounts, all run.",
        )
    ]
