from dataclasses import replace

import pytest

from replications.herd_productivity.simulation.fidelity import FIDELITY
from replications.suite.synthesis.assessment import as_data, check_published
from synthetic.herd_productivity import DEFAULT, Process, generate


def test_the_parameters_are_recovered():
    truth = replace(
        DEFAULT,
        daily_gain=Process(950, 50, -80, 0.1, 15, 25, 0.3),
        logit_mortality=Process(-3.8, 0.5, 0, 0, 0, 0.25, 0.5),
        feed_correlation=0.4,
        median_pigs=300,
        min_quarters=8,
    )
    twin = FIDELITY.estimate(as_data(generate(herds=4000, quarters=16, parameters=truth)))
    found = twin.parameters
    assert (found.min_quarters, twin.sizes["quarters"]) == (8, 16)
    for trait in ("daily_gain", "feed_conversion", "logit_mortality"):
        ours, theirs = getattr(found, trait), getattr(truth, trait)
        for name in ("mean", "sd_level", "trend_residual_sd", "sd_residual"):
            assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=0.1), (
                trait,
                name,
            )
        assert ours.rho == pytest.approx(theirs.rho, abs=0.1)
    assert found.daily_gain.trend_slope == pytest.approx(0.1, abs=0.03)
    assert (found.feed_correlation, found.mortality_correlation) == pytest.approx(
        (0.4, -0.3), abs=0.1
    )
    assert found.median_pigs == pytest.approx(300, rel=0.05)


def test_a_twin_has_only_the_real_columns():
    table = generate(herds=30)["herds"][["herd", "quarter", "daily_gain"]]
    twin = FIDELITY.estimate(as_data({"herds": table}))
    assert list(generate(parameters=twin.parameters, **twin.sizes)["herds"]) == list(table)


@pytest.mark.parametrize(
    ("wrong", "statistic"),
    [
        ({"mean": 860}, "mean level"),
        ({"sd_level": 60}, "SD of the levels"),
        ({"trend_residual_sd": 30}, "SD of the trend"),
        ({"rho": 0.3}, "AR(1) correlation"),
    ],
)
def test_a_wrongly_set_generator_fails(wrong, statistic):
    parameters = replace(DEFAULT, daily_gain=replace(DEFAULT.daily_gain, **wrong))
    found = check_published(FIDELITY, as_data(generate(parameters=parameters)))
    assert f"Daily gain: {statistic}" in [a.name for a in found if not a.holds]


@pytest.mark.parametrize("effect", [1 / 3, 3])
@pytest.mark.parametrize("seed", range(3))
def test_an_effect_that_is_three_times_off_fails(effect, seed):
    found = check_published(FIDELITY, as_data(generate(effect=effect, seed=seed)))
    missed = {a.name for a in found if not a.holds}
    assert {"Daily gain: SD of the levels", "Daily gain: SD of the trend"} <= missed
