"""What a run found, in a few sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from replications.common import intervals
from replications.common.intervals import MIN_UNITS
from replications.pig_activity import by_animal
from replications.pig_activity.baselines import BASELINES
from replications.pig_activity.by_animal import ranking
from replications.pig_activity.evaluation import Evaluation
from replications.pig_activity.report.claims import as_printed
from replications.pig_activity.report.errata import printed, what_the_error_needs
from replications.pig_activity.report.labels import PAPER_METHODS, listed, method_label

_WILD = 2  # times the training mean's MAE


def finding(evaluation: Evaluation, methods: Mapping[str, Any], whose: str) -> list[str]:
    mae = printed("ensemble_mae_w168")
    opening = (
        f"The paper reports that its ensemble forecasts four hours of activity with an MAE of "
        f"about {mae} g. Its data are not public, so this cannot be checked. It gives no naive "
        f"baseline. By its printed figures, {what_the_error_needs()}. "
        "The remarks below list the readings."
    )
    whole = as_printed(methods)
    cut = [name for name in evaluation.methods if name in PAPER_METHODS and name not in whole]
    caveat = (
        f" This run cuts or changes the settings of {listed(cut)}, so those results are not the "
        "full methods'."
    )
    return [
        opening,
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
    return [
        f"LightGB's MAE is over {_WILD} times the training mean's for {wild} of {len(table)} "
        "animals, and an ensemble built on it can inherit that. Its linear leaves can extrapolate "
        "without bound, above all where they were fitted to interpolated gaps, so a few wild "
        "forecasts decide the mean, and its size is erratic. The paper calls for such leaves and "
        "interpolates too, but its gaps may have been short, so this is no evidence against its "
        "results. methods.lightgb.linear=false gives constant leaves."
    ]


def _fair(evaluation: Evaluation) -> str:
    table = evaluation.table("leak_free", "mae")
    skills = 100 * by_animal.skill(table)
    ranks, naive = ranking(table, evaluation.methods), ranking(table, BASELINES)

    def described(name: str) -> str:
        skill = intervals.mean(skills[name]).text(1).replace("-", "−")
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
    explained = by_animal.skill(evaluation.table("shuffled", "mse"))[best].mean()
    r_squared = f"{explained:z.2f}".replace("-", "−")
    filled = 1 - np.concatenate([s.measured for s in evaluation.herd.series.values()]).mean()
    gaps = (
        f"The {100 * filled:.0f} % of steps that are interpolated are scored too, and those easy "
        "targets raise it. "
    )
    return (
        "As a diagnostic, the overlapping rows were also shuffled before the split, which leaks "
        f"test values into training. The lowest MAE is then {ranks[best]:.4f} "
        f"({method_label(best)}, which has {ordered[best].mean():.4f} in time order). Its R² "
        f"against the training mean is {r_squared}. {gaps if filled >= 0.02 else ''}The paper "
        "says that it split in time order, and this is no evidence that it did not."
    )
