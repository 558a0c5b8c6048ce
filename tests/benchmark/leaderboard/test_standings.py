"""The summaries over data sets, against values worked out by hand."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from replications.benchmark.contests import AUC
from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.events.scoring import Events
from replications.benchmark.leaderboard import page, scoring
from replications.benchmark.leaderboard.elsewhere import elsewhere
from replications.benchmark.leaderboard.results import Entrant, Entry, Results, Round
from replications.benchmark.leaderboard.standings import Standings, long_table
from replications.benchmark.numbers.measures import MAE
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.study import Adapted
from replications.common.intervals import Estimate


def rounds_of(task, baselines=None, **scores):
    """A round for each of the task's first sets, with these methods' scores."""
    metric = AUC if task == "alarm" else MAE.metric
    return [
        Round(
            data=data.name,
            fingerprint=data.name,
            metric=metric,
            baseline=baselines[number] if baselines else "naive",
            predicts="",
            split="",
            cases=1,
            units="1 cow",
            entries={
                name: Entry(scores={metric.name: Estimate(value)}, cpu_seconds=2)
                for name, value in zip(scores, values, strict=True)
            },
        )
        for number, (data, values) in enumerate(
            zip(sets_for(task), zip(*scores.values(), strict=True), strict=False)
        )
    ]


def results_of(task, roles, **scores):
    entrants = {n: Entrant(label=n.upper(), role=r) for n, r in zip(scores, roles, strict=True)}
    rounds = rounds_of(task, **scores)
    return Results(version="9", date="", rounds=rounds, entrants={task: entrants}, absent={})


def test_skill_is_a_geometric_mean_over_each_sets_best_baseline():
    found = Standings(rounds_of("forecast", ["a", "b"], a=[4, 300], b=[8, 100], new=[1, 100]))
    assert found.skill("new").value == pytest.approx(1 - math.sqrt(1 / 4 * 1))
    assert found.skill("a").value == pytest.approx(1 - math.sqrt(1 * 3))
    assert found.ranked == ["new", "b", "a"]
    assert found.cpu_seconds("new") == 4


def test_the_win_rate_counts_a_tie_as_half():
    found = Standings(rounds_of("forecast", naive=[4, 3], b=[8, 1], new=[1, 1]))
    assert [found.win_rate(name).value for name in ("new", "b", "naive")] == [7 / 8, 3 / 8, 1 / 4]


def test_a_higher_auc_wins_and_its_skill_is_the_gain_over_chance():
    found = Standings(rounds_of("alarm", naive=[0.5, 0.5], a=[0.9, 0.7], b=[0.6, 0.8]))
    assert found.mean("a").value == pytest.approx(0.8)
    assert found.skill("a").value == pytest.approx(0.6)
    assert found.lead("a", "b").value == pytest.approx(0.1)
    assert found.win_rate("a").value == 3 / 4


def test_the_interval_is_students_over_the_sets_and_needs_five():
    logs = np.array([-0.3, -0.2, -0.1, 0, 0.1])
    rounds = rounds_of("forecast", naive=[10] * 5, new=10 * np.exp(logs))
    ends = stats.ttest_1samp(logs, 0).confidence_interval()
    assert Standings(rounds).skill("new")[1:3] == pytest.approx(1 - np.exp([ends.high, ends.low]))
    assert math.isnan(Standings(rounds[:4]).skill("new").low)


def test_five_wins_of_five_are_no_certainty():
    rate = Standings(rounds_of("alarm", naive=[0.5] * 5, a=[0.9] * 5)).win_rate("a")
    assert rate.value == rate.high == 1
    assert rate.low < 0.6


@given(st.lists(st.tuples(*[st.integers(1, 5)] * 3), min_size=1, max_size=7))
def test_win_rates_average_a_half_and_no_sets_unit_matters(errors):
    def standings(errors):
        return Standings(
            rounds_of("forecast", **dict(zip(["naive", "a", "b"], errors.T, strict=True)))
        )

    plain = standings(np.array(errors, float))
    scaled = standings(np.array(errors) * 10.0 ** np.arange(len(errors))[:, None])
    assert np.mean([plain.win_rate(name).value for name in plain.ranked]) == pytest.approx(0.5)
    assert scaled.skill("a").value == pytest.approx(plain.skill("a").value)


def test_the_csv_sums_up_development_and_unseen_sets_apart():
    table = long_table(rounds_of("alarm", naive=[0.5] * 5, a=[0.9, 0.8, 0.7, 0.6, 0.5]))
    means = table.query("metric == 'mean_auc' and method == 'a'").set_index("part")["value"]
    assert means.to_dict() == pytest.approx({"all": 0.7, "development": 0.8, "unseen": 0.55})


def predictions(truth, **methods):
    cases = pd.DataFrame({"protocol": "leak_free", "task": "t", "truth": truth})
    cases["unit"] = [f"u{number}" for number in range(len(cases))]
    return pd.concat([cases.assign(method=n, prediction=p) for n, p in methods.items()])


def test_a_sets_skill_is_over_its_best_baseline_and_a_failure_counts_as_that():
    rows = predictions([0.0, 0.0], last=[4, 4], mean=[1, 3], new=[1, 0])
    scores, best = scoring.scores_of(Numbers("cows", (MAE,)), rows, ["last", "mean"])
    entries = scoring.entries_of(scores, best, {"broken": "No."}, {"new": 3})
    skills = {name: entry.scores["skill"].value for name, entry in entries.items()}
    assert skills == pytest.approx({"last": -1, "mean": 0, "new": 0.75, "broken": 0})
    assert (entries["broken"].scores["mae"].value, entries["broken"].failure) == (2, "No.")


def test_an_alarms_skill_on_a_set_is_twice_its_auc_less_one():
    rows = predictions([0, 1, 0, 1], never=0.0, new=[0.1, 0.4, 0.5, 0.9])
    assert scoring.scores_of(Events("cows"), rows, ["never"])[0]["new"]["skill"].value == 0.5


@given(st.permutations(range(12)), st.integers(1, 4))
def test_false_alarms_are_those_of_the_highest_threshold_that_finds_enough(scores, found):
    rows = pd.DataFrame({"truth": [1] * 4 + [0] * 8, "prediction": scores})
    threshold = sorted(scores[:4])[-found]
    expected = np.mean(np.array(scores[4:]) >= threshold)
    assert scoring.false_alarm_share(rows, found / 4) == pytest.approx(expected)


def test_a_fingerprint_follows_the_cases_and_not_their_order():
    rows = predictions([1.0, 2.0, 3.0], a=0)
    assert scoring.cases_hash(rows) == scoring.cases_hash(rows[::-1].assign(prediction=1))
    assert scoring.cases_hash(rows) != scoring.cases_hash(rows[1:])


@pytest.mark.parametrize(
    "rival,verdict",
    [([0.7, 0.71, 0.69, 0.7, 0.7], "likely to hold"), ([0.9, 0.5, 0.9, 0.6, 0.9], "could change")],
)
def test_the_answer_calls_a_lead_clear_only_if_its_interval_does(rival, verdict):
    results = results_of("alarm", ["naive", "usual", "peer"], naive=[0.5] * 5, a=[0.8] * 5, b=rival)
    answer, said, unseen = page.answer(results)
    assert ("not clearly ahead of “B”" in answer) == (verdict == "could change")
    assert "2 unseen sets alone: A comes first" in unseen
    assert "too little data" in unseen
    assert "A comes first, with a mean AUC of 0.80" in said
    assert verdict in said


def test_a_studys_readers_learn_whose_data_it_was_and_that_the_method_was_adapted():
    results = results_of("forecast", ["naive", "paper"], naive=[1, 1], theirs=[1.21, 1])
    found = elsewhere(Adapted("forecast", "theirs", ("agroscope_cattle",)), results)
    assert found.brief == (
        "On 2 sets of other real data, an adapted form of the method has a mean absolute error "
        "(MAE) 10.0 % above the best naive baseline's. It is number 2 of 2 methods."
    )
    assert (
        "cattle), the paper's method has a mean absolute error (MAE) 21.0 %"
        in found.section.items[0]
    )
    assert "no verdict on the paper" in found.section.items[1]
