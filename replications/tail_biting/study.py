"""The tail-biting study, as the suite sees it."""

from replications.benchmark.contests import AUC, Contest, Unpaired
from replications.benchmark.events.scoring import Events
from replications.benchmark.study import Adapted, Study
from replications.tail_biting import results
from replications.tail_biting.ann import ALARM_TYPES
from replications.tail_biting.data import SCHEMAS
from replications.tail_biting.predict import PREDICTOR
from replications.tail_biting.report.article import article
from replications.tail_biting.settings import TailBitingSettings
from replications.tail_biting.simulation.calibration import CALIBRATION
from replications.tail_biting.simulation.fidelity import FIDELITY
from synthetic import tail_biting as generator

_SEARCH = (
    "discounts",
    "networks",
    "random_starts",
    "fair_seeds",
    "shifts",
    "events_per_100_pen_days",
)
_RANK_AUC = AUC._replace(name="rank_auc", label="rank AUC")

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Events("pens with an event", baseline="random"),
        method_settings=(*_SEARCH, "test_controls"),
    ),
    Contest(
        "paper",
        "As published",
        Events("pens with an event", baseline="random", metric=_RANK_AUC),
        method_settings=(*_SEARCH, "test_controls"),
        tasks=("real_life",),
        caveat="An event gets the highest score of three days and a quiet day only its own, so "
        "random scores are expected to beat 0.5.",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(AUC),
        method_settings=_SEARCH,
        seed_picks_cases=True,
        tasks=tuple(ALARM_TYPES),
        caveat="The best of so many combinations is flattered by having been picked on test pens.",
    ),
)

STUDY = Study(
    name="tail_biting",
    title="Tail-biting alarms from water use and pen temperature",
    citation=(
        "Larsen, Pedersen and Jensen. Prediction of Tail Biting Events in Finisher Pigs from "
        "Automatically Recorded Sensor Data. Animals 9(7), 458 (2019). doi:10.3390/ani9070458"
    ),
    schemas=SCHEMAS,
    settings=TailBitingSettings,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    check=results.check,
    compute=results.compute,
    report=article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    entrant=Adapted("alarm", "dlm_networks", ("digischwein_tails",)),
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(
        *("figure1", "figure2", "table1", "table2", "figure3", "table3", "table4", "figure4"),
        *(f"table_s{number}" for number in range(1, 8)),
    ),
    engines={
        "original": "H2O's deep learning",
        "fast": "H2O's training steps, compiled by Numba",
    },
)
