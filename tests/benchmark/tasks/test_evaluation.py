"""The shared evaluation and page, on a small problem whose truth is known."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from replications.benchmark.events.scoring import Events
from replications.benchmark.numbers.measures import RMSE
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import Words, evaluate
from replications.benchmark.tasks.report import figures
from replications.benchmark.tasks.report.article import article
from replications.benchmark.tasks.settings import TaskSettings
from replications.benchmark.verdict import judge
from replications.common.article import Figure, Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.common.report.style import styled
from replications.common.running.tasks import Runner, Task

EVENTS = Events("ewes", cross_validated=True)
NUMBERS = Numbers("ewes", (RMSE,), cross_validated=True)


def naive(x, y, new):
    return np.zeros(len(new))


def line(x, y, new):
    ones = partial(np.insert, obj=0, values=1, axis=1)
    return ones(new) @ np.linalg.lstsq(ones(x), y - y.mean())[0]


def nearest(x, y, new):
    return y[((new[:, None] - x) ** 2).sum(axis=2).argmin(axis=1)]


def broken(x, y, new):
    raise ValueError("no memory left")


@dataclass(frozen=True)
class Toy:
    rows: pd.DataFrame
    kind: object
    inputs: tuple
    mixed: bool = False
    words = Words("lambing", "Whole ewes are held out.")
    notes = ()
    baselines = property(lambda self: {"naive": naive})
    probe = staticmethod(line)

    def held_out(self, methods, run):
        x, y = self.rows[list(self.inputs)].to_numpy(), self.rows["truth"].to_numpy(float)
        fold = (np.arange(len(y)) if self.mixed else self.rows["unit"].to_numpy()) % 3

        def predicted(method):
            found = np.empty(len(y))
            for test in (fold == number for number in range(3)):
                found[test] = method(x[~test], y[~test], x[test])
            return found

        tasks = {name: Task(partial(predicted, own), method=name) for name, own in methods.items()}
        cases = self.rows[["unit", "time", "truth"]].assign(protocol="leak_free", task="toy")
        for name, found in run.runner.run("Test", tasks, optional=True).items():
            yield cases.assign(method=name, prediction=found)

    diagnosed = slice(None)

    def with_inputs(self, inputs):
        return replace(self, inputs=tuple(inputs))

    def random_split(self):
        return replace(self, mixed=True)

    def clock_alone(self):
        return self.with_inputs(["time"]), line


def toy(kind, truth, sensors="abc", units=30, seed=0, **columns):
    """Inputs are noise, unless `columns` makes them of the others."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(units * 10, len(sensors))), columns=list(sensors))
    rows = rows.assign(unit=rows.index // 10, time=rows.index % 10, e=rng.normal(size=len(rows)))
    rows = rows.assign(own=rng.normal(size=units)[rows["unit"]]).assign(**columns)
    level = rows.eval(truth)
    return Toy(rows.assign(truth=level > 0.8 if kind is EVENTS else level), kind, tuple(sensors))


def page(problem, methods=None, **settings):
    methods = {"line": line, "nearest": nearest} if methods is None else methods
    run = Run(Data({}), TaskSettings(**settings), methods, "fast", 0, Runner())
    found = evaluate(problem, run)
    made = article(run, found)
    assert len(re.findall(r"\.(?: |$)", made.answer)) <= 3
    return found, made, " ".join(item for item in made.items if isinstance(item, str))


@pytest.mark.parametrize("kind", [EVENTS, NUMBERS])
def test_the_sensor_that_matters_is_named_and_its_copy_is_not_missed(kind):
    problem = toy(kind, "a + b + e / 4", "abcd", units=60, c=lambda rows: rows.b + rows.d / 50)
    found, made, text = page(problem)
    assert found.verdict.signal and found.verdict.best == "line"
    assert {name for name, own in found.worth.alone.items() if own.worth.clear} == set("abc")
    assert {name for name, own in found.worth.left_out.items() if own.worth.clear} == {"a"}
    assert "lambing is predicted clearly better" in made.answer and "60 ewes" in made.answer
    assert "a clearly adds something" in made.answer and "Warning" not in text


def test_the_diagnostics_have_protocols_of_their_own_and_the_right_scores():
    _, made, _ = page(toy(EVENTS, "a + e"))
    scores = made.scores.set_index(["protocol", "method"])["value"]
    groups = made.predictions.groupby(["protocol", "method"])
    assert {key[0] for key, _ in groups} == {"leak_free", "random_split", "clock_alone"}
    for key, rows in groups:
        assert scores[key] == pytest.approx(roc_auc_score(rows["truth"], rows["prediction"]))
    assert set(scores["leak_free"].index) == {"naive", "line", "nearest"}
    assert set(scores["input_alone"].index) == set(scores["input_left_out"].index) == set("abc")


def test_a_random_split_flatters_a_method_that_recognises_the_animal():
    marks = {name: (lambda rows, k=k: np.sin(k * rows.unit)) for k, name in enumerate("abc", 1)}
    found, made, _ = page(toy(NUMBERS, "own + e / 9", **marks))
    assert not found.verdict.signal and found.careless["nearest"].flattery.clear
    assert "does not show" in made.answer and "A careless test" in made.answer


def test_a_sensor_that_only_drifts_gets_the_warning_about_the_clock():
    _, made, text = page(toy(EVENTS, "time / 6 + e / 4", a=lambda rows: rows.time + rows.b))
    assert "Take care: the clock alone" in made.answer and "Warning: the clock" in text


def test_more_sensors_mean_no_more_fits_of_a_users_method():
    fits = []

    def mine(x, y, new):
        fits.append(len(x))
        return line(x, y, new)

    problem = toy(NUMBERS, "s7 + e", [f"s{n}" for n in range(30)])
    found, _, text = page(problem, {"mine": mine}, most_left_out=2)
    assert len(fits) == 6 and len(found.worth.alone) == 30
    assert found.worth.left_out["s7"].worth.clear and "only the 2 of 30" in text


def test_the_answer_rests_on_a_method_whose_own_gain_is_clear():
    problem = toy(NUMBERS, "a", units=6)

    def erratic(x, y, new):
        return new[:, 0] * np.where(np.isin(new[:, 0], problem.rows["a"][:10]), -0.8, 1)

    methods = {"erratic": erratic, "steady": lambda x, y, new: new[:, 0] / 5}
    found, made, _ = page(problem, methods)
    assert found.verdict.best == "erratic" and "baseline: “steady” has an" in made.answer
    assert "“erratic” has the best score" in made.answer


def test_another_method_can_compare_the_sensors():
    found, _, _ = page(toy(NUMBERS, "a + e"), probe="nearest")
    assert found.worth.with_all == found.estimates["nearest"]
    with pytest.raises(UserError, match="no method forest"):
        page(toy(NUMBERS, "a + e"), probe="forest")


def test_a_failed_method_is_listed_and_the_page_is_still_made():
    _, made, _ = page(toy(EVENTS, "a + e"), {"broken": broken})
    (table,) = [i for i in made.items if isinstance(i, Table) and i.name == "failed_methods"]
    assert "no memory left" in table.frame["Cause"][0] and "Every method failed" in made.answer


def test_too_few_units_get_no_verdict_and_no_plan():
    _, made, text = page(toy(NUMBERS, "a + e / 9", units=3))
    assert "too few to test" in made.answer and "These data cannot say" in text
    assert not any("interval" in getattr(item, "caption", "") for item in made.items)
    assert "nan" not in text and "clearly better" not in text


def test_the_width_and_difference_that_were_asked_for_are_answered():
    _, made, text = page(toy(EVENTS, "a + e"), width=0.07, difference=0.03)
    assert "0.07 wide" in text and "difference of 0.03" in text
    for item in made.items:
        assert not isinstance(item, Figure) or item.draw().axes


@pytest.mark.parametrize("kind", [EVENTS, NUMBERS])
def test_ten_methods_of_noise_are_seldom_called_a_signal(kind):
    """Without the correction, one in five of these would be."""
    rng, kind = np.random.default_rng(0), replace(kind, cross_validated=False)
    names = np.repeat(["naive", *"abcdefghij"], 200)
    rows = pd.DataFrame({"method": names, "unit": np.tile(np.arange(200) // 5, 11)})
    signals = 0
    for _ in range(80):
        noise = rng.normal(size=len(rows)) * (names != "naive") / 1000
        truth = np.tile(rng.normal(size=200), 11)
        truth = truth > 0 if kind.metric.name == "auc" else truth
        signals += judge(kind, rows.assign(truth=truth, prediction=noise), ["naive"]).signal
    assert signals <= 4


def test_long_names_and_an_outlier_leave_the_figure_legible():
    names = [f"accelerometer on the left hind leg, variance along the axis {n}" for n in range(25)]
    estimates = [Estimate(1, 0.9, 1.1)] * 24 + [Estimate(900, 800, 1000)]
    panel = figures.Panel("RMSE", {"": estimates}, {"Baseline": 2}, limit=6)
    figure = styled(partial(figures.rows, names, [panel]))
    figure.draw_without_rendering()
    (ax,) = figure.axes
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 25
    assert all(box.x0 >= 0 and box.count_overlaps(boxes) == 1 for box in boxes)
    assert ax.get_xlim()[1] <= 6 and ax.get_position().width > 0.6


@pytest.mark.parametrize("kind", [EVENTS, NUMBERS])
def test_a_perfect_score_is_doubted_and_the_leaking_input_named(kind):
    _, made, _ = page(toy(kind, "a"), {"copy": lambda x, y, new: new[:, 0]})
    assert "gives the answer away, so check a." in made.answer
