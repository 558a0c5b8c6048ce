"""Alarms for new cows, from a method that the fair test has measured on the training cows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import alarm_measures, probability
from replications.benchmark.prediction import FLAG, Prediction, Predictor, alarm_panel
from replications.benchmark.run import Run
from replications.calving import leak_free
from replications.calving.alarms import Alarm, as_alarms
from replications.calving.check import testable_records
from replications.calving.data import SCHEMAS
from replications.calving.new_rows import trailing_windows
from replications.calving.records import Records, labelled_windows, scorable
from replications.calving.report import fair_report
from replications.calving.report.labels import method_label
from replications.calving.settings import CalvingSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER, answer
from replications.common.running.tasks import Task
from replications.common.safeguards import health, level

INPUT = (replace(SCHEMAS[0], min_rows=2),)
DEFAULTS = (CHALLENGER, "hmm")
_NO_SHUFFLES: dict[str, Any] = {"shuffles": 0}
_SHORT_SHUFFLE_TEST: dict[str, Any] = {"folds": 2, "shuffles": 6}
_WHEN = "{:%Y-%m-%d %H:%M}"


def predict(run: Run[CalvingSettings], new: Data, name: str) -> Prediction:
    settings, label = run.settings, method_label(name)
    records, notes = testable_records(run.data, settings)
    hours = settings.fair_test.trailing_hours
    width = records.steps(hours)
    step = pd.Timedelta(hours=records.step_hours)
    rows, windows, faults = trailing_windows(
        new.tables["postures"], step, width, new.file("postures")
    )
    scored = (rows["reason"] == "").to_numpy()
    if (rows["reason"] == health.TOO_LITTLE_PAST).all():
        raise UserError(
            f"{new.file('postures')}: an alarm looks back over {hours:g} h, and no cow's counts "
            "span that long. Add earlier rows, or lower study.fair_test.trailing_hours."
        )

    chosen = {name: run.methods[name]}
    test = partial(leak_free.fair_test, records, chosen, seed=run.seed, runner=run.runner)
    fair = test(**settings.fair_options | _NO_SHUFFLES)
    shuffled = test(**settings.fair_options | _SHORT_SHUFFLE_TEST)
    assert fair and shuffled  # the records are testable
    prediction.refuse_failure(run.runner.failures, name)
    alarm = as_alarms(chosen, width, run.seed)[name]
    tasks: dict[str, Task] = {
        name: Task(partial(leak_free.fit_and_score, alarm, records, width, windows[scored])),
        f"{name}, at other levels": Task(partial(_tolerance, alarm, records, width)),
    }
    (given, threshold), tolerance = run.runner.run_method("New cows", tasks).values()
    scores = np.full(len(rows), np.nan)
    scores[scored] = given
    if scored.any() and tolerance != (0, np.inf):
        withheld = _other_level(rows[scored], windows[scored], records, width, tolerance)
        rows.loc[scored, "reason"] = withheld
    said = pd.Series(scores).where(rows["reason"] == "")

    held_out, truth = fair.held_out[name].scores[fair.scored], records.calving[fair.scored]
    weight, metrics = leak_free.quiet_weight(records, truth, settings.stay_days), fair.metrics[name]
    rows = rows.assign(
        probability=probability.curve(held_out, truth, weight)(said.to_numpy()),
        alarm=(said >= threshold).astype("boolean").mask(said.isna()),
        score=scores,
        threshold=threshold,
        reason=rows.pop("reason"),
        **{FLAG: prediction.outside(windows, records.counts).any(axis=1)},
        fair_sensitivity=metrics["sensitivity"].value,
        fair_specificity=metrics["specificity"].value,
    )
    words = fair_report.words(settings.calving_hours, settings.stay_days)
    stay = (
        f"The probabilities are for a cow that is watched for the last {settings.stay_days:g} days "
        "before she calves; study.stay_days sets that."
    )
    cows = records.cows[np.nonzero(fair.scored)[0]]
    return Prediction(
        label,
        rows,
        [
            *prediction.without_current_score(
                rows["cow"], rows["known_at"], rows["reason"], step, "cows", _WHEN
            ),
            *prediction.against_chance(label, metrics),
            *fair_report.doubts(shuffled),
        ],
        [
            prediction.alarms_found(rows, "cow", "known_at", step, "intervals", _WHEN),
            f"The method “{label}” was tested on held-out training cows. "
            + alarm_measures.sentence(metrics, words),
            stay,
            *faults,
            *prediction.seen_in_training(
                new.tables["postures"], run.data.tables["postures"], ["cow", "time"]
            ),
        ],
        [
            fair_report.alarms_table(fair, "measured_error"),
            fair_report.scores_table(fair, records),
            *probability.calibration_items(
                probability.calibration(held_out, truth, cows, weight), "cows", stay
            ),
        ],
        [*_explanation(threshold, settings), *(f"In training: {note}" for note in notes)],
        {
            f"Cow {cow}": [alarm_panel(own, "known_at")]
            for cow, own in rows.groupby("cow", sort=False)
        },
        f"The probability of calving within {settings.calving_hours:g} h. Triangles are alarms.",
    )


def _tolerance(method: Alarm, records: Records, width: int) -> level.Tolerance:
    fitted, threshold = leak_free.fit_with_threshold(method, records, width)
    seen, truth = labelled_windows(records, width)
    return level.tolerance(lambda by: answer(fitted, "score", by * seen) >= threshold, truth)


def _other_level(
    rows: pd.DataFrame, windows: np.ndarray, records: Records, width: int, allowed: level.Tolerance
) -> pd.Series:
    def levels(cows: np.ndarray, windows: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"unit": cows, "level": level.earlier_half(windows).mean[:, 0]})

    cows = records.names[np.nonzero(scorable(records, width))[0]]
    new = levels(rows["cow"].to_numpy(), windows).set_axis(rows.index).assign(time=rows["known_at"])
    return level.other_level(new, levels(cows, labelled_windows(records, width)[0]), allowed)


def _explanation(threshold: float, settings: CalvingSettings) -> list[str]:
    never = " No score is high enough for that, so no alarm can ring." * bool(np.isinf(threshold))
    return [
        "time is the start of an interval, and known_at its end. Its score uses the "
        f"{settings.fair_test.trailing_hours:g} h up to then, of which at least half must have "
        "sound counts, and nothing later. reason says why a row has no prediction.",
        "An alarm is a score at or above the threshold, which leaves nine tenths of the "
        f"training cows' quiet intervals without one, by the fair test's rule.{never}",
        "The probability is how often calving followed such a score within "
        f"{settings.calving_hours:g} h on held-out cows, with their quiet time weighted to a stay "
        f"of {settings.stay_days:g} days.",
        f"{FLAG} marks a window with a count above or below all training counts.",
    ]


PREDICTOR = Predictor(INPUT, DEFAULTS, predict)
