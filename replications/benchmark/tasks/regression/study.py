"""The regression task, as the suite sees it."""

from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.study import Study
from replications.benchmark.tasks.regression.table import TABLE

STUDY = Study(
    name="regression",
    title="Predicting a reading from its conditions",
    settings="replications.benchmark.tasks.regression.table:RegressionSettings",
    engines={
        "original": "H2O, for the paper's algorithms",
        "fast": "scikit-learn, LightGBM and Numba",
    },
    baselines=("mean",),
    schemas=(TABLE,),
    public_data=sets_for("regression"),
    check="replications.benchmark.tasks.regression.problem:check",
    compute="replications.benchmark.tasks.regression.task:compute",
    report="replications.benchmark.tasks.regression.report:report",
    contests="replications.benchmark.tasks.regression.task:CONTESTS",
    predictor="replications.benchmark.tasks.regression.predict:PREDICTOR",
    generate="synthetic.regression:generate",
    generator_notes="synthetic.regression:NOTES",
    calibration="replications.benchmark.tasks.regression.calibration:CALIBRATION",
)
