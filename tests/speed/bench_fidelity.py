"""How well generated piglets pass for the study's own, over 20 seeds."""

from itertools import pairwise

import pandas as pd

from replications.piglet_temperature.public_data import GORCZYCA2018
from replications.piglet_temperature.simulation.fidelity import FIDELITY
from replications.piglet_temperature.study import STUDY
from replications.suite.config import compose
from replications.suite.downloads import is_fetched
from replications.suite.sources import load_data
from replications.suite.synthesis.assessment import as_data, compare

SEEDS = 20


def left_out():
    if not is_fetched(GORCZYCA2018):
        return f"it needs `herdbench fetch {GORCZYCA2018.name}`"


def run():
    real = load_data(STUDY, compose([f"study={STUDY.name}", f"data={GORCZYCA2018.name}"]))
    draws = (as_data(STUDY.generate(seed=seed)) for seed in range(SEEDS + 1))
    rows = [
        {"AUC, real or synthetic": found.auc.value, "AUC, two draws": found.auc_between_draws.value}
        | {
            f"RMSE ratio, {name}": t.synthetic_trained / t.real_trained
            for name, t in found.transfer.items()
        }
        for found in (compare(FIDELITY, real, *pair) for pair in pairwise(draws))
    ]
    summary = pd.DataFrame(rows).agg(["mean", "min", "max"]).T
    return summary.reset_index(names="measure").to_dict("records")
