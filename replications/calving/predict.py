"""Alarms for new cows, from a method that the fair test has measured on the training cows."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import predict as events
from replications.benchmark.events.probability import Calibration
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.prediction import FLAG, About, Prediction, Predictor, in_this_process
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm.threshold import Thresholds
from replications.calving.alarms import Alarm, as_alarms, fit_with_threshold
from replications.calving.counts import LIMITS
from replications.calving.data import SCHEMAS
from replications.calving.leak_free import FairResults, HeldOutCows, fair_test
from replications.calving.new_rows import trailing_windows
from replications.calving.records import labelled_windows
from replications.calving.report import fair_report
from replications.calving.report.labels import method_label, paragraphs
from replications.calving.results import testable
from replications.calving.settings import CalvingSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.folds import group_folds
from replications.common.methods import CHALLENGER, answer
from replications.common.running.tasks import Task
from replications.common.safeguards import health, level
from replications.common.safeguards.look_ahead import held_out_answer

_SHORT_TEST_FOLDS, _SHORT_TEST_SHUFFLES = 2, 6
_RATE_FOLDS = 10


class Fitted(NamedTuple):
    name: str
    alarm: Alarm
    step: pd.Timedelta
    trailing_hours: float
    width: int
    counts: tuple[float, float]
    """The lowest and highest in training."""
    levels: pd.DataFrame
    """Each training record's usual count."""
    tolerance: level.Tolerance


def fit(run: Run[CalvingSettings], name: str) -> events.Model[Fitted]:
    (test, notes), chosen = testable(run.data, run.settings), {name: run.methods[name]}
    fair = fair_test(test, chosen, 0, run)
    assert fair  # the records are testable
    prediction.refuse_failure(run.runner.failures, name)
    shuffled = replace(test, folds=_SHORT_TEST_FOLDS).shuffled(chosen, _SHORT_TEST_SHUFFLES, run)
    prediction.refuse_failure(run.runner.failures, name)
    alarm = as_alarms(chosen, test.width, run.seed)[name]
    work = {name: Task(partial(_fit, name, alarm, test), method=name)}
    fitted, threshold = prediction.final_fits("The final fit", work, run)[name]
    fair, never = fair.only([name]), fair.only(["never"]).metrics

    def wording(
        judged: FairResults, threshold: float, false_alarms: float | None
    ) -> events.Wording:
        columns = paragraphs(
            "predicted_rows",
            test=test,
            false_alarms=false_alarms,
            never=np.isinf(threshold),
            flag=FLAG,
        )
        return events.Wording(
            label=method_label(name),
            words=fair_report.words(test),
            target=f"calving within {test.records.calving_hours:g} h",
            tested="on held-out training cows",
            assumed=(
                f"The probabilities are for a cow that is watched for the last {test.stay_days:g} "
                "days before she calves; study.stay_days sets that."
            ),
            tables=[
                fair_report.alarms_table(judged, "measured_error"),
                fair_report.scores_table(judged._replace(metrics=judged.metrics | never)),
            ],
            notes=[*columns, *(f"In training: {note}" for note in notes)],
            doubts=fair_report.doubts(shuffled),
        )

    by_rate, rings_at = _by_rate(fair.predictions, test.records.step_hours)

    def at_rate(false_alarms: float) -> events.Operating:
        threshold = by_rate.at(false_alarms)
        rows = fair.predictions.assign(alarm=rings_at <= false_alarms)
        judged = fair._replace(predictions=rows, metrics=test.kind.metrics(rows))
        return events.Operating(
            threshold, judged.metrics[name], wording(judged, threshold, false_alarms)
        )

    calibration, told = Calibration.of(fair.predictions, test.rate), wording(fair, threshold, None)
    return events.Model(fitted, threshold, fair.metrics[name], calibration, told, at_rate)


def _by_rate(held_out: pd.DataFrame, step_hours: float) -> tuple[Thresholds, np.ndarray]:
    """Thresholds from all cows, and the rate from which each score rings by the other cows'."""
    columns = (held_out[column].to_numpy() for column in ("prediction", "truth", "record"))
    scores, truth, record = columns

    def thresholds(rows: np.ndarray | slice) -> Thresholds:
        return Thresholds.of(scores[rows], truth[rows] == 1, record[rows], step_hours)

    cows = pd.factorize(held_out["unit"], sort=True)[0]
    fold, rings_at = group_folds(cows, _RATE_FOLDS, np.random.default_rng(0)), np.empty(len(cows))
    for held in (fold == number for number in np.unique(fold)):
        rings_at[held] = thresholds(~held).rings_at(scores[held])
    return thresholds(slice(None)), rings_at


def _fit(name: str, method: Alarm, test: HeldOutCows) -> tuple[Fitted, float]:
    records = test.records
    alarm, threshold = fit_with_threshold(method, records, test.width)
    seen, truth = labelled_windows(records, test.width)
    tolerance = level.tolerance(lambda by: answer(alarm, "score", by * seen) >= threshold, truth)
    levels = _levels(np.nonzero(test.scored)[0], seen).groupby("unit", as_index=False).mean()
    step = pd.Timedelta(hours=records.step_hours)
    counts = np.nanmin(records.counts), np.nanmax(records.counts)
    fitted = Fitted(name, alarm, step, test.trailing_hours, test.width, counts, levels, tolerance)
    return fitted, threshold


def _levels(units: np.ndarray, windows: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"unit": units, "level": level.earlier_half(windows).mean[:, 0]})


def cases(fitted: Fitted, new: Data) -> events.Cases:
    file, in_pieces = new.file("postures"), new.changed is not None
    rows, windows, faults = trailing_windows(
        new.tables["postures"], fitted.step, fitted.width, file, in_pieces
    )
    reason = rows.pop("reason").to_numpy(dtype=object, copy=True)
    if (reason == health.TOO_LITTLE_PAST).all() and not in_pieces:
        raise UserError(
            f"{file}: an alarm looks back over {fitted.trailing_hours:g} h, and no cow's counts "
            "span that long. Add earlier rows, or lower study.fair_test.trailing_hours."
        )
    scored, scores = reason == "", np.full(len(rows), np.nan)
    if scored.any():
        score = partial(held_out_answer, fitted.alarm, "score", windows[scored])
        scores[scored] = in_this_process("New cows", fitted.name, score)
    if scored.any() and fitted.tolerance != (0, np.inf):
        cows, times = (rows[column].to_numpy()[scored] for column in ("cow", "known_at"))
        levels = _levels(cows, windows[scored]).assign(time=times)
        reason[scored] = level.other_level(levels, fitted.levels, fitted.tolerance)
    return events.Cases(
        rows,
        scores,
        reason,
        outside=np.asarray(prediction.outside(windows, fitted.counts).any(axis=1)),
        unit=rows["cow"],
        time=rows["known_at"],
        noun="intervals",
        when="{:%Y-%m-%d %H:%M}",
        grace=fitted.step,
        remarks=faults,
    )


def apply(model: events.Model[Fitted], new: Data) -> Prediction:
    return events.predict(model, cases(model.fitted, new), plots=new.changed is None)


def about(model: events.Model[Fitted]) -> About:
    minutes, hours = model.fitted.step / pd.Timedelta(minutes=1), model.fitted.trailing_hours
    return events.about(
        model,
        f"It needs a cow's last {hours:g} h of counts, in rows that add up to {minutes:g} min.",
    )


def memory(model: events.Model[Fitted]) -> Memory:
    step, width = model.fitted.step, model.fitted.width
    revises = pd.Timedelta(hours=LIMITS.reach(step / pd.Timedelta(hours=1))) + 2 * step
    # A window, and an outage before it that is too short to begin the record anew.
    needs = 2 * width * step + revises
    if model.fitted.tolerance != (0, np.inf):
        needs += level.HERD_MEMORY
    return Memory("postures", ("cow", "time"), step, needs, revises)


PREDICTOR = Predictor(
    (replace(SCHEMAS[0], min_rows=2),), (CHALLENGER, "hmm"), fit, apply, about, memory
)
