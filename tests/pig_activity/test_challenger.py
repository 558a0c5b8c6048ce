from dataclasses import replace

import numpy as np
import pytest

from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.common.safeguards.look_ahead import LookAheadError
from replications.pig_activity import challenge, pooled
from replications.pig_activity.challenger import HerdModel
from replications.pig_activity.data import Herd, prepare
from replications.pig_activity.evaluation import evaluate
from replications.pig_activity.series import STEP
from replications.pig_activity.settings import PigActivitySettings
from synthetic.pig_activity import generate

SETTINGS = PigActivitySettings(
    windows=(12,), horizon=6, train_share=0.7, stack_folds=2, diagnostic=False
)


def herd_of(**settings):
    return prepare(Data(generate(pigs=5, days=6, missing=0.05, **settings)))


def both(herd):
    others = evaluate(herd, {}, SETTINGS)
    return challenge.evaluate(HerdModel(trees=30), others, 0, Runner()), others


@pytest.mark.parametrize(("effect", "low", "high"), [(2, 0.85, 0.99), (0, 0.99, 1.04)])
def test_it_beats_the_median_only_where_there_is_something_to_forecast(effect, low, high):
    own, others = both(herd_of(effect=effect))
    mae = own.table("leak_free", "mae")["challenger"].mean()
    assert low < mae / others.table("leak_free", "mae")["median"].mean() < high


def test_no_forecast_depends_on_a_later_reading_of_any_animal():
    series = dict(herd_of().series)
    for name, hours in {"2": 10, "3": 60}.items():  # still in training when the others are tested
        series[name] = replace(series[name], start=series[name].start + np.timedelta64(hours, "h"))
    herd = Herd(series, [])
    before = both(herd)[0].traces
    first = next(trace for case, trace in before.items() if case.animal == "1")
    moment = first.time[first.step == 1][2]

    def spoiled(one):
        later = one.start + np.arange(len(one)) * STEP >= moment
        return replace(one, carried=one.carried + later)

    after = both(Herd({n: spoiled(s) for n, s in series.items()}, []))[0].traces
    compared = 0
    for case, trace in before.items():
        issued = trace.time - (trace.step - 1) * STEP <= moment
        compared += issued.sum()
        np.testing.assert_array_equal(trace.prediction[issued], after[case].prediction[issued])
        assert not np.allclose(trace.prediction[~issued], after[case].prediction[~issued])
    assert compared > 20


def test_a_challenger_that_reads_its_targets_is_caught(readings, herd_from, small):
    class Reads:
        def fit(self, animals):
            pass

        def predict(self, animal):
            return animal.rows.targets

    training, tests = pooled.fair_pasts(herd_from(readings).series, small)
    with pytest.raises(LookAheadError):
        pooled.fit_and_forecast(Reads(), [*training.values()], [*tests.values()], 0)
