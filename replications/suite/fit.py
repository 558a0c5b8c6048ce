"""Fits one method on the user's data and measures its error, to be saved or applied at once."""

import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from replications.benchmark.overlap import Trained
from replications.benchmark.run import Run, Settings
from replications.benchmark.study import Study
from replications.common.article import Item, Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import SELECTED, lessons
from replications.common.running.tasks import Failure, Runner
from replications.suite import sources
from replications.suite.catalogue import build_methods, build_settings, load_study
from replications.suite.config import Config, compose, start_runner
from replications.suite.departures import departures
from replications.suite.output.provenance import provenance
from replications.suite.saved import folder, parts, rates
from replications.suite.saved.learned import Learned
from replications.suite.saved.model import Model, packed


class Outcome(NamedTuple):
    folder: Path
    model: Model
    failures: list[Failure]


def fit(*overrides: str, show_progress: bool = False) -> Outcome:
    """What `herdbench fit` does, with the same `key=value` words."""
    config = compose(overrides, fits=True)
    plan = Plan.of("fit", config)
    if not config.out or config.out.lower().endswith(".csv"):
        raise UserError("Name the model's folder: out=MODEL")
    folder.check_replaceable(out := Path(config.out).expanduser())
    with start_runner(config.parallel, show_progress) as runner:
        model = compute(plan, runner)
    if model.holds_rows:
        print(model.what_it_holds, file=sys.stderr, flush=True)
    return Outcome(model.write(out), model, runner.failures)


def compute(plan: Plan, runner: Runner) -> Model:
    config = plan.config
    by_engine = config.engine == "original" and plan.name in plan.study.predictor.on_h2o
    if by_engine or parts.is_on_h2o(plan.methods):
        raise UserError(
            f"The method {plan.name} runs on H2O here, whose models cannot be saved. Add "
            "engine=fast for the same method without H2O. To keep H2O, give `herdbench predict` "
            "the training data each time, with data.path=PATH."
        )
    if not getattr(plan.methods.get(plan.name), "savable", True):
        raise UserError(
            f"The method {plan.name} cannot be saved, since its library has no lasting format. "
            "Give `herdbench predict` the training data each time, with data.path=PATH."
        )
    with lessons() as taught:
        learned = plan.learn(sources.load_data(plan.study, config), runner)
    asked = config.false_alarms or getattr(plan.settings, "false_alarms", None)
    fitted, by_rate = rates.measured(learned.fitted, asked)
    return packed(learned._replace(fitted=fitted), by_rate, parts.keeping_rows(fitted, taught))


class Plan(NamedTuple):
    """What is checked before any file is read."""

    command: str
    config: Config
    study: Study
    settings: Settings
    name: str
    methods: dict[str, Any]
    """Those that it needs: all, if `name` is a choice among them."""

    @classmethod
    def of(cls, command: str, config: Config) -> Plan:
        if config.data.name == "synthetic":
            raise UserError(
                "Name the data to learn from: data.path=PATH, or data=NAME for a public set. "
                f"{command} never falls back on synthetic data."
            )
        if config.only and len(config.only) > 1:
            raise UserError(f"{command} applies one method, as in only=[{config.only[0]}]")
        study = load_study(config.study_name)
        settings = build_settings(study, config)
        return cls(command, config, study, settings, *_chosen(config, study.predictor.defaults))

    def learn(self, training: Data, runner: Runner) -> Learned:
        command, config, study, settings, name, methods = self
        run = Run(training, settings, methods, config.engine, config.seed, runner)
        fitted = study.predictor.fit(run, name)
        if config.false_alarms:
            fitted = rates.at(fitted, fitted.at_rate(config.false_alarms))
        record = provenance(command, config.words, config, training) | {
            "rows": {table: len(rows) for table, rows in training.tables.items()},
            "failed_tasks": [failure._asdict() for failure in runner.failures],
            "stages": [stage._asdict() for stage in runner.stages],
        }
        return Learned(
            study.name,
            fitted,
            Trained.of(training.tables, study.predictor.input),
            config.data.reading_keys(),
            training.clock,
            _departures(study, config, methods),
            record,
        )


def _chosen(config: Config, defaults: Sequence[str]) -> tuple[str, dict[str, Any]]:
    known = [*config.methods, *[SELECTED] * (SELECTED in defaults)]
    name = (config.only or [name for name in defaults if name in known] or defaults)[0]
    only = None if name == SELECTED and name in known else [name]
    return name, build_methods(config.model_copy(update={"only": only}))


def _departures(study: Study, config: Config, methods: Collection[str]) -> list[Item]:
    changed = [d for d in departures(study, config) if d.key != "only" and d.applies_to(methods)]
    if not changed:
        return [f"Every setting is that of profile=paper. The seed is {config.seed}."]
    headings = ["Setting", "Meaning", "Here", "Default" if study.is_task else "Published"]
    frame = pd.DataFrame(changed).set_axis(headings, axis=1)
    caption = f"Where profile={config.profile} or your keys depart from profile=paper."
    return [Table("departures", caption, frame, source="Settings")]
