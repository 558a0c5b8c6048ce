"""The command, with small generated stand-ins in the place of the public data."""

from functools import cache

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.leaderboard import page, results
from replications.common.data import Data
from replications.suite import leaderboard_plan, leaderboard_rounds
from replications.suite.catalogue import load_study
from replications.suite.leaderboard import leaderboard
from replications.suite.leaderboard_plan import plan

SETS = "data=[borchers2017,ruiz_calving]"
MINE = "+methods.mine._target_=sklearn.naive_bayes.GaussianNB"
OURS = "replications.benchmark.tasks.alarm.baselines"


class Offline(DummyClassifier):
    library, label = "json", "Offline peer"

    def fit(self, X, y):
        raise OSError("no weights")


class Uninstalled(Offline):
    library, label = "no_such_library", "Uninstalled peer"


class FailsOnDays(DummyClassifier):
    library, label = "json", "Fussy peer"

    def fit(self, X, y):
        if len(X) < 300:
            raise ValueError("too few rows")
        return super().fit(X, y)


@cache
def generated(task):
    return load_study(task).generate(seed=0, effect=2.0, units=16)


@pytest.fixture(scope="module")
def stand_ins():
    """Alarms have EWMA as their only paper's method, and three peers that fall short."""
    config = leaderboard_plan.standard()
    kinds = {"offline": Offline, "uninstalled": Uninstalled, "fussy": FailsOnDays}
    peers = {name: {"_target_": f"{__name__}.{kind.__name__}"} for name, kind in kinds.items()}
    config["tasks"]["alarm"] = {"papers": ["ewma"], "peers": peers}
    compose = leaderboard_plan.compose

    def with_few_methods(words):
        found = compose(words)
        kept = {n: m for n, m in found.methods.items() if n in ("ewma", "ols", "mine")}
        return found.model_copy(update={"methods": kept})

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(leaderboard_plan, "standard", lambda: config)
        patch.setattr(leaderboard_plan, "compose", with_few_methods)
        patch.setattr(leaderboard_plan, "require_fetched", lambda sets: None)
        patch.setattr(leaderboard_rounds, "load_data", lambda task, _: Data(generated(task.name)))
        yield lambda *words: leaderboard(*words, "parallel.jobs=1")


@pytest.fixture(scope="module")
def alarms(stand_ins, tmp_path_factory):
    return stand_ins(SETS, f"out={tmp_path_factory.mktemp('leaderboard')}/out")


def test_peers_that_cannot_run_are_absent_and_stop_no_other(alarms):
    assert [*alarms.results.entrants["alarm"]] == ["never", "ewma", "fussy"]
    assert "no_such_library, is not installed" in alarms.results.absent["Uninstalled peer"]
    assert "no weights" in alarms.results.absent["Offline peer"]


def test_a_failure_on_one_set_counts_as_the_baseline_and_is_told(alarms):
    hourly, daily = alarms.results.rounds
    assert (hourly.failed, daily.failed) == ([], ["fussy"])
    assert daily.entries["fussy"].scores == daily.entries["never"].scores
    assert "Fussy peer failed on ruiz_calving" in page.answer(alarms.results)[-1]


def test_the_page_and_csv_hold_scores_and_cards_and_no_animal(alarms, page_faults):
    table = pd.read_csv(alarms.folder / "leaderboard.csv").query("method == 'ewma'")
    aucs = table.query("metric == 'auc'")["value"]
    mean = table.query("metric == 'mean_auc' and part == 'all'")["value"].item()
    assert mean == pytest.approx(aucs.mean())
    assert aucs.max() > 0.6
    text = (alarms.folder / "index.html").read_text()
    assert DATA_SETS["ruiz_calving"].credit in text
    animal = generated("alarm")["series"]["unit"].iloc[0].encode()
    assert not any(animal in file.read_bytes() for file in alarms.folder.rglob("*.*"))
    assert page_faults(alarms.folder) == []


@pytest.fixture
def without_pages(monkeypatch, tmp_path):
    monkeypatch.setattr("replications.suite.leaderboard.write_document", lambda *_: None)
    monkeypatch.chdir(tmp_path)


def test_a_second_run_resumes_with_the_same_results(alarms, stand_ins, without_pages):
    first, again = alarms.results.rounds[0], stand_ins(SETS, "peers=false").results.rounds[0]
    assert again.fingerprint == first.fingerprint
    assert again.entries["ewma"].cpu_seconds == first.entries["ewma"].cpu_seconds > 0


def test_only_a_users_method_is_computed_where_the_test_is_the_published_one(
    alarms, stand_ins, without_pages, monkeypatch
):
    same, other = alarms.results.rounds
    rounds = [same, other.model_copy(update={"fingerprint": "another"})]
    monkeypatch.setattr(
        results, "published", lambda: alarms.results.model_copy(update={"rounds": rounds})
    )
    folder, found = stand_ins(SETS, MINE, "peers=false")
    copied = [{name: entry.copied for name, entry in one.entries.items()} for one in found.rounds]
    assert copied == [
        {"ewma": True, "never": False, "mine": False},
        {"ewma": False, "never": False, "mine": False},
    ]
    assert found.rounds[0].entries["mine"].scores.keys() == same.entries["ewma"].scores.keys()
    assert folder.as_posix() == "reports/my_leaderboard"


def test_a_users_method_enters_the_tasks_that_it_suits(stand_ins):
    def tasks(word):
        return [
            field.task
            for field in plan([word, "data=[ruiz_calving,doby_milk,gorczyca2018]"]).fields
        ]

    assert tasks(MINE) == ["alarm"]
    assert tasks("+methods.mine._target_=sklearn.linear_model.Ridge") == ["forecast", "regression"]


@pytest.mark.parametrize(
    "words,message",
    [
        (["data=doby"], "Did you mean doby_milk?"),
        (["task=alarm", "data=doby_milk"], "is data for task=forecast"),
        (["task.horizon=2d"], "Unknown key"),
        (["peers=perhaps"], "peers='perhaps'"),
        (["data=doby_milk", MINE], "mine is no method for task=forecast"),
        (["data=doby_milk", "methods.nobody.depth=3"], "nobody is no method"),
        (["data=doby_milk", "publish=true"], "needs the whole leaderboard"),
    ],
)
def test_bad_words_are_refused(words, message, refused):
    assert message in refused("leaderboard", *words)
