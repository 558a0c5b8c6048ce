"""The paper's results, each beside its replication."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from replications.common import intervals
from replications.common.report.claims import Claim, Tolerance, compare, untestable, within
from replications.tail_biting import roc
from replications.tail_biting.ann import Trial
from replications.tail_biting.protocol import DayLevel, Evaluation, mean_auc, over_starts
from replications.tail_biting.report import printed
from replications.tail_biting.report.arithmetic import arithmetic
from replications.tail_biting.report.labels import SOURCE_LABELS, method_label, paragraph
from replications.tail_biting.report.printed import FOUR_SENSORS

_NO_SENSOR = "These data lack a sensor that it needs."
_SAMPLING = "twice the standard error of the difference between two test batches"
_AND_STARTS = f"{_SAMPLING}, and between two random starts of the networks"
_TEST_PENS = 12, 54
"""The paper's event and control pens, where none is left out."""


def claims(trial: Trial, evaluation: Evaluation, synthetic: bool) -> list[Claim]:
    return [
        *_day_level(evaluation),
        *_pen_level(evaluation),
        *_ensembles(evaluation),
        *_fixed(evaluation, synthetic),
        *_dlms(trial, synthetic),
        *arithmetic(),
    ]


def _between(values: Sequence[float]) -> float:
    """The variance over random starts: the paper made one."""
    return float(np.var(values, ddof=1)) if len(values) > 1 else 0.0


def _share(
    id: str, description: str, counts: Sequence[tuple[float, float]], scale: float, theirs: float
) -> Claim:
    """A share of cases times `scale`, from each start's counts. The paper had `theirs` cases."""
    published = printed.value(id)
    if not (counts := [count for count in counts if count[1]]):
        return untestable(id, description, published, "These data lack the sensors or the events.")
    hits, cases = np.mean(counts, axis=0)
    pooled = (hits + published / scale * theirs) / (cases + theirs)
    variance = pooled * (1 - pooled) * (1 / cases + 1 / theirs)
    error = math.sqrt(variance + _between([some / all for some, all in counts]))
    reason = _AND_STARTS if len(counts) > 1 else _SAMPLING
    note = paragraph(
        "share_note",
        hits=hits,
        cases=cases,
        on_average=" on average" * (len(counts) > 1),
        theirs=theirs,
    )
    tolerance = Tolerance(2 * error * scale, reason, 3 if scale == 1 else 0)
    claim = compare(
        id, description, published, scale * hits / cases, tolerance, own=False, note=note
    )
    low, high = (scale * min(max(hits / cases + z * error, 0), 1) for z in (-2, 2))
    claim = replace(claim, low=low, high=high)
    if claim.verdict == "consistent" and high - low > scale / 2:
        reason = "Too few pens: over half of all possible values would agree."
        return replace(claim, verdict="untestable", note=f"{reason} {claim.note}")
    return claim


def _auc(
    id: str,
    description: str,
    theirs: tuple[float, int, int],
    starts: Sequence[roc.Performance],
    chance: float = 0.5,
    at_least: bool = False,
    note: str = "",
) -> Claim:
    """`theirs` is the printed AUC, or a lower bound on it, with its event and quiet cases."""
    published = theirs[0]
    if not starts:
        return untestable(id, description, published, _NO_SENSOR)
    ours, ranks = mean_auc(starts), over_starts(start.rank_auc for start in starts)
    width = (
        2 * math.hypot(ours.high - ours.value, roc.hanley_mcneil(*theirs)[1] - published) / roc.Z
    )
    tolerance = Tolerance(width, _AND_STARTS, 3, shortfall=at_least * max(ours.value - width, 0))
    note += (
        f" This is the mean of {len(starts)} random starts. Their rank AUCs are {ranks.low:.2f} to "
        f"{ranks.high:.2f}."
    )
    claim = compare(id, description, published, ours.value, tolerance, own=False, note=note.strip())
    claim = within(claim, 0, 1)
    distance = published - chance if at_least else abs(published - chance)
    if claim.verdict == "consistent" and distance <= width:
        reason = f"Too few events: the chance level of {chance:.2f} would agree with it as well."
        return replace(claim, verdict="untestable", note=f"{reason} {claim.note}")
    return claim


def _printed_auc(row: pd.Series) -> tuple[float, int, int]:
    return row["auc"], row["events"], row["quiet"]


def _highest(performances: Sequence[roc.Performance]) -> roc.Performance:
    return max(performances, key=lambda found: np.nan_to_num(found.auc, nan=-1))


def _false_alarms(id: str, name: str, starts: Sequence[DayLevel]) -> Claim:
    description = f"No-event days with an alarm, {method_label(name)} (%)"
    if not starts:
        return untestable(id, description, printed.value(id), _NO_SENSOR)
    shares = []
    for result in starts:
        pen, _, event, score = result.scored
        alarms = np.bincount(pen[~event], score[~event] >= result.performance.best.threshold)
        shares.append(intervals.proportion(alarms, np.bincount(pen[~event]))[:3])
    values, low, high = 100 * np.transpose(shares)
    width = math.sqrt(2 * np.mean((high - low) ** 2) / 4 + 4 * _between(values))
    tolerance = Tolerance(width, _AND_STARTS, 0)
    claim = compare(id, description, printed.value(id), values.mean(), tolerance, own=False)
    return within(claim, 0, 100)


def _day_level(evaluation: Evaluation) -> Iterator[Claim]:
    table3, four = printed.table3(), evaluation.days(FOUR_SENSORS)
    theirs = _printed_auc(table3.loc[FOUR_SENSORS])
    chance = over_starts(start.chance.auc for start in four).value
    description, ours = "AUC by day, four sensors", [start.performance for start in four]
    yield _auc("best_auc", description, theirs, ours, chance)
    if scored := [evaluation.days(name) for name in table3.index if name in evaluation.day_level]:
        id, by_start = "real_life_auc_lower", list(zip(*scored, strict=True))
        ours = [_highest([result.performance for result in start]) for start in by_start]
        levels = (_highest([result.chance for result in start]).auc for start in by_start)
        bound, chance = (printed.value(id), *theirs[1:]), over_starts(levels).value
        note = f"The paper gives a lower bound. Ours is the best of {len(scored)} ensembles."
        yield _auc(id, "Best AUC by day", bound, ours, chance, at_least=True, note=note)
    for id, name, kind, total in [
        ("best_detected", FOUR_SENSORS, "tail_biting", "n_events"),
        ("headline_detected", "wf+af", "tail_biting", "n_events"),
        ("fouling_detected", FOUR_SENSORS, "fouling", "n_fouling"),
        ("diarrhoea_detected", FOUR_SENSORS, "diarrhoea", "n_diarrhoea"),
    ]:
        events = printed.value(total)
        description = (
            f"Events of {kind.replace('_', ' ')} with an alarm, scaled to the paper's "
            f"{events:.0f}, {method_label(name)}"
        )
        counts = [start.alarms[kind, "day-3:day-1"] for start in evaluation.days(name)]
        yield _share(id, description, counts, events, events)
    yield _false_alarms("best_false_alarm_pct", FOUR_SENSORS, four)
    yield _false_alarms("wf_af_false_alarm_pct", "wf+af", evaluation.days("wf+af"))


def _pen_level(evaluation: Evaluation) -> Iterator[Claim]:
    table1 = printed.table1()
    for (alarm_type, name), row in table1.iterrows():
        description = f"AUC between pens, {alarm_type.upper()}, {SOURCE_LABELS[name].lower()}"
        ours = evaluation.pens(alarm_type, name)
        yield _auc(f"{name}_{alarm_type}_auc", description, _printed_auc(row), ours)
    for name in ("wf", "ptsolid"):
        alarms = [start.best for start in evaluation.pens("untimed", name)]
        row = table1.loc["untimed", name]
        theirs = row["events"], row["quiet"], row["true"] + row["false"]
        yield from _rates(name, alarms, (100, 100, 100), theirs)


def _rates(
    name: str, starts: Sequence[roc.Alarms], scales: tuple[int, ...], theirs: tuple[float, ...]
) -> Iterator[Claim]:
    counts = {
        "sensitivity": [(ours.true, ours.events) for ours in starts],
        "specificity": [(ours.quiet - ours.false, ours.quiet) for ours in starts],
        "alarm_error": [(ours.false, ours.true + ours.false) for ours in starts],
    }
    for (rate, count), scale, cases in zip(counts.items(), scales, theirs, strict=True):
        description = f"{rate.replace('_', ' ').capitalize()} between pens, {name.upper()}"
        yield _share(f"{name}_{rate}", description + " (%)" * (scale > 1), count, scale, cases)


def _ensembles(evaluation: Evaluation) -> Iterator[Claim]:
    by_start = [list(start.pen_level["untimed"].values()) for start in evaluation.starts]
    id, best, tried = "pen_level_auc_lower", list(map(_highest, by_start)), len(by_start[0])
    note = (
        f"The paper gives a lower bound. Ours is the best of {tried} ensembles on the test batch. "
        "The paper may have tried fewer, so this favours a match."
    )
    theirs = (printed.value(id), *_TEST_PENS)
    yield _auc(id, "Best AUC between pens", theirs, best, at_least=True, note=note)
    id, description = "before_auc_upper", "AUC between pens, BEFORE, PTSOLID + FIXED"
    theirs, ours = (printed.value(id), *_TEST_PENS), evaluation.pens("before", "ptsolid+fixed")
    yield _auc(id, description, theirs, ours, note="The paper has it just below this value.")
    for id, description, counts in [
        (
            "n_better_than_chance",
            "better than chance",
            [[p.low > 0.5 for p in s] for s in by_start],
        ),
        ("n_auc_above_080", "with an AUC over 0.80", [[p.auc > 0.8 for p in s] for s in by_start]),
    ]:
        reason = (
            "The list of combinations that the paper tried was not available. Of all "
            f"{tried} here, it is {over_starts(map(sum, counts)).text(0)}: the mean and range over "
            "random starts."
        )
        yield untestable(id, f"UNTIMED combinations {description}", printed.value(id), reason)


def _fixed(evaluation: Evaluation, synthetic: bool) -> Iterator[Claim]:
    results = evaluation.fixed
    agree, description = printed.table2_agreement(results.model), "Fixed probabilities (Table 2)"
    note = (
        "Agreement only checks the arithmetic, because the generator's event counts were inferred "
        "from this table."
        if synthetic
        else "The paper's probabilities belong to its own herd."
    )
    yield Claim("table2", description, "80 values", f"{agree} agree", "untestable", note)
    for id, weeks, found in [
        ("fixed_threshold_w1_6", "1 to 6", [t.early for t in results.training]),
        ("fixed_threshold_w7_10", "7 to 10", [t.late for t in results.training]),
    ]:
        reason = (
            "It depends on which pens had events and which were controls, and neither is "
            f"printed. The two training sets give {found[0]:g} and {found[1]:g}."
        )
        yield untestable(id, f"Threshold of FIXED, weeks {weeks}", printed.value(id), reason)
    alarms = printed.value("fixed_tp") + _TEST_PENS[1] - printed.value("fixed_tn")
    yield from _rates("fixed", [results.test.alarms], (1, 1, 100), (11, 50, alarms))


def _dlms(trial: Trial, synthetic: bool) -> Iterator[Claim]:
    for name, label in SOURCE_LABELS.items():
        model = trial.sources[name].model if name in trial.sources else None
        for id, description, found in [
            (f"discount_{name}", f"Discount, {label.lower()}", model and model.discount),
            (f"v_pct_{name}", f"V, {label.lower()} (% of mean)", model and model.variance_percent),
        ]:
            published = printed.value(id)
            if found is None:
                yield untestable(id, description, published, _NO_SENSOR)
            else:
                note = (
                    "The generator's noise was set from this value, so a match proves nothing."
                    if synthetic
                    else "It describes the paper's own pens and sensors, so yours need not agree."
                )
                yield Claim(id, description, published, found, "untestable", note, digits=2)
