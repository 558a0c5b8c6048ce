"""The forecast task, as the suite sees it."""

from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.study import Study
from replications.benchmark.tasks.layout import SERIES, UNITS

STUDY = Study(
    name="forecast",
    title="Forecasts of a unit's series",
    settings="replications.benchmark.tasks.forecast.settings:ForecastSettings",
    baselines=("last", "window_mean", "recent_mean", "seasonal_naive"),
    schemas=(SERIES, UNITS),
    public_data=sets_for("forecast"),
    check="replications.benchmark.tasks.forecast.problem:check",
    compute="replications.benchmark.tasks.forecast.task:compute",
    report="replications.benchmark.tasks.forecast.task:write_up",
    contests="replications.benchmark.tasks.forecast.task:CONTESTS",
    predictor="replications.benchmark.tasks.forecast.predict:PREDICTOR",
    generate="synthetic.forecast:generate",
    generator_notes="synthetic.forecast:NOTES",
    calibration="replications.benchmark.tasks.forecast.calibration:CALIBRATION",
)
