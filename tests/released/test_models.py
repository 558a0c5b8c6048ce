"""Models of format 1 open in this release, and predict what they did in theirs."""

import json
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path

import pandas as pd
import pytest

import herdbench as hb
from replications.suite.config import options
from replications.suite.saved import names

MODELS = Path(__file__).parent / "models"


def as_written(rows):
    """Times and alarms as text, so that no version of pandas reads them in another way."""
    numbers = rows.select_dtypes("float").columns
    return rows.astype(object).map(str).mask(rows.isna(), "").assign(**rows[numbers])


@pytest.mark.parametrize("name", [*options("study"), *options("task")])
def test_a_released_model_predicts_the_same(name):
    model, expected = hb.load(MODELS / name), json.loads((MODELS / name / "rows.json").read_text())
    assert "Measured error" in model.card
    for case in expected:
        found = model.report(MODELS / name / "input", false_alarms=case["false_alarms"])
        before = pd.DataFrame(case["rows"])
        now = as_written(found.rows)[list(before)].reset_index(drop=True)
        pd.testing.assert_frame_equal(now, before, check_dtype=False, rtol=1e-6, atol=1e-9)


def declared(kind):
    """A record's fields, and whether each must be given. None for a method, which is free."""
    if hasattr(kind, "_fields"):
        return {name: name not in kind._field_defaults for name in kind._fields}
    if is_dataclass(kind):
        return {field.name: field.default is MISSING for field in fields(kind)}
    return None


def test_every_released_name_keeps_its_fields_and_new_ones_have_defaults():
    """Also those of the methods that have no model here."""
    for name, before in json.loads((MODELS / "format_1_names.json").read_text()).items():
        now = declared(names.class_named(name))
        if before is not None:
            assert set(before) <= set(now), name
            assert {field for field, is_needed in now.items() if is_needed} <= set(before), name
