"""The paper's tables."""

import numpy as np
import pandas as pd

from replications.calving.hmm import STATES
from replications.calving.levels import LEVELS
from replications.calving.printed_heifer import WorkedExample, printed, printed_schedule
from replications.calving.protocol import MAIN_READING, METRICS, READING, Evaluation, under
from replications.calving.records import Records
from replications.calving.report import labels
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
    return Table("records", "The records of this run.", shown, digits)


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
    caption = (
        "The matrices of section 2.4: pairs of levels in the non-calving and calving hours (NC, "
        "C), their rows as shares (P, Q), the stationary vectors of these, and the model's "
        "transitions (A), emissions (B) and starting probabilities (Pi, a setting)."
    )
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
    caption = (
        "Three-hour levels and states of heifer 1, with the printed A, B and Pi. Forward filtering "
        "holds each level for its three hours, or takes Table 3's hourly levels and starts in NC; "
        "we found both by trial. With one step for each level, standard Viterbi's path has "
        f"log-probability {example.decoded.log_probability:.3f}, and the printed path "
        f"{example.printed_path.log_probability:.3f}."
    )
    return Table("table5", caption, pd.DataFrame(frame), 2, FROM_PRINT)


def table6(evaluation: Evaluation) -> Table:
    rows = under(evaluation.by_record, MAIN_READING)[["record", *METRICS]]
    average = pd.DataFrame([["Average", *rows[METRICS].mean()]], columns=rows.columns)
    frame = pd.concat([rows, average])
    frame.columns = ["Test cow", "Sensitivity (%)", "Precision (%)"]
    split = evaluation.first
    caption = (
        f"The test cows of one random split, with the model fitted on {split.training_cows} "
        "others. Viterbi decodes single counts, the last "
        f"{split.intervals.calving_hours:g} h are calving, and any right label is a true positive. "
        "The table of readings below gives the spread over splits."
    )
    return Table("table6", caption, frame, 2)


def table6_printed() -> Table:
    frame = printed("table6").set_axis(["Test heifer", "Sensitivity (%)", "Precision (%)"], axis=1)
    return Table("table6_printed", "The paper's own ten test heifers.", frame, 2, PRINTED)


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
    caption = (
        "The averages of Table 6 under each reading of the paper: for the split above, and the "
        f"mean and central 95 % of {evaluation.by_split['split'].nunique()} random splits. As in "
        f"Table 5, sums of {split.step_hours:.3g} h are cut at mean + sd and mean + "
        "2 sd; single counts are cut at the mean and mean + sd, as the text states. A cow "
        "that is never called calving has no precision for C, and is left out of that average. "
        "So is a split with no such call; where most have none, nothing is given."
    )
    return Table("table6_readings", caption, pd.DataFrame(rows), 1)
