"""A run of the alarm task: its fair test, its page, and how runs are ranked."""

from dataclasses import replace
from typing import Any, NamedTuple

from replications.benchmark.contests import Contest
from replications.benchmark.events.scoring import Events
from replications.benchmark.run import Run
from replications.benchmark.tasks.alarm import report
from replications.benchmark.tasks.alarm.problem import AlarmProblem, problem
from replications.benchmark.tasks.alarm.settings import AlarmSettings
from replications.benchmark.tasks.evaluation import FAIR, Evaluation, evaluate
from replications.benchmark.tasks.report.article import article
from replications.common.article import Article
from replications.common.methods import is_classifier


class Results(NamedTuple):
    problem: AlarmProblem
    evaluation: Evaluation
    trade_offs: report.TradeOffs


def suits(method: Any) -> bool:
    return is_classifier(method) or hasattr(method, "alarm_score")


def compute(run: Run[AlarmSettings]) -> Results:
    task = problem(run.data, run.settings)
    evaluation = evaluate(task, run)
    return Results(
        task, evaluation, report.trade_offs(task, evaluation.fair, evaluation.verdict.order)
    )


def write_up(run: Run[AlarmSettings], results: Results) -> Article:
    task, evaluation, trade_offs = results
    page = article(run, evaluation, report.sections(task, trade_offs, evaluation.labels))
    in_a_barn = report.finding(task, trade_offs, evaluation.labels)
    return replace(page, finding=[*page.finding, *in_a_barn])


CONTESTS = (
    Contest(
        FAIR,
        "Fair test",
        Events("units", cross_validated=True),
        method_settings=(
            *("sensors", "false_alarms", "event_rate", "unit_name"),
            *("probe", "most_left_out", "width", "difference"),
        ),
    ),
)
