"""Everything that a run computes, and whether a user's data are enough for it."""

from typing import NamedTuple

import pandas as pd

from replications.benchmark.events.scoring import as_scores
from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.common import over_seeds
from replications.common.data import Data
from replications.common.methods import set_apart
from replications.common.running.tasks import Runner
from replications.learners.h2o.server import require_java
from replications.tail_biting import ann, baselines, leak_free, protocol
from replications.tail_biting.data import assemble
from replications.tail_biting.ensemble import day_level_combinations
from replications.tail_biting.herd import at_own_level
from replications.tail_biting.scoring import ByDay, as_windows
from replications.tail_biting.settings import TailBitingSettings
from replications.tail_biting.windows import DAY_LEVEL


class Results(NamedTuple):
    trial: ann.Trial
    notes: list[str]
    published: protocol.Evaluation
    fair: leak_free.FairResults
    unscored: list[str]
    """The combinations and rivals that the fair test has no result for."""

    def scores(self) -> pd.DataFrame:
        fair = as_scores("leak_free", DAY_LEVEL, self.fair.metrics)
        return score_table([*protocol.published_scores(self.published), *fair])

    def predictions(self) -> pd.DataFrame:
        published = protocol.published_predictions(self.published, self.trial.herd)
        return pd.concat([*published, as_windows(self.fair.predictions)], ignore_index=True)


def compute(run: Run[TailBitingSettings]) -> Results:
    settings, networks, seed, runner = run.settings, run.settings.networks, run.seed, run.runner
    if run.engine == "original":
        require_java()
    trial, own_level, notes = _trials(run.data, settings.discounts.grid, settings, seed, runner)
    search, (methods, _) = networks.search(run.engine), set_apart(run.methods)
    rivals = baselines.daily_scores(trial, methods, leak_free.event_folds(trial.herd), seed, runner)
    published = protocol.evaluate(
        trial,
        search,
        folds=networks.folds,
        starts=settings.random_starts,
        rivals=rivals,
        seed=seed,
        runner=runner,
    )
    seeds = over_seeds.seeds(seed, settings.fair_seeds)
    trials = ann.rematched(own_level, settings.test_controls, seeds)
    kind = ByDay.of(trial.herd, settings.shifts, seed, settings.events_per_100_pen_days)
    test = leak_free.LastBatch(own_level, leak_free.choose(trials, search, runner), kind)
    fair = leak_free.judge(test, list(test.held_out(run.methods, run)), runner)
    expected = [*day_level_combinations(trial.sources), *rivals]
    return Results(trial, notes, published, fair, [n for n in expected if n not in fair.metrics])


def check(data: Data, settings: TailBitingSettings) -> list[str]:
    # Which pens and days can be used does not depend on the discount, so one will do.
    return _trials(data, settings.discounts.grid[:1], settings, 0, Runner())[2]


def _trials(
    data: Data, discounts: list[float], settings: TailBitingSettings, seed: int, runner: Runner
) -> tuple[ann.Trial, ann.Trial, list[str]]:
    """As published and at the pens' own level, with notes on what is left out."""
    herd, notes = assemble(data)
    (trial, more), (own_level, fewer) = (
        ann.prepare(each, discounts, settings.test_controls, seed, runner)
        for each in (herd, at_own_level(herd))
    )
    more += [f"In the fair test: {note}" for note in fewer if note not in more]
    return trial, own_level, notes + more
