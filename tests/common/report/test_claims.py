import math

import numpy as np
import pandas as pd
import pytest

from replications.common.report.claims import compare, compare_all, match, recurs, rounding, spread


@pytest.mark.parametrize(
    ("replicated", "own", "verdict"),
    [
        (0.364, True, "reproduced"),
        (0.355, True, "reproduced"),
        (0.366, True, "differs"),
        (0.364, False, "consistent"),
        (0.366, False, "inconsistent"),
        (math.nan, True, "untestable"),
    ],
)
def test_the_verdict_follows_the_tolerance_and_whose_data_it_is(replicated, own, verdict):
    assert compare("id", "", 0.36, replicated, rounding(2), own=own).verdict == verdict


def test_the_spread_over_seeds_admits_one_more_seed_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(1500, 9))
    inside = [abs(d[0] - d[1:].mean()) <= spread(d[1:], "seeds", 9).width for d in draws]
    assert np.mean(inside) == pytest.approx(0.95, abs=0.015)


def test_one_wrong_or_missing_entry_makes_a_table_differ():
    printed = pd.Series({"a": 1.0, "b": 2.0, "c": 3.0})
    claim = compare_all("id", "", printed, pd.Series({"b": 2.2, "a": 1.01}), rounding(1), own=True)
    assert (claim.verdict, claim.replicated) == ("differs", "1 agree")
    assert "b: printed 2.0, recomputed 2.20" in claim.note


@pytest.mark.parametrize(
    ("replicated", "verdict"), [(0.028, "reproduced"), (0.031, "differs"), (0.014, "differs")]
)
def test_digits_that_are_cut_off_widen_one_side_only(replicated, verdict):
    cut = rounding(2)._replace(shortfall=0.005)
    assert compare("id", "", 0.02, replicated, cut, own=True).verdict == verdict
    whole = compare_all("id", "", pd.Series([0.02]), pd.Series([replicated]), cut, own=True)
    assert whole.verdict == verdict


@pytest.mark.parametrize(
    ("others", "verdict"),
    [(0, "reproduced"), (1, "untestable"), (19, "untestable"), (20, "differs")],
)
def test_an_answer_agrees_if_it_usually_recurs_and_differs_if_hardly_ever(others, verdict):
    assert recurs("id", "", "RF", ["RF"] + ["GBM"] * others, "splits", own=True).verdict == verdict


def test_a_statement_must_be_the_same():
    assert match("id", "", "RF", "GBM", own=True).verdict == "differs"
    assert match("id", "", "RF", "RF", own=False).verdict == "consistent"
