import numpy as np
import pandas as pd
import pytest

from replications.benchmark.tasks.alarm import features, windows
from replications.benchmark.tasks.alarm.gaps import Gapped
from replications.benchmark.tasks.alarm.signs import signs
from replications.benchmark.tasks.alarm.windows import Level, Windows


def with_gaps(shape, share, seed=0):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < share, np.nan, rng.normal(5, 2, shape))


@pytest.mark.parametrize(("steps", "share"), [(9, 0), (10, 0.7), (600, 0.6)])
def test_summaries_are_pandas(steps, share):
    values = with_gaps((steps, 40), share)
    ours, theirs = Gapped.of(values), pd.DataFrame(values)
    np.testing.assert_allclose(ours.mean, theirs.mean())
    np.testing.assert_allclose(ours.spread, theirs.std())
    usual = theirs[steps % 4 : -4].groupby(np.arange(steps // 4 * 4 - 4) % 4).mean()
    expected = pd.DataFrame(values[-4:] - usual.to_numpy()).mean()
    np.testing.assert_allclose(ours.since_earlier_days(4).mean, expected)


@pytest.mark.parametrize("sensors", ["a", "abc"])
def test_a_case_is_summarised_alike_in_any_batch(sensors, monkeypatch):
    shape = (36, len(sensors), 250)
    arrays = with_gaps(shape, 0.2), with_gaps(shape, 0, 1), np.ones(shape[1:]), np.ones((1, 250))
    every = Windows(*arrays, tuple(sensors), ("parity",), 2)
    level = Level.of(every)
    for summary in (signs, lambda *given: features.table(*given)[1]):
        whole = summary(every, level)
        np.testing.assert_array_equal(summary(every[np.array([7])], level), whole[:, [7]])
        with monkeypatch.context() as patch:
            patch.setattr(windows, "VALUES_AT_ONCE", 1)
            np.testing.assert_array_equal(summary(every, level), whole)
