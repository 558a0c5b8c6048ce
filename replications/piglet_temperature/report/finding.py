"""What a run found: the answer, the finding, and the study's row of the index."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from replications.benchmark.matchups import NOT_TESTED, Matchup, Standings, beaten_by, in_words
from replications.benchmark.run import Run
from replications.benchmark.scores import estimates_in
from replications.benchmark.tasks.regression.challenger import MixedModelWithTrees
from replications.common.article import Glance, Headline, Summary
from replications.common.methods import SELECTED
from replications.common.report.claims import Claim
from replications.common.report.words import listed
from replications.piglet_temperature import printed
from replications.piglet_temperature.data import TARGETS
from replications.piglet_temperature.leak_free import KIND
from replications.piglet_temperature.protocol import (
    HEADLINE,
    Evaluation,
    Fit,
    errors_of,
    least_test_errors,
)
from replications.piglet_temperature.report.labels import method_label, short_name, text, texts
from replications.piglet_temperature.results import Results
from replications.piglet_temperature.search import ALGORITHMS
from replications.piglet_temperature.settings import PigletSettings

LINEAR = "least_squares"


def headline_fits(evaluation: Evaluation, target: str) -> list[Fit]:
    """The paper's winning model over the random splits, or else over seeds on the main one."""
    key = evaluation.table3_methods(target).get(printed.best_algorithm(target))
    return evaluation.resplits.get(key, evaluation.refits[key]) if key else []


def _three(values: Iterable[float]) -> str:
    return listed(f"{value:.2f}" for value in values)


@dataclass(frozen=True)
class Finding:
    run: Run[PigletSettings]
    results: Results
    claims: Sequence[Claim]

    @cached_property
    def standings(self) -> Standings:
        matchups, fair = [], self.results.fair
        for number, held_out in enumerate(fair.values()):
            for target, rows in held_out.predictions.items():
                measure = f"{short_name(target).lower()} RMSE (°C) on new {held_out.noun}"
                matchups.append(Matchup(measure, KIND.paired(rows), False, 3, headline=not number))
        units = next((held_out.noun for held_out in fair.values()), "pens")
        if len(fair) > 1:
            units = " or ".join(held_out.noun for held_out in fair.values())
        return Standings(matchups, SELECTED, "the paper's method", method_label, units)

    @cached_property
    def _replicated(self) -> dict[str, Any]:
        evaluation = self.results.evaluation
        fits = [headline_fits(evaluation, target) for target in TARGETS]
        errors = [errors_of(some)[HEADLINE] if some else None for some in fits]
        ids = {printed.claim_id("mape", target) for target in TARGETS}
        verdicts = [claim.verdict for claim in self.claims if claim.id in ids]
        return {
            "printed": _three(map(printed.headline_error, TARGETS)),
            "origin": self.run.data.origin,
            "whose": self.run.data.phrase,
            "ours": any(fits)
            and listed("no result" if e is None else f"{e.mean():.2f}" for e in errors),
            "ranges": listed(f"{e.min():.2f} to {e.max():.2f}" for e in errors if e is not None),
            "repeats": max(map(len, fits)),
            "over": "split" if evaluation.resplits else "seed",
            "agree": verdicts.count("reproduced") + verdicts.count("consistent"),
            "judged": len(verdicts) - verdicts.count("untestable"),
        }

    @cached_property
    def _tested(self) -> dict[str, Any]:
        """`held_out` is None where the paper's search has no result in the fair test."""
        held_out = next(iter(self.results.fair.values()), None)
        if held_out is None or not self.standings.main:
            return {"held_out": None}
        names = (f"{short_name(target).lower()} temperature" for target in TARGETS)
        outcomes = dict(zip(names, self.standings.outcomes(LINEAR), strict=True))
        budget = dict(self.run.settings.fair_test.candidates)
        tried = sum(count for name, count in budget.items() if name in self.run.methods)
        theirs = 3 * printed.count("n_search_glm_rf_gbm") + printed.count("n_search_dnn")
        return {
            "held_out": held_out,
            "rmse": lambda method: _three(
                held_out.metrics[target][method]["rmse"].value for target in TARGETS
            ),
            "too_few": "too few to tell" in outcomes.values(),
            "against": in_words(outcomes, "linear regression"),
            "cut": (tried, theirs) if tried < theirs else None,
        }

    def answer(self) -> str:
        return text("answer", **self._replicated, **self._tested)

    def summary(self) -> Summary:
        agree, judged = self._replicated["agree"], self._replicated["judged"]
        which = "All three" if agree == len(TARGETS) else "Some of its" if agree else "None of its"
        how = "come out again" if self.run.data.own else "are matched on other data"
        verdict = self.standings.verdict({"linear regression": self.standings.outcomes(LINEAR)})
        replication = f"{which} errors {how}" if judged else NOT_TESTED
        return Summary("Gorczyca et al. 2018", replication, False, verdict)

    def glance(self) -> Glance | None:
        if not self.results.fair:
            return None
        methods = estimates_in(self.results.scores, next(iter(self.results.fair)))[TARGETS[0]]
        errors = {method: metrics["rmse"] for method, metrics in methods.items()}
        return self.standings.glance(errors, LINEAR, 2, "linear regression")

    def headline(self) -> Headline:
        return Headline(
            "Machine learning predicts rectal, skin and hair-coat temperature with errors of "
            f"{self._replicated['printed']} %.",
            text("came_out", **self._replicated),
            text("fair_in_brief", whose=self.run.data.phrase, **self._tested),
            beaten_by(self.standings, self.run, MixedModelWithTrees, "a mixed model with trees"),
        )

    def paragraphs(self) -> list[str]:
        evaluation = self.results.evaluation
        if not evaluation.searched:
            return [
                "This run leaves out the paper's algorithms, so it replicates none of its errors."
            ]
        linear = [evaluation.baselines[target, LINEAR].errors for target in TARGETS]
        told = texts(
            "finding",
            **self._replicated,
            ranking=_ranking(evaluation),
            linear=lambda metric: _three(errors[metric] for errors in linear),
        )
        fair = text("fair_finding", **self._tested)
        return [*told, _search(evaluation), fair]


def _ranking(evaluation: Evaluation) -> str:
    entrants = {target: evaluation.table3_methods(target) for target in TARGETS}
    if not evaluation.resplits or any(e.keys() != ALGORITHMS.keys() for e in entrants.values()):
        return ""
    parts = []
    for target, methods in entrants.items():
        best, winners = (
            printed.best_algorithm(target),
            least_test_errors(evaluation.resplits, methods),
        )
        name = short_name(target).lower()
        won = f"{winners.count(best)} of {len(winners)} splits"
        parts.append(f"{won} for {name} temperature ({best})")
    return text("ranking", wins=listed(parts))


def _search(evaluation: Evaluation) -> str:
    picks = [(target, evaluation.best(target)) for target in TARGETS]
    errors = [errors_of(evaluation.shortlist(key))[HEADLINE] for key in picks]
    gap = None
    if all(key in evaluation.runners_up for key in picks):
        winners = [evaluation.winners[key] for key in picks]
        gap = max(winner.runners_up[-1].cv_mse / winner.cv_mse - 1 for winner in winners)
    return text(
        "search",
        drawn=sum(winner.drawn for winner in evaluation.winners.values()),
        picks=listed(method_label(method) for _, method in picks),
        theirs=listed(map(printed.best_algorithm, TARGETS)),
        errors=_three(e[0] for e in errors),
        gap=gap,
        ranges=listed(f"{e.min():.2f} to {e.max():.2f}" for e in errors),
    )
