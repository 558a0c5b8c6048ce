"""Every import and `_target_` that release 0.1.0's manual and configs show is still at home."""

import inspect
from importlib import import_module

import pytest

DOCUMENTED = {
    "replications.calving.alarms": "LevelFilter PoissonFilter TrailingSum",
    "replications.calving.challenger": "OwnBaseline",
    "replications.calving.hmm": "estimate viterbi",
    "replications.calving.levels": "to_levels",
    "replications.calving.printed_heifer": "printed_counts",
    "replications.calving.records": "Records",
    "replications.common.article": "Figure",
    "replications.common.data": "Data",
    "replications.common.errors": "UserError",
    "replications.common.intervals": "mean",
    "replications.common.paired": "means",
    "replications.common.reading": "read_tables",
    "replications.herd_productivity.challenger": "JointRegression",
    "replications.herd_productivity.forecasters": "FittedNetwork Forecast PrintedNetwork",
    "replications.herd_productivity.hugin": "to_net",
    "replications.herd_productivity.mixed_model": "MixedModel select",
    "replications.herd_productivity.network": "build",
    "replications.herd_productivity.quarters": "to_numbers",
    "replications.learners.original": "DNN GBM GLM RF",
    "replications.pig_activity.challenger": "HerdModel",
    "replications.pig_activity.data": "prepare",
    "replications.pig_activity.ensemble": "Stack",
    "replications.pig_activity.evaluation": "evaluate",
    "replications.pig_activity.methods": "Forecaster GBoost GP KNN LightGB LR LSTM RF",
    "replications.pig_activity.settings": "PigActivitySettings",
    "replications.suite.calibrate": "calibrate",
    "replications.suite.check": "check",
    "replications.suite.compare": "compare",
    "replications.suite.pages": "update_index",
    "replications.suite.predict": "predict",
    "replications.suite.publish": "publish",
    "replications.suite.run": "run",
    "replications.suite.sweep": "sweep",
    "replications.suite.synth": "synth",
    "replications.tail_biting.baselines": "ErrorLimit logistic",
    "replications.tail_biting.challenger": "CalibratedLogistic",
    "synthetic.herd_productivity": "generate",
    "synthetic.pig_activity": "generate",
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_a_name_is_defined_in_the_module_that_was_documented(module):
    for name in DOCUMENTED[module].split():
        assert getattr(import_module(module), name).__module__ == module


def test_the_fast_learners_are_gathered_in_one_module_as_they_were():
    for name in ("DNN", "GBM", "GLM", "RF"):
        home = getattr(import_module("replications.learners.fast"), name).__module__
        assert home.startswith("replications.learners.fast")


def test_the_herds_schemas_are_assigned_in_their_module():
    module = import_module("replications.herd_productivity.data")
    assert [schema.name for schema in module.SCHEMAS] == ["herds"]
    assert "\nSCHEMAS = " in inspect.getsource(module)
