"""What a run found: the answer, the finding, and the study's row of the index."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from replications.benchmark.matchups import Matchup, Outcome, Standings, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Glance, Headline, Summary
from replications.common.intervals import MIN_UNITS, Estimate
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.challenger import HerdModel
from replications.pig_activity.data import AGROSCOPE_CATTLE
from replications.pig_activity.protocol import KIND
from replications.pig_activity.report.by_animal import WILD, ranking
from replications.pig_activity.report.claims import as_printed
from replications.pig_activity.report.errata import printed, what_the_error_needs
from replications.pig_activity.report.labels import (
    PAPER_METHODS,
    listed,
    method_label,
    metric_label,
    paragraph,
    paragraphs,
)
from replications.pig_activity.results import Evaluation
from replications.pig_activity.series import STEPS_PER_HOUR


@dataclass(frozen=True)
class Finding:
    run: Run
    evaluation: Evaluation

    @cached_property
    def standings(self) -> Standings:
        """The fair test at the longest window, among the methods that have every animal.

        Without the ensemble, the best of the paper's methods that ran stands for it.
        """
        evaluation = self.evaluation
        rows = evaluation.totals.query(
            f"protocol == 'leak_free' and task == 'w{evaluation.window}'"
        )
        animals = rows.groupby("method")["unit"].transform("nunique")
        rows, unit = rows[animals == len(evaluation.herd.series)], evaluation.herd.unit
        matchups = [
            Matchup(metric_label(name, unit), KIND.paired(rows, name), False, *shown)
            for name, shown in {"mae": (4, True), "mse": (5, False)}.items()
        ]
        theirs = [name for name in matchups[0].methods if name in PAPER_METHODS]
        champion = matchups[0].best(theirs) if theirs and "ensemble" not in theirs else "ensemble"
        called = f"the paper's {'ensemble' if champion == 'ensemble' else method_label(champion)}"
        return Standings(matchups, champion, called, method_label, KIND.units, KIND.baseline)

    @property
    def is_cattle(self) -> bool:
        return self.run.data.name == AGROSCOPE_CATTLE.name

    @property
    def title(self) -> str:
        if self.run.data.origin == "synthetic":
            return ""
        animals = "cattle" if self.is_cattle else "other animals"
        return f"Activity forecasts for Iberian pigs, tested on {animals}"

    @property
    def _animals(self) -> str:
        count = len(self.evaluation.herd.series)
        if self.is_cattle:
            return f"{count} cattle"
        noun = "synthetic pig" if self.run.data.origin == "synthetic" else "other animal"
        return f"{count} {noun}{'s' * (count > 1)}"

    @property
    def _naive(self) -> str:
        return self.standings.matchups[0].best(list(BASELINES))

    @property
    def _is_cut(self) -> bool:
        return self.standings.champion not in as_printed(self.run.methods)

    def _against_naive(self) -> dict[str, Any]:
        standings = self.standings
        errors, outcomes = standings.matchups[0].scores.values, standings.outcomes(self._naive)
        return {
            "outcome": outcomes[0] if outcomes else None,
            "called": standings.called,
            "cut": self._is_cut,
            "error": errors.get(standings.champion),
            "naive": method_label(self._naive).lower(),
            "naive_error": errors[self._naive],
            "unit": self.evaluation.herd.unit,
            "animals": self._animals,
        }

    def answer(self) -> str:
        return paragraph(
            "answer",
            mae=printed("ensemble_mae_w168"),
            hours=self.evaluation.settings.horizon / STEPS_PER_HOUR,
            **self._against_naive(),
        )

    def summary(self) -> Summary:
        outcomes: list[Outcome] = self.standings.outcomes(self._naive)
        verdict = self.standings.verdict({"a naive baseline": outcomes})
        if outcomes and outcomes != ["too few to tell"]:
            who = "" if (name := self.standings.champion) == "ensemble" else method_label(name)
            if who := f"{'Cut-down' * self._is_cut} {who}".strip():
                verdict = f"{who}: {verdict.lower()}"
        return Summary(
            "Divina et al. 2024", "Cannot be checked: the data are not public", True, verdict
        )

    def glance(self) -> Glance | None:
        scores = self.evaluation.scores
        rows = scores.query(
            f"protocol == 'leak_free' and task == 'w{self.evaluation.window}' and metric == 'mae'"
            " and unit == 'all' and horizon.isna()"
        )
        found = rows[["method", *Estimate._fields]].itertuples(index=False)
        errors = {method: Estimate(*values) for method, *values in found}
        return self.standings.glance(errors, self._naive, 3)

    def headline(self) -> Headline:
        mae = printed("ensemble_mae_w168")
        return Headline(
            f"A stacking ensemble forecasts four hours of pigs' activity with an MAE of about "
            f"{mae} g. The paper gives no naive baseline.",
            paragraph("came_out", **what_the_error_needs()),
            paragraph(
                "fair_in_brief",
                whose=self.run.data.phrase,
                count=len(self.evaluation.herd.series),
                cattle=self.is_cattle,
                **self._against_naive(),
            ),
            beaten_by(self.standings, self.run, HerdModel, "one LightGBM for all animals"),
        )

    def paragraphs(self) -> list[str]:
        evaluation, methods = self.evaluation, self.run.methods
        wild = wild_leaves(evaluation) if getattr(methods.get("lightgb"), "linear", False) else []
        return [
            paragraph("opening", mae=printed("ensemble_mae_w168"), **what_the_error_needs()),
            *paragraphs("cattle", animals=self._animals) * self.is_cattle,
            *paragraphs("synthetic") * (self.run.data.origin == "synthetic"),
            _published(evaluation, methods),
            *wild,
            self._fair(),
            *([diagnostic(evaluation)] if evaluation.settings.diagnostic else []),
        ]

    def _fair(self) -> str:
        evaluation, matchup = self.evaluation, self.standings.matchups[0]
        table, skills = evaluation.table("leak_free", "mae"), evaluation.means("leak_free", "skill")
        ranks = ranking(table, evaluation.methods)
        winners = [
            name
            for name in ranks.index
            if all(matchup.outcome(name, baseline) == "better" for baseline in BASELINES)
        ]
        return paragraph(
            "fair_finding",
            best=ranks.index[0] if len(ranks) else None,
            naive=self._naive,
            label=method_label,
            errors=table.mean(),
            gain=lambda name: _below(skills[name].value),
            unit=evaluation.herd.unit,
            too_few=MIN_UNITS if len(table) < MIN_UNITS else None,
            winners=listed(winners),
        )


def _below(skill: float) -> str:
    return f"{100 * abs(skill):.1f} % {'below' if skill >= 0 else 'above'}"


def _published(evaluation: Evaluation, methods: Mapping[str, Any]) -> str:
    table, whole = evaluation.table("paper", "mae"), as_printed(methods)
    cut = [name for name in evaluation.methods if name in PAPER_METHODS and name not in whole]
    return paragraph(
        "published",
        window=evaluation.window,
        hours=evaluation.window / STEPS_PER_HOUR,
        ranks=ranking(table, evaluation.methods),
        label=method_label,
        mean=table["mean"].mean(),
        unit=evaluation.herd.unit,
        cut=listed(cut),
    )


def wild_leaves(evaluation: Evaluation) -> list[str]:
    """A paragraph, where linear leaves rather than the paper's method may decide the ranking."""
    tables = [evaluation.table("paper", "mae", w) for w in evaluation.settings.windows]
    is_wild = pd.concat([table["lightgb"] > WILD * table["mean"] for table in tables], axis=1)
    if not (wild := int(is_wild.any(axis=1).sum())):
        return []
    at_longest = is_wild.iloc[:, -1].any()
    return paragraphs(
        "wild_leaves", times=WILD, wild=wild, animals=len(is_wild), at_longest=at_longest
    )


def diagnostic(evaluation: Evaluation) -> str:
    shuffled, ordered = (evaluation.table(p, "mae") for p in ("shuffled", "paper"))
    ranks = ranking(shuffled, list(ranking(ordered, evaluation.methods).index))
    if ranks.empty:
        return "The shuffled diagnostic has no method that was fitted for every animal."
    best = ranks.index[0]
    explained = evaluation.means("shuffled", "skill_mse")[best].value
    return paragraph(
        "shuffled_finding",
        method=method_label(best),
        shuffled=ranks[best],
        ordered=ordered[best].mean(),
        r_squared=f"{explained:z.2f}".replace("-", "−"),
        filled=1 - np.concatenate([s.measured for s in evaluation.herd.series.values()]).mean(),
    )
