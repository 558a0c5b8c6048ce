"""The challenger's fair test: a threshold from the training batches, and the last scored once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.challenger_section import STAGE, Challenge, Matchup
from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.common import over_seeds, paired
from replications.common.methods import CHALLENGER, SELECTED
from replications.common.over_seeds import OverSeeds
from replications.tail_biting import leak_free, results
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.leak_free import FairTest, Judged
from replications.tail_biting.report import fair_report
from replications.tail_biting.report.labels import is_combination, method_label
from replications.tail_biting.settings import TailBitingSettings
from replications.tail_biting.trial import Trial


def challenge(
    challenger: Any, run: Run[TailBitingSettings], trial: Trial, fair: FairTest
) -> Challenge | None:
    if challenger is None:
        return None
    herd, runner, settings = trial.herd, run.runner, run.settings
    seeds = over_seeds.seeds(run.seed, settings.fair_seeds)
    found = leak_free.rival_scores(trial, {CHALLENGER: challenger}, seeds, runner, STAGE)
    daily = {name: scores for name, scores in found.items() if name == CHALLENGER}
    if not (own := leak_free.judge_all(daily, herd, settings.shifts, run.seed, runner, fair.rate)):
        return None
    shown = (FIXED, "+".join(trial.sources))
    rivals = {n: j for n, j in fair.judged.items() if n in shown or not is_combination(n)}
    return Challenge(
        matchups=[Matchup("AUC", _aucs(rivals | own), higher_is_better=True, digits=3)],
        champion=SELECTED,
        label=method_label,
        units="pens",
        rival_stages=leak_free.STAGES,
        rival_work=f"the fair test's {len(seeds)} searches over networks and ensembles",
        items=[
            "These AUCs are on the windows that every method can score, so they may differ from "
            "those above.",
            fair_report.alarms_table("challenger_alarms", own, fair.rate),
        ],
        scores=score_table(results.fair_scores(own)),
        predictions=pd.concat(results.fair_predictions(own, herd)),
    )


def _aucs(judged: Mapping[str, Sequence[Judged]]) -> OverSeeds:
    each = [(name, found.scored) for name, by_seed in judged.items() for found in by_seed]
    columns = [pd.Series(s.score, [s.pen, s.day, s.event]) for _, s in each]
    shared = pd.DataFrame(dict(enumerate(columns))).dropna()
    pen, _, event = (np.asarray(shared.index.get_level_values(level)) for level in range(3))
    return OverSeeds.of(paired.aucs(event, shared, pen), [name for name, _ in each])
