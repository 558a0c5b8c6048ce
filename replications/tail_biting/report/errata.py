"""Errors in the paper, and remarks on what is no error, each recomputed from its numbers."""

import numpy as np
from scipy import special

from replications.common.article import Erratum
from replications.tail_biting.report import printed
from replications.tail_biting.report.labels import method_label, paragraphs
from replications.tail_biting.report.printed import FOUR_SENSORS

MISTAKEN_RATE, PASTED_ROW = "Table 1, BEFORE, activation frequency", "Table 3, WF + FIXED"


def errata() -> list[Erratum]:
    return [_space_labels(), *_pen_level(), *_day_level()]


def remarks() -> list[str]:
    """What a reader should know, though the paper is right under some reading."""
    by_week, _ = printed.events_behind_table2()
    table1, table3, quiet = printed.table1(), printed.table3(), printed.table4("no_event")
    pens = table1.xs("wf", level=1)[["events", "quiet"]].astype(str).agg(" and ".join, axis=1)
    gap, after = table3["quiet"] - quiet["total"], printed.table4("day+1")["total"]
    return paragraphs(
        "remarks",
        bound=printed.value("pen_level_auc_lower"),
        highest=table3["auc"].max(),
        events=by_week.sum(),
        untimed=pens["untimed"],
        on=pens["on"],
        fewest=gap.min(),
        most=gap.max(),
        after=after.max(),
        scored=printed.value("n_events"),
    )


def _space_labels() -> Erratum:
    logits = special.logit(printed.table2() / 100)
    odds = np.exp(
        (logits.xs("High", level="space") - logits.xs("Low", level="space")).mean(axis=None)
    )
    return Erratum(
        "Section 3.3 and Table 2",
        "A low space allowance raises the risk",
        f"In Table 2, “High” space has {odds:.2f} times the odds of “Low” space",
        "The table's labels seem to denote stocking density, so “High” is the crowded pen.",
    )


def _pen_level() -> list[Erratum]:
    table = printed.table1()
    slip, miscount = table.loc["before", "af"], table.loc["on", "ptsolid"]
    cleared = round(miscount["specificity"] * 53)
    false = 53 - cleared
    tp, tn = printed.value("fixed_tp"), printed.value("fixed_tn")
    return [
        Erratum(
            MISTAKEN_RATE,
            f"Alarm error rate {slip['alarm_error_rate']:.3f}",
            f"Its sensitivity and specificity give {slip['implied_error']:.3f}",
            f"1 − sensitivity is {1 - slip['sensitivity']:.3f}, and seems to have been entered.",
        ),
        Erratum(
            "Table 1, ON, solid floor",
            f"{miscount['quiet']:.0f} controls, specificity {miscount['specificity']:.3f}, alarm "
            f"error rate {miscount['alarm_error_rate']:.3f}",
            f"Those rates need 53 controls, which give {cleared / 53:.3f} and "
            f"{false / (false + miscount['true']):.3f}",
            "The count of controls seems to be off by one.",
        ),
        Erratum(
            "Section 3.3",
            f"Sensitivity {printed.value('fixed_sensitivity'):g} (n = {tp:.0f}), specificity "
            f"{printed.value('fixed_specificity'):.3f} (n = {tn:.0f})",
            f"Of 12 and 54 pens, those counts give {tp / 12:.3f} and {tn / 54:.3f}",
            "The rates fit 11 and 50 pens, and seem to have been applied to 12 and 54.",
        ),
    ]


def _day_level() -> list[Erratum]:
    table, implied = printed.table3(), printed.specificity_from_table4()
    results = ["auc", "ci_low", "ci_high", "threshold", "sensitivity", "specificity"]
    same = (table.loc["wf+fixed", results] == table.loc["ptsolid+wf", results]).sum()
    quiet, day0, day1 = (printed.table4(day) for day in ("no_event", "day0", "day+1"))
    gap = table["quiet"] - quiet["total"]
    caught, last = printed.table4("day-3:day-1"), f"{FOUR_SENSORS}+fixed"

    def specificity(name: str, cause: str) -> Erratum:
        return Erratum(
            f"Table 3, {method_label(name)}",
            f"Specificity {table.loc[name, 'specificity']:.3f}",
            f"Table 4 implies {implied[name]:.3f}",
            cause,
        )

    return [
        specificity(
            "wf+fixed",
            f"{same} of its {len(results)} results equal those of PTSOLID + WF, and Table 4 gives "
            f"a sensitivity of {caught.loc['wf+fixed', 'alarms'] / 14:.3f}. The row seems to have "
            "been pasted twice.",
        ),
        specificity(
            "wf+ptsolid",
            f"Unresolved. Table 4's {quiet.loc['wf+ptsolid', 'alarms']} false alarms may be wrong.",
        ),
        Erratum(
            "Table 4, last row",
            f"Alarms out of {day0.loc[last, 'total']} event days, and out of "
            f"{day1.loc[last, 'total']} days after an event",
            f"By Table 3, the two totals must add up to {gap[last]}",
            "Both should probably be out of 14.",
        ),
    ]
