"""Everything that a run computes, and how runs are ranked."""

from typing import NamedTuple

import pandas as pd

from replications.benchmark.contests import Contest, Metric, Unpaired
from replications.benchmark.events.scoring import Events
from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.calving import protocol
from replications.calving.data import align, testable_records
from replications.calving.leak_free import FairResults, HeldOutCows, fair_test
from replications.calving.printed_heifer import WorkedExample, worked_example
from replications.calving.records import Records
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
    records, notes = testable_records(data, settings)
    return HeldOutCows.of(records, settings), notes


_SENSITIVITY = Metric("sensitivity_correct", "sensitivity", higher_is_better=True, perfect=1)

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Events("cows", cross_validated=True),
        method_settings=(
            "decoding_hours",
            "train_share",
            "splits",
            "stay_days",
            "fair_test.shuffles",
        ),
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(_SENSITIVITY, "never", "cows"),
        method_settings=("splits", "stay_days", "fair_test.shuffles", "fair_test.folds"),
        seed_picks_cases=True,
        caveat="This sensitivity counts every rightly labelled interval as a true positive, and "
        "no false alarm as a miss, so a high value does not make a good alarm.",
    ),
)
