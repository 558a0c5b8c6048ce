"""The paper's tables."""

import numpy as np
import pandas as pd

from replications.calving.hmm import STATES
from replications.calving.levels import LEVELS
from replications.calving.printed_heifer import WorkedExample, printed, printed_schedule
from replications.calving.protocol import MAIN_READING, METRICS, READING, Evaluation, under
from replications.calving.records import Records
from replications.calving.report import labels
from replications.calving.report.labels import paragraph
from replications.common import intervals
from replications.common.article import FROM_PRINT, PRINTED, Table


def table1() -> Table:
    frame = printed_schedule().set_axis(["Heifer", "Recording started", "Calving"], axis=1)
    frame["Span (h)"] = (frame["Calving"] - frame["Recording started"]) / pd.Timedelta(hours=1)
    caption = "Recording and calving times of the paper's 25 heifers, with the span between them."
    return Table("table1", caption, frame, 2, PRINTED)


def records_table(records: Records, with_times: bool) -> Table:
    frame = {
        "Cow": records.names,
        "Calving": records.calving_times,
        "Hours counted": (~np.isnan(records.counts)).sum(axis=1) * records.step_hours,
        "Changes per hour": np.nanmean(records.counts, axis=1) / records.step_hours,
    }
    digits = {"Hours counted": 0, "Changes per hour": 2}
    shown = pd.DataFrame(frame).drop(columns=[] if with_times else ["Calving"])
    return Table("records", "The records of this run.", shown, digits, title="This run's records")


def table2() -> Table:
    caption = "The behaviours that were scored. Posture changes are lying plus standing bouts."
    return Table("table2", caption, printed("table2").rename(columns=str.title), source=PRINTED)


def table3(example: WorkedExample) -> Table:
    table = printed("table3")
    frame = {
        "Hour": table["hour"],
        "Posture changes": table["posture_changes"],
        "Printed level": table["level"].str[0],
        "Recomputed level": np.array(LEVELS)[example.levels],
    }
    caption = "Hourly posture changes of heifer 1 before calving, and their activity levels."
    return Table("table3", caption, pd.DataFrame(frame), source=FROM_PRINT)


def table4(example: WorkedExample) -> Table:
    frame = {
        "Statistic": ["Mean", "Standard deviation (sd)", "Mean + sd", "Mean + 2 sd"],
        "Printed": printed("table4")["value"],
        "Recomputed": example.statistics.to_numpy(),
    }
    caption = "Posture changes per hour of heifer 1."
    return Table("table4", caption, pd.DataFrame(frame), {"Recomputed": 4}, FROM_PRINT)


def matrices(example: WorkedExample) -> Table:
    caption = paragraph("matrices")
    frame = example.matrices.reset_index().rename(columns=str.title)
    return Table("matrices", caption, frame, {"Recomputed": 4}, FROM_PRINT)


def table5(example: WorkedExample) -> Table:
    table = printed("table5")
    frame = {
        "From hour": table["hour"],
        "Changes in 3 h": example.sums.astype(int),
        "Printed level": table["level"],
        "Recomputed level": np.array(LEVELS)[example.sum_levels],
        "Printed state": table["state"],
        "P(C), filtered": example.filtered,
        "Filtered state": np.array(STATES)[(example.filtered > 0.5).astype(int)],
        "P(C), from hourly levels": example.filtered_hourly,
        "Standard Viterbi": np.array(STATES)[example.decoded.calving.astype(int)],
    }
    caption = paragraph("table5", example=example)
    return Table("table5", caption, pd.DataFrame(frame), 2, FROM_PRINT)


def table6(evaluation: Evaluation) -> Table:
    rows = under(evaluation.by_record, MAIN_READING)[["record", *METRICS]]
    average = pd.DataFrame([["Average", *rows[METRICS].mean()]], columns=rows.columns)
    frame = pd.concat([rows, average])
    frame.columns = ["Test cow", "Sensitivity (%)", "Precision (%)"]
    split = evaluation.first
    caption = paragraph("table6", split=split)
    return Table("table6", caption, frame, 2)


def table6_printed() -> Table:
    frame = printed("table6").set_axis(["Test heifer", "Sensitivity (%)", "Precision (%)"], axis=1)
    return Table(
        "table6_printed",
        "The paper's own ten test heifers.",
        frame,
        2,
        PRINTED,
        title="Table 6 as printed",
    )


def table6_readings(evaluation: Evaluation) -> Table:
    split = evaluation.first.intervals
    truths = {
        "calving_state": f"last {split.calving_hours:g} h",
        "last_interval": f"last {split.step_hours:.3g} h",
    }
    rows = []
    for (decoder, truth, positive), splits in evaluation.by_split.groupby(READING, sort=False):
        row: dict[str, object] = {
            "Decoder": labels.DECODERS[decoder],
            "Calving is the": truths[truth],
            "True positive": labels.POSITIVES[positive],
        }
        for metric in METRICS:
            values = splits[metric]
            row[f"{metric.title()} (%)"] = values.iloc[0]
            row[f"{metric.title()} over splits (%)"] = intervals.Estimate(
                values.mean() if values.count() >= len(values) / 2 else np.nan,
                *values.quantile([0.025, 0.975]),
            )
        rows.append(row)
    caption = paragraph(
        "table6_readings", splits=evaluation.by_split["split"].nunique(), split=split
    )
    return Table("table6_readings", caption, pd.DataFrame(rows), 1)
