"""The calving study, as the suite sees it."""

from replications.benchmark.study import Adapted, Study
from replications.calving.data import BORCHERS2017, SCHEMAS

STUDY = Study(
    name="calving",
    title="Calving time from posture changes",
    citation=(
        "Activity-Integrated Hidden Markov Model to Predict Calving Time. "
        "Animals 11(2), 385 (2021). doi:10.3390/ani11020385"
    ),
    schemas=SCHEMAS,
    settings="replications.calving.settings:CalvingSettings",
    generate="replications.calving.simulation.fidelity:generate",
    generator_notes="synthetic.calving:NOTES",
    exports="replications.calving.exports.readers:EXPORTS",
    check="replications.calving.data:check",
    compute="replications.calving.results:compute",
    report="replications.calving.report.article:article",
    contests="replications.calving.results:CONTESTS",
    names="replications.calving.report.labels:NAMES",
    predictor="replications.calving.predict:PREDICTOR",
    entrant=Adapted("alarm", "hmm", ("borchers2017", "ruiz_calving")),
    fidelity="replications.calving.simulation.fidelity:FIDELITY",
    calibration="replications.calving.simulation.calibration:CALIBRATION",
    exhibits=(
        *("figure1", "figure2", "table1", "table2", "table3", "figure3", "table4", "figure4"),
        *("matrices", "figure5", "table5", "table6"),
    ),
    public_data=(BORCHERS2017,),
)
