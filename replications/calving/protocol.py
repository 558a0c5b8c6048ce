"""The evaluation as published (section 3): fit on 15 heifers, and decode the other 10."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from replications.benchmark.scores import Score
from replications.calving import hmm
from replications.calving.alarms import Alarm, as_alarms, fit_and_score
from replications.calving.levels import HIGH, TABLE5_CUTS, to_levels
from replications.calving.records import Records, labelled_windows, prediction_rows
from replications.common.errors import UserError
from replications.common.intervals import Estimate, mean
from replications.common.methods import refuse_taken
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


def with_rivals(
    evaluation: Evaluation,
    records: Records,
    methods: Mapping[str, Alarm],
    trailing_hours: float,
    seed: int,
    runner: Runner,
) -> Evaluation:
    """Adds each alarm to the first split. The method `hmm` is there already, as Viterbi."""
    refuse_taken(methods, DECODERS[1:])
    split, width = evaluation.first, records.steps(trailing_hours)
    is_test = np.isin(records.cows, split.intervals.cows)
    training, test = records.select(~is_test), records.select(is_test)
    if len(set(labelled_windows(training, width)[1])) < 2:
        return evaluation
    tasks = {
        name: Task(
            partial(decode_alarm, method, training, test, split.intervals, width), method=name
        )
        for name, method in as_alarms(methods, width, seed).items()
        if name != DECODERS[0]
    }
    said = runner.run("Alarms, as published", tasks, optional=True)
    split = split._replace(
        decoded=split.decoded | {name: (split.intervals, alarms) for name, alarms in said.items()}
    )
    return evaluation._replace(first=split, by_record=score_records(split))


def decode_alarm(
    method: Alarm, training: Records, test: Records, intervals: Records, width: int
) -> np.ndarray:
    """Whether the alarm is on as each of the paper's intervals ends, the first day's included."""
    steps = round(intervals.step_hours / test.step_hours)
    padded = np.pad(test.counts, ((0, 0), (width - 1, 0)), constant_values=np.nan)
    at_ends = sliding_window_view(padded, width, axis=1)[:, ::-steps][:, ::-1]
    counted = ~np.isnan(intervals.counts)
    windows = at_ends[:, -counted.shape[1] :][counted]
    scores, threshold = fit_and_score(method, training, width, windows)
    said = np.zeros(counted.shape, dtype=bool)
    said[counted] = scores >= threshold
    return said


def published_scores(evaluation: Evaluation) -> Iterator[Score]:
    """Of the first split, as fractions like those of the fair test."""
    for (decoder, truth, positive), rows in evaluation.by_record.groupby(READING, sort=False):
        for metric in METRICS:
            name = metric if positive == "calving" else f"{metric}_{positive}"
            by_cow = rows.groupby("cow", sort=False)[metric].mean() / 100
            value, low, high, n = mean(by_cow)
            bounded = Estimate(value, np.maximum(low, 0), np.minimum(high, 1), n)
            yield Score("paper", truth, decoder, name, bounded)


def published_predictions(evaluation: Evaluation) -> list[pd.DataFrame]:
    return [
        prediction_rows("paper", decoder, seen, ~np.isnan(seen.counts), said, said)
        for decoder, (seen, said) in evaluation.first.decoded.items()
    ]
