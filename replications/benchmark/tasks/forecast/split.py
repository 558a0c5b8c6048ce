"""Which cases are scored, and which a model may learn from. No seed or value has a say in it."""

import math
from typing import NamedTuple

import numpy as np

from replications.benchmark.tasks.forecast.cases import NEVER, Grid
from replications.benchmark.tasks.forecast.settings import ForecastSettings
from replications.common.errors import UserError

FEWEST_TO_LEARN, FEWEST_TO_SCORE = 20, 10
_FEWEST_ORIGINS_TO_LEARN = 3
_LEARNED_FIRST = 0.25
"""The share of all cases that is known before the first is scored."""
_MOMENTS = 40
"""Units share their shocks, so the scored cases are spread over at least so many origins."""
_MOST_CELLS = 8_000_000
"""In the windows of one fit."""


class Block(NamedTuple):
    """One fit, and the cases that it answers. Both are rows of the grid, in the order of time."""

    training: np.ndarray
    known_before: int
    scored: np.ndarray
    unseen: np.ndarray | None = None
    """For each unit, whether the fit is kept from it."""


def fair_blocks(grid: Grid, settings: ForecastSettings) -> list[Block]:
    """Cut-offs are evenly spaced in cases, not in days, so they fall where the units live."""
    learnable = in_time_order(grid, grid.has_past & (grid.wait < NEVER))
    candidates = _after_enough(grid, learnable)
    origins = grid.origin[candidates]
    cuts = np.unique(origins[np.arange(settings.refits) * len(origins) // settings.refits])
    block = np.searchsorted(cuts, origins, side="right") - 1
    turns = _turns(grid, settings.hold_out, candidates, block)
    if turns is not None:
        in_turn = turns[grid.series.unit[candidates]] == block
        candidates, block = candidates[in_turn], block[in_turn]
    chosen = _capped(grid.origin[candidates], settings.origins)

    blocks = []
    for number in np.unique(block[chosen]):
        scored = candidates[chosen][block[chosen] == number]
        cut = int(grid.origin[scored[0]]) - 2 * grid.slack
        unseen = None if turns is None else turns == number
        known = learnable[(grid.origin + grid.wait)[learnable] <= cut]
        known = known if unseen is None else known[~unseen[grid.series.unit[known]]]
        if _is_enough(grid.origin[known]):
            blocks.append(Block(thinned(grid, known, settings), cut, scored, unseen))
    if not blocks:
        raise UserError(
            f"With task.hold_out={settings.hold_out}, no model has the {FEWEST_TO_LEARN} earlier "
            f"cases that it needs from other {settings.hold_out}s. Use task.hold_out=time."
        )
    return blocks


def random_blocks(grid: Grid, settings: ForecastSettings, scored: np.ndarray) -> list[Block]:
    """The careless split of the same cases: a model learns from any other case, however late."""
    learnable = in_time_order(grid, grid.has_past & (grid.wait < NEVER))
    folds = max(settings.refits, 2)
    fold = np.random.default_rng(0).permutation(len(scored)) % folds
    parts = [scored[fold == number] for number in np.unique(fold)]
    return [
        Block(thinned(grid, learnable[~np.isin(learnable, own)], settings), NEVER, own)
        for own in parts
    ]


def whole_block(grid: Grid, settings: ForecastSettings) -> Block:
    learnable = in_time_order(grid, grid.has_past & (grid.wait < NEVER))
    return Block(thinned(grid, learnable, settings), NEVER, learnable[:0])


def in_time_order(grid: Grid, wanted: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(wanted)
    return rows[np.argsort(grid.origin[rows], kind="stable")]


def thinned(grid: Grid, rows: np.ndarray, settings: ForecastSettings) -> np.ndarray:
    cells = grid.lengths.history * (len(grid.series.sensors) + 1)
    return rows[_some(len(rows), min(settings.training_cases, max(_MOST_CELLS // cells, 200)))]


def _some(count: int, most: int) -> np.ndarray:
    """One from each of `most` even stretches, at random, so as not to keep step with a rhythm."""
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def _is_enough(origins: np.ndarray) -> bool:
    return len(origins) >= FEWEST_TO_LEARN and len(np.unique(origins)) >= _FEWEST_ORIGINS_TO_LEARN


def _after_enough(grid: Grid, learnable: np.ndarray) -> np.ndarray:
    """The cases that can be scored. Each has a whole history, so none shows its record's age."""
    history = grid.lengths.history
    known_at = np.sort((grid.origin + grid.wait)[learnable])
    moments, candidates = np.unique(known_at), learnable[:0]
    if _is_enough(known_at):
        first = known_at[max(FEWEST_TO_LEARN - 1, int(_LEARNED_FIRST * len(known_at)))]
        late = (
            grid.origin[learnable]
            >= max(first, moments[_FEWEST_ORIGINS_TO_LEARN - 1]) + 2 * grid.slack
        )
        candidates = learnable[late & (grid.series.age[learnable] >= history - 1)]
    if len(candidates) >= FEWEST_TO_SCORE:
        return candidates
    series, units = grid.series, len(grid.series.units)
    to_learn = max(math.ceil(FEWEST_TO_LEARN / units), _FEWEST_ORIGINS_TO_LEARN)
    needed = max(history, math.ceil(history / 2) + to_learn) + math.ceil(FEWEST_TO_SCORE / units)
    has = np.median(np.bincount(series.unit, ~np.isnan(grid.target)))
    raise UserError(
        f"Too few readings of {series.sensors[0]}. A fair test needs {FEWEST_TO_LEARN} forecasts "
        f"to learn from and {FEWEST_TO_SCORE} later ones to score, and these data give "
        f"{len(learnable)} in all, of which {len(candidates)} can be scored. With {units} "
        f"unit{'s' * (units > 1)} and a history of {series.step * history}, each needs about "
        f"{needed} steps of {series.step} in the same period, with readings in at least half of "
        f"them. The typical unit has {has:g} readings. Add data, or shorten task.history."
    )


def _turns(grid: Grid, hold_out: str, rows: np.ndarray, block: np.ndarray) -> np.ndarray | None:
    """For each unit, the one block in which it is scored, and which does not learn from it."""
    if hold_out == "time":
        return None
    series = grid.series
    names = series.whole_groups() if hold_out == "group" else series.units
    holders, holder = np.unique(names, return_inverse=True)
    if len(holders) < 2:
        raise UserError(
            f"task.hold_out={hold_out} needs at least 2 {hold_out}s, and the data have 1. Use "
            "task.hold_out=time."
        )
    present = np.zeros((len(holders), block.max() + 1), dtype=bool)
    present[holder[series.unit[rows]], block] = True
    turns, load = np.full(len(holders), -1), np.zeros(present.shape[1])
    for one in np.argsort(present.sum(axis=1), kind="stable"):
        if len(choices := np.flatnonzero(present[one])[::-1]):
            turns[one] = choices[load[choices].argmin()]
            load[turns[one]] += 1
    return turns[holder]


def _capped(origins: np.ndarray, most: int) -> np.ndarray:
    """The places of at most so many cases, at origins that units share. `origins` is sorted."""
    moments = np.unique(origins)
    count = max(_MOMENTS, math.ceil(1.1 * most * len(moments) / len(origins)))
    places = np.flatnonzero(np.isin(origins, moments[_some(len(moments), count)]))
    return places[_some(len(places), most)]
