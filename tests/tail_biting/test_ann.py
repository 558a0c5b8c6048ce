from typing import get_args

import numpy as np

from replications.learners.classifiers import Activation
from replications.tail_biting import ann


def test_a_restart_from_the_same_seed_is_the_same_network():
    rng = np.random.default_rng(0)
    pairs, days = rng.normal(size=(8, 2, 3, 12)), rng.normal(size=(3, 5, 12))
    search = ann.Search(ann.architectures(["Maxout"], [1]), 2, "fast")
    pens = {ann.NO_FOLD: np.array([True, False, True])}
    network = ann.develop(pairs, np.arange(8) % 2, days, pens, search, 0)
    same, other = ann.restart(network, days, search, [network.problem.seed, 1])
    np.testing.assert_array_equal(same.daily, network.daily)
    assert same.training == network.training
    assert np.nanmax(np.abs(other.daily - network.daily)) > 0.01


def test_the_grids():
    full, shared = (ann.architectures(get_args(Activation), [1, 2], s) for s in (False, True))
    assert (len(set(full)), len(set(shared))) == (48, 24)
    seconds = {8: (5, 8, 11), 12: (8, 12, 16), 16: (11, 16, 21)}
    sizes = {(a,) for a in seconds} | {(a, b) for a in seconds for b in seconds[a]}
    assert {architecture.hidden for architecture in full} == sizes
    assert full[0] == ("Rectifier", (8,))


def test_controls_are_matched_and_event_free(published_herd):
    herd = published_herd
    (first, second), test = ann.match(herd, 5, seed=0)[0]
    for cases in (first, second, test):
        own = np.maximum.accumulate(np.where(cases.event, np.arange(len(cases.pen)), 0))
        for fact in (herd.batch, herd.straw, herd.crowded):
            assert (fact[cases.pen] == fact[cases.pen[own]]).all()
        assert (cases.day == herd.bitten.argmax(axis=1)[cases.pen[own]]).all()
        assert (herd.bitten[cases.pen].any(axis=1) == cases.event).all()
        assert (herd.test[cases.pen] == (cases is test)).all()
    assert (first.pen != second.pen)[~first.event].mean() > 0.8
    assert set(np.diff(np.flatnonzero([*test.event, True])) - 1) <= {4, 5}
