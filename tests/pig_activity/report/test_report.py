from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor

from replications.benchmark.run import Run
from replications.common.article import Figure, Unavailable
from replications.common.data import Data
from replications.common.report.published import printed_table
from replications.common.running.tasks import Runner
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.methods import KNN, LR
from replications.pig_activity.report import by_animal, errata, figures
from replications.pig_activity.report.claims import claims
from replications.pig_activity.report.finding import wild_leaves
from replications.pig_activity.report.labels import PAPER_METHODS
from replications.pig_activity.report.statements import WINDOWS
from replications.pig_activity.results import Case, Evaluation, Trace
from replications.pig_activity.series import stationarity
from replications.pig_activity.study import STUDY
from replications.suite.catalogue import build_methods
from replications.suite.config import compose
from synthetic.pig_activity import generate

PAPER = compose(["study=pig_activity", "profile=paper"])


def article_of(table, methods, settings):
    run = Run(Data({"acceleration": table}), settings, methods, "fast", 0, Runner())
    return STUDY.replicate(run)


def invented(herd, settings, test_error):
    """An evaluation with the errors that the paper describes, or others."""
    evaluation = Evaluation(herd, settings, list(PAPER_METHODS))
    rng = np.random.default_rng(0)
    transfer = {"gp": 2.7, "lr": 2.9, "rf": 3.9}
    for window in WINDOWS:
        for method in [*PAPER_METHODS, *BASELINES]:
            for animal in herd.series:
                own = test_error.get(method, 3) + 0.01 * max(144 - window, 0)
                levels = {
                    "paper": own,
                    "paper_training": own,
                    "transfer": transfer.get(method, 4.5),
                }
                for protocol, level in levels.items():
                    mre = level + rng.normal(0, 0.01)
                    sums = np.array([[1, mre / 100, mre * 0.0102, mre]]).T
                    evaluation.sums[Case(protocol, window, method, animal, animal)] = sums
    return evaluation


@pytest.fixture(scope="module")
def judged(herd_from):
    herd = herd_from(generate(days=1, missing=0)["acceleration"])
    settings = STUDY.settings(**{k: v for k, v in PAPER.study.items() if k != "name"})

    def judge(test_error, config=PAPER, animals=20, synthetic=False):
        some = replace(herd, series=dict(list(herd.series.items())[:animals]))
        found = claims(invented(some, settings, test_error), build_methods(config), synthetic)
        return {claim.id: claim for claim in found}

    return judge


@pytest.fixture(scope="module")
def verdicts(judged):
    return lambda *args, **kwargs: {id: c.verdict for id, c in judged(*args, **kwargs).items()}


def test_verdicts_follow_the_results_and_the_budget(verdicts):
    ids = ["ensemble_mae_w168", "best_method", "second_method", "worst_method", "ensemble_wins_w48"]
    described = {"ensemble": 1, "lightgb": 2, "lstm": 5}
    alike, unlike = verdicts(described), verdicts({"ensemble": 6, "knn": 1, "rf": 2})
    cut = verdicts(described, compose(["study=pig_activity"]))
    assert {alike[id] for id in ids} == {"consistent"}
    assert {unlike[id] for id in ids} == {"inconsistent"}
    assert {cut[id] for id in ids} == {"untestable"}
    for id in ("best_window_hours_1", "best_window_hours_2", "windows_differ", "transfer_winners"):
        assert alike[id] == "consistent", id
    assert cut["transfer_mre_lr"] == "consistent"
    assert alike["series_mean"] == "untestable"
    assert not {"reproduced", "differs"} & set(alike.values())


def test_a_cut_lstm_leaves_open_only_what_it_could_change(judged):
    short = compose(["study=pig_activity", "profile=paper", "methods.lstm.epochs=100"])
    alike = judged({"ensemble": 1, "lightgb": 2, "lstm": 0.5}, short)
    unlike = judged({"ensemble": 6, "knn": 1, "rf": 2, "lstm": 9}, short)
    for id in ("best_method", "second_method", "ensemble_wins_w48"):
        assert (alike[id].verdict, unlike[id].verdict) == ("untestable", "inconsistent"), id
        assert "epochs 100 instead of 1,000" in alike[id].note
    assert alike["best_method"].note.endswith("other 7 methods, the answer is: ensemble.")
    assert unlike["worst_method"].verdict == unlike["training_leader"].verdict == "untestable"
    assert alike["ensemble_mae_w168"].verdict == alike["windows_differ"].verdict == "consistent"
    # First among the rest, LightGB would be second if the full LSTM led.
    assert judged({"lightgb": 1}, short)["second_method"].verdict == "untestable"


@pytest.mark.parametrize("animals", [3, 5])
def test_a_small_herd_is_ranked_but_not_tested(verdicts, animals):
    found = verdicts({"ensemble": 1, "lightgb": 2}, animals=animals)
    assert found["best_method"] == found["second_method"] == "consistent"
    assert found["windows_differ"] == found["ensemble_wins_w48"] == "untestable"


@pytest.mark.parametrize(("worst", "notes"), [(1.9, 0), (1000, 1)])
def test_one_wild_model_does_not_flatten_a_figure(worst, notes):
    table = pd.DataFrame({"lr": [1, 1.1, 1.2], "lightgb": [1, 1, worst], "mean": 1})
    for draw in (figures.boxes_by_window, lambda t, u: figures.protocols_by_window({"a": t}, u)):
        ax = draw({48: table, 168: table}, "MAE").axes[0]
        assert ax.get_ylim()[1] < 2.1 and ax.get_yscale() == "linear"
        assert sum("off the scale" in text.get_text() for text in ax.texts) == notes


def test_methods_stand_apart_at_a_single_window():
    table = pd.DataFrame({"lr": [1.0], "knn": [1.0], "mean": 1})
    lines = figures.protocols_by_window({"a": {168: table}}, "MAE").axes[0].lines
    x = {line.get_label(): line.get_xdata() for line in lines}
    assert x["LR"] != x["KNN"]


def test_a_wild_forecast_does_not_hide_the_actual_series():
    time = np.datetime64("2020") + np.arange(4) * np.timedelta64(10, "m")
    trace = Trace(time, np.arange(4), np.array([50.0, 60, 55, 52]), np.array([50, 3e4, -2e4, 55]))
    ax = figures.forecast(trace, "g").axes[0]
    assert np.ptp(ax.get_ylim()) < 20
    assert "−20,000 to 30,000" in ax.texts[0].get_text()


def test_every_printed_result_has_a_claim(verdicts):
    printed = printed_table("pig_activity", "claims")["id"]
    prefixes = "animal2|series|ensemble|best|second|outlier|worst|transfer_m|example_mre|runtime"
    assert set(printed[printed.str.match(prefixes)]) <= set(verdicts({}))


def test_the_error_of_a_constant_forecast_matches_a_simulation():
    deviations = np.random.default_rng(0).normal(0, 0.05, 10**6)
    assert errata.constant_forecast_mae(0.05) == pytest.approx(np.abs(deviations).mean(), rel=3e-3)
    left = deviations * np.sqrt(1 - errata.r_squared_needed(0.01, 0.05))
    assert np.abs(left).mean() == pytest.approx(0.01, rel=3e-3)


def test_every_reading_of_the_error_is_in_the_range_that_we_state():
    peaked = np.random.default_rng(0).laplace(0, 1, 10**6)
    peaked *= 0.025 / peaked.std()
    last = errata.readings_of_the_error().iloc[-1]
    assert last["MAE of its mean (g)"] == pytest.approx(np.abs(peaked).mean(), rel=3e-3)
    needs = errata.what_the_error_needs()
    assert list(needs.values()) == pytest.approx([0.018, 0.04, 0, 0.94, 0.68], abs=0.004)


def test_an_error_may_be_cut_off_in_print_and_has_no_verdict_on_generated_pigs(verdicts):
    def verdict(mre, **how):
        return verdicts({"ensemble": mre}, **how)["ensemble_mae_w168"]

    assert (verdict(1.9), verdict(2.1)) == ("consistent", "inconsistent")
    assert verdict(1, synthetic=True) == "untestable"


def test_wilcoxon_and_holm_on_a_case_that_can_be_counted():
    steps = np.arange(1.0, 9)
    table = pd.DataFrame({"base": 0.0, "always": -steps, "mostly": steps * ([1] + [-1] * 7)})
    tests = by_animal.paired_tests(table, [("always", "base"), ("mostly", "base"), ("base",) * 2])
    assert tests["p"].tolist() == pytest.approx([2 / 256, 4 / 256, 1])
    assert tests["holm"].tolist() == pytest.approx([6 / 256, 8 / 256, 1])
    assert by_animal.paired_tests(table[:4], [("always", "base")])["p"].isna().all()


def test_adf_tells_a_random_walk_from_noise():
    noise = np.random.default_rng(0).normal(size=800)
    plain, walk = stationarity(noise), stationarity(noise.cumsum())
    assert plain.p < 0.05 < walk.p
    assert plain.acf.significant_lags < 6 < walk.acf.significant_lags
    assert plain.pacf.margins == pytest.approx(1.96 / np.sqrt(800), rel=1e-3)


def test_one_animal_and_one_method_give_a_report_without_tests(readings, small):
    article = article_of(readings[:8640], {"mine": DummyRegressor()}, small)
    absent = [item.name for item in article.items if isinstance(item, Unavailable)]
    assert absent == ["figure14", "figure15"]
    assert article.scores["low"].isna().all()
    assert set(article.scores["task"]) == {"w6", "w12"}
    assert set(article.scores["unit"]) == {"1", "all"}
    assert "no intervals or tests" in " ".join(article.finding)
    assert not article.predictions.duplicated(["protocol", "task", "method", "time"]).any()


@pytest.mark.parametrize("others", [{}, {"lr": LR()}])
def test_failed_fits_are_shown_and_every_figure_is_still_drawn(others, readings, small):
    article = article_of(readings, {"knn": KNN(neighbours=10**6), **others}, small)
    assert "KNN lacks results because a fit failed, for animal 1, 2" in article.data_notes[-1]
    assert "nan" not in " ".join(article.finding)
    assert all(item.draw().axes for item in article.items if isinstance(item, Figure))


def test_the_finding_says_where_linear_leaves_run_wild(readings, small, herd_from):
    settings = small.model_copy(update={"windows": WINDOWS})
    herd = herd_from(readings)
    assert wild_leaves(invented(herd, settings, {"lightgb": 5})) == []
    (told,) = wild_leaves(invented(herd, settings, {"lightgb": 7}))
    assert "For 2 of 2 animals" in told


def test_fair_windows_cuts_our_additions_and_changes_no_score(readings, small):
    def scores(**changes):
        changed = small.model_copy(update=changes)
        return article_of(readings, {"lr": LR()}, changed).scores

    whole, cut = scores(), scores(fair_windows=1)
    ours = whole["protocol"].isin(["leak_free", "shuffled"])
    kept = whole[~ours | (whole["task"] == f"w{max(small.windows)}")]
    assert len(kept) < len(whole)
    pd.testing.assert_frame_equal(cut, kept.reset_index(drop=True))


def test_without_the_ensemble_the_answer_is_about_the_method_that_ran(readings, small):
    article = article_of(readings, {"lr": LR()}, small)
    scores = article.scores.query("protocol == 'leak_free' and task == 'w12' and metric == 'mae'")
    mae = scores.query("method == 'lr' and unit == 'all' and horizon.isna()")["value"].item()
    assert "the paper's LR forecast" in article.answer
    assert f"error of {mae:.4f} g" in article.answer
    assert next(iter(article.glance.scores.values())).value == mae
