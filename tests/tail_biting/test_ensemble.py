from itertools import product

import numpy as np

from replications.tail_biting import ensemble
from replications.tail_biting.ensemble import Member
from replications.tail_biting.herd import SOURCES
from replications.tail_biting.report import printed


def test_the_ensemble_equals_bayes_rule_on_the_joint_table():
    alarms = np.array(list(product([0.0, 1.0], repeat=2)))
    members = {
        "wf": Member(np.full(4, 0.3), 0.5, 0.6, 0.6),
        "af": Member(alarms[:, 0], 0.5, 0.8, 0.7),
        "fixed": Member(alarms[:, 1], 1.0, 0.9, 0.4),
    }
    bitten = 0.3 * np.outer([0.2, 0.8], [0.1, 0.9]).ravel()
    spared = 0.7 * np.outer([0.7, 0.3], [0.4, 0.6]).ravel()
    np.testing.assert_allclose(
        ensemble.posterior(members, "wf+af+fixed"), bitten / (bitten + spared)
    )


def test_a_perfect_member_gives_a_number_and_a_missing_one_none():
    found = ensemble.update(np.array([1.0, 0.5]), Member(np.array([0.0, np.nan]), 0.5, 1.0, 1.0))
    np.testing.assert_array_equal(found, [1, np.nan])


def test_the_combinations():
    every = ensemble.every_combination(SOURCES)
    assert len(set(every)) == 128
    assert ensemble.day_level_combinations(SOURCES) == list(printed.table3().index)
    assert ensemble.day_level_combinations(["ptslatted"]) == ["ptslatted", "ptslatted+fixed"]
