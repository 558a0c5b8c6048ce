"""The challenger's fair test, on the same herds and quarters as the other forecasters."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from replications.benchmark.challenger_section import STAGE, Challenge, Matchup
from replications.benchmark.run import Run
from replications.benchmark.scores import score_table
from replications.common import paired
from replications.common.article import Table
from replications.common.methods import CHALLENGER
from replications.herd_productivity import leak_free, results
from replications.herd_productivity.leak_free import FairTest
from replications.herd_productivity.records import TRAITS, Records
from replications.herd_productivity.report.labels import method_label
from replications.herd_productivity.settings import HerdSettings


def challenge(
    challenger: Any, run: Run[HerdSettings], records: Mapping[str, Records], fair: FairTest
) -> Challenge | None:
    if challenger is None:
        return None
    options = run.settings.fair_test.model_dump()
    both = leak_free.fair_test(
        records, {CHALLENGER: challenger}, **options, seed=run.seed, runner=run.runner, title=STAGE
    )
    keys = [key for key in both.held_out if key[1] == CHALLENGER]
    own = FairTest(*({key: part[key] for key in keys} for part in both))
    errors, densities = [], []
    for trait in own.traits:
        rows = {m: r for (t, m), r in (fair.held_out | own.held_out).items() if t == trait}
        herd, (label, _, unit, digits) = rows[CHALLENGER]["herd"], TRAITS[trait]
        squares = pd.DataFrame({m: (r["truth"] - r["mean"]) ** 2 for m, r in rows.items()})
        rmse = paired.ratios(squares.groupby(herd).sum(), herd.groupby(herd).size(), root=True)
        logs = pd.DataFrame({m: leak_free.log_density(r) for m, r in rows.items()})
        log_score = paired.means(logs.groupby(herd).mean())
        rmse, log_score = rmse.cross_validated(), log_score.cross_validated()
        errors.append(Matchup(f"RMSE for {label.lower()} ({unit})", rmse, False, digits + 1))
        densities.append(
            Matchup(f"log score for {label.lower()}", log_score, True, 3, headline=False)
        )
    if not errors:
        return None
    return Challenge(
        matchups=errors + densities,
        champion="network",
        label=method_label,
        units="herds",
        rival_stages=(leak_free.STAGE,),
        rival_work="the other forecasters in the same test, each network with its choice by BIC",
        items=[_coverage(own)],
        scores=score_table(results.forecast_scores("leak_free", own)),
        predictions=results.predictions(own, records),
    )


def _coverage(own: FairTest) -> Table:
    rows = [(TRAITS[t].label, own.metrics[t, CHALLENGER]["coverage"]) for t in own.traits]
    caption = "How many held-out reports lie inside the challenger's own 95 % intervals."
    return Table("challenger_coverage", caption, pd.DataFrame(rows, columns=["Trait", "Share"]))
