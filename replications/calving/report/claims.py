"""The paper's results, each beside its replication."""

import math
from dataclasses import replace

import numpy as np
from scipy import stats

from replications.calving.hmm import STATES
from replications.calving.levels import LEVELS, to_levels
from replications.calving.printed_heifer import WorkedExample, printed, printed_accuracy
from replications.calving.protocol import MAIN_READING, METRICS, Evaluation, under
from replications.calving.report.errata import TYPING_SLIP
from replications.calving.report.labels import DECODERS, paragraph
from replications.common.report.claims import (
    CUT_OFF,
    Claim,
    Tolerance,
    compare,
    compare_all,
    match,
    rounding,
    spread,
    within,
)
from replications.common.report.published import printed_value

_MATRICES = {
    "NC": ("pairs_nc", "Pairs of levels, non-calving hours", 0),
    "C": ("pairs_c", "Pairs of levels, calving hours", 0),
    "P": ("matrix_p", "Matrix P", 3),
    "Q": ("matrix_q", "Matrix Q", 3),
    "stationary_P": ("stationary_p", "Stationary vector of P", 3),
    "stationary_Q": ("stationary_q", "Stationary vector of Q", 3),
    "A": ("matrix_a", "Transition matrix A", 3),
    "B": ("matrix_b", "Emission matrix B", 3),
}
_NOTES = {
    "P": "Two entries are cut off after three decimals, not rounded.",
    "stationary_P": "Matrix B has the right value, so the model is not affected.",
    "A": "By the paper's own rule: a state that lasts n hours stays n times and leaves once.",
}
_ACCURACY = {
    "error_term": ("Error term", 3),
    "error_fraction": ("Error fraction", 3),
    "squared_error": ("Squared error", 6),
    "overall_accuracy": ("Overall accuracy (%)", 4),
}


def claims(example: WorkedExample, evaluation: Evaluation) -> list[Claim]:
    return [
        _state_path(example),
        *_table6_averages(evaluation),
        *_levels(example),
        *_parameters(example),
        *_arithmetic(example),
    ]


def describe_path(calving: np.ndarray) -> str:
    """
    >>> describe_path(np.array([False, False, True]))
    '2 NC, then 1 C'
    """
    runs = np.split(calving, np.flatnonzero(np.diff(calving)) + 1)
    return ", then ".join(f"{len(run)} {STATES[int(run[0])]}" for run in runs)


def _state_path(example: WorkedExample) -> Claim:
    printed_path, decoded = example.printed_path, example.decoded
    return match(
        "viterbi_path",
        "States of heifer 1 (Table 5)",
        describe_path(printed_path.calving),
        describe_path(example.filtered > 0.5),
        own=True,
        note=(
            paragraph(
                "viterbi_path",
                last=example.filtered[-1],
                hourly_path=describe_path(example.filtered_hourly > 0.5),
                last_hourly=example.filtered_hourly[-1],
                viterbi_path=describe_path(decoded.calving),
            )
        ),
    )


def mean_scores(
    evaluation: Evaluation, decoder: str = MAIN_READING[0], positive: str = MAIN_READING[2]
) -> list[float]:
    """Sensitivity and precision in per cent, averaged over the random splits."""
    return list(under(evaluation.by_split, (decoder, MAIN_READING[1], positive))[METRICS].mean())


def _table6_averages(evaluation: Evaluation) -> list[Claim]:
    splits, heifers = under(evaluation.by_split, MAIN_READING), printed("table6")[:-1]
    found = []
    for number, metric in enumerate(METRICS):
        ours = spread(splits[metric].dropna(), "random splits", 2)
        theirs = stats.t.ppf(0.975, len(heifers) - 1) * heifers[f"{metric}_pct"].sem()
        reason = f"the 95 % margin of the paper's {len(heifers)} heifers, and our {ours.reason}"
        others = "; ".join(
            f"{label}: {mean_scores(evaluation, decoder)[number]:.1f}"
            for decoder, label in DECODERS.items()
            if decoder != MAIN_READING[0]
        )
        found.append(
            compare(
                f"mean_{metric}",
                f"Mean {metric} of the test animals (%)",
                float(printed_value("calving", f"mean_{metric}")),
                splits[metric].mean(),
                Tolerance(math.hypot(ours.width, theirs), reason, 2),
                own=False,
                note="The paper's test heifers are not public. Here Viterbi decodes the unsummed "
                "counts, and every rightly labelled interval counts as a true positive. Other "
                f"decoders give these percentages. {others}.",
            )
        )
    return [within(claim, 0, 100) for claim in found]


def _levels(example: WorkedExample) -> list[Claim]:
    def agreeing(table: str, levels: np.ndarray) -> int:
        return (printed(table)["level"].str[0] == np.array(LEVELS)[levels]).sum()

    by_trial = paragraph("table5_levels", agreeing=agreeing("table5", to_levels(example.sums)))
    found = []
    for name, levels, description, note in [
        ("table3", example.levels, "Hourly levels (Table 3)", ""),
        ("table5", example.sum_levels, "Three-hour levels (Table 5)", by_trial),
    ]:
        same, total = agreeing(name, levels), len(levels)
        replicated = f"{total} levels" if same == total else f"{same} agree"
        found.append(
            match(f"{name}_levels", description, f"{total} levels", replicated, own=True, note=note)
        )
    return found


def _parameters(example: WorkedExample) -> list[Claim]:
    table4 = printed("table4").set_index("statistic")["value"]
    description = "Mean, standard deviation and cuts (Table 4)"
    found = [compare_all("table4", description, table4, example.statistics, rounding(3), own=True)]
    for matrix, (id, description, digits) in _MATRICES.items():
        there, here = (example.matrices[side].xs(matrix) for side in ("printed", "recomputed"))
        note, tolerance = _NOTES.get(matrix, ""), CUT_OFF if matrix == "P" else rounding(digits)
        claim = compare_all(id, description, there, here, tolerance, own=True, note=note)
        found.append(replace(claim, erratum=TYPING_SLIP) if matrix == "stationary_P" else claim)
    return found


def _arithmetic(example: WorkedExample) -> list[Claim]:
    heifers = printed("table6").set_index("heifer")
    averages = compare_all(
        "table6_averages",
        "Averages of the printed rows of Table 6",
        heifers.loc["Average"],
        heifers.drop("Average").mean(),
        rounding(2),
        own=True,
        note="Arithmetic only.",
    )
    values = printed_accuracy(example.statistics["mean_plus_sd"])
    return [
        averages,
        *(
            compare(
                id,
                description,
                float(printed_value("calving", id)),
                values[id],
                rounding(digits),
                own=True,
                note="Arithmetic only: see “Remarks on the paper”.",
            )
            for id, (description, digits) in _ACCURACY.items()
        ),
    ]
