"""Daily alarms for new pens, from the very models and thresholds that the fair test judged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import alarm_measures, probability
from replications.benchmark.prediction import FLAG, Prediction, Predictor, alarm_panel
from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER, SELECTED
from replications.common.running.tasks import Task
from replications.common.safeguards import health
from replications.common.seeds import derive_seed
from replications.learners.classifiers import probabilities
from replications.learners.h2o.server import require_java
from replications.tail_biting import ann, baselines, ensemble, fixed, leak_free, windows
from replications.tail_biting.data import SCHEMAS, assemble, new_pens
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import SOURCES, WARNING_DAYS, Herd
from replications.tail_biting.predictors import daily_predictors
from replications.tail_biting.report import fair_report
from replications.tail_biting.report.labels import method_label
from replications.tail_biting.settings import TailBitingSettings
from replications.tail_biting.trial import OWN_DAYS, Trial, at_own_level, prepare

INPUT = tuple(replace(schema, min_rows=1) for schema in SCHEMAS if schema.name != "events")
DEFAULTS = (CHALLENGER, SELECTED)
_UNDER_WAY = "the day is not over"
_WHEN = "{:%Y-%m-%d}"


class _Scores(NamedTuple):
    label: str
    sources: Sequence[str]
    held_out: np.ndarray
    """Of the training data's pens, by day."""
    new: np.ndarray


def predict(run: Run[TailBitingSettings], new: Data, name: str) -> Prediction:
    settings, rate = run.settings, run.settings.events_per_100_pen_days
    herd, notes = assemble(run.data)
    stays, given, input_notes = new_pens(new, run.data)
    herd, given = at_own_level(herd), at_own_level(given)
    trial, more = prepare(
        herd, settings.discounts.grid, settings.test_controls, run.seed, run.runner
    )
    scores = _selected(run, trial, given) if name == SELECTED else _rival(run, trial, given, name)
    held_out = {name: [scores.held_out]}
    judged = leak_free.judge_all(held_out, herd, settings.shifts, run.seed, run.runner, rate)
    if not judged:
        raise UserError(f"The last batch has no event on which {scores.label} could be tested.")
    ((_, threshold, metrics),) = judged[name]
    pen, day = np.nonzero(given.present)
    score, sensors = scores.new[pen, day], ", ".join(SOURCES[name] for name in scores.sources)
    if given.days.max() < 2:
        raise UserError(
            f"{new.file('sensors')}: a day is judged against a pen's own earlier readings, so the "
            f"input needs two days with all 24 hours of {sensors}."
        )
    days = windows.single_days(scores.held_out, herd.bitten)
    weight = leak_free.quiet_weight(days.event, rate)
    dates = given.start[pen] + day * np.timedelta64(1, "D")
    rows = stays.iloc[pen][["pen", "batch"]].reset_index(drop=True)
    ends = new.tables["sensors"].groupby("pen")["time"].max()
    now = ends.reindex(rows["pen"]).clip(lower=prediction.shared_end(ends)).to_numpy()
    under_way = dates + np.timedelta64(22 * 60 + 55, "m") > now
    rows = rows.assign(
        date=dates,
        probability=probability.curve(days.score, days.event, weight)(score),
        alarm=pd.Series(score >= threshold, dtype="boolean").mask(np.isnan(score)),
        score=score,
        threshold=threshold,
        reason=_reasons(given, scores.sources, np.isnan(score), under_way),
        **{FLAG: _outside(given, herd, scores.sources)[pen, day]},
        fair_sensitivity=metrics["sensitivity"].value,
        fair_false_alarms_per_100_pen_days=metrics["false_alarms_per_100_pen_days"].value,
    )
    # While a day is under way, yesterday's score is current, unless a sensor has failed since.
    ended = rows.assign(date=dates - under_way * np.timedelta64(1, "D"))
    ended, no_time = ended[ended["reason"] != _UNDER_WAY], pd.Timedelta(0)
    own_rate = 100 * (1 - (1 - days.event.mean()) ** (1 / WARNING_DAYS))
    assumed = (
        f"The probabilities are for pens with {rate or own_rate:.2g} tail-biting events per 100 "
        f"pen-days{'' if rate else ', as in the training data'}; study.events_per_100_pen_days "
        "sets that."
    )
    untimed = " Its timing was not shown to be better than chance." * bool(
        metrics["shift_p"].value > 0.05
    )
    return Prediction(
        scores.label,
        rows,
        [
            *prediction.without_current_score(
                ended["pen"], ended["date"], ended["reason"], no_time, "pens", _WHEN
            ),
            *prediction.against_chance(scores.label, metrics),
        ],
        [
            prediction.alarms_found(ended, "pen", "date", no_time, "pen-days", _WHEN),
            f"The method “{scores.label}” was tested on the last training batch "
            f"({herd.batch_names[-1]}). "
            f"{alarm_measures.sentence(metrics, fair_report.words(rate))}{untimed}",
            assumed,
            *prediction.seen_in_training(
                new.tables["sensors"], run.data.tables["sensors"], ["pen", "time"]
            ),
        ],
        [
            fair_report.alarms_table("measured_error", judged, rate),
            fair_report.scores_table(judged),
            *probability.calibration_items(
                probability.calibration(days.score, days.event, days.pen, weight), "pens", assumed
            ),
        ],
        [
            "A date's score is known at the midnight that ends it, and uses nothing later. It "
            f"needs all 24 hours of {sensors}, which are set against the pen's own {OWN_DAYS} days "
            "before. reason says why a row has no prediction.",
            "The models learned from the batches before the last. An alarm is a score at or above "
            "the threshold that those batches chose, as in the fair test.",
            "The measured error is that of this one fitted model. Where the seed matters, the "
            "study's report gives the mean over several seeds, and so other figures.",
            f"The probability is how often tail biting followed such a score within {WARNING_DAYS} "
            "days in held-out pens.",
            f"{FLAG} marks a day with a reading further from its pen's own level than any in "
            "training, or one later in the stay than any training day.",
            *(f"In training: {note}" for note in [*notes, *more]),
            *(f"In the input: {note}" for note in input_notes),
        ],
        {
            f"Pen {name}": [alarm_panel(rows[pen == number], "date")]
            for number, name in enumerate(given.names)
            if given.days[number]
        },
        f"The probability of tail biting within {WARNING_DAYS} days. Triangles are alarms.",
    )


def _reasons(
    given: Herd, sources: Sequence[str], unscored: np.ndarray, under_way: np.ndarray
) -> np.ndarray:
    """For each day of each stay."""
    states = np.array([given.states[name][given.present] for name in sources])
    worst, sensor = states.max(axis=0), np.array([SOURCES[n] for n in sources])[states.argmax(0)]
    fault = np.where(worst == health.State.SILENT, "hours are missing", health.REASONS[worst])
    return prediction.reasons(
        (unscored & under_way & (worst <= health.State.SILENT), _UNDER_WAY),
        (worst != health.State.SOUND, pd.Series(sensor) + ": " + fault),
        (unscored, health.TOO_LITTLE_PAST),
    )


def _on_new_pens(trial: Trial, given: Herd, sources: Sequence[str], label: str) -> Trial:
    """The training pens' dynamic linear models, filtered through the new pens' readings."""
    if absent := [SOURCES[name] for name in sources if name not in given.states]:
        raise UserError(
            f"input: {label} needs readings of {', '.join(absent)} in sensors.csv. To do without "
            "a sensor, remove its column from the training data too."
        )
    modelled = {}
    for name in sources:
        readings, source = given.readings[name], trial.sources[name]
        errors = source.model.standardised_errors(readings)
        modelled[name] = source._replace(predictors=daily_predictors(readings, errors))
    return trial._replace(herd=given, sources=modelled)


def _selected(run: Run[TailBitingSettings], trial: Trial, given: Herd) -> _Scores:
    if run.engine == "original":
        require_java()
    search = run.settings.networks.search(run.engine)
    (fair,) = leak_free.choose({run.seed: trial}, search, run.runner)
    label = f"{method_label(fair.combination)} with the alarm type “{fair.alarm_type}”"
    sources = [name for name in fair.combination.split("+") if name != FIXED]
    new = _on_new_pens(trial, given, sources, label)
    tasks = {
        name: Task(partial(_apply, fair.networks[name], new.sources[name].predictors, search))
        for name in sources
    }
    daily = run.runner.run_method("New pens", tasks)
    daily[FIXED] = fixed.fit(trial.herd, ~trial.herd.test).daily(given)
    members = {name: fair.members[name]._replace(probability=new) for name, new in daily.items()}
    scores = ensemble.posterior(members, fair.combination)
    return _Scores(label, sources, fair.daily[SELECTED], scores)


def _apply(
    networks: Sequence[ann.Network], predictors: np.ndarray, search: ann.Search
) -> np.ndarray:
    """Trained again from the same rows and seed, which gives the same networks."""
    complete, daily = ~np.isnan(predictors[..., 0]), np.full(predictors.shape[:2], np.nan)
    if complete.any():
        said = [
            probabilities(
                [network.problem._replace(X_new=predictors[complete])],
                [network.architecture],
                search.epochs,
                search.engine,
            )[0][0]
            for network in networks
        ]
        daily[complete] = np.mean(said, axis=0)
    return daily


def _rival(run: Run[TailBitingSettings], trial: Trial, given: Herd, name: str) -> _Scores:
    herd, method, label = trial.herd, run.methods[name], method_label(name)
    new = _on_new_pens(trial, given, list(trial.sources), label)
    folds = leak_free.event_folds(herd)
    found = baselines.daily_scores(trial, {name: method}, folds, run.seed, run.runner)
    prediction.refuse_failure(run.runner.failures, name)
    daily = found[name]

    (X, complete), (X_new, wanted) = baselines.pen_days(trial), baselines.pen_days(new)
    training = ~herd.test[np.nonzero(complete)[0]]
    rows = pd.concat([X[training], X_new], ignore_index=True)
    is_new = np.arange(len(rows)) >= training.sum()
    labels = np.r_[
        windows.warning_days(herd.bitten)[complete][training], np.zeros(len(X_new), bool)
    ]
    # With one fold, only the new rows are held out.
    one_fold = np.zeros(len(rows), dtype=int)
    call = partial(
        baselines.held_out, method, rows, labels, one_fold, is_new, derive_seed(run.seed, name)
    )
    scores = np.full(wanted.shape, np.nan)
    scores[wanted] = run.runner.run_method("New pens", {name: Task(call)})[name][is_new]
    return _Scores(label, list(trial.sources), daily, scores)


def _outside(given: Herd, herd: Herd, sources: Sequence[str]) -> np.ndarray:
    hours = [prediction.outside(given.readings[s], herd.readings[s][~herd.test]) for s in sources]
    by_day = np.any(hours, axis=0).reshape(len(given.names), -1, 24).any(axis=2)
    return by_day | (np.arange(by_day.shape[1]) >= herd.days[~herd.test].max())


PREDICTOR = Predictor(INPUT, DEFAULTS, predict)
