"""The piglet study, as the suite sees it."""

from replications.benchmark.study import Adapted, Study
from replications.piglet_temperature.data import SCHEMAS
from replications.piglet_temperature.public_data import GORCZYCA2018

STUDY = Study(
    name="piglet_temperature",
    title="Piglet temperatures from their environment",
    citation=(
        "Gorczyca, Milan, Maia and Gebremedhin. Machine learning algorithms to predict core, skin, "
        "and hair-coat temperatures of piglets. Computers and Electronics in Agriculture 151, "
        "286–294 (2018). doi:10.1016/j.compag.2018.06.028"
    ),
    schemas=SCHEMAS,
    settings="replications.piglet_temperature.settings:PigletSettings",
    generate="replications.piglet_temperature.simulation.fidelity:generate",
    generator_notes="synthetic.piglet_temperature:NOTES",
    check="replications.piglet_temperature.data:check",
    compute="replications.piglet_temperature.results:compute",
    report="replications.piglet_temperature.report.article:article",
    contests="replications.piglet_temperature.results:CONTESTS",
    names="replications.piglet_temperature.report.labels:NAMES",
    predictor="replications.piglet_temperature.predict:PREDICTOR",
    entrant=Adapted("regression", "selected", own_data=True),
    fidelity="replications.piglet_temperature.simulation.fidelity:FIDELITY",
    calibration="replications.piglet_temperature.simulation.calibration:CALIBRATION",
    exhibits=(
        *("figure1", "figure2", "table1", "figure3", "table2", "figure4", "table3", "figure5"),
        *("figure6", "figure7", "figure8", "figure9", "figure10"),
    ),
    public_data=(GORCZYCA2018,),
    engines={"original": "H2O", "fast": "scikit-learn, LightGBM and Numba"},
)
