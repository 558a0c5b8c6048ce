"""The scores that the package carries, and what the studies say of them."""

import json
from pathlib import Path

import pandas as pd
import pytest

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.leaderboard.elsewhere import elsewhere
from replications.benchmark.leaderboard.results import published
from replications.benchmark.leaderboard.standings import long_table
from replications.suite import leaderboard_plan
from replications.suite.catalogue import studies

REPORT = Path(__file__).parents[2] / "reports" / "leaderboard"


def test_it_has_todays_sets_and_methods(monkeypatch):
    monkeypatch.setattr(leaderboard_plan, "require_fetched", lambda sets: None)
    results = published()
    assert {one.data for one in results.rounds} == {*DATA_SETS}
    for field in leaderboard_plan.plan([]).fields:
        roles = {name: entrant.role for name, entrant in results.entrants[field.task].items()}
        assert {n: r for n, r in roles.items() if r != "naive" or n in field.roles} == field.roles
        tests = [(one.data, one.target) for one in results.of(field.task)]
        assert tests == [(test.data.name, test.target) for test in field.tests]
    assert not any(entry.copied for one in results.rounds for entry in one.entries.values())


def test_the_committed_page_is_of_the_same_run():
    record = json.loads((REPORT / "leaderboard.json").read_text())
    assert record["fingerprint"] == published().fingerprint
    values = pd.read_csv(REPORT / "leaderboard.csv")["value"]
    assert [*values] == pytest.approx([*long_table(published().rounds)["value"]], nan_ok=True)


@pytest.mark.parametrize("study", studies(), ids=lambda study: study.name)
def test_each_study_names_a_papers_method_and_whose_data_it_met(study):
    adapted, results = study.entrant, published()
    assert results.entrants[adapted.task][adapted.method].role == "paper"
    assert {*adapted.nearest} <= {one.data for one in results.of(adapted.task)}
    whose = "the study's own" if study.name == "piglet_temperature" else "other real data"
    assert whose in elsewhere(adapted, results).brief
