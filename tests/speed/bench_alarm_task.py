"""An alarm task's fair test of logistic regression, against pandas and scikit-learn.

The baseline is handed the cases, the folds and the rows that each fit learns from. Each side makes
five fits to test and ten more that set the thresholds.
"""

import numpy as np
import pandas as pd
from measuring import SEED, largest_gap, measure, our_workers, plain_workers, ratio, within
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm.baselines import Logistic
from replications.benchmark.tasks.alarm.problem import problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.common.data import Data
from synthetic.alarm import SENSORS, generate

UNITS, DAYS = 100, 60
HISTORY, HALF, SPANS = 72, 36, (1, 2, 4, 8, 16, 36)  # the task's own, for hourly rows


def rolling(values, steps):
    """No scored row's window reaches into another animal's rows, so none need be grouped."""
    return values.rolling(steps, min_periods=1)


def window_sums(values, time):
    """Those that are linear in the values, so that the rhythm's can be taken from the readings'."""
    one, two = values.shift(24), values.shift(48)
    since = values - ((one + two) / 2).fillna(one).fillna(two)
    return {
        **{f"mean{span}": rolling(values, span).mean() for span in (*SPANS, HISTORY)},
        **{f"since{span}": rolling(since, span).mean() for span in SPANS if span <= 24},
        "by_time": rolling(values * time, HISTORY).mean(),
    }


def features(x, own, time, hour, learned, quiet):
    """Of one fit, for all rows. `own` has what does not depend on the fit."""
    size = (own["mean72"] / own["mean72"].iloc[quiet].mean()).fillna(1).clip(0.2, 5)
    angles = np.outer(np.arange(24), np.arange(1, 5)) * 2 * np.pi / 24
    waves, usual = np.hstack([np.cos(angles), np.sin(angles)]), {}
    for sensor, swings in ((x - own["mean72"]) / size).iloc[quiet].items():
        seen = swings.dropna()
        by_hour = Ridge(10, fit_intercept=False).fit(waves[hour[seen.index]], seen).predict(waves)
        usual[sensor] = by_hour[hour]
    rhythm = pd.DataFrame(usual).where(x.notna())
    of_rhythm = window_sums(rhythm, time)
    steady = {name: own[name] - size * of_rhythm[name] for name in of_rhythm}

    def variance(steps, shift):
        xx = own[f"squares{steps}"].shift(shift)
        xr, rr = (rolling(rhythm * other, steps).mean().shift(shift) for other in (x, rhythm))
        mean = own[f"mean{steps}"].shift(shift) - size * of_rhythm[f"mean{steps}"].shift(shift)
        count = own[f"count{steps}"].shift(shift)
        return mean, (xx - 2 * size * xr + size**2 * rr - mean**2) * count / (count - 1), count

    typical = (variance(HISTORY, 0)[1] / size**2).iloc[learned].mean()
    centre, older, count = variance(HALF, HALF)
    sd = np.sqrt(((count - 1) * older + 6 * typical * size**2) / (count + 5))
    trend = (steady["by_time"] - own["time"] * steady["mean72"]) * 2 / (HISTORY - 1)
    columns = [own[f"mean{span}"] for span in (*SPANS, HISTORY)]
    columns += [(steady[f"mean{span}"] - centre) / sd for span in SPANS]
    columns += [steady[f"since{span}"] / sd for span in SPANS if span <= 24]
    return pd.concat([*columns, own["sd"], own["min"], own["max"], trend / sd], axis=1)


def fit_and_score(series, own, time, learned, truth, scored):
    hour = series["time"].dt.hour.to_numpy()
    X = features(series[list(SENSORS)], own, time, hour, learned, learned[~truth])
    X = X.set_axis(range(X.shape[1]), axis=1).join(series["parity"].rename(-1))
    training = X.iloc[learned]
    medians = training.median()
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, solver="newton-cholesky"))
    model.fit(training.fillna(medians), truth)
    return model.predict_proba(X.iloc[scored].fillna(medians))[:, 1]


def stock(clock, tables):
    task = problem(Data(tables), AlarmSettings())
    split, cases, spread = task.split, task.cases, plain_workers("bench_alarm_task")
    fits = list({*split.tests.values(), *(f for own in split.rehearsals.values() for f in own)})
    lessons = [task.lesson(split.among(fit.learns)) for fit in fits]
    with clock():
        series = tables["series"].merge(tables["units"], "left", "unit")
        x = series[list(SENSORS)]
        time = (x * 0).add(series.groupby("unit").cumcount(), axis=0)
        whole = rolling(x, HISTORY)
        own = window_sums(x, time) | {"sd": whole.std(), "min": whole.min(), "max": whole.max()}
        own |= {f"count{steps}": rolling(x, steps).count() for steps in (HALF, HISTORY)}
        own |= {f"squares{steps}": rolling(x**2, steps).mean() for steps in (HALF, HISTORY)}
        own["time"] = rolling(time, HISTORY).mean()
        places = [np.flatnonzero(split.among(fit.scores)) for fit in fits]
        work = [
            (series, own, time, rows, outcomes.truth, cases.rows[scored])
            for (rows, outcomes), scored in zip(lessons, places, strict=True)
        ]
        said = map(pd.Series, spread(fit_and_score, work), places, strict=True)
        said = dict(zip(fits, said, strict=True))
        scores = pd.concat([said[fit] for fit in split.tests.values()]).sort_index()
        alarms = pd.Series(False, scores.index)
        for fold, fit in split.tests.items():
            tried = pd.concat([said[own] for own in split.rehearsals[fold]]).sort_index()
            tried = tried[split.part[tried.index] != fold]
            threshold = task.thresholds(tried.index, tried.to_numpy()).at(task.false_alarms)
            alarms[said[fit].index] = said[fit] >= threshold
        return scores, alarms, roc_auc_score(cases.truth, scores)


def ours(clock, tables):
    with our_workers("replications.benchmark.tasks.alarm.baselines") as runner, clock():
        task = problem(Data(tables), AlarmSettings())
        run = Run(Data(tables), task.settings, {}, "fast", 0, runner)
        (rows,) = task.held_out({"logistic": Logistic()}, run)
        return rows["prediction"], rows["alarm"], task.kind.measure(rows)["auc"].value


def run():
    tables = generate(seed=SEED, units=UNITS, days=DAYS, step_hours=1, events_per_unit=2)
    theirs, found = (measure(side, tables) for side in (stock, ours))
    as_numbers = ([np.asarray(x, float) for x in side.result] for side in (found, theirs))
    agrees = within(largest_gap(*as_numbers), 1e-6, "scores, alarms and AUCs")
    method = "Ours also lays out and checks the series, and gives the measures of the alarms."
    work = f"Alarm task's fair test, {UNITS} animals for {DAYS} days of hours"
    return [ratio(work, "both", theirs, found, target=3, agrees=agrees, method=method)]
