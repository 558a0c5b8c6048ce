from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from replications.suite.synthesis.assessment import as_data, check_published
from replications.tail_biting.simulation.fidelity import FIDELITY, rhythm_sd
from replications.tail_biting.simulation.twin import rhythm_variation
from synthetic.fidelity.statistics import against_real
from synthetic.tail_biting import STUDY, Sensor, generate


def test_the_parameters_are_recovered():
    truth = replace(
        STUDY,
        published_counts=False,
        temp_solid=Sensor(
            25, 19, 28, ((1, 15), (0.4, 3), (0.3, 5)), 0.6, 0.3, 0.5, 10, (-1, 0.5, 0)
        ),
        water_flow=replace(STUDY.water_flow, rhythm_sd=0.25, rhythm_days=6),
        shared_noise=0.3,
        gap_hours=6,
        risk_logits=(0, 1.5, -1),
        treated_shares=(0.75, 0.25, 0.5),
        left_out=("activations",),
    )
    sizes = {"batches": [120, 120, 120], "weeks": 8, "missing": 0.1}
    twin = FIDELITY.estimate(as_data(generate(parameters=truth, **sizes)))
    found = twin.parameters
    assert twin.sizes == sizes | {"missing": pytest.approx(0.1, abs=0.015)}
    for name in ("pigs", "left_out", "treated_shares"):
        assert getattr(found, name) == getattr(truth, name)
    assert (found.shared_noise, found.gap_hours) == pytest.approx((0.3, 6), rel=0.1)
    assert found.risk_logits == pytest.approx(truth.risk_logits, abs=0.45)
    ours, theirs = found.temp_solid, truth.temp_solid
    for name in ("first", "last", "changing_days", "pen_sd", "noise_sd", "drift_sd", "changes"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), abs=0.15), name
    assert np.ravel(ours.waves) == pytest.approx(np.ravel(theirs.waves), abs=0.1)
    assert ours.drift_hours == pytest.approx(10, rel=0.2)
    ours, theirs = found.water_flow, truth.water_flow
    for name in ("noise_sd", "drift_sd", "rhythm_sd", "rhythm_days"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=0.1), name
    assert ours.changes == pytest.approx(theirs.changes, abs=0.05)


def test_a_wrongly_set_generator_fails():
    wrong = replace(
        STUDY,
        test_fouling=20,
        water_flow=replace(STUDY.water_flow, noise_sd=0.45),
        temp_solid=replace(STUDY.temp_solid, drift_sd=0.3),
    )
    misses = [
        a.name
        for a in check_published(FIDELITY, as_data(generate(parameters=wrong)))
        if not a.holds
    ]
    expected = {
        "Fouling in the last batch",
        "water_flow: variance (% of the mean)",
        "temp_solid: discount",
    }
    assert expected <= set(misses)


def test_a_dead_sensor_is_left_out_of_the_twin():
    tables = generate(batches=[16, 16], weeks=3)
    tables["sensors"]["temp_solid"] = 20.0
    assert FIDELITY.estimate(as_data(tables)).parameters.left_out == ("temp_solid",)


@pytest.mark.parametrize("factor", [1 / 3, 3])
def test_effects_three_times_too_large_or_small_fail(factor):
    water = replace(STUDY.water_flow, rhythm_sd=factor * STUDY.water_flow.rhythm_sd)
    wrong = as_data(generate(effect=factor, parameters=replace(STUDY, water_flow=water)))
    misses = " ".join(a.name for a in check_published(FIDELITY, wrong) if not a.holds)
    assert "Effect of treatments" in misses
    assert "water_flow: SD of the daily rhythm" in misses
    # No printed statistic describes the change before an event, but the data behind a twin do.
    found = against_real(*map(FIDELITY.statistics, (wrong, as_data(generate(seed=1)))))
    assert "water_flow: change before tail biting" in [a.name for a in found if not a.holds]


@pytest.mark.parametrize(
    ("sensor", "column"), [("water_flow", "water_kg"), ("activations", "visits")]
)
def test_what_is_taken_from_the_other_herd_is_in_its_file(third_party, sensor, column):
    folder = third_party("SAMPLES", "drinking")
    hours = pd.read_csv(folder / "ubc_water_hourly.csv")
    faults = pd.read_csv(folder / "ubc_warning_days.csv").dropna(subset="Red_warning")["date"]
    readings = np.sqrt(hours[column].mask(hours["hour"].str[:10].isin(faults)).to_numpy())
    sd, days = rhythm_variation(readings[None])
    ours = getattr(STUDY, sensor)
    assert (ours.rhythm_sd, ours.rhythm_days) == (round(sd, 2), round(days))
    [(name, found)] = rhythm_sd(sensor, readings[: 11 * 28 * 24].reshape(11, -1)).items()
    assert FIDELITY.other_herd[name] == pytest.approx(found, abs=0.00051)
