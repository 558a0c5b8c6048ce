from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVR

from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.learners.classifiers import Architecture
from replications.suite.catalogue import build_methods
from replications.suite.config import compose
from replications.tail_biting import ann, baselines, leak_free, roc, windows
from replications.tail_biting.ann import prepare, rematched
from replications.tail_biting.data import assemble
from replications.tail_biting.ensemble import PRINTED
from replications.tail_biting.scoring import ByDay, day_rows, shifted_aucs
from replications.tail_biting.study import STUDY

SEARCH = ann.Search([Architecture("Maxout", (8,)), Architecture("Maxout", (16,))], 3, "fast")


def replicate(tables, methods=None):
    config = compose(["study=tail_biting", "profile=smoke"])
    settings = STUDY.settings(**{k: v for k, v in config.study.items() if k != "name"})
    methods = methods or build_methods(config)
    return STUDY.replicate(Run(Data(tables), settings, methods, "fast", 0, Runner()))


def with_sensors(tables, *kept):
    return tables | {"sensors": tables["sensors"][["pen", "time", *kept]].copy()}


def pens_of(tables, batch):
    return tables["pens"].query("batch == @batch")["pen"]


def test_both_protocols_score_the_printed_combinations(tables):
    scores = replicate(tables).scores.query("task == 'real_life' and metric == 'auc'")
    for _, rows in scores.groupby("protocol"):
        assert {*PRINTED, "fixed", "random", "logistic", "error_limit"} <= set(rows["method"])
        assert rows["value"].between(0, 1).all()


def test_the_fair_test_chooses_nothing_on_the_test_batch(tables):
    def choices(herd):
        trial, _ = prepare(herd, [0.9, 0.98], 5, 0, Runner())
        methods = {"logistic": baselines.logistic()}
        trials = rematched(trial, 5, [0, 1])
        run, kind = Run(Data({}), None, methods, "fast", 0, Runner()), ByDay.of(herd, 5, 0)
        test = leak_free.LastBatch(trial, leak_free.choose(trials, SEARCH, run.runner), kind)
        rows = pd.concat(test.held_out(methods, run))
        thresholds = rows.groupby(["method", "seed_number"])["threshold"].first().to_dict()
        chosen = [(choice.alarm_type, choice.combination) for choice in test.choices]
        return (chosen, thresholds), kind.metrics(rows.query("method == 'wf'"))["wf"]["auc"]

    herd, _ = assemble(Data(with_sensors(tables, "water_flow", "temp_solid")))
    test = herd.test[:, None]
    other = replace(
        herd,
        readings={k: np.where(test, 1.2 * v[:, ::-1], v) for k, v in herd.readings.items()},
        events={k: np.where(test, v[:, ::-1], v) for k, v in herd.events.items()},
    )
    (chosen, auc), (chosen_again, other_auc) = choices(herd), choices(other)
    assert chosen == chosen_again
    assert auc != other_auc


def test_what_depends_on_the_seed_is_scored_as_its_mean_over_seeds(tables):
    methods = {"trees": ExtraTreesClassifier(3), "logistic": baselines.logistic()}
    article = replicate(with_sensors(tables, "water_flow", "temp_solid"), methods)
    rows = article.predictions.query("protocol == 'leak_free'").groupby(["method", "seed_number"])
    aucs = rows.apply(lambda own: roc_auc_score(own["truth"], own["prediction"])).groupby("method")
    scores = article.scores.query("protocol == 'leak_free' and metric == 'auc'").set_index("method")
    assert scores["value"].to_dict() == pytest.approx(aucs.mean().to_dict())
    repeats = (
        aucs.nunique()[["selected", "wf", "trees", "random"]],
        aucs.size()[["logistic", "fixed"]],
    )
    assert [set(counts) for counts in repeats] == [{2}, {1}]
    assert f"Its AUC is {aucs.mean()['selected']:.2f}," in article.headline.fair_test


def test_held_out_pairs_stay_out_of_the_search():
    # On noise, networks trained for this long know their own pairs, and no others.
    pairs = np.random.default_rng(0).normal(size=(20, 2, 1, 12))
    search = ann.Search([Architecture("Maxout", (16,))], 200, "fast")
    nobody = {ann.NO_FOLD: np.array([False])}
    network = ann.develop(pairs, np.arange(20), np.zeros((1, 1, 12)), nobody, search, 0)
    assert network.training.accuracy > 0.95
    assert network.validated.accuracy < 0.7
    assert network.fits == 21


def pens_with(events):
    names, start = np.arange(len(events)).astype(str), np.zeros(len(events), "datetime64[us]")
    return SimpleNamespace(names=names, start=start, bitten=events)


def test_shifting_keeps_a_pens_level_and_removes_the_timing():
    rng = np.random.default_rng(0)
    events = np.zeros((30, 60), dtype=bool)
    events[range(10), rng.integers(5, 55, 10)] = True
    noise = rng.random(events.shape)
    for daily, expected in [
        (noise + windows.shifted(events, -1), 0.5),
        (noise + events.any(axis=1, keepdims=True), 0.85),
    ]:
        assert roc.rank_auc(*windows.equal(daily, events).sides) > 0.75
        shifted = shifted_aucs(day_rows("mine", daily, 0.5, pens_with(events), 1), 200, rng)
        assert shifted.mean() == pytest.approx(expected, abs=0.07)


def test_false_alarms_are_counted_by_day():
    daily, events = np.zeros((5, 23)), np.zeros((5, 23), dtype=bool)
    events[:, 10], daily[:4, 8], daily[:, [2, 15]] = True, 1, 1
    herd = pens_with(events)
    metrics = ByDay.of(herd, 5, 0).measure(day_rows("mine", daily, 0.5, herd, 1))
    assert metrics["sensitivity"].value == 0.8
    assert metrics["false_alarms_per_100_pen_days"].value == pytest.approx(10)


def test_two_batches_one_sensor_and_a_dead_one(tables):
    tables = with_sensors(tables, "temp_slatted", "water_flow")
    tables["pens"]["batch"] = tables["pens"]["batch"].replace("2", "1")
    tables["pens"].loc[24:47, "start"] = tables["pens"]["start"][0]
    for name, column in (("sensors", "time"), ("events", "date")):
        moved = tables[name]["pen"].isin(tables["pens"]["pen"][24:48])
        tables[name].loc[moved, column] -= pd.Timedelta(weeks=8)
    tables["sensors"].loc[tables["sensors"]["pen"].isin(pens_of(tables, "3")), "water_flow"] = 0

    article = replicate(tables)

    assert any("water_flow is left out: the test batch" in note for note in article.data_notes)
    assert {"selected", "ptslatted", "ptslatted+fixed"} <= set(article.scores["method"])
    assert article.scores["value"].notna().all()


def test_an_unmatched_pen_and_a_batch_without_events_are_stated(tables):
    events, pens = tables["events"], tables["pens"]
    tables["events"] = events[~events["pen"].isin(pens_of(tables, "1"))].query(
        "kind == 'tail_biting'"
    )
    bitten = pens["pen"].isin(tables["events"]["pen"])
    tables["pens"] = pens[bitten | (pens["batch"] != "3") | pens["straw"] | (pens["pigs"] == 11)]
    notes = " ".join(prepare(assemble(Data(tables))[0], [0.9], 5, 0, Runner())[1])
    assert "Batch 1 has no tail-biting event" in notes
    assert "they have no control" in notes


def test_too_few_pairs_is_a_clear_error(tables):
    events = tables["events"].query("kind == 'tail_biting'")
    tables = with_sensors(tables, "water_flow") | {"events": events.iloc[[0, 1, -1, -2, -3]]}
    with pytest.raises(UserError, match=r"water_flow is left out: \d training pairs"):
        replicate(tables)


def test_an_undefined_auc_is_not_scored_as_zero(tables):
    never = {"never": DummyClassifier(strategy="most_frequent")}
    scores = replicate(with_sensors(tables, "water_flow"), never).scores
    found = scores.query("protocol == 'paper' and method == 'never'").set_index("metric")["value"]
    assert "auc" not in found
    assert found["rank_auc"] == 0.5


def test_a_method_without_probabilities_is_told(tables):
    with pytest.raises(UserError, match=r"svm needs .* predict_proba"):
        replicate(with_sensors(tables, "water_flow"), {"svm": LinearSVR()})
