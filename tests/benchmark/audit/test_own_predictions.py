"""A run and an audit of its predictions must agree."""

import pandas as pd
import pytest

import herdbench as hb

QUICKEST = {"alarm": "logistic", "forecast": "lightgbm", "regression": "ols"}


@pytest.mark.parametrize("task", QUICKEST)
def test_a_runs_predictions_audit_to_its_own_scores_and_intervals(task, tmp_path):
    run = hb.run(task=task, only=[QUICKEST[task]], profile="smoke", parallel={"jobs": 1})
    run.predictions.to_parquet(file := tmp_path / "predictions.parquet")
    fair = run.scores.query("protocol == 'leak_free' and unit == 'all' and horizon.isna()")
    both = pd.merge(fair, hb.audit(file).scores, on=["method", "metric"], suffixes=("", " again"))
    assert set(both["method"]) == set(fair["method"]) and both["low"].notna().any()
    for name in ("value", "low", "high"):
        assert both[f"{name} again"].tolist() == pytest.approx(both[name].tolist(), nan_ok=True)
