"""The herd-productivity study, as the suite sees it."""

from replications.benchmark.study import Adapted, Study
from replications.herd_productivity.data import SCHEMAS

STUDY = Study(
    name="herd_productivity",
    title="Herd productivity from quarterly reports",
    citation="Prediction of productivity in Pig Herds. Blog post, 8 January 2007.",
    schemas=SCHEMAS,
    settings="replications.herd_productivity.settings:HerdSettings",
    generate="synthetic.herd_productivity:generate",
    generator_notes="synthetic.herd_productivity:NOTES",
    check="replications.herd_productivity.data:check",
    compute="replications.herd_productivity.results:compute",
    report="replications.herd_productivity.report.article:article",
    contests="replications.herd_productivity.results:CONTESTS",
    names="replications.herd_productivity.report.labels:NAMES",
    predictor="replications.herd_productivity.predict:PREDICTOR",
    entrant=Adapted("forecast", "mixed_model", ("madouasse_herds",)),
    fidelity="replications.herd_productivity.simulation.fidelity:FIDELITY",
    calibration="replications.herd_productivity.simulation.calibration:CALIBRATION",
    exhibits=("network", "node_table"),
)
