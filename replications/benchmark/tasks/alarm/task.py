"""`task=alarm`, as the suite sees it."""

from dataclasses import replace
from typing import Any, NamedTuple

from replications.benchmark.contests import Contest
from replications.benchmark.datasets.catalogue import sets_for
from replications.benchmark.events.scoring import Events
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.benchmark.tasks.alarm import report
from replications.benchmark.tasks.alarm.calibration import CALIBRATION
from replications.benchmark.tasks.alarm.cases import EVENTS
from replications.benchmark.tasks.alarm.predict import PREDICTOR
from replications.benchmark.tasks.alarm.problem import AlarmProblem, problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate
from replications.benchmark.tasks.layout import SERIES, UNITS
from replications.benchmark.tasks.report.article import article
from replications.common.article import Article
from replications.common.data import Data
from replications.common.methods import is_classifier
from synthetic import alarm as generator


class Results(NamedTuple):
    problem: AlarmProblem
    evaluation: Evaluation
    trade_offs: report.TradeOffs


def suits(method: Any) -> bool:
    return is_classifier(method) or hasattr(method, "alarm_score")


def _check(data: Data, settings: AlarmSettings) -> list[str]:
    task = problem(data, settings)
    return [*task.notes, task.words.split, report.limits(task)[0]]


def _compute(run: Run[AlarmSettings]) -> Results:
    task = problem(run.data, run.settings)
    evaluation = evaluate(task, run)
    return Results(
        task, evaluation, report.trade_offs(task, evaluation.fair, evaluation.verdict.order)
    )


def _report(run: Run[AlarmSettings], results: Results) -> Article:
    task, evaluation, trade_offs = results
    page = article(run, evaluation, report.sections(task, trade_offs, evaluation.labels))
    in_a_barn = report.finding(task, trade_offs, evaluation.labels)
    return replace(page, finding=[*page.finding, *in_a_barn])


TASK = Study(
    name="alarm",
    title="Will this event happen soon?",
    settings=AlarmSettings,
    baselines=("never",),
    schemas=(SERIES, EVENTS, UNITS),
    public_data=sets_for("alarm"),
    check=_check,
    compute=_compute,
    report=_report,
    contests=(
        Contest(
            FAIR,
            "Fair test",
            Events("units", cross_validated=True),
            method_settings=(
                *("sensors", "false_alarms", "event_rate", "unit_name"),
                *("probe", "most_left_out", "width", "difference"),
            ),
        ),
    ),
    predictor=PREDICTOR,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    calibration=CALIBRATION,
)
