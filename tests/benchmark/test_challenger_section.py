import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from replications.benchmark.challenger_section import paragraph, with_challenger
from replications.benchmark.matchups import Matchup, Standings, beaten_by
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
    return Standings([matchup], champion, "the paper's model", str.title, "pigs")


def run_of(*names):
    return Run(Data({}), None, dict.fromkeys(names, 1), "fast", 0, Runner())


@pytest.mark.parametrize("sign", [1, -1])
def test_wins_and_losses_follow_the_paired_test_whichever_way_is_better(sign):
    matchup = Matchup("x", paired.means(sign * ERRORS), higher_is_better=sign < 0, digits=1)
    found = [matchup.outcome("challenger", rival) for rival in ("weak", "close", "strong")]
    assert found == ["better", "no clear difference", "worse"]


def test_a_win_over_the_papers_method_does_not_hide_a_loss_to_another():
    text = paragraph(standings(ERRORS))
    assert "4.0, clearly better than the 7.1 of the paper's model" in text
    assert "clearly worse than the 3.0 of “Strong”" in text


def test_under_five_units_nothing_is_called_a_win():
    text = paragraph(standings(ERRORS[:4]))
    assert "too few" in text
    assert "clearly" not in text


def test_the_section_gives_the_paired_interval_and_the_cost():
    run = run_of("challenger")
    run.runner.seconds.update(weak=3, close=4, challenger=2)
    items = with_challenger(ARTICLE, run, standings(ERRORS)).further[0].items
    expected = intervals.mean(ERRORS["challenger"] - ERRORS["close"])[1:3]
    np.testing.assert_allclose(items[1].frame["Challenger − rival"][1][1:3], expected)
    assert re.search("took 2.00 s.*took 7.00 s.*paper's model took 3.00 s", items[-1])


def test_a_challenger_without_a_result_is_said_to_have_none():
    assert with_challenger(ARTICLE, run_of(), standings(ERRORS)) is ARTICLE
    article = with_challenger(ARTICLE, run_of("challenger"), standings(ERRORS[["weak", "close"]]))
    assert article.finding == ["Found."]
    assert "no result" in article.further[0].items[0]


def test_of_several_measures_each_is_named_with_its_outcome():
    level = ERRORS.assign(weak=ERRORS["close"], strong=ERRORS["close"])
    matchups = [
        Matchup(name, paired.means(e), False, 1) for name, e in [("a", level), ("b", ERRORS)]
    ]
    text = paragraph(Standings(matchups, "weak", "theirs", str.title, "pigs"))
    assert "clearly better than theirs for b, and not clearly different for a." in text
    assert "clearly worse than the best other method for b," in text


@pytest.mark.parametrize(
    ("champion", "errors", "expected"),
    [
        (
            "weak",
            ERRORS,
            "“Strong” is clearly better: MAE 3.0 against 7.1. So are 2 other methods.",
        ),
        ("close", ERRORS.drop(columns="strong"), "no method is clearly better."),
        ("close", ERRORS.drop(columns="strong"), "Ahead is our challenger (a guess): MAE 4.0"),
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
    for found, wins in [(standings(errors, "close"), True), (standings(crowd, "close"), False)]:
        table = with_challenger(ARTICLE, run, found).further[0].items[1].frame
        assert table["Challenger − rival"][0].high < 0
        assert (table["The challenger is"][0] == "better") == wins
        assert ("clearly better than the 4.0" in paragraph(found)) == wins
        assert ("the challenger is clearly better" in beaten_by(found, run, str, "")) == wins
    among = standings(crowd, "challenger")
    assert among.outcomes("close") == ["no clear difference"]
    assert replace(among, baseline="close").outcomes("close") == ["better"]


@pytest.mark.parametrize(
    ("chance", "count", "expected"),
    [
        (["better"], ["better"], "Beats chance; beats a count"),
        (["better"], ["worse"], "Beats chance; loses to a count"),
        (["better"], ["no clear difference"], "Beats chance; no clear lead over a count"),
        (["no clear difference"], ["better"], "No clear lead over chance"),
        ([], ["better", "no clear difference"], "Partly beats a count"),
        ([], ["better", "worse"], "Mixed against a count"),
        (["too few to tell"], [], "Too few pigs to tell"),
        ([], [], "Not tested in this run"),
    ],
)
def test_the_verdict_claims_no_more_than_the_outcomes(chance, count, expected):
    assert standings(ERRORS).verdict({"chance": chance, "a count": count}) == expected
