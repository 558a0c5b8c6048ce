"""The tail-biting study, as the suite sees it."""

from replications.benchmark.study import Adapted, Study
from replications.tail_biting.data import SCHEMAS

STUDY = Study(
    name="tail_biting",
    title="Tail-biting alarms from water use and pen temperature",
    citation=(
        "Larsen, Pedersen and Jensen. Prediction of Tail Biting Events in Finisher Pigs from "
        "Automatically Recorded Sensor Data. Animals 9(7), 458 (2019). doi:10.3390/ani9070458"
    ),
    schemas=SCHEMAS,
    settings="replications.tail_biting.settings:TailBitingSettings",
    generate="synthetic.tail_biting:generate",
    generator_notes="synthetic.tail_biting:NOTES",
    check="replications.tail_biting.data:check",
    compute="replications.tail_biting.results:compute",
    report="replications.tail_biting.report.article:article",
    contests="replications.tail_biting.results:CONTESTS",
    names="replications.tail_biting.report.labels:NAMES",
    predictor="replications.tail_biting.predict:PREDICTOR",
    entrant=Adapted("alarm", "dlm_networks", ("digischwein_tails",)),
    fidelity="replications.tail_biting.simulation.fidelity:FIDELITY",
    calibration="replications.tail_biting.simulation.calibration:CALIBRATION",
    exhibits=(
        *("figure1", "figure2", "table1", "table2", "figure3", "table3", "table4", "figure4"),
        *(f"table_s{number}" for number in range(1, 8)),
    ),
    engines={
        "original": "H2O's deep learning",
        "fast": "H2O's training steps, compiled by Numba",
    },
)
