"""The herd-productivity study, as the suite sees it."""

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.study import Adapted, Study
from replications.herd_productivity.data import SCHEMAS
from replications.herd_productivity.leak_free import KIND, check
from replications.herd_productivity.predict import PREDICTOR
from replications.herd_productivity.report.article import article
from replications.herd_productivity.results import compute
from replications.herd_productivity.settings import HerdSettings
from replications.herd_productivity.simulation.calibration import CALIBRATION
from replications.herd_productivity.simulation.fidelity import FIDELITY
from synthetic import herd_productivity as generator

_CONTESTS = (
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

STUDY = Study(
    name="herd_productivity",
    title="Herd productivity from quarterly reports",
    citation="Prediction of productivity in Pig Herds. Blog post, 8 January 2007.",
    schemas=SCHEMAS,
    settings=HerdSettings,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    check=check,
    compute=compute,
    report=article,
    contests=_CONTESTS,
    predictor=PREDICTOR,
    entrant=Adapted("forecast", "mixed_model", ("madouasse_herds",)),
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=("network", "node_table"),
)
