"""Claims that follow from the paper's printed numbers alone."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from replications.common.report.claims import (
    CUT_OFF,
    Claim,
    Tolerance,
    compare,
    compare_all,
    match,
    rounding,
)
from replications.tail_biting.report import printed
from replications.tail_biting.report.errata import MISTAKEN_RATE, PASTED_ROW
from replications.tail_biting.report.printed import FOUR_SENSORS

_NOTES = {
    "table3_specificities": "Days 0 and +1 count as no-event days, except for PTSOLID + WF, which "
    "agrees only without them.",
    "fixed_tp": "The printed rate itself fits only 11 pens: see “Errata”.",
    "fixed_tn": "The printed rate itself fits only 50 pens: see “Errata”.",
    "wf_af_reduction": "Counted from the “around 1000” false alarms that the text gives for one "
    "sensor, which is the mean of WF and PTSOLID. From WF alone, it is {saved_on_wf}.",
}
_EXPLAINED = {
    "table1_alarm_errors": (
        MISTAKEN_RATE,
        "One row seems to give 1 − sensitivity instead, and another to miscount its control pens.",
    ),
    "table3_specificities": (
        PASTED_ROW,
        "The row of WF + FIXED seems to be a copy of another. That of WF + PTSOLID is unexplained.",
    ),
}
"""The erratum and the cause of each claim that differs."""


def arithmetic() -> list[Claim]:
    return [_explained(claim) for claim in [*_tables(), *_text(), _fixed_lowers_the_auc()]]


def _explained(claim: Claim) -> Claim:
    if claim.verdict != "differs":
        return claim
    erratum, cause = _EXPLAINED[claim.id]
    return replace(claim, erratum=erratum, cause=cause)


def _tables() -> Iterator[Claim]:
    table1, table3, quiet = printed.table1(), printed.table3(), printed.table4("no_event")
    rows = pd.concat([table1.set_axis(table1.index.map(" ".join)), table3])
    there = rows[["ci_low", "ci_high"]].set_axis(["low", "high"], axis=1).stack()
    # The half-width changes by less than half as much as the AUC does.
    width = Tolerance(0.00125, "rounding of the bound, and of the AUC that it comes from", 3)
    shares = 100 * quiet["alarms"] / quiet["total"]
    specificities = printed.specificity_from_table4()
    specificities["ptsolid+wf"] = 1 - shares["ptsolid+wf"] / 100
    for id, description, published, recomputed, tolerance in [
        (
            "hanley_mcneil",
            f"Bounds of the {len(rows)} AUC intervals (Tables 1 and 3)",
            there,
            rows[["low", "high"]].stack(),
            width,
        ),
        *(
            (
                f"table{number}_alarm_errors",
                f"Alarm error rates from sensitivity and specificity (Table {number})",
                table["alarm_error_rate"],
                table["implied_error"],
                CUT_OFF,
            )
            for number, table in ((1, table1), (3, table3))
        ),
        (
            "table3_specificities",
            "Specificities of Table 3 from the counts of Table 4",
            table3["specificity"],
            specificities,
            CUT_OFF,
        ),
        ("table4_percentages", "Percentages of Table 4", quiet["printed_pct"], shares, rounding(0)),
    ]:
        note = f"Arithmetic only. {_NOTES.get(id, '')}".strip()
        yield compare_all(id, description, published, recomputed, tolerance, own=True, note=note)


def _text() -> Iterator[Claim]:
    table1, quiet = printed.table1(), printed.table4("no_event")
    alarms, exact = quiet["alarms"], rounding(0)
    shares = 100 * alarms / quiet["total"]
    caught = printed.table4("day-3:day-1")
    of_all = shares[caught["alarms"] == caught["total"]]
    wf, solid = table1.loc["untimed", "wf"], table1.loc["untimed", "ptsolid"]
    singles, four = ["wf", "ptsolid"], FOUR_SENSORS
    for id, description, found, tolerance in [
        ("wf_tp", "Event pens found, WF", wf["true"], exact),
        ("wf_tn", "Control pens cleared, WF", wf["quiet"] - wf["false"], exact),
        ("ptsolid_tp", "Event pens found, PTSOLID", solid["true"], exact),
        ("ptsolid_tn", "Control pens cleared, PTSOLID", solid["quiet"] - solid["false"], exact),
        ("fixed_tp", "Pens found by FIXED, of 12", 12 * printed.value("fixed_sensitivity"), exact),
        (
            "fixed_tn",
            "Pens cleared by FIXED, of 54",
            54 * printed.value("fixed_specificity"),
            exact,
        ),
        (
            "full_sensitivity_fa_min",
            "Fewest false alarms with every event found (% of days)",
            of_all.min(),
            exact,
        ),
        (
            "full_sensitivity_fa_max",
            "Most false alarms with every event found (% of days)",
            of_all.max(),
            exact,
        ),
        (
            "headline_false_alarm_pct",
            "False alarms in the summary (%)",
            shares["wf+af"],
            _about(10),
        ),
        (
            "single_false_alarm_pct",
            "False alarms, one sensor (%)",
            shares[singles].mean(),
            _about(10),
        ),
        ("single_false_alarms", "False alarms, one sensor", alarms[singles].mean(), _about(100)),
        (
            "wf_af_reduction",
            "False alarms saved by adding AF to WF",
            alarms[singles].mean() - alarms["wf+af"],
            _about(100),
        ),
        (
            "four_sensor_reduction",
            "False alarms saved by adding the temperatures",
            alarms["wf+af"] - alarms[four],
            exact,
        ),
        (
            "four_sensor_reduction_pct",
            "False alarms saved by adding the temperatures (% of days)",
            shares["wf+af"] - shares[four],
            exact,
        ),
    ]:
        note = "Arithmetic only: the text's number against the printed tables and rates. "
        note += _NOTES.get(id, "").format(saved_on_wf=alarms["wf"] - alarms["wf+af"])
        yield compare(
            id, description, printed.value(id), float(found), tolerance, own=True, note=note.strip()
        )


def _fixed_lowers_the_auc() -> Claim:
    aucs = printed.table3()["auc"]
    lower = [aucs[f"{name}+fixed"] < auc for name, auc in aucs.items() if f"{name}+fixed" in aucs]
    found = "always" if all(lower) else f"in {sum(lower)} of {len(lower)}"
    note = f"Arithmetic only: the {len(lower)} pairs of rows in Table 3, without and with FIXED."
    return match(
        "fixed_worsens", "FIXED lowers the AUC by day", "always", found, own=True, note=note
    )


def _about(unit: int) -> Tolerance:
    return Tolerance(unit / 2, f"a round number, taken to the nearest {unit}", 0)
