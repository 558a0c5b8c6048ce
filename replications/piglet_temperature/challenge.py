"""The challenger's fair test, on the same held-out pens and days as the nested search."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.challenger_section import STAGE, Challenge, Matchup
from replications.benchmark.run import Run
from replications.benchmark.scores import Score, score_table
from replications.common import intervals, paired
from replications.common.article import Item, Table
from replications.common.intervals import Estimate
from replications.common.methods import CHALLENGER
from replications.common.over_seeds import OverSeeds
from replications.common.running.tasks import Runner, Task
from replications.piglet_temperature import leak_free, results
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.data import TARGETS
from replications.piglet_temperature.grouped import held_out_with_sd
from replications.piglet_temperature.leak_free import SELECTED, HeldOut
from replications.piglet_temperature.report.labels import method_label, short_name
from replications.piglet_temperature.settings import PigletSettings

_Z95 = 1.959964


def hold_out(
    rows: pd.DataFrame, challenger: Any, settings: PigletSettings, seed: int, runner: Runner
) -> dict[str, dict[str, pd.DataFrame]]:
    """By protocol and target, each row's `mean` and `sd`. Empty if a task failed."""
    folds: dict[str, list[np.ndarray]] = {}
    for protocol, held, _ in leak_free.outer_folds(rows, settings, seed):
        folds.setdefault(protocol, []).append(held)
    tasks = {
        (CHALLENGER, protocol, target): Task(
            partial(held_out_with_sd, challenger, rows, target, masks, seed)
        )
        for protocol, masks in folds.items()
        for target in TARGETS
    }
    done = runner.run(STAGE, tasks, optional=True)
    if len(done) < len(tasks):
        return {}
    return {protocol: {t: done[CHALLENGER, protocol, t] for t in TARGETS} for protocol in folds}


def challenge(
    challenger: Any, run: Run[PigletSettings], rows: pd.DataFrame, fair: Mapping[str, HeldOut]
) -> Challenge | None:
    if challenger is None:
        return None
    if not (said := hold_out(rows, challenger, run.settings, run.seed, run.runner)):
        return None
    matchups, own, coverage = [], {}, {}
    for number, (protocol, held_out) in enumerate(fair.items()):
        groups = held_out.groups
        own[protocol] = held_out._replace(by_seed={}, metrics={})
        for target, forecast in said[protocol].items():
            truth = rows[target].to_numpy()
            everyone = leak_free.side_by_side(held_out.by_seed[target])
            everyone[CHALLENGER] = forecast["mean"]
            metrics = leak_free.measure(truth, everyone[[CHALLENGER, *BASELINES]], groups)
            own[protocol].by_seed[target] = [everyone[[CHALLENGER]]]
            own[protocol].metrics[target] = {CHALLENGER: metrics[CHALLENGER]}
            errors = everyone.sub(truth, axis=0)
            squares = pd.DataFrame(errors.to_numpy() ** 2).groupby(groups)
            measure = f"{short_name(target).lower()} RMSE (°C) on new {held_out.noun}"
            rmse = paired.ratios(squares.sum(), squares.size(), root=True).cross_validated()
            means = OverSeeds.of(rmse, list(everyone))
            matchups.append(Matchup(measure, means, False, digits=3, headline=not number))
            if forecast["sd"].notna().all():
                inside = (errors[CHALLENGER].abs() <= _Z95 * forecast["sd"]).groupby(groups)
                coverage[protocol, target] = intervals.proportion(
                    inside.sum(), inside.size(), cross_validated=True
                )
    covered = [Score(*key, CHALLENGER, "coverage", share) for key, share in coverage.items()]
    nouns = [held_out.noun for held_out in fair.values()]
    return Challenge(
        matchups=matchups,
        champion=SELECTED,
        label=method_label,
        units=f"held-out {' or '.join(nouns)}",
        rival_stages=leak_free.STAGES,
        rival_work=f"the nested search and its refits, with {run.settings.fair_test.seeds} seeds",
        items=_coverage(coverage, said, fair),
        scores=score_table([*results.fair_scores(rows, own), *covered]),
        predictions=pd.concat(results.fair_predictions(rows, own)),
    )


def _coverage(
    coverage: Mapping[tuple[str, str], Estimate],
    said: Mapping[str, Mapping[str, pd.DataFrame]],
    fair: Mapping[str, HeldOut],
) -> list[Item]:
    rows = [
        {
            "Held out": fair[protocol].noun,
            "Temperature": short_name(target),
            "Mean half-width (°C)": _Z95 * said[protocol][target]["sd"].mean(),
            "Share inside": share,
        }
        for (protocol, target), share in coverage.items()
    ]
    caption = "How many held-out readings lie inside the challenger's own 95 % intervals."
    return [Table("challenger_coverage", caption, pd.DataFrame(rows), 2)] if rows else []
