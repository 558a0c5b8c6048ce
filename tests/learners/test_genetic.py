"""The fast engine's genetic programming against gplearn."""

from collections import Counter

import numpy as np
import pytest
from gplearn.genetic import SymbolicRegressor
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from replications.learners.genetic import FUNCTIONS, GP, Breeder, execute

SHARES = {"crossover": 0.7, "subtree_mutation": 0.1, "hoist_mutation": 0.05, "point_mutation": 0.1}
X = np.random.default_rng(0).normal(size=(60, 8))
X[:5] /= 2000  # where the protected functions give their constants
y = 3 * X[:, 0] * X[:, 1] + np.abs(X[:, 2]) + 2


def gplearn(population, generations, seed):
    shares = {f"p_{name}": share for name, share in SHARES.items()}
    return SymbolicRegressor(
        population_size=population,
        generations=generations,
        function_set=list(FUNCTIONS),
        metric="mse",
        random_state=seed,
        **shares,
    ).fit(X, y)


def translated(program):
    return tuple(
        (node,) if isinstance(node, float) else getattr(node, "name", node)
        for node in program.program
    )


def is_whole(program):
    unfilled = 1 + np.cumsum([FUNCTIONS.get(node, [0])[0] - 1 for node in program])
    return unfilled[-1] == 0 and (unfilled[:-1] > 0).all()


@pytest.fixture(scope="module")
def first_generation():
    return gplearn(1500, 1, 0)._programs[0]


def test_programs_compute_what_gplearns_do(first_generation):
    for program in first_generation:
        with np.errstate(all="ignore"):
            ours = execute(translated(program), X.T)
        np.testing.assert_allclose(ours, program.execute(X), rtol=1e-12)


def test_new_programs_have_gplearns_lengths(first_generation):
    breeder = Breeder(X.shape[1], 0)
    ours = [len(breeder.new()) for _ in first_generation]
    assert stats.ks_2samp(ours, [p.length_ for p in first_generation]).pvalue > 0.01


def test_crossover_takes_a_function_nine_times_as_often_as_a_terminal():
    breeder = Breeder(2, 0)
    counts = Counter(breeder.cross((0,), ("neg", 1)) for _ in range(5000))
    assert counts[(1,)] / 5000 == pytest.approx(0.1, abs=0.015)


@given(st.integers(0, 2**31))
def test_every_operator_leaves_a_whole_program(seed):
    breeder = Breeder(3, seed)
    parent = breeder.new()
    hoisted, mutated = breeder.hoist(parent), breeder.mutate_points(parent)
    assert all(map(is_whole, [parent, hoisted, mutated, breeder.cross(parent, breeder.new())]))
    assert len(hoisted) <= len(parent) == len(mutated)


def test_evolution_gets_as_far_as_gplearns():
    def errors(fit):
        return [np.mean((fit(seed).predict(X) - y) ** 2) for seed in range(40)]

    theirs = errors(lambda seed: gplearn(60, 6, seed))
    ours, unevolved = (
        errors(lambda seed, n=n: GP(60, n, **SHARES, random_state=seed).fit(X, y)) for n in (6, 1)
    )
    assert stats.mannwhitneyu(ours, theirs).pvalue > 0.01
    assert stats.mannwhitneyu(unevolved, theirs).pvalue < 0.001


def test_impossible_shares_are_refused():
    with pytest.raises(ValueError, match="sum to 1"):
        GP(10, 2, 0.9, 0.2, 0, 0).fit(X, y)
