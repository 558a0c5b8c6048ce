"""The evaluation as published (section 3): fit on 15 heifers, and decode the other 10."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.calving import hmm
from replications.calving.levels import HIGH, TABLE5_CUTS, to_levels
from replications.calving.records import Records
from replications.common.errors import UserError
from replications.common.running.tasks import Runner, Task
from replications.common.seeds import derive_rng

DECODERS = ("hmm", "hmm_unsummed", "hmm_filtered", "high_means_calving", "never")
TRUTHS = ("calving_state", "last_interval")
POSITIVES = ("correct", "calving", "non_calving")
READING = ["decoder", "truth", "positive"]
"""The paper defines none of these three, so Table 6 is made under every combination."""
MAIN_READING = ("hmm_unsummed", TRUTHS[0], POSITIVES[0])
"""Its decoder is the method as the text states it, and finds the most calving intervals."""
METRICS = ["sensitivity", "precision"]
_SPLITS_PER_TASK = 25


class Split(NamedTuple):
    model: hmm.Model
    training_cows: int
    intervals: Records
    """The test records, summed to the decoded interval."""
    decoded: dict[str, tuple[Records, np.ndarray]]
    """By decoder: the records that it saw, and where it says calving."""


class Evaluation(NamedTuple):
    first: Split
    by_record: pd.DataFrame
    """Table 6 of the first split under every reading, in per cent."""
    by_split: pd.DataFrame
    """Its averages, for each split."""


def evaluate(
    records: Records,
    *,
    decoding_hours: float,
    train_share: float,
    splits: int,
    seed: int,
    runner: Runner,
) -> Evaluation:
    settings = (records, decoding_hours, train_share, seed)
    first = decode_split(*settings, number=0)
    if np.isnan(first.intervals.counts).all():
        raise UserError(
            f"No test cow has {decoding_hours:g} h of counts without a gap, so nothing can be "
            "decoded. Lower study.decoding_hours."
        )
    batches = [
        range(n, min(n + _SPLITS_PER_TASK, splits)) for n in range(0, splits, _SPLITS_PER_TASK)
    ]
    tasks = {batch.start: Task(partial(_averages, *settings, batch)) for batch in batches}
    by_split = pd.concat(runner.run("Random splits", tasks).values(), ignore_index=True)
    return Evaluation(first, score_records(first), by_split)


def decode_split(
    records: Records, decoding_hours: float, train_share: float, seed: int, number: int
) -> Split:
    cows = derive_rng(seed, "split", number).permutation(np.unique(records.cows))
    training_cows = int(np.clip(round(train_share * len(cows)), 1, len(cows) - 1))
    is_training = np.isin(records.cows, cows[:training_cows])
    training, test = records.select(is_training), records.select(~is_training)
    model = hmm.estimate(training, to_levels(training.counts))
    decoded = decode(model, test, decoding_hours)
    return Split(model, training_cows, decoded["hmm"][0], decoded)


def decode(
    model: hmm.Model, test: Records, decoding_hours: float
) -> dict[str, tuple[Records, np.ndarray]]:
    """Levels come from each heifer's own whole record, and A and B from single counts."""
    steps = test.steps(decoding_hours)
    intervals = test.summed(steps)
    levels = to_levels(intervals.counts, TABLE5_CUTS)
    return {
        "hmm": (intervals, hmm.viterbi(model, levels).calving),
        "hmm_unsummed": (test, hmm.viterbi(model, to_levels(test.counts)).calving),
        "hmm_filtered": (intervals, hmm.filtered(model, levels, held=steps) > 0.5),
        "high_means_calving": (intervals, levels == HIGH),
        "never": (intervals, np.zeros(levels.shape, dtype=bool)),
    }


def truth_of(records: Records, truth: str, split: Split) -> np.ndarray:
    if truth == "calving_state":
        return records.calving
    return records.lead_hours < split.intervals.step_hours - 1e-9


def rates(truth: np.ndarray, said: np.ndarray, counted: np.ndarray, positive: str) -> np.ndarray:
    """Sensitivity and precision of each row in per cent; NaN where there is no denominator.

    Under "correct", any rightly labelled interval is a true positive. Of the three readings, it
    is the only one that the counts behind the printed Table 6 allow.
    """
    hit, miss, false_alarm, quiet = (
        (counted & (truth == is_calving) & (said == says_calving)).sum(axis=1)
        for is_calving, says_calving in product([True, False], repeat=2)
    )
    tp, fn, fp = {
        "correct": (hit + quiet, miss, false_alarm),
        "calving": (hit, miss, false_alarm),
        "non_calving": (quiet, false_alarm, miss),
    }[positive]
    with np.errstate(invalid="ignore"):
        return 100 * tp[:, None] / np.column_stack([tp + fn, tp + fp])


def _rates_by_reading(split: Split) -> np.ndarray:
    """Readings by records by metrics."""
    return np.array(
        [
            rates(truth_of(seen, truth, split), said, ~np.isnan(seen.counts), positive)
            for seen, said in split.decoded.values()
            for truth, positive in product(TRUTHS, POSITIVES)
        ]
    )


def score_records(split: Split) -> pd.DataFrame:
    levels = [list(split.decoded), TRUTHS, POSITIVES, split.intervals.names]
    index = pd.MultiIndex.from_product(levels, names=[*READING, "record"])
    table = pd.DataFrame(_rates_by_reading(split).reshape(-1, 2), index, METRICS).reset_index()
    return table.assign(cow=np.resize(split.intervals.cows, len(table)))


def _averages(
    records: Records, decoding_hours: float, train_share: float, seed: int, numbers: range
) -> pd.DataFrame:
    splits = (decode_split(records, decoding_hours, train_share, seed, n) for n in numbers)
    means = [np.ma.masked_invalid(_rates_by_reading(s)).mean(axis=1).filled(np.nan) for s in splits]
    levels = [numbers, DECODERS, TRUTHS, POSITIVES]
    index = pd.MultiIndex.from_product(levels, names=["split", *READING])
    return pd.DataFrame(np.concatenate(means), index, METRICS).reset_index()


def under(table: pd.DataFrame, reading: tuple[str, str, str]) -> pd.DataFrame:
    return table[(table[READING] == list(reading)).all(axis=1)]
