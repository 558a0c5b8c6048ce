"""Everything that a run computes, and how runs are ranked."""

from typing import NamedTuple

import pandas as pd

from replications.benchmark.contests import AUC, Contest, Unpaired
from replications.benchmark.events.scoring import Events, as_scores
from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.common import over_seeds
from replications.common.methods import set_apart
from replications.learners.h2o.server import require_java
from replications.tail_biting import ann, baselines, leak_free, protocol
from replications.tail_biting.ann import ALARM_TYPES
from replications.tail_biting.data import both_levels
from replications.tail_biting.ensemble import day_level_combinations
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
    *herds, notes = both_levels(run.data, settings, seed)
    trial, own_level = (
        ann.prepare(herd, settings.discounts.grid, settings.test_controls, seed, runner)[0]
        for herd in herds
    )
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


_SEARCH = (
    "discounts",
    "networks",
    "random_starts",
    "fair_seeds",
    "shifts",
    "events_per_100_pen_days",
)
_RANK_AUC = AUC._replace(name="rank_auc", label="rank AUC")

CONTESTS = (
    Contest(
        "leak_free",
        "Fair test",
        Events("pens with an event", baseline="random"),
        method_settings=(*_SEARCH, "test_controls"),
    ),
    Contest(
        "paper",
        "As published",
        Events("pens with an event", baseline="random", metric=_RANK_AUC),
        method_settings=(*_SEARCH, "test_controls"),
        tasks=("real_life",),
        caveat="An event gets the highest score of three days and a quiet day only its own, so "
        "random scores are expected to beat 0.5.",
    ),
    Contest(
        "paper",
        "As published",
        Unpaired(AUC),
        method_settings=_SEARCH,
        seed_picks_cases=True,
        tasks=tuple(ALARM_TYPES),
        caveat="The best of so many combinations is flattered by having been picked on test pens.",
    ),
)
