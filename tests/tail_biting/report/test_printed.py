import numpy as np
import pytest

from replications.tail_biting import ensemble, protocol, roc
from replications.tail_biting.report import printed
from replications.tail_biting.report.arithmetic import arithmetic
from replications.tail_biting.report.printed import Detections


def test_all_25_printed_intervals_come_out():
    rows = [*printed.table1().itertuples(), *printed.table3().itertuples()]
    assert len(rows) == 25
    for row in rows:
        found = roc.hanley_mcneil(row.auc, row.events, row.quiet)
        assert found == pytest.approx((row.ci_low, row.ci_high), abs=0.001)


def test_the_printed_numbers_that_disagree():
    assert {claim.id for claim in arithmetic() if claim.verdict == "differs"} == {
        *("table1_alarm_errors", "table3_specificities")
    }
    agreeing = {claim.id: claim.replicated for claim in arithmetic()}
    assert (agreeing["table1_alarm_errors"], agreeing["table3_specificities"]) == (
        "10 agree",
        "11 agree",
    )


def test_random_alarms_catch_fewer_events_in_runs(published_herd):
    found = Detections.printed(printed.FOUR_SENSORS)
    assert found.p(found.independent) == pytest.approx(0.16, abs=0.005)
    noise = np.random.default_rng(0).random(published_herd.bitten.shape)
    alike = noise[:, :1] + noise / 1e9
    for scores, share in ((noise, found.independent), (alike, found.rate)):
        starts = [protocol.day_level(scores, published_herd)]
        assert found.in_runs(starts) == pytest.approx(share, abs=0.02)


def test_fitting_returns_table_2(published_herd):
    assert printed.table2_agreement(ensemble.fit_fixed(published_herd, ~published_herd.test)) == 80
    assert (
        printed.table2_agreement(ensemble.fit_fixed(published_herd, published_herd.batch > 0)) < 10
    )
    by_week, by_risk = printed.events_behind_table2()
    np.testing.assert_allclose(by_week, [12, 9, 13, 9, 11, 7, 1, 2, 4, 3], atol=0.01)
    np.testing.assert_allclose(by_risk, [48, 50, 45], atol=0.01)
