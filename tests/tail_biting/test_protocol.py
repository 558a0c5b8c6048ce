import numpy as np
import pytest

from replications.tail_biting import protocol, roc, windows


def test_the_interval_over_starts_adds_their_variance():
    starts = [roc.Performance(auc, auc - 0.1, auc + 0.1, auc, None) for auc in (0.6, 0.8, np.nan)]
    margin = np.hypot(0.1, 1.96 * 0.02**0.5)
    assert protocol.mean_auc(starts)[:3] == pytest.approx((0.7, 0.7 - margin, 0.7 + margin))
    assert protocol.over_starts(start.auc for start in starts)[:3] == pytest.approx((0.7, 0.6, 0.8))


def test_table_4_counts_an_oracles_alarms(published_herd):
    herd = published_herd
    oracle = np.where(herd.test[:, None], 0.9 * windows.shifted(herd.bitten, -2) + 0.05, np.nan)
    found = protocol.day_level(oracle, herd)
    assert found.alarms["tail_biting", "day-3:day-1"] == (14, 14)
    assert found.alarms["tail_biting", "no_event"][0] == 0
    assert found.performance.best.quiet == 32 * 70 - 3 * 14
