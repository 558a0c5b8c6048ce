"""The configured alarms under the published protocol, beside the paper's own decoders."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from replications.calving.alarms import Alarm, as_alarms
from replications.calving.leak_free import fit_and_score
from replications.calving.protocol import DECODERS, Evaluation, score_records
from replications.calving.records import Records, labelled_windows
from replications.common.methods import refuse_taken
from replications.common.running.tasks import Runner, Task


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
        name: Task(partial(decode, method, training, test, split.intervals, width))
        for name, method in as_alarms(methods, width, seed).items()
        if name != DECODERS[0]
    }
    said = runner.run("Alarms, as published", tasks, optional=True)
    split = split._replace(
        decoded=split.decoded | {name: (split.intervals, alarms) for name, alarms in said.items()}
    )
    return evaluation._replace(first=split, by_record=score_records(split))


def decode(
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
