import numpy as np
import pandas as pd
import pytest

from replications.benchmark.challenger_section import (
    Matchup,
    Standings,
    beaten_by,
    outcome,
    paragraph,
    with_challenger,
)
from replications.benchmark.run import Run
from replications.common import intervals, paired
from replications.common.article import Article
from replications.common.data import Data
from replications.common.running.tasks import Runner

ERRORS = pd.DataFrame(
    {
        "weak": [5.0, 6.2, 7.1, 8.0, 9.3],
        "close": [2.5, 2.4, 4.3, 4.8, 6.2],
        "strong": [1.1, 2.0, 2.8, 4.1, 5.0],
        "challenger": [2.0, 3.0, 4.0, 5.0, 6.0],
    }
)
NOTHING = pd.DataFrame({"method": []})
ARTICLE = Article(
    finding=["Found."], fair_test=[], data_notes=[], scores=NOTHING, predictions=NOTHING
)


def standings(errors, champion="weak"):
    matchup = Matchup("MAE", paired.means(errors), higher_is_better=False, digits=1)
    return Standings([matchup], champion, str.title, "pigs")


def run_of(*names):
    return Run(Data({}), None, dict.fromkeys(names, 1), "fast", 0, Runner())


@pytest.mark.parametrize("sign", [1, -1])
def test_wins_and_losses_follow_the_interval_whichever_way_is_better(sign):
    matchup = Matchup("x", paired.means(sign * ERRORS), higher_is_better=sign < 0, digits=1)
    found = [outcome(matchup, rival) for rival in ("weak", "close", "strong")]
    assert found == ["better", "no clear difference", "worse"]


def test_a_win_over_the_papers_method_does_not_hide_a_loss_to_another():
    assert "4.0, against 7.1 for “Weak” (a win) and 3.0 for “Strong” (a loss)" in paragraph(
        standings(ERRORS)
    )


def test_under_five_units_nothing_is_called_a_win():
    text = paragraph(standings(ERRORS[:4]))
    assert "too few to tell" in text
    assert "win" not in text


def test_the_section_gives_the_paired_interval_and_the_cost():
    run = run_of("challenger")
    run.runner.seconds.update(weak=3, close=4, challenger=2)
    items = with_challenger(ARTICLE, run, standings(ERRORS)).further[0].items
    expected = intervals.mean(ERRORS["challenger"] - ERRORS["close"])[1:3]
    np.testing.assert_allclose(items[1].frame["Challenger − rival"][1][1:3], expected)
    assert "took 2.00 s, against 7.00 s" in items[-1] and "“Weak” took 3.00 s" in items[-1]


def test_a_challenger_without_a_result_is_said_to_have_none():
    assert with_challenger(ARTICLE, run_of(), standings(ERRORS)) is ARTICLE
    article = with_challenger(ARTICLE, run_of("challenger"), standings(ERRORS[["weak", "close"]]))
    assert article.finding == ["Found."]
    assert "no result" in article.further[0].items[0]


def test_of_several_measures_only_the_decided_ones_are_named():
    level = ERRORS.assign(weak=ERRORS["close"], strong=ERRORS["close"])
    matchups = [
        Matchup(name, paired.means(e), False, 1) for name, e in [("a", level), ("b", ERRORS)]
    ]
    text = paragraph(Standings(matchups, "weak", str.title, "pigs"))
    assert "Against “Weak”: a win in b; otherwise no clear difference." in text
    assert "best rival: a loss in b; otherwise no clear difference." in text


@pytest.mark.parametrize(
    ("champion", "errors", "expected"),
    [
        (
            "weak",
            ERRORS,
            "beaten by “Strong”: MAE 3.0 against 7.1. It also loses to 2 other",
        ),
        ("close", ERRORS.drop(columns="strong"), "nothing clearly does, given 2 comparisons."),
        ("close", ERRORS.drop(columns="strong"), "Ahead is our challenger, a guess: MAE 4.0"),
        ("strong", ERRORS, "no other method scores better"),
        ("weak", ERRORS[:4], "the pigs are too few to tell"),
        ("absent", ERRORS, "Not tested"),
    ],
)
def test_the_headline_names_a_winner_only_where_there_is_one(champion, errors, expected):
    run = run_of("challenger")
    assert expected in beaten_by(standings(errors, champion), run, int, "a guess")


def test_a_narrow_win_among_many_rivals_is_not_called_one():
    errors = ERRORS[["close"]].assign(challenger=ERRORS["close"] - [0.2, 0.3, 0.5, 0.9, 1.1])
    crowd = errors.assign(**{f"rival{n}": errors["close"] + [1, -1, 1, -1, 1] for n in range(5)})
    run = run_of("challenger")
    alone, among = (beaten_by(standings(e, "close"), run, str, "") for e in (errors, crowd))
    assert "beaten by the challenger" in alone
    assert "nothing clearly does" in among
