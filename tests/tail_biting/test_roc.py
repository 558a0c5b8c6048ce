import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from replications.tail_biting import roc

scores = st.lists(st.integers(0, 200), min_size=1, max_size=30).map(lambda x: np.array(x) / 200)


@given(scores, scores)
def test_rank_auc_equals_scikit_learns(events, quiet):
    truth = np.arange(len(events) + len(quiet)) < len(events)
    assert roc.rank_auc(events, quiet) == pytest.approx(roc_auc_score(truth, [*events, *quiet]))


@given(scores, scores)
def test_thresholds_are_the_lowest_of_the_best(events, quiet):
    tried = [roc.at(events, quiet, step / 100) for step in range(1, 101)]
    assert roc.most_accurate(events, quiet) == max(tried, key=lambda a: a.accuracy)
    best = max(tried, key=lambda a: round(a.sensitivity + a.specificity, 9))
    assert roc.best_sum(events, quiet) == best


def test_the_papers_auc_averages_ties_and_stops_short_of_the_corners():
    # Above 0.2, specificity is 0.5, and sensitivity is 1 for 30 thresholds and 0.5 for 50.
    found = roc.paper_auc(np.array([0.5, 1.0]), np.array([0.2, 1.0]))
    assert found == pytest.approx(0.5 * (1 + 55 / 80) / 2)


def test_a_curve_of_one_specificity_has_an_undefined_area():
    found = roc.performance(np.array([0.5, 0.9]), np.array([0.001, 0.002]))
    assert np.isnan(found[:3]).all()
    assert found.rank_auc == 1
