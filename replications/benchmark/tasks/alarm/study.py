"""`task=alarm`, as the suite sees it."""

from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.study import Study
from replications.benchmark.tasks.alarm.cases import EVENTS
from replications.benchmark.tasks.layout import SERIES, UNITS

STUDY = Study(
    name="alarm",
    title="Will this event happen soon?",
    settings="replications.benchmark.tasks.alarm.settings:AlarmSettings",
    baselines=("never",),
    schemas=(SERIES, EVENTS, UNITS),
    public_data=sets_for("alarm"),
    check="replications.benchmark.tasks.alarm.problem:check",
    compute="replications.benchmark.tasks.alarm.task:compute",
    report="replications.benchmark.tasks.alarm.task:write_up",
    contests="replications.benchmark.tasks.alarm.task:CONTESTS",
    predictor="replications.benchmark.tasks.alarm.predict:PREDICTOR",
    generate="synthetic.alarm:generate",
    generator_notes="synthetic.alarm:NOTES",
    calibration="replications.benchmark.tasks.alarm.calibration:CALIBRATION",
)
