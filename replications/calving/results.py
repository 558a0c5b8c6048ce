"""Everything that a run computes, and whether a user's data are enough for it."""

from typing import NamedTuple

import pandas as pd

from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.calving import protocol
from replications.calving.data import align
from replications.calving.leak_free import FairResults, HeldOutCows, fair_test
from replications.calving.printed_heifer import WorkedExample, worked_example
from replications.calving.records import MIN_COWS, Records
from replications.calving.settings import CalvingSettings
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.methods import set_apart


class Results(NamedTuple):
    records: Records
    notes: list[str]
    example: WorkedExample
    published: protocol.Evaluation
    fair: FairResults | None

    def scores(self) -> pd.DataFrame:
        fair = self.fair.scores() if self.fair else []
        return score_table([*protocol.published_scores(self.published), *fair])

    def predictions(self) -> pd.DataFrame:
        fair = [self.fair.predictions.drop(columns="record")] if self.fair else []
        return pd.concat(protocol.published_predictions(self.published) + fair, ignore_index=True)


def compute(run: Run[CalvingSettings]) -> Results:
    settings, seed, runner = run.settings, run.seed, run.runner
    if settings.decoding_hours >= settings.window_hours:
        raise UserError("study.decoding_hours must be less than study.window_hours.")
    records, notes = align(run.data, settings.window_hours, settings.calving_hours)
    test, (rivals, _) = HeldOutCows.of(records, settings), set_apart(run.methods)
    published = protocol.evaluate(
        records,
        decoding_hours=settings.decoding_hours,
        train_share=settings.train_share,
        splits=settings.splits,
        seed=seed,
        runner=runner,
    )
    published = protocol.with_rivals(published, records, rivals, test.trailing_hours, seed, runner)
    fair = fair_test(test, run.methods, settings.fair_test.shuffles, run)
    return Results(records, notes, worked_example(), published, fair)


def testable(data: Data, settings: CalvingSettings) -> tuple[HeldOutCows, list[str]]:
    """The fair test of these data, and notes on what is left out."""
    records, notes = align(data, settings.window_hours, settings.calving_hours)
    if (test := HeldOutCows.of(records, settings)).cows < MIN_COWS:
        raise UserError(
            f"{data.file('postures')}: the fair test needs {MIN_COWS} cows whose counts start over "
            f"{test.trailing_hours + settings.calving_hours:g} h before calving, and there are "
            f"{test.cows}. Add cows, or lower study.fair_test.trailing_hours."
        )
    return test, notes


def check(data: Data, settings: CalvingSettings) -> list[str]:
    return testable(data, settings)[1]
