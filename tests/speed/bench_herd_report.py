"""The whole herd report for 20,000 herds, from CSV to page, against one MixedLM fit."""

import tempfile
from pathlib import Path

import pandas as pd
from measuring import SEED, measure, our_workers, ratio, within

from replications.suite import run as runs
from replications.suite.config import compose
from synthetic.herd_productivity import generate

MODULES = (
    "replications.herd_productivity.results",
    "replications.herd_productivity.challenger",
    "replications.herd_productivity.report.article",
    "replications.suite.output.drawing",
    "matplotlib.backends.backend_pdf",
)


def stock(clock, folder):
    from statsmodels.regression.mixed_linear_model import MixedLM

    with clock():
        herds = pd.read_csv(folder / "herds.csv").dropna(subset="daily_gain")
        quarter = pd.Series(pd.PeriodIndex(herds["quarter"], freq="Q").asi8, herds.index)
        herds["years"] = (quarter - quarter.groupby(herds["herd"]).transform("max")) / 4
        model = MixedLM.from_formula("daily_gain ~ years", herds, groups="herd", re_formula="years")
        return model.fit(reml=False).llf


def ours(clock, folder):
    with our_workers(*MODULES) as runner, clock():
        result = runs.compute(compose(["study=herd_productivity", f"data.path={folder}"]), runner)
        result.write(folder / "report", result.record, runner)
    same_model = "task == 'daily_gain' and method == 'slope' and metric == 'loglik'"
    return result.scores.query(same_model)["value"].item()


def run():
    with tempfile.TemporaryDirectory() as name:
        generate(seed=SEED, herds=20_000)["herds"].to_csv(Path(name, "herds.csv"), index=False)
        theirs, found = (measure(side, Path(name)) for side in (stock, ours))
    agrees = within(abs(found.result - theirs.result), 0.01, "that model's log-likelihoods")
    method = (
        "The baseline fits a random level and trend to daily gain. The report, with profile=quick, "
        "has four models of three traits, the fair test, the simulations and the figures."
    )
    work = "Herd report, 20,000 herds"
    return [ratio(work, "both", theirs, found, target=3, agrees=agrees, method=method)]
