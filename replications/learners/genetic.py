"""Symbolic regression by genetic programming (Koza 1992), with gplearn's rules and defaults.

A program is a tuple in prefix order: a function's name, an input's column, or a constant in a tuple
of its own. A population soon fills with copies, so each distinct program is evaluated once.
"""

import functools
import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from replications.learners.threads import one_thread

Node = str | int | tuple[float]
Program = tuple[Node, ...]

TOURNAMENT, PARSIMONY, DEPTHS, POINT_SHARE = 20, 0.001, (2, 6), 0.05
NEAR_ZERO = 0.001
"""Below this, division, inverse and logarithm give a constant."""

FUNCTIONS: dict[str, tuple[int, Callable[..., np.ndarray]]] = {
    "add": (2, np.add),
    "sub": (2, np.subtract),
    "mul": (2, np.multiply),
    "div": (2, lambda a, b: np.where(abs(b) > NEAR_ZERO, np.divide(a, b), 1.0)),
    "sqrt": (1, lambda a: np.sqrt(abs(a))),
    "log": (1, lambda a: np.where(abs(a) > NEAR_ZERO, np.log(abs(a)), 0.0)),
    "abs": (1, np.abs),
    "neg": (1, np.negative),
    "inv": (1, lambda a: np.where(abs(a) > NEAR_ZERO, np.divide(1.0, a), 0.0)),
    "max": (2, np.maximum),
    "min": (2, np.minimum),
}
_NAMES = list(FUNCTIONS)
_ARITY: dict[Node, int] = {name: arity for name, (arity, _) in FUNCTIONS.items()}


def execute(program: Program, columns: np.ndarray) -> np.ndarray | float:
    """
    >>> execute(("sub", 1, "inv", (0.5,)), np.array([[1.0, 2], [5, 7]]))
    array([3., 5.])
    """
    stack: list[np.ndarray | float] = []
    for node in reversed(program):
        if isinstance(node, str):
            arity, function = FUNCTIONS[node]
            first = stack.pop()
            stack.append(function(first) if arity == 1 else function(first, stack.pop()))
        else:
            stack.append(columns[node] if isinstance(node, int) else node[0])
    return stack[0]


class Formula(NamedTuple):
    program: Program

    def predict(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.zeros(len(X)) + execute(self.program, X.T)


class Breeder:
    """Makes programs at random, and from other programs."""

    def __init__(self, inputs: int, seed: int) -> None:
        self._inputs, self._uniform = inputs, random.Random(int(seed)).random

    def _terminal(self) -> Node:
        column = int(self._uniform() * (self._inputs + 1))
        return column if column < self._inputs else (2 * self._uniform() - 1,)

    def new(self) -> Program:
        """Ramped half and half: full to a random depth, or else grown no deeper than it."""
        uniform, (least, most) = self._uniform, DEPTHS
        branching = 1 if uniform() < 0.5 else (len(_NAMES) + 1) / (len(_NAMES) + self._inputs)
        limit, nodes, waiting = least + int(uniform() * (most - least + 1)), list[Node](), [0]
        while waiting:
            depth = waiting.pop()
            if depth == 0 or (depth < limit and uniform() < branching):
                nodes.append(node := _NAMES[int(uniform() * len(_NAMES))])
                waiting += [depth + 1] * _ARITY[node]
            else:
                nodes.append(self._terminal())
        return tuple(nodes)

    def _cut(self, program: Program) -> tuple[Program, Program, Program]:
        """A random subtree, with what precedes and follows it. Functions are 9 times as likely."""
        if len(program) == 1:
            return (), program, ()
        start = int(self._uniform() * len(program))
        while program[start] not in _ARITY and self._uniform() > 1 / 9:
            start = int(self._uniform() * len(program))
        end, unfilled = start, 1
        while unfilled:
            end, unfilled = end + 1, unfilled - 1 + _ARITY.get(program[end], 0)
        return program[:start], program[start:end], program[end:]

    def cross(self, parent: Program, donor: Program) -> Program:
        before, _, after = self._cut(parent)
        return before + self._cut(donor)[1] + after

    def hoist(self, parent: Program) -> Program:
        before, subtree, after = self._cut(parent)
        return before + self._cut(subtree)[1] + after

    def mutate_points(self, parent: Program) -> Program:
        return tuple(self._like(n) if self._uniform() < POINT_SHARE else n for n in parent)

    def _like(self, node: Node) -> Node:
        alike = [name for name in _NAMES if _ARITY[name] == _ARITY.get(node)]
        return alike[int(self._uniform() * len(alike))] if alike else self._terminal()


@dataclass(eq=False, repr=False)
class GP(RegressorMixin, BaseEstimator):
    """gplearn's `SymbolicRegressor` on mean squared error, with other random draws."""

    population: int
    generations: int
    crossover: float
    subtree_mutation: float
    hoist_mutation: float
    point_mutation: float
    random_state: int = 0

    @one_thread
    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, dtype=float)
        shares = [self.crossover, self.subtree_mutation, self.hoist_mutation, self.point_mutation]
        if min(self.population, self.generations) < 1 or min(shares) < 0 or sum(shares) > 1:
            raise ValueError(
                "GP needs a population, a generation, and shares that sum to 1 or less"
            )
        columns = np.ascontiguousarray(X.T)

        @functools.cache
        def error(program: Program) -> float:
            residuals = y - execute(program, columns)
            mse = float(residuals @ residuals) / len(y)
            return mse if mse < np.inf else np.inf

        breeder = Breeder(len(columns), self.random_state)
        rng, limits = np.random.default_rng(self.random_state), np.cumsum(shares)
        programs = [breeder.new() for _ in range(self.population)]
        with np.errstate(all="ignore"):
            for generation in itertools.count(1):
                errors = np.array([error(program) for program in programs])
                if generation == self.generations or errors.min() == 0:
                    break
                programs = list(_offspring(programs, errors, limits, breeder, rng))
        # Length counts in the tournaments, but not in this last choice.
        self.program_ = programs[errors.argmin()]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.plain().predict(validate_data(self, X, reset=False, dtype=float))

    def plain(self) -> Formula:
        return Formula(self.program_)


def _offspring(
    programs: list[Program],
    errors: np.ndarray,
    limits: np.ndarray,
    breeder: Breeder,
    rng: np.random.Generator,
) -> Iterator[Program]:
    fitness = errors + PARSIMONY * np.array([len(program) for program in programs])
    rivals = rng.integers(len(programs), size=(2, len(programs), TOURNAMENT))
    winners = np.take_along_axis(rivals, fitness[rivals].argmin(axis=2)[..., None], axis=2)
    operators = limits.searchsorted(rng.random(len(programs)), side="right")
    for operator, parent, donor in zip(operators.tolist(), *winners[..., 0].tolist(), strict=True):
        match operator:
            case 0:
                yield breeder.cross(programs[parent], programs[donor])
            case 1:
                yield breeder.cross(programs[parent], breeder.new())
            case 2:
                yield breeder.hoist(programs[parent])
            case 3:
                yield breeder.mutate_points(programs[parent])
            case _:
                yield programs[parent]
