import numpy as np
import pytest

from replications.tail_biting import roc, windows


def test_windows_on_one_pen():
    daily = np.array([[1, 2, 9, np.nan, 3, 4, 5, 6, 7, 8.0]])
    events = np.arange(10)[None] == 5
    assert [list(side) for side in windows.as_published(daily, events).sides] == [
        [9],
        [1, 2, 4, 5, 6, 7, 8],
    ]
    assert [list(side) for side in windows.equal(daily, events).sides] == [[], [6, 7, 8]]
    assert list(windows.equal(np.nan_to_num(daily), events).sides[0]) == [9]


def test_noise_scores_three_quarters_as_published_and_a_half_with_equal_windows():
    rng = np.random.default_rng(0)
    noise, events = rng.random((2000, 70)), rng.random((2000, 70)) < 0.01
    assert roc.rank_auc(*windows.as_published(noise, events).sides) == pytest.approx(0.75, abs=0.02)
    assert roc.rank_auc(*windows.by_chance(noise)) == pytest.approx(0.75, abs=0.01)
    assert roc.rank_auc(*windows.equal(noise, events).sides) == pytest.approx(0.5, abs=0.02)
