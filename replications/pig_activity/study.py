"""The pig-activity study, as the suite sees it."""

from replications.benchmark.study import Adapted, Study
from replications.pig_activity.data import AGROSCOPE_CATTLE, SCHEMAS

STUDY = Study(
    name="pig_activity",
    title="Forecasting the activity of Iberian pigs",
    citation=(
        "Divina, García-Torres, Gómez-Vela and Rodriguez-Baena. A stacking ensemble learning for "
        "Iberian pigs activity prediction: a time series forecasting approach. "
        "AIMS Mathematics 9(5), 13358–13384 (2024). doi:10.3934/math.2024652"
    ),
    settings="replications.pig_activity.settings:PigActivitySettings",
    engines={
        "original": "scikit-learn, LightGBM, gplearn and Keras, as in the paper",
        "fast": (
            "RF, GBoost and LightGB on LightGBM with 63 bins; our own code for gplearn's "
            "evolution and for Keras's LSTM"
        ),
    },
    schemas=SCHEMAS,
    exports="replications.pig_activity.exports:EXPORTS",
    public_data=(AGROSCOPE_CATTLE,),
    check="replications.pig_activity.leak_free:check",
    compute="replications.pig_activity.evaluation:compute",
    report="replications.pig_activity.report.article:article",
    exhibits=(*(f"figure{number}" for number in range(1, 14)), "table1", "figure14", "figure15"),
    contests="replications.pig_activity.results:CONTESTS",
    names="replications.pig_activity.report.labels:NAMES",
    predictor="replications.pig_activity.predict:PREDICTOR",
    entrant=Adapted("forecast", "stack", ("agroscope_cattle", "bovheat_activity")),
    generate="synthetic.pig_activity:generate",
    generator_notes="synthetic.pig_activity:NOTES",
    fidelity="replications.pig_activity.simulation.fidelity:FIDELITY",
    calibration="replications.pig_activity.simulation.calibration:CALIBRATION",
)
