"""What a run found: the answer, the finding, and the study's row of the index."""

from collections.abc import Mapping

from replications.benchmark.matchups import Standings, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Headline, Summary
from replications.common.intervals import Estimate
from replications.common.report.words import listed
from replications.herd_productivity.challenger import JointRegression
from replications.herd_productivity.leak_free import REFERENCE
from replications.herd_productivity.printed_network import (
    RESIDUAL_SDS,
    expected_rmse,
    gain_over_mean,
    printed_network,
    range_of_gains,
)
from replications.herd_productivity.protocol import Selection
from replications.herd_productivity.records import TRAITS, why_no_fair_test
from replications.herd_productivity.report.labels import MODELS, method_label, text, texts
from replications.herd_productivity.results import Results

ByTrait = Mapping[str, Mapping[str, Mapping[str, Estimate]]]
"""Scores by trait, method and metric."""


def _against_the_mean(fair: ByTrait, standings: Standings) -> str:
    """On the first trait for which the fitted network has a result. Empty without one."""
    for trait, methods in fair.items():
        if "relative_rmse" in (metrics := methods.get("network", {})):
            return text(
                "against_the_mean",
                trait=TRAITS[trait].label.lower(),
                gain=100 * (1 - metrics["relative_rmse"].value),
                outcome=standings.outcomes(REFERENCE)[0],
            )
    return ""


def answer(run: Run, fair: ByTrait, standings: Standings) -> str:
    synthetic, result = run.data.origin == "synthetic", _against_the_mean(fair, standings)
    return text("answer", gains=range_of_gains, synthetic=synthetic, result=result)


def summary(standings: Standings) -> Summary:
    verdict = standings.verdict({"a four-quarter mean": standings.outcomes(REFERENCE)[:1]})
    return Summary("Blog post 2007", "An illustration, with no result to check", True, verdict)


def headline(run: Run, fair: ByTrait, standings: Standings) -> Headline:
    result = _against_the_mean(fair, standings)
    return Headline(
        text("paper_claims"),
        text("replication", gains=range_of_gains),
        f"On {run.data.phrase}, {result}"
        if result
        else "The fitted network has no result in this run's fair test.",
        beaten_by(standings, run, JointRegression, "a regression on all three traits"),
    )


def finding(results: Results, fair: ByTrait, sd: float, whose: str) -> list[str]:
    net = printed_network(sd)
    level, report = (expected_rmse(net, node)["network"] for node in ("DGFuture", "DGNext"))
    assumed = {"sd": sd, "level": level, "report": report, "gain": gain_over_mean(sd)}
    untested = f"There is no fair test: {why_no_fair_test(results.records)}"
    return [
        *texts("finding", sds=RESIDUAL_SDS, gains=range_of_gains, **assumed),
        f"For daily gain, the source selects {MODELS['slope']}. On {whose}, the same criterion "
        f"(BIC) selects a model for each trait. "
        + " ".join(_choice(*selection) for selection in results.selections.items()),
        _fair_finding(fair) if fair else untested,
    ]


def _choice(trait: str, selection: Selection) -> str:
    best, notes = selection.best, []
    if selection.best_sas.model != best.model:
        notes.append(f"SAS's form of BIC selects {MODELS[selection.best_sas.model]}")
    if best.convergence.boundary:
        notes.append(f"the fit lies at a boundary: {listed(best.convergence.boundary)}")
    if not all(fit.convergence.converged for fit in selection.fits.values()):
        notes.append("not every candidate model converged")
    aside = f" ({'; '.join(notes)})" if notes else ""
    return f"{TRAITS[trait].label} gets {MODELS[best.model]}{aside}."


def _fair_finding(fair: ByTrait) -> str:
    trait = next(iter(fair))
    method, metrics = next(iter(fair[trait].items()))
    return text(
        "fair_finding",
        method=method_label(method),
        trait=TRAITS[trait],
        metrics=metrics,
        mean=fair[trait].get(REFERENCE) if method != REFERENCE else None,
    )
