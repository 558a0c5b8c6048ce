"""Every fit and score of a run, as plain data."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.run import Run
from replications.benchmark.scores import Score, score_table
from replications.common.intervals import Estimate
from replications.common.methods import set_apart
from replications.herd_productivity.data import by_trait
from replications.herd_productivity.leak_free import KIND, HeldOutHerds
from replications.herd_productivity.protocol import InSample, Selection, select_models
from replications.herd_productivity.records import Records
from replications.herd_productivity.settings import HerdSettings
from replications.herd_productivity.simulation.recovery import Simulation, simulate


class Results(NamedTuple):
    """The mappings are by trait."""

    records: dict[str, Records]
    notes: list[str]
    selections: dict[str, Selection]
    simulations: dict[str, Simulation]
    predictions: pd.DataFrame
    """The fair test's."""
    scores: pd.DataFrame


def compute(run: Run[HerdSettings]) -> Results:
    settings, options = run.settings, run.settings.fair_test.model_dump()
    records, notes = by_trait(run.data, settings.assumed_pigs)
    selections = select_models(records, run.runner)
    in_sample = KIND.scores(
        InSample(records, **options).predictions(set_apart(run.methods)[0], run)
    )
    fair = HeldOutHerds(records, **options).predictions(run.methods, run)
    selected = {trait: selection.best for trait, selection in selections.items()}
    simulations = simulate(
        records, selected, **settings.simulation.model_dump(), seed=run.seed, runner=run.runner
    )
    fits, simulated = score_table(_of_fits(selections)), score_table(_simulated(simulations))
    parts = [part for part in (fits, in_sample, KIND.scores(fair), simulated) if len(part)]
    scores = pd.concat(parts, ignore_index=True)
    return Results(records, notes, selections, simulations, fair.drop(columns="in_level"), scores)


def _of_fits(selections: Mapping[str, Selection]) -> Iterator[Score]:
    for trait, selection in selections.items():
        for model, fit in selection.fits.items():
            for name in ("loglik", "bic", "bic_sas"):
                yield Score("paper", trait, model, name, Estimate(getattr(fit, name), n=fit.groups))


def _simulated(simulations: Mapping[str, Simulation]) -> Iterator[Score]:
    for trait, simulation in simulations.items():
        for method, metrics in simulation.metrics.items():
            yield from (Score("simulated", trait, method, *metric) for metric in metrics.items())


CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        KIND,
        method_settings=("residual_sd", "simulation"),
        caveat="Errors are on the modelled scale: g/day for daily gain, and a logit for mortality.",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(Metric("bic", "BIC", perfect=None), units="herds"),
        method_settings=("residual_sd", "simulation", "fair_test"),
        caveat="BIC judges the fit to all reports. Nothing is held out.",
    ),
    Contest(
        "paper",
        "In sample",
        Unpaired(KIND.metric, KIND.baseline, KIND.units),
        method_settings=("residual_sd", "simulation", "fair_test.folds"),
        caveat="The fits saw the reports that they are scored on, which flatters flexible methods.",
    ),
)
