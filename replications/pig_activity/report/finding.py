"""What a run found, in a few sentences, and its row of the index."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from replications.benchmark.challenger_section import Standings, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Headline
from replications.common.intervals import MIN_UNITS
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.challenger import HerdModel
from replications.pig_activity.report import by_animal
from replications.pig_activity.report.by_animal import ranking
from replications.pig_activity.report.claims import as_printed
from replications.pig_activity.report.errata import printed, what_the_error_needs
from replications.pig_activity.report.labels import PAPER_METHODS, listed, method_label, paragraphs
from replications.pig_activity.results import Evaluation

_WILD = 2  # times the training mean's MAE


def finding(evaluation: Evaluation, methods: Mapping[str, Any], whose: str) -> list[str]:
    whole = as_printed(methods)
    cut = [name for name in evaluation.methods if name in PAPER_METHODS and name not in whole]
    caveat = (
        f" This run cuts or changes the settings of {listed(cut)}, so those results are not the "
        "full methods'."
    )
    return [
        *paragraphs("opening", mae=printed("ensemble_mae_w168"), needs=what_the_error_needs()),
        _published(evaluation, whose) + (caveat if cut else ""),
        *(wild_leaves(evaluation) if getattr(methods.get("lightgb"), "linear", False) else []),
        _fair(evaluation),
        *([diagnostic(evaluation)] if evaluation.settings.diagnostic else []),
    ]


def _published(evaluation: Evaluation, whose: str) -> str:
    table, unit = evaluation.table("paper", "mae"), evaluation.herd.unit
    ranks = ranking(table, evaluation.methods)
    start = f"Under the published protocol on {whose}, at w = {evaluation.window},"
    if ranks.empty:
        return f"{start} no method was fitted for every animal."
    best = ranks.index[0]
    ensemble = ""
    if "ensemble" in ranks.index[1:]:
        place = ranks.index.get_loc("ensemble") + 1
        ensemble = f" The ensemble has {ranks['ensemble']:.4f}, in place {place} of {len(ranks)}."
    return (
        f"{start} the lowest MAE of a method is {ranks[best]:.4f} {unit} ({method_label(best)}), "
        f"against {table['mean'].mean():.4f} for each animal's training mean.{ensemble}"
    )


def wild_leaves(evaluation: Evaluation) -> list[str]:
    """A paragraph, where linear leaves rather than the paper's method may decide the ranking."""
    table = evaluation.table("paper", "mae")
    if not (wild := int((table["lightgb"] > _WILD * table["mean"]).sum())):
        return []
    return paragraphs("wild_leaves", times=_WILD, wild=wild, animals=len(table))


def _fair(evaluation: Evaluation) -> str:
    table = evaluation.table("leak_free", "mae")
    skills = evaluation.means("leak_free", "skill")
    ranks, naive = ranking(table, evaluation.methods), ranking(table, BASELINES)

    def described(name: str) -> str:
        skill = skills[name].text(1, scale=100).replace("-", "−")
        return f"{method_label(name)}, with MAE {table[name].mean():.4f} and skill {skill}"

    method = f"the best method is {described(ranks.index[0])}, and " if len(ranks) else ""
    text = (
        f"In the fair test, {method}the best naive baseline is {described(naive.index[0])}. Skill "
        "is the percentage of the training mean's MAE that is removed"
    )
    animals = len(table)
    if animals < MIN_UNITS:
        return f"{text}. With under {MIN_UNITS} animals, no intervals or tests are given."
    text += ", with its 95 % interval."
    # The smallest p that a signed-rank test can give is 2 / 2**n.
    if len(evaluation.methods) * 2 * 0.5**animals >= by_animal.LEVEL:
        return f"{text} With {animals} animals, no corrected test can reach significance."
    winners = by_animal.winners(by_animal.against_baselines(evaluation, evaluation.window))
    if winners:
        return (
            f"{text} Significantly better than every baseline, after correction: {listed(winners)}."
        )
    return f"{text} After correction, no method is significantly better than every baseline."


def diagnostic(evaluation: Evaluation) -> str:
    shuffled, ordered = (evaluation.table(p, "mae") for p in ("shuffled", "paper"))
    ranks = ranking(shuffled, list(ranking(ordered, evaluation.methods).index))
    if ranks.empty:
        return "The shuffled diagnostic has no method that was fitted for every animal."
    best = ranks.index[0]
    explained = evaluation.means("shuffled", "skill_mse")[best].value
    r_squared = f"{explained:z.2f}".replace("-", "−")
    filled = 1 - np.concatenate([s.measured for s in evaluation.herd.series.values()]).mean()
    (told,) = paragraphs(
        "shuffled_finding",
        method=method_label(best),
        shuffled=ranks[best],
        ordered=ordered[best].mean(),
        r_squared=r_squared,
        filled=filled,
    )
    return told


def headline(run: Run, evaluation: Evaluation, standings: Standings) -> Headline:
    mae = printed("ensemble_mae_w168")
    return Headline(
        f"A stacking ensemble forecasts four hours of activity with an MAE of about {mae} g. No "
        "naive baseline is given.",
        f"Its data are not public. By its printed figures, {what_the_error_needs()}.",
        _fair_in_brief(evaluation, run.data.phrase),
        beaten_by(standings, run, HerdModel, "one LightGBM for all animals"),
    )


def _fair_in_brief(evaluation: Evaluation, whose: str) -> str:
    table = evaluation.table("leak_free", "mae")
    methods, naive = ranking(table, evaluation.methods), ranking(table, BASELINES)
    if "ensemble" not in methods:
        return "The ensemble has no result in this run's fair test."
    return (
        f"On {whose} ({len(table)} animal{'s' * (len(table) > 1)}), the ensemble's MAE is "
        f"{methods['ensemble']:#.3g} {evaluation.herd.unit}, against {naive.iloc[0]:#.3g} for the "
        f"best naive baseline ({method_label(naive.index[0]).lower()})."
    )
