"""What a run found: the answer, the finding, and the study's row of the index."""

import math
from collections.abc import Sequence

from replications.benchmark.events import alarm_measures
from replications.benchmark.matchups import Outcome, Standings, against_chance, beaten_by, versus
from replications.benchmark.run import Run
from replications.common.article import Headline, Summary
from replications.common.methods import SELECTED
from replications.common.report.claims import Claim
from replications.tail_biting.ann import Trial
from replications.tail_biting.challenger import CalibratedLogistic
from replications.tail_biting.ensemble import FIXED
from replications.tail_biting.leak_free import FairResults
from replications.tail_biting.protocol import DayLevel, Evaluation, over_starts
from replications.tail_biting.report import fair_report, printed
from replications.tail_biting.report.labels import method_label, paragraph, paragraphs
from replications.tail_biting.report.printed import CHANCE_BY_DAY, FOUR_SENSORS, Detections


def _outcomes(fair: FairResults, standings: Standings) -> dict[str, list[Outcome]]:
    auc = fair.metrics.get(SELECTED, {}).get("auc")
    return {"chance": against_chance(auc), "pen treatments alone": standings.outcomes(FIXED)}


def _of_the_paper(checked: Sequence[Claim]) -> dict[str, float]:
    verdicts, aucs = [claim.verdict for claim in checked], printed.table3()["auc"]
    return {
        "agree": verdicts.count("reproduced"),
        "checks": verdicts.count("reproduced") + verdicts.count("differs"),
        "between_pens": printed.value("pen_level_auc_lower"),
        "lowest": aucs.min(),
        "highest": aucs.max(),
        "noise": CHANCE_BY_DAY,
    }


def answer(run: Run, checked: Sequence[Claim], fair: FairResults) -> str:
    return paragraph(
        "answer",
        **_of_the_paper(checked),
        synthetic=run.data.origin == "synthetic",
        metrics=fair.metrics.get(SELECTED),
        warned=alarm_measures.warned,
    )


def summary(checked: Sequence[Claim], fair: FairResults, standings: Standings) -> Summary:
    found = _of_the_paper(checked)
    agree = "mostly agree" if found["agree"] < found["checks"] else "agree"
    replication = f"Printed numbers {agree}; main scores cannot be checked"
    return Summary(
        "Larsen et al. 2019", replication, True, standings.verdict(_outcomes(fair, standings))
    )


def headline(
    run: Run, checked: Sequence[Claim], fair: FairResults, standings: Standings
) -> Headline:
    return Headline(
        paragraph("paper_claims", **_of_the_paper(checked)),
        paragraph("came_out", **_of_the_paper(checked)),
        fair_report.headline(fair, run.data.phrase),
        beaten_by(standings, run, CalibratedLogistic, "one logistic regression"),
    )


def leading(trial: Trial, evaluation: Evaluation) -> str:
    """All sensors together, as in Figure 4, or the first combination that could be scored."""
    together = "+".join(trial.sources)
    return together if together in evaluation.day_level else next(iter(evaluation.day_level))


def finding(
    trial: Trial,
    evaluation: Evaluation,
    checked: Sequence[Claim],
    fair: FairResults,
    standings: Standings,
    whose: str,
) -> list[str]:
    name = leading(trial, evaluation)
    starts = evaluation.days(name)
    told = paragraphs(
        "finding",
        **_of_the_paper(checked),
        whose=whose,
        detections=[Detections.printed(key) for key in (FOUR_SENSORS, "wf+af", "wf")],
        label="all four sensors" if name == FOUR_SENSORS else method_label(name),
        starts=len(starts),
        found=over_starts(start.performance.rank_auc for start in starts),
        chance=over_starts(start.chance.rank_auc for start in starts).value,
        as_the_paper=papers_auc(starts),
    )
    return [*told, *fair_report.finding(fair, versus(_outcomes(fair, standings)))]


def papers_auc(starts: list[DayLevel]) -> str:
    """The paper's AUC over the random starts, to follow "gives"."""
    found = over_starts(start.performance.auc for start in starts).value
    chance = over_starts(start.chance.auc for start in starts).value
    if math.isnan(found + chance):
        return "no value, since all thresholds have the same specificity"
    return f"{found:.2f}, against {chance:.2f} by chance"
