"""Puts a task's page together."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.run import Run
from replications.benchmark.scores import joined
from replications.benchmark.tasks.evaluation import Evaluation
from replications.benchmark.tasks.inputs import Trial, Worth
from replications.benchmark.tasks.report import figures
from replications.benchmark.tasks.report.ranking import best_items, shown, signal_items
from replications.benchmark.tasks.report.trial import trial_items
from replications.benchmark.tasks.report.wording import Wording
from replications.common.article import Article, Design, Figure, Glance, Item, Section, Table
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER

_ABSENT = Estimate(math.nan)
_TRIFLE = 0.02  # of the distance from a perfect score


def article(run: Run, found: Evaluation, own: Sequence[Section] = ()) -> Article:
    """`own` are the task's own sections, which follow the comparison of methods."""
    w = Wording(found.verdict, found.estimates, found.labels, found.kind.units)
    facts = _facts(found)
    signal = "Is there a signal beyond chance?" if w.is_auc else "Are the naive baselines beaten?"
    sections = [
        Section(signal, [*signal_items(w), found.words.split]),
        Section("Which method is best?", [*best_items(w)] if found.verdict.behind else []),
        *own,
        Section(f"Which {found.words.inputs} matter?", [*_input_items(w, found.worth, facts)]),
        Section("Would a careless test give a better score?", [*_careless_items(w, found, facts)]),
        Section(
            f"How many {w.units} does a next trial need?",
            [*trial_items(w, run.settings.width, run.settings.difference)],
        ),
        Section("Methods that failed", [_failure_table(found)] if found.failed else []),
        Section("How the methods work", [_method_table(found)]),
    ]
    # The diagnostics have no alarms, and the column must stay one of yes and no.
    fair = found.fair.astype({"alarm": "boolean"} if "alarm" in found.fair else {})
    return Article(
        title=f"How well can {found.words.target} be predicted?",
        answer=w.text("answer", **facts),
        key_figure="scores",
        glance=_glance(w),
        finding=_design_caution(run, found),
        fair_test=[],
        data_notes=found.notes,
        scores=pd.concat([found.scores, *found.diagnostic_scores], ignore_index=True),
        predictions=joined([fair, *found.diagnostics]),
        design=_design(found),
        further=sections,
    )


def _glance(w: Wording) -> Glance:
    verdict = w.verdict
    shown = dict.fromkeys([*list(verdict.over_naive)[:3], verdict.naive])
    scores = {w.labels[name]: w.estimates[name] for name in shown}
    return Glance(w.measure, verdict.metric.higher_is_better, scores, w.digits)


def _design_caution(run: Run, found: Evaluation) -> list[str]:
    data = DATA_SETS.get(run.data.name)
    if not data or data.unseen or CHALLENGER not in found.estimates:
        return []
    choice = " It was chosen among 16 designs." * (data.task == "forecast")
    return [
        f"“{found.labels[CHALLENGER]}” is herdbench's own method, and we designed it with this "
        f"data set in view, so its score here may flatter it.{choice}"
    ]


def _design(found: Evaluation) -> Design:
    words, worth = found.words, found.worth
    analysis = ["Methods were compared by paired tests on the same cases, with Holm's correction."]
    if worth and worth.alone:
        probe = _probe_label(found)
        how = "alone and left out" if worth.left_out else "alone"
        analysis.append(f"The {words.inputs} were tried {how}, with one method ({probe}).")
    checks = ["on a random split of rows"] * bool(found.careless)
    checks += [f"with no input but {words.clock}"] * bool(found.clock)
    if checks:
        analysis.append(f"As a check, the test was repeated {', and '.join(checks)}.")
    split = f"We tested how well {words.target} can be predicted. {words.setup} {words.split}"
    return Design(split, found.kind.units, found.labels.__getitem__, " ".join(analysis))


def _probe_label(found: Evaluation) -> str:
    probe = found.worth and found.worth.probe
    named = (found.labels[name] for name, method in found.methods.items() if method is probe)
    return next(named, getattr(probe, "label", type(probe).__name__))


def _facts(found: Evaluation) -> dict[str, Any]:
    """What the prose needs to know."""
    worth, clock, careless = found.worth, found.clock, found.careless
    alone, left_out = (worth.alone, worth.left_out) if worth else ({}, {})
    by_loss = sorted(left_out, key=lambda name: -left_out[name].worth.estimate.value)
    gains = {name: own.flattery.estimate.value for name, own in careless.items()}
    fair, perfect = found.estimates, found.kind.metric.perfect or 0
    flattered = [
        name
        for name in sorted(gains, key=gains.__getitem__, reverse=True)
        if careless[name].flattery.clear and gains[name] > _TRIFLE * abs(fair[name].value - perfect)
    ]
    over_naive = found.verdict.over_naive
    return {
        "words": found.words,
        "failed": list(found.failed),
        "worth": worth,
        "probe": _probe_label(found),
        "useful": [name for name, trial in alone.items() if trial.worth.clear],
        "needed": [name for name in by_loss if left_out[name].worth.clear],
        "harmful": [name for name in by_loss if left_out[name].worth.clear_loss],
        "clock": clock,
        "clock_explains": bool(clock and clock.explains(found.kind.metric)),
        "careless": careless,
        "flattered": flattered,
        "misleading": [n for n in flattered if gains[n] + over_naive[n].estimate.value > 0],
    }


def _input_items(w: Wording, worth: Worth | None, facts: dict[str, Any]) -> Iterator[Item]:
    if not worth or not worth.alone:
        return
    yield w.text("inputs", **facts)
    yield w.text("probe", **facts)

    def of_each(trials: Any) -> list[Trial | None]:
        return [trials.get(name) for name in worth.alone]

    tests = {"alone": ("Gain alone", of_each(worth.alone))}
    if worth.left_out:
        tests["without it"] = ("Loss without it", of_each(worth.left_out))
    names, panels = list(worth.alone), []
    columns: dict[str, Any] = {"Name": names}
    for test, (change, trials) in tests.items():
        gains = [trial.worth.estimate if trial else _ABSENT for trial in trials]
        axis = change.replace(" ", f" in {w.measure} ", 1)
        panels.append(figures.Panel(axis, {"": gains[: figures.MOST_ROWS]}, {"": 0}))
        columns[f"{w.measure} {test}"] = [trial.score.value if trial else None for trial in trials]
        columns[change] = gains
        columns[f"Clear {change.split()[0].lower()}?"] = [
            shown(trial.worth) if trial else "not tried" for trial in trials
        ]
    draw = partial(figures.rows, names[: figures.MOST_ROWS], panels)
    yield Figure(
        "inputs",
        w.text("inputs_figure", most=figures.MOST_ROWS, **facts),
        draw,
        title="What each input is worth",
    )
    digits = w.digits + (not w.is_auc)  # one input's part in an error is often small
    yield Table(
        "input_tests",
        w.text("inputs_table", **facts),
        pd.DataFrame(columns),
        digits,
        title="Tests of each input",
    )


def _careless_items(w: Wording, found: Evaluation, facts: dict[str, Any]) -> Iterator[Item]:
    yield from filter(None, [w.text("careless", **facts), w.text("clock", **facts)])
    if not (names := [name for name in found.verdict.order if name in found.careless]):
        return
    labels = [w.labels[name] for name in names]
    series = {
        "Fair test": [w.estimates[name] for name in names],
        "Random split of rows": [found.careless[name].score for name in names],
    }
    lines = w.naive_line | ({"The clock alone": found.clock.score.value} if found.clock else {})
    most = figures.MOST_ROWS
    panel = figures.Panel(w.axis, {key: own[:most] for key, own in series.items()}, lines, w.limit)
    draw = partial(figures.rows, labels[:most], [panel])
    yield Figure(
        "fair_and_careless", w.text("careless_figure"), draw, title="The fair and the careless test"
    )
    flattery = [found.careless[name].flattery for name in names]
    table = pd.DataFrame({"Method": labels} | series)
    table["Flattered by"] = [gain.estimate for gain in flattery]
    table["Clearly flattered?"] = [shown(gain) for gain in flattery]
    if found.clock:
        table.loc[len(table)] = [
            "The clock alone",
            Estimate(found.clock.score.value),
            _ABSENT,
            _ABSENT,
            "",
        ]
    yield Table("careless_test", w.text("careless_table"), table, w.digits)


def _failure_table(found: Evaluation) -> Table:
    rows = [(found.labels[name], cause) for name, cause in found.failed.items()]
    caption = "These methods are in no result on this page."
    return Table("failed_methods", caption, pd.DataFrame(rows, columns=["Method", "Cause"]))


def _method_table(found: Evaluation) -> Table:
    rows = [
        (found.labels[name], name, _description(method)) for name, method in found.methods.items()
    ]
    frame = pd.DataFrame(rows, columns=["Method", "Short name", "How it works"])
    return Table("methods", "The short name is the one in scores.csv.", frame)


def _description(method: Any) -> str:
    return str(getattr(method, "description", "") or f"{type(method).__name__}, as it was given.")
