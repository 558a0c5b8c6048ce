from dataclasses import replace

import numpy as np
import pytest

from replications.common.data import Data
from replications.common.safeguards.look_ahead import LookAheadError
from replications.pig_activity.challenger import HerdModel
from replications.pig_activity.data import Herd, prepare
from replications.pig_activity.evaluation import evaluate
from replications.pig_activity.fits import herd_task
from replications.pig_activity.leak_free import fair_pasts
from replications.pig_activity.series import STEP
from replications.pig_activity.settings import PigActivitySettings
from synthetic.pig_activity import generate

SETTINGS = PigActivitySettings(
    windows=(12,), horizon=6, train_share=0.7, stack_folds=2, diagnostic=False
)


def herd_of(**settings):
    return prepare(Data(generate(pigs=5, days=6, missing=0.05, **settings)))


def evaluated(herd):
    return evaluate(herd, {"challenger": HerdModel(trees=30)}, SETTINGS)


def traces(herd):
    return {c: trace for c, trace in evaluated(herd).traces.items() if c.method == "challenger"}


@pytest.mark.parametrize(("effect", "low", "high"), [(2, 0.85, 0.99), (0, 0.99, 1.04)])
def test_it_beats_the_median_only_where_there_is_something_to_forecast(effect, low, high):
    scores = evaluated(herd_of(effect=effect)).scores.query("metric == 'mae' and unit == 'all'")
    assert set(scores["protocol"][scores["method"] == "challenger"]) == {"leak_free"}
    mae = scores.query("protocol == 'leak_free' and horizon.isna()").set_index("method")["value"]
    assert low < mae["challenger"] / mae["median"] < high


def test_no_forecast_depends_on_a_later_reading_of_any_animal():
    series = dict(herd_of().series)
    for name, hours in {"2": 10, "3": 60}.items():  # still in training when the others are tested
        series[name] = replace(series[name], start=series[name].start + np.timedelta64(hours, "h"))
    herd = Herd(series, [])
    before = traces(herd)
    first = next(trace for case, trace in before.items() if case.animal == "1")
    moment = first.time[first.step == 1][2]

    def spoiled(one):
        later = one.start + np.arange(len(one)) * STEP >= moment
        return replace(one, carried=one.carried + later)

    after = traces(Herd({n: spoiled(s) for n, s in series.items()}, []))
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

    training, tests = fair_pasts(herd_from(readings).series, small)
    with pytest.raises(LookAheadError):
        herd_task(Reads(), [*training.values()], [*tests.values()], 0).call()
