"""The challenger's fair test, on the same cows and windows as the other alarms."""

from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.challenger_section import STAGE, Challenge, Matchup
from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.calving import leak_free, results
from replications.calving.challenger import OwnBaseline
from replications.calving.leak_free import FairTest
from replications.calving.public_data import BORCHERS2017
from replications.calving.records import Records
from replications.calving.report import fair_report
from replications.calving.report.labels import method_label
from replications.calving.settings import CalvingSettings
from replications.common import paired
from replications.common.methods import CHALLENGER

_SEEN = (
    "We had these cows in view when we chose how to set a cow against her own level, so the scores "
    "of all methods that do so may be a little high. A new herd would be a better test."
)


def challenge(
    challenger: Any, run: Run[CalvingSettings], records: Records, fair: FairTest | None
) -> Challenge | None:
    if challenger is None or fair is None:
        return None
    options = run.settings.fair_options
    own = leak_free.fair_test(
        records, {CHALLENGER: challenger}, **options, seed=run.seed, runner=run.runner, title=STAGE
    )
    if own is None or CHALLENGER not in own.held_out:
        return None
    own = own._replace(
        held_out={CHALLENGER: own.held_out[CHALLENGER]},
        metrics={CHALLENGER: own.metrics[CHALLENGER]},
        shuffled=own.shuffled[[CHALLENGER]],
    )
    held_out = fair.held_out | own.held_out
    scores = pd.DataFrame({name: result.scores[fair.scored] for name, result in held_out.items()})
    cow = records.cow_numbers[np.nonzero(fair.scored)[0]]
    aucs = paired.aucs(records.calving[fair.scored], scores, cow).cross_validated()
    was_seen = run.data.name == BORCHERS2017.name and isinstance(challenger, OwnBaseline)
    return Challenge(
        matchups=[Matchup("AUC", aucs, higher_is_better=True, digits=3)],
        champion="hmm",
        label=method_label,
        units="cows",
        rival_stages=(leak_free.STAGE,),
        rival_work="the other alarms in the same test (the paper has no search)",
        items=[
            fair_report.alarms_table(own, "challenger_alarms"),
            f"On shuffled counts its AUC is {results.shuffled_auc(own, CHALLENGER).text()}.",
        ],
        doubts=[*fair_report.doubts(own), *[_SEEN] * was_seen],
        scores=score_table(results.fair_scores(own)),
        predictions=pd.concat(results.fair_predictions(own, records)),
    )
