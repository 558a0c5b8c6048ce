"""What every entrant is given, and what it can and cannot find."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm.baselines import Cusum, Ewma, auc
from replications.benchmark.tasks.alarm.fitting import fit
from replications.benchmark.tasks.alarm.methods import as_alarm
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.entrants.dlm_networks import Errors
from replications.suite.catalogue import build_methods
from replications.suite.config import compose
from replications.tail_biting import dlm
from synthetic.alarm import generate


class Latest:
    windows = True

    def fit(self, X, y):
        self.model = LogisticRegression().fit(self._flat(X), y)

    def decision_function(self, X):
        return self.model.decision_function(self._flat(X))

    def _flat(self, X):
        assert X.shape[1:] == (4, 12)
        return np.log1p(X[..., -3:]).mean(axis=2) - np.log1p(X).mean(axis=2)


ENTRANTS = build_methods(compose(["task=alarm"])) | {
    "forest": ExtraTreesClassifier(20, min_samples_leaf=3),
    "sequence": Latest(),
}


@pytest.fixture(scope="module")
def herds(posed):
    """By effect, a herd to learn from and one to test on. All records end at their event."""
    return {
        effect: [
            posed(generate(seed=seed, effect=effect, units=units, days=3, aligned=True))
            for seed, units in [(0, 40), (1, 300)]
        ]
        for effect in (0, 2)
    }


def fresh_auc(method, training, fresh):
    lesson = training.lesson(np.ones(len(training.cases), dtype=bool))
    fitted = fit(as_alarm("it", method, 0), training.readings, lesson)
    return auc(fresh.cases.truth, fitted.scores(fresh.readings, fresh.cases.rows))


@pytest.mark.parametrize("name", ENTRANTS)
def test_aligned_noise_scores_chance_and_a_signal_is_found(herds, name):
    # With 300 animals, chance has a standard error of about 0.012.
    assert fresh_auc(ENTRANTS[name], *herds[0]) == pytest.approx(0.5, abs=0.04)
    assert fresh_auc(ENTRANTS[name], *herds[2]) > 0.7


def test_counts_that_all_end_at_one_hour_do_not_tell_the_hour(posed):
    def noise(seed, units):
        tables = generate(seed=seed, units=units, days=3, aligned=True)
        series, counts = tables["series"], np.random.default_rng(seed).poisson(0.3, 36 * units)
        time = pd.Timestamp("2025-01-01") + pd.Timedelta("2h") * series.groupby("unit").cumcount()
        events = tables["events"].assign(time=pd.Timestamp("2025-01-04"))
        return {"series": series[["unit"]].assign(time=time, count=counts), "events": events}

    training, fresh = (posed(noise(*herd), horizon="12h") for herd in [(0, 40), (1, 300)])
    for name in ("lightgbm", "forest", "challenger"):
        assert fresh_auc(ENTRANTS[name], training, fresh) == pytest.approx(0.5, abs=0.04)
    assert "entered at the same hour" in " ".join(training.notes)
    assert str(posed(noise(0, 40)).cases.horizon) == "1 day"


def test_the_clock_would_give_those_records_away(herds, held_out):
    task, method = herds[0][0].clock_alone()
    rows = held_out(task, clock=method)
    assert auc(rows["truth"].to_numpy(bool), rows["prediction"].to_numpy()) > 0.99


def test_minirocket_finds_a_signal_and_none_in_aligned_noise(posed):
    pytest.importorskip("aeon")
    from replications.entrants.minirocket import MiniRocket

    found = []
    for effect in (0, 3):
        daily = {"effect": effect, "days": 8, "step_hours": 24, "signs_hours": 48, "aligned": True}
        herds = (generate(seed=seed, units=units, **daily) for seed, units in [(0, 40), (1, 200)])
        found.append(
            fresh_auc(MiniRocket(), *(posed(h, history="5d", horizon="1d") for h in herds))
        )
    assert found[0] == pytest.approx(0.5, abs=0.07)
    assert found[1] > 0.7


def test_a_case_shows_nothing_from_outside_its_history(herds):
    task = herds[2][0]
    readings, row = task.readings, task.cases.rows[100:101]
    method = ENTRANTS["challenger"]
    alarm, herd = fit(method, readings, task.lesson(task.tested))
    values = np.array(readings.values)
    others = values * 3
    others[:, row[0] - 11 : row[0] + 1] = values[:, row[0] - 11 : row[0] + 1]
    seen, changed = (
        herd.windows(own, own.at(row)) for own in (readings, replace(readings, values=others))
    )
    assert alarm.alarm_score(seen) == alarm.alarm_score(changed)


class Spy(LogisticRegression):
    tables: ClassVar[list] = []

    def fit(self, X, y):
        self.tables.append(X)
        return super().fit(X[["parity"]], y)

    def predict_proba(self, X):
        return super().predict_proba(X[["parity"]])


def test_an_estimator_gets_named_features_without_gaps(posed, held_out):
    tables = generate(units=12, days=6, missing=0.3, events_per_unit=3)
    tables["series"].loc[tables["series"]["unit"] == "cow001", "rumination"] = np.nan
    held_out(posed(tables, history="2d", folds=3).scores_alone(), spy=Spy())
    table = pd.concat(Spy.tables)
    assert np.isfinite(table).all(axis=None)
    wanted = {"activity_mean_2h", "rumination_change_8h", "activity_vs_earlier_days_1d", "parity"}
    assert wanted <= set(table)
    assert all(name.startswith((*tables["series"].columns[3:], "parity")) for name in table)


def test_an_overfitted_forest_keeps_to_the_rate_of_false_alarms(posed, held_out):
    tables = generate(units=60, days=40, step_hours=24, effect=0, events_per_unit=3)
    task = posed(tables, false_alarms=4, folds=3)
    metrics = task.kind.measure(held_out(task, forest=ExtraTreesClassifier(30)))
    # Its own training scores are 0 for every quiet case, and would let it ring all the time.
    assert 2 < metrics["false_alarms_per_100_unit_days"].value < 6


class Peeks(Latest):
    def decision_function(self, X):
        return X[:, 0, -1] - X[:, 0, -1].mean()


def test_a_method_that_looks_across_its_batch_gets_no_score(herds):
    task = herds[0][0].scores_alone()
    run = Run(Data({}), herds[0][0].settings, {}, "fast", 0, Runner())
    assert list(task.held_out({"peeks": Peeks()}, run)) == []
    assert {(f.method, f.cause.split(":")[0]) for f in run.runner.failures} == {
        ("peeks", "LookAheadError")
    }


@pytest.mark.parametrize(
    "tables",
    [
        {"step_hours": 1 / 6, "days": 2},
        {"step_hours": 168, "days": 140},
        {"missing": 0.7, "days": 4},
    ],
    ids=["minutes", "weeks", "gaps"],
)
def test_every_entrant_takes_odd_data(posed, tables):
    tables = generate(units=6, aligned=True, **tables)
    tables["series"] = tables["series"].assign(rumination=np.nan, activity=lambda x: -x["activity"])
    task = posed(tables, sensors=["activity", "rumination"])
    for name, method in ENTRANTS.items():
        if name != "sequence":
            assert 0 <= fresh_auc(method, task, task) <= 1


def test_the_charts_are_the_textbook_ones():
    z = np.random.default_rng(0).normal(1, 1, 12)
    (ewma,), (cusum,) = (chart.charts(z[:, None]) for chart in (Ewma((0.2,)), Cusum((0.5,))))
    assert ewma == pytest.approx(pd.Series([0, *z]).ewm(alpha=0.2, adjust=False).mean().iloc[-1])
    assert cusum == pytest.approx(max((z[first:] - 0.5).sum() for first in range(12)))


def test_the_linear_map_gives_the_errors_of_the_studys_filter(monkeypatch):
    rng, models, tune = np.random.default_rng(0), [], dlm.tune
    monkeypatch.setattr(dlm, "tune", lambda *given: models.append(tune(*given)) or models[0])
    windows = 20 + rng.normal(size=(80, 30)).cumsum(axis=1) + rng.normal(size=(80, 30))
    weights, offsets = Errors.of(windows, step_hours=1)
    assert windows @ weights + offsets == pytest.approx(models[0].standardised_errors(windows))
