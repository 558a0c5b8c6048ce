from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from replications.calving import leak_free, protocol
from replications.calving.alarms import TrailingSum, as_alarms
from replications.calving.challenger import OwnBaseline
from replications.calving.data import align
from replications.calving.printed_heifer import printed_counts, printed_schedule
from replications.calving.records import Records, labelled_windows
from replications.common.data import Data
from synthetic.calving import Parameters, generate


def herd(parameters=None, **settings):
    parameters = parameters or Parameters(printed_records=False)
    tables = generate(printed_schedule(), printed_counts(), parameters=parameters, **settings)
    return align(Data(tables), 72, 12)[0]


def test_it_beats_fixed_levels_where_cows_differ():
    varied = Parameters(
        printed_records=False, rise=tuple(np.linspace(0.1, 1.5, 10)), level_spread=0.5
    )
    training = herd(varied, seed=1, missing=0.1)
    windows, calving = labelled_windows(herd(varied, seed=2, cows=200, missing=0.1), 24)
    ours, theirs = (
        roc_auc_score(calving, method.fit(training).score(windows))
        for method in (OwnBaseline(), TrailingSum(1))
    )
    assert ours > theirs + 0.02


def test_it_sees_no_later_count_and_no_clock():
    records = herd(cows=6)
    counts = records.counts.copy()
    counts[3, :20], counts[3, 60:] = np.nan, 30
    before, after = (
        leak_free.hold_out(OwnBaseline(), r, 24, np.arange(6)).scores[3]
        for r in (records, replace(records, counts=counts))
    )
    assert after[43:60] == pytest.approx(before[43:60], rel=1e-12)
    assert (after[60:] != before[60:]).all()


def test_a_classifier_learns_from_the_windows_with_gaps_filled():
    records = herd(cows=6, missing=0.2)
    windows, calving = labelled_windows(records, 4)
    filled = np.array([np.where(np.isnan(row), np.nanmean(row), row) for row in windows])
    expected = LogisticRegression().fit(filled, calving).predict_proba(filled)[:, 1]
    alarm = as_alarms({"mine": LogisticRegression()}, 4, 0)["mine"]
    assert alarm.fit(records).score(windows) == pytest.approx(expected)


def test_under_the_published_protocol_an_alarm_is_read_as_each_interval_ends():
    training = Records.from_counts([[0] * 8 + [5] * 3], calving_hours=3)
    test = Records.from_counts([[9, 9, 9, 9, 0, 0, 0, 9, 9, np.nan, 9]], calving_hours=3)
    said = protocol.decode_alarm(TrailingSum(1), training, test, test.summed(3), width=6)
    assert said.tolist() == [[False, True, False]]
