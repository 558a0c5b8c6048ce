"""The paper's tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from replications.common.article import Table
from replications.tail_biting import dlm, roc
from replications.tail_biting.ann import ALARM_TYPES
from replications.tail_biting.dlm import Source
from replications.tail_biting.ensemble import PRINTED
from replications.tail_biting.herd import KINDS
from replications.tail_biting.protocol import Evaluation, FixedResults, over_starts, paper_auc
from replications.tail_biting.report import printed
from replications.tail_biting.report.labels import SOURCE_LABELS, UNITS, method_label, paragraph
from replications.tail_biting.report.printed import FOUR_SENSORS, Detections

_BOTH = "Counts printed in the paper, beside this run's networks"
_DIGITS = {"Threshold": 2, "AUC over starts": 2}
_TABLE3_ON_THE_PAGE = [
    *("Combination", "Printed AUC", "AUC", "AUC over starts", "Chance AUC", "Rank AUC"),
    *("Chance rank AUC", "Sensitivity", "Specificity"),
]


def _rates(alarms: roc.Alarms) -> dict[str, float]:
    return {
        "Sensitivity": alarms.sensitivity,
        "Specificity": alarms.specificity,
        "Alarm error rate": alarms.error_rate,
    }


def _pen_row(starts: Sequence[roc.Performance]) -> dict[str, Any]:
    performance = starts[0]
    return {
        "Event pens": performance.best.events,
        "Control pens": performance.best.quiet,
        "AUC": paper_auc(performance),
        "AUC over starts": over_starts(start.auc for start in starts),
        "Rank AUC": performance.rank_auc,
        "Threshold": performance.best.threshold,
    } | _rates(performance.best)


def table1(evaluation: Evaluation) -> Table:
    theirs = printed.table1()["auc"]
    rows = [
        {"Alarm type": alarm_type.upper(), "Data source": label}
        | _pen_row(evaluation.pens(alarm_type, name))
        | {"Printed AUC": theirs[alarm_type, name]}
        for alarm_type, found in evaluation.pen_level.items()
        for name, label in SOURCE_LABELS.items()
        if name in found
    ]
    caption = paragraph("table1")
    return Table("table1", caption, pd.DataFrame(rows), _DIGITS)


def table2(results: FixedResults) -> Table:
    frame = printed.table2_of(results.model).add_prefix("Week ").reset_index()
    frame = frame.rename(columns={"tail": "Tail", "straw": "Straw", "space": "Stocking"})
    agree = printed.table2_agreement(results.model)
    caption = (
        "Fitted probability of tail biting in a pen and week (%). 'High' stocking is the crowded "
        f"pen. {agree} of the paper's 80 values come out here"
    )
    if agree == printed.table2().size:
        caption += (
            ". That only checks the arithmetic, because the generator's event counts were inferred "
            "from the printed table"
        )
    return Table("table2", caption + ".", frame, 2)


def table3(evaluation: Evaluation) -> Table:
    theirs, between_pens = printed.table3()["auc"], evaluation.pen_level["untimed"]
    rows = [
        {
            "Combination": method_label(name),
            "Events": result.performance.best.events,
            "No-event days": result.performance.best.quiet,
            "AUC": paper_auc(result.performance),
            "AUC over starts": over_starts(
                s.performance.auc for s in evaluation.days(name) if len(evaluation.days(name)) > 1
            ),
            "Chance AUC": result.chance.auc,
            "Rank AUC": result.performance.rank_auc,
            "Chance rank AUC": result.chance.rank_auc,
            "Printed AUC": theirs.get(name, math.nan),
            "Threshold": result.performance.best.threshold,
        }
        | _rates(result.performance.best)
        | {
            "Beat 0.5 between pens": between_pens[name].low > 0.5 if name in between_pens else None,
        }
        for name, result in evaluation.day_level.items()
    ]
    frame = pd.DataFrame(rows)
    return Table("table3", paragraph("table3"), frame, _DIGITS, brief=frame[_TABLE3_ON_THE_PAGE])


def table4(evaluation: Evaluation) -> Table:
    headings = ["No-event days", "Days −3 to −1", "Day 0", "Day +1"]
    headings += ["Before fouling", "Before diarrhoea"]
    rows = []
    for name, result in evaluation.day_level.items():
        # "8/14" would open as a date in a spreadsheet.
        quiet, *others = (f"{alarms} of {total}" for alarms, total in result.alarms.values())
        alarms, total = result.alarms["tail_biting", "no_event"]
        share = 100 * alarms / total if total else math.nan
        caught = over_starts(
            s.alarms["tail_biting", "day-3:day-1"][0] for s in evaluation.days(name)
        )
        rows.append([method_label(name), quiet, share, *others, caught])
    columns = ["Combination", headings[0], "%", *headings[1:], "Days −3 to −1, over starts"]
    frame = pd.DataFrame(rows, columns=columns)
    caption = paragraph("table4")
    return Table("table4", caption, frame, 0)


def printed_detections(evaluation: Evaluation) -> Table:
    rows = []
    for name, kind in [*((n, KINDS[0]) for n in PRINTED), *((FOUR_SENSORS, k) for k in KINDS[1:])]:
        found = Detections.printed(name, kind)
        in_runs = found.in_runs(evaluation.days(name))
        rows.append(
            {
                "Combination": method_label(name),
                "Event": kind.replace("_", " "),
                "Printed: caught": f"{found.caught} of {found.events}",
                "Printed: false alarms (%)": 100 * found.rate,
                "By chance, independent days": found.independent * found.events,
                "p, independent days": found.p(found.independent),
                "By chance, in runs": in_runs * found.events,
                "p, in runs": found.p(in_runs),
            }
        )
    caption = paragraph("printed_detections")
    frame = pd.DataFrame(rows)
    digits = {name: 3 if name.startswith("p,") else 1 for name in frame}
    return Table(
        "printed_detections",
        caption,
        frame,
        digits,
        _BOTH,
        title="The printed detections against chance",
    )


def table_s1(sources: Mapping[str, Source]) -> Table:
    rows = [
        {
            "Data source": SOURCE_LABELS[name],
            "Unit": UNITS[name],
            "Pens": len(pens),
            "Initial level": model.start.mean[0],
            "Trend per hour": model.start.mean[1],
            "Discount": model.discount,
            "Discount by MAE": model.search["mae"].idxmin(),
            "RMSE": model.search["rmse"].min(),
            "V (% of mean)": model.variance_percent,
            "Sd of standardised test errors": test_error_sd,
        }
        for name, (model, pens, _, test_error_sd) in sources.items()
    ]
    digits = {"Trend per hour": 5, "Discount": 2, "Discount by MAE": 2, "V (% of mean)": 2}
    caption = (
        "The dynamic linear models that forecast each sensor an hour ahead, fitted on the training "
        "pens without tail biting: their start values, the discount factor with the least RMSE, "
        "and the observational variance V."
    )
    return Table("table_s1", caption, pd.DataFrame(rows), digits)


def table_s2(sources: Mapping[str, Source]) -> Table:
    rows = [
        (SOURCE_LABELS[name], UNITS[name], *wave)
        for name, source in sources.items()
        for wave in zip(
            dlm.PERIODS, *dlm.amplitudes_and_phases(source.model.start.mean), strict=True
        )
    ]
    columns = ["Data source", "Unit", "Period (h)", "Amplitude A", "Phase c (radians)"]
    caption = "The three daily waves, each A sin(2π t / period + c) with t in hours from midnight."
    return Table("table_s2", caption, pd.DataFrame(rows, columns=columns))


def table_s3(evaluation: Evaluation) -> Table:
    rows = [
        {
            "Alarm type": alarm_type.upper(),
            "Source": name.upper(),
            "Set": number,
            "Pairs": network.training.events,
            "Activation": network.architecture.activation,
            "Hidden nodes": ", ".join(map(str, network.architecture.hidden)),
            "Validated accuracy": network.validated.accuracy,
            "Threshold": network.training.threshold,
            "Sensitivity": network.training.sensitivity,
            "Specificity": network.training.specificity,
            "Accuracy": network.training.accuracy,
        }
        for (alarm_type, name), pair in evaluation.networks.items()
        for number, network in enumerate(pair, 1)
    ]
    fits = sum(network.fits for pair in evaluation.networks.values() for network in pair)
    caption = paragraph("table_s3", fits=fits)
    return Table("table_s3", caption, pd.DataFrame(rows), _DIGITS)


def table_s4(results: FixedResults) -> Table:
    parts = {
        "Training set 1": results.training[0],
        "Training set 2": results.training[1],
        "Test pens, at the sets' mean thresholds": results.carried_over,
        "Test pens, at their own best thresholds": results.test,
    }
    rows = [
        {"Pens": name, "Event pens": alarms.events, "Control pens": alarms.quiet}
        | {"Threshold, weeks 1–6": early, "Threshold, later": late}
        | _rates(alarms)
        for name, (early, late, alarms) in parts.items()
    ]
    caption = (
        "The fixed probability (FIXED) on event and control pens. Thresholds are probabilities. "
        "Where one of the two periods has no event, it takes the other period's threshold."
    )
    return Table("table_s4", caption, pd.DataFrame(rows), {"Threshold, later": 4})


def ensemble_tables(evaluation: Evaluation) -> list[Table]:
    tables = []
    for number, alarm_type in enumerate(ALARM_TYPES, 5):
        rows = [
            {"Combination": method_label(name), "In Table 3": name in PRINTED}
            | _pen_row(evaluation.pens(alarm_type, name))
            for name in evaluation.pen_level[alarm_type]
        ]
        caption = paragraph("ensemble_tables", alarm_type=alarm_type.upper())
        tables.append(Table(f"table_s{number}", caption, pd.DataFrame(rows), _DIGITS))
    return tables
