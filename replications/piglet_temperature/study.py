"""The piglet study, as the suite sees it."""

from dataclasses import replace
from functools import partial

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.numbers.measures import RMSE
from replications.benchmark.study import Adapted, Study
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import SCHEMAS
from replications.piglet_temperature.leak_free import KIND, check
from replications.piglet_temperature.predict import PREDICTOR
from replications.piglet_temperature.public_data import GORCZYCA2018
from replications.piglet_temperature.report.article import article
from replications.piglet_temperature.results import compute
from replications.piglet_temperature.settings import PigletSettings
from replications.piglet_temperature.simulation.calibration import CALIBRATION
from replications.piglet_temperature.simulation.fidelity import FIDELITY
from synthetic import piglet_temperature as generator

_SEARCH = (
    *("candidates", "folds", "random_inputs", "refit_seeds", "splits"),
    *("fair_test.candidates", "fair_test.seeds"),
)
_PENS = replace(KIND, measures=(replace(RMSE, label="RMSE (°C)"), KIND.measure("skill")))
_BY_PEN = Contest(
    "leak_free",
    "Fair test by pen",
    _PENS,
    method_settings=(*_SEARCH, "test_share"),
    caveat="Where the data name no pens, lamp levels stand in for them.",
)
_CONTESTS = (
    _BY_PEN,
    replace(
        _BY_PEN,
        protocol="leak_free_days",
        title="Fair test by day",
        kind=replace(_PENS, units="days"),
        caveat="",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(Metric("test_mse", "test MSE (°C²)"), "mean"),
        method_settings=(*_SEARCH, "fair_test"),
        seed_picks_cases=True,
        caveat="Training and test rows share piglets, pens and days.",
    ),
)

STUDY = Study(
    name="piglet_temperature",
    title="Piglet temperatures from their environment",
    citation=(
        "Gorczyca, Milan, Maia and Gebremedhin. Machine learning algorithms to predict core, skin, "
        "and hair-coat temperatures of piglets. Computers and Electronics in Agriculture 151, "
        "286–294 (2018). doi:10.1016/j.compag.2018.06.028"
    ),
    schemas=SCHEMAS,
    settings=PigletSettings,
    generate=partial(
        generator.generate,
        parameters=generator.from_moments(printed.summary(), printed.correlations()),
    ),
    generator_notes=generator.NOTES,
    check=check,
    compute=compute,
    report=article,
    contests=_CONTESTS,
    predictor=PREDICTOR,
    entrant=Adapted("regression", "selected", own_data=True),
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(
        *("figure1", "figure2", "table1", "figure3", "table2", "figure4", "table3", "figure5"),
        *("figure6", "figure7", "figure8", "figure9", "figure10"),
    ),
    public_data=(GORCZYCA2018,),
    engines={"original": "H2O", "fast": "scikit-learn, LightGBM and Numba"},
)
