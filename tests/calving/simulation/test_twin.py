from dataclasses import replace

import pytest

from replications.calving.data import BORCHERS2017
from replications.calving.simulation.fidelity import FIDELITY
from replications.calving.study import STUDY
from replications.suite.synthesis.assessment import as_data, check_published
from synthetic.calving import PARAMETERS, Parameters
from synthetic.fidelity.statistics import against_real


@pytest.mark.parametrize(
    "truth",
    [
        Parameters(1, False, 3.0, 1.6, 0.5, (0.5, 1, 2, 4), 0.3, 0.4, (0.3, -0.2)),
        Parameters(2, False, 2.4, 1.5, 0.0, (1, 1, 2), 0.25, 0.3, (0, 0), multiple=2),
    ],
)
def test_the_parameters_are_recovered(truth):
    twin = FIDELITY.estimate(as_data(STUDY.generate(cows=1000, missing=0.1, parameters=truth)))
    found = twin.parameters
    assert (found.step_hours, found.multiple) == (truth.step_hours, truth.multiple)
    assert (found.quiet_mean, found.dispersion) == pytest.approx(
        (truth.quiet_mean, truth.dispersion), rel=0.08
    )
    for name in ("memory", "level_spread", "rise_spread", "daily_wave"):
        assert getattr(found, name) == pytest.approx(getattr(truth, name), abs=0.07), name
    assert found.rise[-len(truth.rise) - 1 :] == pytest.approx((0, *truth.rise), abs=0.25)
    assert twin.sizes == pytest.approx({"cows": 1000, "hours": 72, "missing": 0.1}, abs=0.01)


@pytest.mark.parametrize(
    ("wrong", "statistic"),
    [
        ({"quiet_mean": 0.5}, "Mean count"),
        ({"rise": ()}, "Last count"),
        ({"memory": -0.3}, "Lag-1 correlation before the last 12 h"),
    ],
)
def test_a_wrongly_set_generator_fails(wrong, statistic):
    data = as_data(STUDY.generate(parameters=replace(PARAMETERS, **wrong)))
    assert statistic in [a.name for a in check_published(FIDELITY, data) if not a.holds]


@pytest.mark.parametrize(("effect", "fails"), [(1 / 3, True), (1, False), (3, True)])
def test_a_rise_three_times_too_large_or_small_fails(effect, fails):
    for seed in range(5):
        found = check_published(FIDELITY, as_data(STUDY.generate(seed=seed, effect=effect)))
        assert any(a.other_herd and not a.holds for a in found) == fails


@pytest.fixture(scope="module")
def other_herd(third_party):
    return as_data(BORCHERS2017.load(third_party("DATA", "borchers2017")))


def test_what_is_taken_from_the_other_herd_is_in_its_file(other_herd):
    found = FIDELITY.estimate(other_herd).parameters
    assert PARAMETERS.rise[::2] == pytest.approx(found.rise[-9:], abs=0.0051)
    assert found.rise[:-9] == pytest.approx((0, 0, 0), abs=0.21)
    for name in ("level_spread", "rise_spread"):
        assert getattr(PARAMETERS, name) == round(getattr(found, name), 2)
    statistics = FIDELITY.statistics(other_herd)
    for name, kept in FIDELITY.other_herd.items():
        assert kept == pytest.approx(statistics[name], abs=0.0051)


@pytest.mark.parametrize(("effect", "fails"), [(1 / 3, True), (1, False), (3, True)])
def test_a_twin_with_the_wrong_rise_fails(other_herd, effect, fails):
    twin = FIDELITY.estimate(other_herd)
    made = as_data(STUDY.generate(parameters=twin.parameters, effect=effect, **twin.sizes))
    found = against_real(FIDELITY.statistics(made), FIDELITY.statistics(other_herd))
    assert any("Rise" in a.name and not a.holds for a in found) == fails
