"""The calving study, as the suite sees it."""

from functools import partial

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.events.scoring import Events
from replications.benchmark.study import Adapted, Study
from replications.calving import results
from replications.calving.data import BORCHERS2017, SCHEMAS
from replications.calving.exports.readers import EXPORTS
from replications.calving.predict import PREDICTOR
from replications.calving.printed_heifer import printed_counts, printed_schedule
from replications.calving.report.article import article
from replications.calving.settings import CalvingSettings
from replications.calving.simulation.calibration import CALIBRATION
from replications.calving.simulation.fidelity import FIDELITY
from synthetic import calving as generator

_SENSITIVITY = Metric("sensitivity_correct", "sensitivity", higher_is_better=True, perfect=1)

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Events("cows", cross_validated=True),
        method_settings=(
            "decoding_hours",
            "train_share",
            "splits",
            "stay_days",
            "fair_test.shuffles",
        ),
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(_SENSITIVITY, "never", "cows"),
        method_settings=("splits", "stay_days", "fair_test.shuffles", "fair_test.folds"),
        seed_picks_cases=True,
        caveat="This sensitivity counts every rightly labelled interval as a true positive, and "
        "no false alarm as a miss, so a high value does not make a good alarm.",
    ),
)

STUDY = Study(
    name="calving",
    title="Calving time from posture changes",
    citation=(
        "Activity-Integrated Hidden Markov Model to Predict Calving Time. "
        "Animals 11(2), 385 (2021). doi:10.3390/ani11020385"
    ),
    schemas=SCHEMAS,
    settings=CalvingSettings,
    generate=partial(generator.generate, printed_schedule(), printed_counts()),
    generator_notes=generator.NOTES,
    exports=EXPORTS,
    check=results.check,
    compute=results.compute,
    report=article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    entrant=Adapted("alarm", "hmm", ("borchers2017", "ruiz_calving")),
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(
        *("figure1", "figure2", "table1", "table2", "table3", "figure3", "table4", "figure4"),
        *("matrices", "figure5", "table5", "table6"),
    ),
    public_data=(BORCHERS2017,),
)
