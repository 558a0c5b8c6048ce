from dataclasses import replace

import pandas as pd
import pytest

from replications.pig_activity.simulation.fidelity import FIDELITY
from replications.pig_activity.study import STUDY
from replications.suite.config import compose
from replications.suite.sources import load_data
from replications.suite.synthesis.assessment import as_data, check_published
from synthetic import pig_activity as generator


def test_the_parameters_are_recovered():
    truth = generator.Parameters(
        mean=55,
        sd=3,
        interval_seconds=60,
        described_animals=False,
        rhythm_share=0.35,
        bout_share=0.4,
        bout_memory=0.85,
        busiest_hours=(6, 20),
        drift_share=0.3,
        active_above=0.0,
        gap_hours=5,
    )
    sizes = {"pigs": 20, "days": 15, "missing": 0.1, "between_share": 0.4}
    twin = FIDELITY.estimate(as_data(generator.generate(parameters=truth, **sizes)))
    found = twin.parameters
    assert twin.sizes == pytest.approx(sizes, abs=0.03)
    assert (found.mean, found.sd, found.interval_seconds) == pytest.approx((55, 3, 60), rel=0.02)
    assert found.busiest_hours == pytest.approx(truth.busiest_hours, abs=0.5)
    assert found.gap_hours == pytest.approx(5, rel=0.3)
    for name in (
        "rhythm_share",
        "bout_share",
        "bout_memory",
        "drift_share",
        "active_above",
        "animal_spread",
    ):
        assert getattr(found, name) == pytest.approx(getattr(truth, name), abs=0.08), name


def test_parts_add_up_to_the_same_herd(monkeypatch):
    whole = generator.generate(pigs=12, days=1)["acceleration"]
    monkeypatch.setattr(generator, "_ROWS_PER_PART", 1)
    parts = [part["acceleration"] for part in generator.parts(pigs=12, days=1)]
    assert len(parts) == 3
    pd.testing.assert_frame_equal(pd.concat(parts, ignore_index=True), whole)


def test_a_wrongly_set_generator_fails():
    wrong = replace(generator.PARAMETERS, mean=1.06, sd=0.03, interval_seconds=60)
    found = check_published(FIDELITY, as_data(generator.generate(parameters=wrong)))
    assert [a.name.split()[0] for a in found if not a.holds] == ["Seconds", "Mean", "SD"]


@pytest.mark.parametrize("effect", [1 / 3, 3])
def test_an_effect_that_is_three_times_off_fails_against_the_cattle_alone(effect):
    found = check_published(FIDELITY, as_data(generator.generate(effect=effect)))
    missed = [a for a in found if not a.holds]
    assert {"Correlation after 10 minutes", "Correlation after 1 hour"} <= {a.name for a in missed}
    assert all(a.other_herd for a in missed)


def test_what_is_marked_as_the_cattles_comes_from_them(third_party):
    third_party("DATA", "agroscope_cattle")
    cattle = load_data(STUDY, compose(["study=pig_activity", "data=agroscope_cattle"]))
    found, measured = FIDELITY.estimate(cattle).parameters, FIDELITY.statistics(cattle)
    for name, source in generator.SOURCES.items():
        if source.kind == "another herd":
            default = getattr(generator.PARAMETERS, name)
            assert getattr(found, name) == pytest.approx(default, abs=0.03), name
    for name, statistic in FIDELITY.other_herd.items():
        assert measured[name] == pytest.approx(statistic, abs=0.001), name
