"""The report: its headline, its finding, and the order of its parts."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

from replications.benchmark.challenger_section import Matchup, Standings, beaten_by, with_challenger
from replications.benchmark.run import Run
from replications.common.article import SCHEMATIC, Article, Figure, Headline, Item, Section
from replications.common.methods import CHALLENGER, SELECTED
from replications.common.report.claims import Claim
from replications.tail_biting import roc
from replications.tail_biting.ann import Trial
from replications.tail_biting.challenger import CalibratedLogistic
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.herd import WARNING_DAYS
from replications.tail_biting.leak_free import FairResults
from replications.tail_biting.protocol import DayLevel, Evaluation, mean_auc, over_starts
from replications.tail_biting.report import fair_report, figures, printed, tables
from replications.tail_biting.report.claims import claims
from replications.tail_biting.report.errata import errata, remarks
from replications.tail_biting.report.labels import is_combination, method_label
from replications.tail_biting.report.printed import FOUR_SENSORS, Detections
from replications.tail_biting.results import Results

READINGS = (
    "The supplement and the figure images were not available. Tables S1 to S7 and the figures "
    "follow the paper's descriptions of them.",
    "The mixed model has a random intercept for each pen, and time starts at midnight. The "
    "filter's first covariance is that between the pens' own coefficients. A missing hour updates "
    "nothing, and discounting pauses once a long gap has made the state all but unknown.",
    "The paper chooses the discount by RMSE and by MAE. Here RMSE decides, and Table S1 gives "
    "both. V is then set so that the standardised errors have a variance of 1, and is given as a "
    "percentage of the mean on the modelled scale.",
    "The summaries of the raw water data are taken after the square root. Quartiles are R's "
    "default, and predictors are standardised on each network's training rows.",
    "The network library is not named, but the activations are H2O's, so its defaults are used: "
    "10 epochs of ADADELTA and a dropout of 0.5. The paper lists the settings that it tuned, and "
    "the epochs are not among them. Early stopping, which follows the clock, is off.",
    "The paper gives no seed, so each chosen network is trained again from other random starts. "
    "Verdicts use the mean over starts, and their tolerances cover the spread. The search is not "
    "repeated, so the luck in its choice of architecture is left out.",
    "The paper counts 24 architectures, which its grid gives if both layers share one size ratio. "
    "Layer sizes are rounded, and ties go to the one with fewer weights.",
    "A day needs all 24 hours. Between pens, a pen or pair that lacks a day is dropped. By day, an "
    "event is scored on whichever of its three days exist.",
    "Controls are matched on batch, straw and space, not on tail, and are seen on the event "
    "pen's dates. They may serve several event pens, and a lone one serves in both training sets.",
    "A network's threshold and rates for the ensemble come from the pairs that it was trained on, "
    "not from the cross-validation. Rates are kept between 0.01 and 0.99.",
    "The ensembles are every ordered subset of the sensors, with FIXED last. Between pens they "
    "join each network's highest day; by day they join that day's scores. FIXED's thresholds are "
    "the training sets', and between pens it gives the probability of the event's week.",
    "By day, the 13 printed combinations are scored, whether or not they beat chance between "
    "these pens. Table 3 says which do.",
    "The AUC follows the source of R's MESS::auc at its defaults: trapezoids between the points "
    "that the thresholds give, with ties averaged and no corners added.",
    "A score at the threshold is an alarm, and the lowest of equally good thresholds is taken.",
    "By day, repeat events count, and days 0 and +1 are no-event days in Table 3.",
)


def article(run: Run, results: Results) -> Article:
    trial, notes, published, everyone, unscored = results
    fair = everyone.only(everyone.metrics.keys() - {CHALLENGER})
    shown = (FIXED, "+".join(everyone.test.trial.sources))
    rivals = everyone.only([n for n in everyone.metrics if n in shown or not is_combination(n)])
    matchups = (
        [Matchup.of(everyone.test.kind, rivals.predictions)] if CHALLENGER in rivals.metrics else []
    )
    standings = Standings(matchups, SELECTED, method_label, "pens")
    verdicts = claims(trial, published, run.data.origin == "synthetic")
    left_out = (
        "Left out wherever their sensors share no complete days before an event: "
        f"{', '.join(map(method_label, unscored))}."
    )
    replication = Article(
        headline=headline(run, verdicts, fair, standings),
        finding=finding(trial, published, fair, run.data.phrase),
        claims=verdicts,
        exhibits=exhibits(trial, published),
        fair_test=fair_report.items(published, fair),
        further=[Section("Remarks on the paper", remarks())],
        errata=errata(),
        readings=READINGS,
        data_notes=notes + [left_out] * bool(unscored),
        scores=results.scores(),
        predictions=results.predictions(),
    )
    items: list[Item] = [
        "These AUCs are on the windows that every method can score, so they may differ from "
        "those above.",
        fair_report.alarms_table("challenger_alarms", everyone.only([CHALLENGER])),
    ]
    return with_challenger(replication, run, standings, items)


def headline(
    run: Run, checked: Sequence[Claim], fair: FairResults, standings: Standings
) -> Headline:
    aucs, verdicts = printed.table3()["auc"], Counter(claim.verdict for claim in checked)
    # The best of an event's independent random scores against a quiet day's single one.
    noise = WARNING_DAYS / (WARNING_DAYS + 1)
    return Headline(
        "Networks on water use and pen temperature warn of tail biting: an AUC above "
        f"{printed.value('pen_level_auc_lower'):.2f} between pens, and of {aucs.min():.2f} to "
        f"{aucs.max():.2f} by day.",
        f"Of {verdicts['reproduced'] + verdicts['differs']} checks on the printed numbers, "
        f"{verdicts['reproduced']} agree. By day only, an event gets three days to raise an alarm "
        f"and a quiet day one, so chance is above 0.5: {noise:.2f} if days are independent, and "
        "less if they are alike.",
        fair_report.headline(fair, run.data.phrase),
        beaten_by(standings, run, CalibratedLogistic, "one logistic regression"),
    )


def _leading(trial: Trial, evaluation: Evaluation) -> str:
    """All sensors together, as in Figure 4, or the first combination that could be scored."""
    together = "+".join(trial.sources)
    return together if together in evaluation.day_level else next(iter(evaluation.day_level))


def finding(trial: Trial, evaluation: Evaluation, fair: FairResults, whose: str) -> list[str]:
    name = _leading(trial, evaluation)
    aucs, starts = printed.table3()["auc"], evaluation.days(name)
    found = over_starts(start.performance.rank_auc for start in starts)
    chance = over_starts(start.chance.rank_auc for start in starts)
    return [
        "Between pens, the paper's best ensembles have an AUC above "
        f"{printed.value('pen_level_auc_lower'):.2f}. Event and control pens get equal windows "
        "there, so chance is 0.5, though those ensembles were picked on the test batch. By day its "
        f"AUCs are {aucs.min():.3f} to {aucs.max():.3f}, and it compares them with 0.5 too. But an "
        "event gets three days to raise an alarm and a quiet day gets one, so scores that know "
        f"nothing expect {WARNING_DAYS / (WARNING_DAYS + 1):.2f} if days are independent, and less "
        f"where a pen's days are alike: {chance.value:.2f} for the networks on {whose}. The "
        "paper's own chance level is not known.",
        _printed_detections(),
        f"Under that protocol on {whose}, {method_label(name)} has a rank AUC of {found.text()}: "
        f"the mean, lowest and highest of {len(starts)} random starts. The paper's way of "
        "computing the AUC, which covers only the part of the ROC curve that its thresholds reach, "
        f"gives {_against_chance(starts)}.",
        fair_report.finding(fair),
    ]


def _printed_detections() -> str:
    """For the three models that the paper's discussion singles out."""
    sentences = []
    for name, label in [
        (FOUR_SENSORS, "All four sensors"),
        ("wf+af", "water flow with drinker activations"),
        ("wf", "water flow alone"),
    ]:
        found = Detections.printed(name)
        sentences.append(
            f"{label} caught {found.caught} of {found.events} events (p = "
            f"{found.p(found.independent):.2f})"
        )
    return (
        "The paper's detections can be set against random alarms on independent days, at its own "
        f"false-alarm rates. {'; '.join(sentences)}. That is hard on the paper: real alarms come "
        "in runs, which lowers these p-values, perhaps to under 0.05. But it also flatters it, "
        "since its thresholds were chosen on the same events."
    )


def _against_chance(starts: list[DayLevel]) -> str:
    found = over_starts(start.performance.auc for start in starts)
    chance = over_starts(start.chance.auc for start in starts).value
    if math.isnan(found.value + chance):
        return "no value, since all thresholds have the same specificity"
    return f"{found.text()} against a chance level of {chance:.2f}"


def exhibits(trial: Trial, evaluation: Evaluation) -> list[Item]:
    name = _leading(trial, evaluation)
    starts = evaluation.days(name)
    best = starts[0].performance.best
    curves = [roc.curve(*s.scored.sides) for s in starts], roc.curve(*starts[0].chance_scores)
    states = {source: found.model.start.mean for source, found in trial.sources.items()}
    aucs = {
        key: mean_auc(evaluation.pens("untimed", key)) for key in evaluation.pen_level["untimed"]
    }
    return [
        Figure(
            "figure1",
            "A pen from above, drawn from the paper's text. The places of the feeder and the cups "
            "are not stated there, and nothing is to scale.",
            partial(figures.pen_layout),
            SCHEMATIC,
        ),
        Figure(
            "figure2",
            "The daily pattern that the mixed model gives each sensor, at its initial level.",
            partial(figures.daily_patterns, states),
        ),
        tables.table1(evaluation),
        tables.table2(evaluation.fixed),
        Figure(
            "figure3",
            "The paper's AUC between pens for every UNTIMED ensemble: the mean over random starts, "
            "with a 95 % interval that adds their spread to the paper's formula. "
            "Bold rows are in Table 3, without FIXED and in most cases with it.",
            partial(figures.ensemble_aucs, aucs),
        ),
        tables.table3(evaluation),
        tables.table4(evaluation),
        tables.printed_detections(evaluation),
        Figure(
            "figure4",
            "ROC curve by day, at thresholds of 0.01 to 1. The paper's AUC is the area under the "
            f"part that is drawn, which over all starts gives {_against_chance(starts)}.",
            partial(figures.roc_curve, name, *curves, (1 - best.specificity, best.sensitivity)),
        ),
        tables.table_s1(trial.sources),
        tables.table_s2(trial.sources),
        tables.table_s3(evaluation),
        tables.table_s4(evaluation.fixed),
        *tables.ensemble_tables(evaluation),
    ]
