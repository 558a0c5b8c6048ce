"""Applies a method to new data: a saved model, or one that is fitted for the occasion."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from replications.common import reading
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.reading import clocks, identifiers
from replications.common.running.tasks import Failure, Runner
from replications.common.tables.schema import refuse
from replications.suite import sources
from replications.suite.config import compose, start_runner
from replications.suite.output import folders
from replications.suite.predictions import Predictions, checked_file, page_folder
from replications.suite.saved import outcome
from replications.suite.saved.model import load
from replications.suite.saved.request import Request, names_model

if TYPE_CHECKING:
    from replications.suite.config import Config
    from replications.suite.fit import Plan


class Outcome(NamedTuple):
    file: Path
    page: Path
    rows: pd.DataFrame
    summary: list[str]
    failures: list[Failure]


def predict(*overrides: str, show_progress: bool = False) -> Outcome:
    """What `herdbench predict` does, with the same `key=value` words."""
    if names_model(overrides):
        return _from_model(overrides, show_progress)
    plan = planned(config := compose(overrides, fits=True))
    file = checked_file(config.out)
    with start_runner(config.parallel, show_progress) as runner:
        return _written(compute(plan, runner), file, runner)


def _from_model(words: Sequence[str], show_progress: bool) -> Outcome:
    asked = Request.of(words)
    file = checked_file(asked.out)
    if file.resolve().is_relative_to(Path(asked.model).expanduser().resolve()):
        raise UserError(f"out: {file} lies inside the model's folder. Choose another place.")
    model = load(asked.model, asked.trusted)
    asked.check_subject(model.learned.study.subject)
    if asked.state:
        _check_apart(Path(asked.state).expanduser(), [file, page_folder(file), Path(asked.model)])
    with (
        start_runner(asked.parallel, show_progress) as runner,
        model.applied(asked.input, asked.state, asked.rate, asked.keys, page_folder(file)) as found,
    ):
        result = model.described(found, shlex.join(["herdbench", "predict", *words]))
        return _written(result, file, runner)


def _check_apart(state: Path, replaced: Sequence[Path]) -> None:
    for place in replaced:
        if state.resolve().is_relative_to(place.expanduser().resolve()):
            raise UserError(f"state: {state} would be replaced with {place}. Choose another place.")


def _written(result: Predictions, file: Path, runner: Runner) -> Outcome:
    page = result.write(file, result.record, runner)
    return Outcome(file, page, result.rows, result.summary, result.failures)


def planned(config: Config) -> Plan:
    from replications.suite.fit import Plan  # which a saved model has no need of

    plan = Plan.of("predict", config)
    if not config.input:
        raise UserError("Name the new data: input=PATH")
    return plan


def compute(plan: Plan, runner: Runner) -> Predictions:
    """Draws nothing, and writes only to the runner's cache."""
    training, new = _load(plan)
    learned = plan.learn(training, runner)
    found = plan.study.predictor.apply(learned.fitted, new)
    return outcome.predictions(learned, found, new, learned.record)


def _load(plan: Plan) -> tuple[Data, Data]:
    """Training data and input, with the problems of both at once."""
    study, config, schemas = plan.study, plan.config, plan.study.predictor.input
    path = config.data.path
    old = [sources.read_files(study, config, "data.path", study.schemas)] if path else []
    # On the training data's clock, since a model may have learned the hours of the day.
    new = sources.read_files(study, config, "input", schemas, old[0].clock if old else None)
    refuse(reading.problems_of([*old, new], sources.file_options(study, config)))
    if old and (old[0].clock is None) != (new.clock is None):
        raise UserError(
            f"Only one of data.path and input gives UTC offsets for its times; {clocks.REMEDY}."
        )
    if config.out:
        read = [file for found in [*old, new] for file in found.paths]
        folders.check_apart(page_folder(Path(config.out).expanduser()), read)
    if path:
        training = sources.as_data(study, old[0], path)
    else:
        training = sources.load_data(study, config.model_copy(update={"input": None}))
    new.notes += identifiers.shared_names(new.tables, training.tables, schemas)
    return training, sources.as_data(study, new, str(config.input))
