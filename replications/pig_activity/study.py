"""The pig-activity study, as the suite sees it."""

from dataclasses import replace

from replications.benchmark.contests import Contest
from replications.benchmark.study import Adapted, Study
from replications.pig_activity.data import AGROSCOPE_CATTLE, SCHEMAS
from replications.pig_activity.evaluation import compute, testable_herd
from replications.pig_activity.exports import EXPORTS
from replications.pig_activity.predict import PREDICTOR
from replications.pig_activity.protocol import KIND
from replications.pig_activity.report.article import article
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.simulation.calibration import CALIBRATION
from replications.pig_activity.simulation.fidelity import FIDELITY
from synthetic import pig_activity as generator

# `windows` is part of the fair test: its longest one sets where testing starts.
_FAIR = Contest(
    "leak_free",
    "Fair test",
    replace(KIND, measures=(KIND.measure("mae"),)),
    method_settings=("stack_folds", "diagnostic", "fair_windows"),
    caveat="MAE is in the unit of the accelerations, which is g in synthetic data.",
)
_PUBLISHED = Contest("paper", "As published", KIND, (*_FAIR.method_settings, "windows"))
_TRANSFER = replace(
    _PUBLISHED,
    protocol="transfer",
    title="Transfer, as published",
    caveat="An animal's error is the mean over the other animals' models. Animals share those "
    "models, so the intervals may be too narrow.",
)

STUDY = Study(
    name="pig_activity",
    title="Forecasting the activity of Iberian pigs",
    citation=(
        "Divina, García-Torres, Gómez-Vela and Rodriguez-Baena. A stacking ensemble learning for "
        "Iberian pigs activity prediction: a time series forecasting approach. "
        "AIMS Mathematics 9(5), 13358–13384 (2024). doi:10.3934/math.2024652"
    ),
    settings=PigActivitySettings,
    engines={
        "original": "scikit-learn, LightGBM, gplearn and Keras, as in the paper",
        "fast": (
            "RF, GBoost and LightGB on LightGBM with 63 bins; our own code for gplearn's "
            "evolution and for Keras's LSTM"
        ),
    },
    schemas=SCHEMAS,
    exports=EXPORTS,
    public_data=(AGROSCOPE_CATTLE,),
    check=lambda data, settings: testable_herd(data, settings).notes,
    compute=compute,
    report=article,
    exhibits=(*(f"figure{number}" for number in range(1, 14)), "table1", "figure14", "figure15"),
    contests=(_FAIR, _PUBLISHED, _TRANSFER),
    predictor=PREDICTOR,
    entrant=Adapted("forecast", "stack", ("agroscope_cattle", "bovheat_activity")),
    generate=generator.generate,
    generator_notes=generator.NOTES,
    fidelity=FIDELITY,
    calibration=CALIBRATION,
)
