"""The classes that a saved model may hold. Reading one imports no other, unless it is trusted.

A name, and the fields of its class, are part of the model format. When a class moves, change its
place here and keep its name. A field may be added if the class has a default for it.
"""

from pkgutil import resolve_name
from typing import Any

from replications.common.errors import UserError

_PLACES = {
    "events.Words": "benchmark.events.alarm_measures.Words",
    "events.Model": "benchmark.events.predict.Model",
    "events.Operating": "benchmark.events.predict.Operating",
    "events.Wording": "benchmark.events.predict.Wording",
    "events.Calibration": "benchmark.events.probability.Calibration",
    "events.Curve": "benchmark.events.probability.Curve",
    "numbers.Measure": "benchmark.numbers.measures.Measure",
    "numbers.Interval": "benchmark.numbers.predict.Interval",
    "numbers.Measured": "benchmark.numbers.predict.Measured",
    "numbers.Model": "benchmark.numbers.predict.Model",
    "numbers.Numbers": "benchmark.numbers.scoring.Numbers",
    "Trained": "benchmark.overlap.Trained",
    "alarm.Boosted": "benchmark.tasks.alarm.baselines.Boosted",
    "alarm.Cusum": "benchmark.tasks.alarm.baselines.Cusum",
    "alarm.Ewma": "benchmark.tasks.alarm.baselines.Ewma",
    "alarm.Logistic": "benchmark.tasks.alarm.baselines.Logistic",
    "alarm.Never": "benchmark.tasks.alarm.baselines.Never",
    "alarm.Trees": "benchmark.tasks.alarm.baselines._Trees",
    "alarm.Blend": "benchmark.tasks.alarm.challenger.Blend",
    "alarm.Fitted": "benchmark.tasks.alarm.fitting.Fitted",
    "alarm.Herd": "benchmark.tasks.alarm.fitting.Herd",
    "alarm.Classified": "benchmark.tasks.alarm.methods.Classified",
    "alarm.Watcher": "benchmark.tasks.alarm.predict.Watcher",
    "alarm.Level": "benchmark.tasks.alarm.windows.Level",
    "Coding": "benchmark.tasks.columns.Coding",
    "forecast.OnFeatures": "benchmark.tasks.forecast.adapters.OnFeatures",
    "forecast.OnWindows": "benchmark.tasks.forecast.adapters.OnWindows",
    "forecast.Last": "benchmark.tasks.forecast.baselines.Last",
    "forecast.LightGBM": "benchmark.tasks.forecast.baselines.LightGBM",
    "forecast.RecentMean": "benchmark.tasks.forecast.baselines.RecentMean",
    "forecast.SeasonalNaive": "benchmark.tasks.forecast.baselines.SeasonalNaive",
    "forecast.Challenger": "benchmark.tasks.forecast.challenger.Challenger",
    "forecast.Model": "benchmark.tasks.forecast.model.Model",
    "forecast.Fitted": "benchmark.tasks.forecast.predict.Fitted",
    "forecast.Lengths": "benchmark.tasks.forecast.settings.Lengths",
    "forecast.Spread": "benchmark.tasks.forecast.spread.Spread",
    "Layout": "benchmark.tasks.layout.Layout",
    "Pauses": "benchmark.tasks.layout.Pauses",
    "Noun": "benchmark.tasks.nouns.Noun",
    "regression.AdditiveMixedModel": "benchmark.tasks.regression.additive.AdditiveMixedModel",
    "regression.MixedModelWithTrees": "benchmark.tasks.regression.challenger.MixedModelWithTrees",
    "regression.Fitted": "benchmark.tasks.regression.predict.Fitted",
    "regression.LeastSquares": "benchmark.tasks.regression.rivals.LeastSquares",
    "regression.LightGBM": "benchmark.tasks.regression.rivals.LightGBM",
    "regression.Mean": "benchmark.tasks.regression.rivals.Mean",
    "Span": "benchmark.tasks.spans.Span",
    "calving.Classified": "calving.alarms.Classified",
    "calving.LevelFilter": "calving.alarms.LevelFilter",
    "calving.PoissonFilter": "calving.alarms.PoissonFilter",
    "calving.TrailingSum": "calving.alarms.TrailingSum",
    "calving.OwnBaseline": "calving.challenger.OwnBaseline",
    "calving.Model": "calving.hmm.Model",
    "calving.Fitted": "calving.predict.Fitted",
    "Table": "common.article.Table",
    "Estimate": "common.intervals.Estimate",
    "Limits": "common.safeguards.health.Limits",
    "Tolerance": "common.safeguards.level.Tolerance",
    "entrants.Chronos": "entrants.chronos.Chronos",
    "entrants.DlmNetworks": "entrants.dlm_networks.DlmNetworks",
    "entrants.Errors": "entrants.dlm_networks.Errors",
    "entrants.Fixed": "entrants.dlm_networks.Fixed",
    "entrants.Networks": "entrants.dlm_networks.Networks",
    "entrants.View": "entrants.dlm_networks.View",
    "entrants.Hmm": "entrants.hmm.Hmm",
    "entrants.MixedModel": "entrants.mixed_model.MixedModel",
    "entrants.Searched": "entrants.searched.Searched",
    "entrants.Stack": "entrants.stack.Stack",
    "entrants.AutoETS": "entrants.statistical_peers.AutoETS",
    "entrants.AutoTheta": "entrants.statistical_peers.AutoTheta",
    "herds.JointRegression": "herd_productivity.challenger.JointRegression",
    "herds.FittedNetwork": "herd_productivity.forecasters.FittedNetwork",
    "herds.PrintedNetwork": "herd_productivity.forecasters.PrintedNetwork",
    "herds.Regressed": "herd_productivity.forecasters.Regressed",
    "herds.Convergence": "herd_productivity.mixed_model.Convergence",
    "herds.Fit": "herd_productivity.mixed_model.Fit",
    "herds.Parameters": "herd_productivity.mixed_model.Parameters",
    "herds.Fitted": "herd_productivity.predict.Fitted",
    "learners.Trained": "learners.classifiers.Trained",
    "learners.GBM": "learners.fast.boosting.GBM",
    "learners.DNN": "learners.fast.dnn.DNN",
    "learners.TrainedNetwork": "learners.fast.dnn.TrainedNetwork",
    "learners.RF": "learners.fast.forest.RF",
    "learners.FirstSplit": "learners.fast.forest._FirstSplit",
    "learners.Tree": "learners.fast.forest._Tree",
    "learners.GLM": "learners.fast.glm.GLM",
    "learners.Formula": "learners.genetic.Formula",
    "learners.on_keras.LSTM": "learners.lstm.on_keras.LSTM",
    "learners.on_numba.LSTM": "learners.lstm.on_numba.LSTM",
    "learners.Design": "learners.networks.Design",
    "learners.Kind": "learners.networks.Kind",
    "learners.Linear": "learners.plain.Linear",
    "learners.Neighbours": "learners.plain.Neighbours",
    "learners.Outputs": "learners.plain.Outputs",
    "learners.Trees": "learners.plain.Trees",
    "learners.Scale": "learners.scaling.Scale",
    "learners.SmallTrees": "learners.small_trees.SmallTrees",
    "learners.StepTrees": "learners.step_trees.StepTrees",
    "activity.HerdModel": "pig_activity.challenger.HerdModel",
    "activity.MetaLearner": "pig_activity.ensemble.MetaLearner",
    "activity.Level": "pig_activity.fair_models.Level",
    "activity.OneEach": "pig_activity.fair_models.OneEach",
    "activity.OneForAll": "pig_activity.fair_models.OneForAll",
    "activity.Stacked": "pig_activity.fair_models.Stacked",
    "activity.KNN": "pig_activity.methods.KNN",
    "activity.LSTM": "pig_activity.methods.LSTM",
    "activity.LightGB": "pig_activity.methods.LightGB",
    "activity.PerStep": "pig_activity.methods.PerStep",
    "activity.RF": "pig_activity.methods.RF",
    "activity.Fitted": "pig_activity.predict.Fitted",
    "activity.Usual": "pig_activity.predict.Usual",
    "piglets.Chosen": "piglet_temperature.predict.Chosen",
    "piglets.Fitted": "piglet_temperature.predict.Fitted",
    "Learned": "suite.saved.learned.Learned",
    "tails.ErrorLimit": "tail_biting.baselines.ErrorLimit",
    "tails.CalibratedLogistic": "tail_biting.challenger.CalibratedLogistic",
    "tails.Model": "tail_biting.dlm.Model",
    "tails.Start": "tail_biting.dlm.Start",
    "tails.FixedModel": "tail_biting.ensemble.FixedModel",
    "tails.Member": "tail_biting.ensemble.Member",
    "tails.Ensemble": "tail_biting.predict.Ensemble",
    "tails.Fitted": "tail_biting.predict.Fitted",
    "tails.Rival": "tail_biting.predict.Rival",
}
PATHS = {name: f"replications.{place}" for name, place in _PLACES.items()}
NAMES = {path: name for name, path in PATHS.items()}

LIBRARIES = {
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
}
"""Parts of the usual estimators that skops asks about. They hold numbers, and name no code."""


def path_of(kind: Any) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def class_named(name: str) -> type:
    if name not in PATHS:
        raise UserError(
            f"The model has a part, {name}, that this herdbench does not know. Upgrade herdbench."
        )
    module, _, own = PATHS[name].rpartition(".")
    return resolve_name(f"{module}:{own}")


def fetched(ours: Any) -> set[str]:
    """What a method of ours would load by name, and the user must therefore trust."""
    return set(ours.fetches) if hasattr(type(ours), "fetches") else set()
