from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from replications.piglet_temperature.simulation.fidelity import FIDELITY
from replications.piglet_temperature.study import STUDY
from replications.suite.config import compose
from replications.suite.sources import load_data
from replications.suite.synthesis.assessment import as_data, check_published, compare


def changed(name, **values):
    variables = FIDELITY.parameters.variables
    return replace(
        FIDELITY.parameters, variables=variables | {name: replace(variables[name], **values)}
    )


@pytest.fixture(scope="module")
def own_data(third_party):
    third_party("DATA", "gorczyca2018")
    return load_data(STUDY, compose([f"study={STUDY.name}", "data=gorczyca2018"]))


def test_the_parameters_are_recovered():
    truth = changed("skin_temp", mean=30.0, sd=2.0, curves=(0.3, 0.1), shares=(0.1, 0.2, 0.1, 0.3))
    truth = replace(truth, hours=(6, 9, 12), lamps=(0, 150, 250), pen_size=3)
    sizes = {"pens": 30, "days": 200, "missing": 0.1}
    twin = FIDELITY.estimate(as_data(STUDY.generate(parameters=truth, exact=False, **sizes)))
    found = twin.parameters
    assert twin.sizes == sizes
    assert (found.hours, set(found.lamps), found.pen_size) == (truth.hours, set(truth.lamps), 3)
    for name, variable in truth.variables.items():
        ours = found.variables[name]
        assert (ours.mean, ours.sd) == pytest.approx(
            (variable.mean, variable.sd), abs=0.2 * variable.sd
        )
        for field in ("correlations", "curves", "shares"):
            assert getattr(ours, field) == pytest.approx(getattr(variable, field), abs=0.12), name


def test_a_twin_keeps_lamps_that_rotate_between_pens():
    table = STUDY.generate()["piglets"]
    table["pen"] = ((table["pen"].astype(int) + table["day"].astype(int)) % 5).astype(str)
    assert FIDELITY.estimate(as_data({"piglets": table})).parameters.lamps == (0, 60, 100, 160, 200)


def test_a_twin_of_a_bare_file_with_one_lamp():
    table = STUDY.generate()["piglets"].drop(columns=["humidity", "pen", "piglet", "day"])
    real = as_data({"piglets": table.assign(heat=100.0)})
    twin = FIDELITY.estimate(real)
    made = STUDY.generate(parameters=twin.parameters, **twin.sizes)["piglets"]
    assert "humidity" not in made
    assert made["skin_temp"].corr(made["hour"]) == pytest.approx(-0.699, abs=0.01)
    assert np.isfinite(compare(FIDELITY, real, *[as_data({"piglets": made})] * 2).auc.value)


@pytest.mark.parametrize(
    ("wrong", "statistic"),
    [
        (changed("skin_temp", mean=33.6), "Mean of Ts"),
        (changed("rectal_temp", sd=0.9), "SD of Tr"),
        (changed("hair_temp", correlations=(0.0,) * 7), "Correlation of Ta and Th"),
    ],
)
def test_a_wrongly_set_generator_fails(wrong, statistic):
    found = check_published(FIDELITY, as_data(STUDY.generate(parameters=wrong)))
    assert statistic in [a.name for a in found if not a.holds]


@pytest.mark.parametrize("effect", [1 / 3, 3])
@pytest.mark.parametrize("seed", range(3))
def test_an_effect_that_is_three_times_off_fails(effect, seed):
    found = check_published(FIDELITY, as_data(STUDY.generate(effect=effect, seed=seed)))
    assert "Correlation of Hour and Ts" in [a.name for a in found if not a.holds]


def test_the_estimated_defaults_come_from_the_studys_data(own_data):
    for name, found in FIDELITY.estimate(own_data).parameters.variables.items():
        default = FIDELITY.parameters.variables[name]
        assert (found.curves, found.shares) == (
            pytest.approx(default.curves),
            pytest.approx(default.shares),
        )


def test_generated_rows_pass_for_the_studys_own(own_data):
    draws = [as_data(STUDY.generate(seed=seed)) for seed in range(6)]
    found = [compare(FIDELITY, own_data, *pair) for pair in pairwise(draws)]
    assert np.mean([c.auc.value for c in found]) <= 0.60
    ratios = [[t.synthetic_trained / t.real_trained for t in c.transfer.values()] for c in found]
    assert np.mean(ratios, axis=0).max() <= 1.10
    wrong = as_data(STUDY.generate(parameters=changed("rectal_temp", mean=39.0)))
    assert compare(FIDELITY, own_data, wrong, wrong).auc.value > 0.8
