"""Daily alarms for new pens, from the very models and thresholds that the fair test judged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark import prediction
from replications.benchmark.events import predict as events
from replications.benchmark.events.probability import Calibration
from replications.benchmark.incremental.memory import Memory
from replications.benchmark.prediction import FLAG, About, Prediction, Predictor, in_this_process
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm.threshold import Thresholds
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import CHALLENGER, SELECTED
from replications.common.running.tasks import Task
from replications.common.safeguards import health
from replications.common.safeguards.look_ahead import held_out_probabilities
from replications.common.seeds import derive_seed
from replications.learners.classifiers import OnH2O, Trained
from replications.learners.h2o.server import require_java
from replications.tail_biting import ann, baselines, dlm, ensemble, leak_free, windows
from replications.tail_biting.data import REACH, SCHEMAS, assemble, new_pens, usual_pen_size
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import OWN_DAYS, SOURCES, WARNING_DAYS, Herd, at_own_level
from replications.tail_biting.report import fair_report
from replications.tail_biting.report.labels import method_label, paragraphs
from replications.tail_biting.scoring import ByDay, share_warned
from replications.tail_biting.settings import TailBitingSettings

_UNDER_WAY = "the day is not over"
_DAY = np.timedelta64(1, "D")


class Ensemble(NamedTuple):
    """The training batches' choice."""

    combination: str
    networks: dict[str, list[Trained | OnH2O]]
    fixed: ensemble.FixedModel
    records: dict[str, tuple[Any, float, float]]
    """Each member's threshold, sensitivity and specificity."""

    def daily(self, herd: Herd, predictors: Mapping[str, np.ndarray]) -> np.ndarray:
        daily = {name: ann.apply(self.networks[name], own) for name, own in predictors.items()}
        daily[FIXED] = self.fixed.daily(herd)
        members = {name: ensemble.Member(x, *self.records[name]) for name, x in daily.items()}
        return ensemble.posterior(members, self.combination)


class Rival(NamedTuple):
    classifier: Any

    def daily(self, herd: Herd, predictors: Mapping[str, np.ndarray]) -> np.ndarray:
        X, complete = baselines.pen_days(herd, predictors)
        scores = np.full(complete.shape, np.nan)
        if complete.any():
            scores[complete] = held_out_probabilities(self.classifier, X)
        return scores


class Fitted(NamedTuple):
    name: str
    method: Ensemble | Rival
    models: dict[str, dlm.Model]
    ranges: dict[str, tuple[float, float]]
    """Both by source. The ranges are those of the training pens' readings, at their own level."""
    longest_stay: int
    usual_pen_size: float


def fit(run: Run[TailBitingSettings], name: str) -> events.Model[Fitted]:
    settings, rate = run.settings, run.settings.events_per_100_pen_days
    herd, notes = assemble(run.data)
    herd = at_own_level(herd)
    trial, more = ann.prepare(
        herd, settings.discounts.grid, settings.test_controls, run.seed, run.runner
    )
    method, label, held_out = (
        _selected(run, trial) if name == SELECTED else _rival(run, trial, name)
    )
    thresholds = leak_free.training_thresholds({name: [held_out]}, herd)
    if not (rows := list(leak_free.last_batch_rows({name: [held_out]}, thresholds, herd))):
        raise UserError(f"The last batch has no event on which {label} could be tested.")
    test = leak_free.LastBatch(trial, [], ByDay.of(herd, settings.shifts, run.seed, rate))
    fair = leak_free.judge(test, rows, run.runner)

    sources = list(method.networks if isinstance(method, Ensemble) else trial.sources)
    seen = {source: herd.readings[source][~herd.test] for source in sources}
    fitted = Fitted(
        name,
        method,
        {source: trial.sources[source].model for source in sources},
        {source: (np.nanmin(readings), np.nanmax(readings)) for source, readings in seen.items()},
        int(herd.days[~herd.test].max()),
        float(usual_pen_size(run.data)),
    )
    days = windows.single_days(held_out, herd.bitten)
    own_rate = 100 * (1 - (1 - days.event.mean()) ** (1 / WARNING_DAYS))
    untimed = bool(fair.metrics[name]["shift_p"].value > 0.05)

    def wording(judged: leak_free.FairResults, **threshold: Any) -> events.Wording:
        columns = paragraphs(
            "predicted_rows",
            sensors=_named(sources),
            own_days=OWN_DAYS,
            warning_days=WARNING_DAYS,
            flag=FLAG,
            **threshold,
        )
        return events.Wording(
            label=label,
            words=fair_report.words(judged),
            target=f"tail biting within {WARNING_DAYS} days",
            tested=f"on the last training batch ({herd.batch_names[-1]})",
            assumed=(
                f"The probabilities are for pens with {rate or own_rate:.2g} tail-biting events "
                f"per 100 pen-days{'' if rate else ', as in the training data'}; "
                "study.events_per_100_pen_days sets that."
            ),
            tables=[
                fair_report.alarms_table("measured_error", judged),
                fair_report.scores_table(judged),
            ],
            notes=[*columns, *(f"In training: {note}" for note in [*notes, *more])],
            quoted=("sensitivity", "false_alarms_per_100_pen_days"),
            caveats=["Its timing was not shown to be better than chance."] * untimed,
        )

    training = windows.single_days(held_out[~herd.test], herd.bitten[~herd.test])
    by_rate = Thresholds.of(training.score, training.event, training.pen, step_hours=24)

    def at_rate(false_alarms: float) -> events.Operating:
        threshold = by_rate.at(false_alarms)
        judged = _at_threshold(fair, name, threshold)
        told = wording(judged, false_alarms=false_alarms, never=np.isinf(threshold))
        return events.Operating(threshold, judged.metrics[name], told)

    every_pen = pd.DataFrame({"unit": days.pen, "truth": days.event, "prediction": days.score})
    calibration = Calibration.of(every_pen, share_warned(rate))
    told = wording(fair, false_alarms=None, never=False)
    return events.Model(fitted, thresholds[name][0], fair.metrics[name], calibration, told, at_rate)


def _at_threshold(
    fair: leak_free.FairResults, name: str, threshold: float
) -> leak_free.FairResults:
    """No threshold changes what the shifts in time show, and they are slow."""
    rows = fair.predictions
    rows = rows.assign(threshold=threshold, alarm=rows["prediction"] >= threshold)
    shifted = {key: fair.metrics[name][key] for key in ("shifted_auc", "shift_p")}
    metrics = replace(fair.test.kind, shifts=1).metrics(rows)[name] | shifted
    return fair._replace(predictions=rows, by_seed={name: [metrics]}, metrics={name: metrics})


def _selected(
    run: Run[TailBitingSettings], trial: ann.Trial
) -> tuple[Ensemble | Rival, str, np.ndarray]:
    """The fitted method, its label, and its held-out scores as pens by days."""
    if run.engine == "original":
        require_java()
    search = run.settings.networks.search(run.engine)
    (choice,) = leak_free.choose({run.seed: trial}, search, run.runner)
    tasks = {
        name: Task(partial(ann.train_whole, choice.networks[name], search), method=SELECTED)
        for name in choice.combination.split("+")
        if name != FIXED
    }
    networks = run.runner.run_method("The final fit", tasks)
    fixed = ensemble.fit_fixed(trial.herd, ~trial.herd.test)
    records = {name: choice.members[name][1:] for name in [*networks, FIXED]}
    label = f"{method_label(choice.combination)} with the alarm type “{choice.alarm_type}”"
    return Ensemble(choice.combination, networks, fixed, records), label, choice.daily[SELECTED]


def _rival(run: Run, trial: ann.Trial, name: str) -> tuple[Ensemble | Rival, str, np.ndarray]:
    herd, method = trial.herd, run.methods[name]
    folds = leak_free.event_folds(herd)
    daily = baselines.daily_scores(trial, {name: method}, folds, run.seed, run.runner)
    prediction.refuse_failure(run.runner.failures, name)
    X, complete = baselines.pen_days(herd, trial.predictors)
    training = ~herd.test[np.nonzero(complete)[0]]
    warned = windows.warning_days(herd.bitten)[complete]
    call = partial(
        baselines.fit, method, X[training], warned[training], derive_seed(run.seed, name)
    )
    fitted = prediction.final_fits("The final fit", {name: Task(call, method=name)}, run)[name]
    return Rival(fitted), method_label(name), daily[name]


def cases(model: events.Model[Fitted], new: Data) -> events.Cases:
    """A row for each day of each stay."""
    method_name, method, models, ranges, longest_stay, usual_size = model.fitted
    if in_pieces := new.changed is not None:
        sensors = new.tables["sensors"]
        unread = {SOURCES[name]: np.nan for name in models if SOURCES[name] not in sensors}
        new = replace(new, tables=new.tables | {"sensors": sensors.assign(**unread)})
    stays, given, notes = new_pens(new, usual_size)
    given = at_own_level(given)
    if absent := [name for name in models if name not in given.states]:
        raise UserError(
            f"input: {model.wording.label} needs readings of {_named(absent)} in sensors.csv. To "
            "do without a sensor, remove its column from the training data too."
        )
    if given.days.max() < 2 and not in_pieces:
        raise UserError(
            f"{new.file('sensors')}: a day is judged against a pen's own earlier readings, so the "
            f"input needs two days with all 24 hours of {_named(list(models))}."
        )
    predictors = {name: own.predictors(given.readings[name]) for name, own in models.items()}
    pen, day = np.nonzero(given.present)
    daily = in_this_process("New pens", method_name, partial(method.daily, given, predictors))
    score, dates = daily[pen, day], given.start[pen] + day * _DAY
    rows = stays.iloc[pen][["pen", "batch"]].reset_index(drop=True).assign(date=dates)
    ends = new.tables["sensors"].groupby("pen")["time"].max()
    now = ends.reindex(rows["pen"]).clip(lower=prediction.shared_end(ends)).to_numpy()
    under_way = dates + np.timedelta64(22 * 60 + 55, "m") > now
    reason = _reasons(given, list(models), np.isnan(score), under_way)
    hours = [prediction.outside(given.readings[name], seen) for name, seen in ranges.items()]
    outside = np.any(hours, axis=0).reshape(len(given.names), -1, 24).any(axis=2)
    return events.Cases(
        rows,
        score,
        reason,
        outside=outside[pen, day] | (day >= longest_stay),
        unit=rows["pen"],
        time=rows["date"],
        noun="pen-days",
        when="{:%Y-%m-%d}",
        grace=pd.Timedelta(0),
        # While a day is under way, yesterday's score is current, unless a sensor has failed since.
        current_at=pd.Series(dates - under_way * _DAY).mask(reason == _UNDER_WAY),
        titles=given.names[pen],
        notes=[f"In the input: {note}" for note in notes],
    )


def _named(sources: Sequence[str]) -> str:
    return ", ".join(SOURCES[name] for name in sources)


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


def apply(model: events.Model[Fitted], new: Data) -> Prediction:
    return events.predict(model, cases(model, new), plots=new.changed is None)


def about(model: events.Model[Fitted]) -> About:
    return events.about(
        model,
        f"It needs all 24 hourly readings of {_named(list(model.fitted.models))} on a day, and "
        "those since the pen's start: at least one earlier day, and better a week.",
    )


def memory(model: events.Model[Fitted]) -> Memory:
    """The linear models filter each stay from its start."""
    day = pd.Timedelta(_DAY)
    return Memory("sensors", ("pen", "date"), day, REACH, REACH + day, "date", starts="start")


_INPUT = tuple(replace(schema, min_rows=1) for schema in SCHEMAS if schema.name != "events")
PREDICTOR = Predictor(_INPUT, (CHALLENGER, SELECTED), fit, apply, about, memory, on_h2o=(SELECTED,))
