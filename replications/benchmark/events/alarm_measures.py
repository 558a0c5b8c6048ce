"""What a farmer asks of an alarm, each beside what the same alarms give at random times.

An alarm is an unbroken run of scored intervals that ring; a gap does not end it. It is true if it
reaches the warning period before an event, however early it began, and otherwise false.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from replications.benchmark.events.probability import at_weight
from replications.common import intervals
from replications.common.article import Table
from replications.common.intervals import Estimate

SHIFTS = 100
MEASURES = ("events_warned", "false_alarms_per_100_unit_days", "predictive_value", "lead_hours")


class Watch(NamedTuple):
    """The scored intervals, in the order of record and time, and the events that they precede."""

    record: np.ndarray
    unit: np.ndarray
    """Numbered from 0. A unit may have several records."""
    known_at: np.ndarray
    """In hours."""
    quiet: np.ndarray
    """Whether an alarm that begins here can be false."""
    step_hours: float
    warnings: np.ndarray
    """For each event, the first interval of its warning period and the one after its last."""
    event_at: np.ndarray


def cluster_column(rows: pd.DataFrame) -> str:
    """What the intervals are over."""
    return "cluster" if "cluster" in rows else "unit"


class Barn(NamedTuple):
    """What it takes to follow each alarm from its beginning to an event."""

    events: pd.DataFrame
    """With `time`, and with `record` or else `unit`, as the predictions have them."""
    step_hours: float
    warning_hours: float
    """An alarm is in time if `known_at <= event < known_at + warning_hours`."""
    rate: float | None = None
    """The share of a barn's cases that an event follows, if not that of the predictions."""

    def watch(self, rows: pd.DataFrame) -> tuple[Watch, np.ndarray | slice]:
        """Of one method's predictions, and the order in which it has them.

        An event without a scored interval in its warning period is left out.
        """
        key = "record" if "record" in rows else "unit"
        record, names = pd.factorize(rows[key])
        whose = pd.Index(np.asarray(names)).get_indexer(pd.Index(np.asarray(self.events[key])))
        known_at, event_at = (
            x["time"].to_numpy("datetime64[s]").astype(np.int64) for x in (rows, self.events)
        )
        start, warning = known_at.min(), round(3600 * self.warning_hours)
        known_at, event_at = known_at - start, event_at - start
        # All records on one line of seconds, so far apart that no warning period spans two.
        span = known_at.max() + 2 * warning + 1
        near = (whose >= 0) & (event_at >= 0) & (event_at < span - warning)
        line, event_at = record * span + known_at, event_at[near]
        order = slice(None) if (line[1:] >= line[:-1]).all() else np.argsort(line, kind="stable")
        periods = (whose[near] * span + event_at)[:, None] - [warning, 0]
        warnings = line[order].searchsorted(periods, side="right")
        seen = warnings[:, 1] > warnings[:, 0]
        quiet = rows["quiet"].to_numpy(bool) if "quiet" in rows else ~rows["truth"].to_numpy(bool)
        cells = (record, pd.factorize(rows[cluster_column(rows)])[0], known_at / 3600, quiet)
        record, unit, hours, quiet = (x[order] for x in cells)
        events = warnings[seen], event_at[seen] / 3600
        return Watch(record, unit, hours, quiet, self.step_hours, *events), order


class _Counts(NamedTuple):
    """By unit."""

    warned: np.ndarray
    lead_hours: np.ndarray
    true: np.ndarray
    false: np.ndarray


def _counts(watch: Watch, rings: np.ndarray, offsets: Iterable[int]) -> Iterator[_Counts]:
    """With the rings moved on by each offset, and those that pass the end put at the start."""
    size, units = len(rings), watch.unit.max() + 1
    edges = np.flatnonzero(np.diff(np.tile(rings, 2), prepend=False, append=False)) - size
    records = np.flatnonzero(np.diff(watch.record)) + 1
    for offset in offsets:
        moved = edges.reshape(-1, 2).T + offset
        within = slice(moved[1].searchsorted(0, side="right"), moved[0].searchsorted(size))
        cuts = records[rings[records - offset] & rings[records - offset - 1]]
        onsets, ends = (
            np.sort(np.concatenate([own, cuts]), kind="stable")
            for own in moved[:, within].clip(0, size)
        )
        yield _count(watch, onsets, ends, units)


def _count(watch: Watch, onsets: np.ndarray, ends: np.ndarray, units: int) -> _Counts:
    """Of alarms, each from its onset up to the interval before its end."""

    def by_unit(cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(watch.unit[cells], weights, units)

    first = ends.searchsorted(watch.warnings[:, 0], side="right")
    last = onsets.searchsorted(watch.warnings[:, 1]) - 1
    warned = last >= first
    # Every alarm from the first to the last that rings in a warning period is true.
    earliest, latest = first[warned], last[warned]
    opened, closed = (np.bincount(a, minlength=len(onsets) + 1) for a in (earliest, latest + 1))
    true, onset = (opened - closed).cumsum()[:-1] > 0, onsets[earliest]
    return _Counts(
        by_unit(onset),
        by_unit(onset, watch.event_at[warned] - watch.known_at[onset]),
        by_unit(onsets[true]),
        by_unit(onsets[~true & watch.quiet[onsets]]),
    )


@lru_cache(8)
def _offsets(size: int) -> list[int]:
    return np.random.default_rng(0).permutation(size)[:SHIFTS].tolist()


def measure(
    watch: Watch, rings: np.ndarray, quiet_weight: float = 1, cross_validated: bool = False
) -> dict[str, Estimate]:
    """`MEASURES`, each also with `_by_chance`, then `events` and `quiet_time_alarmed`.

    `rings` has one value for each scored interval. The predictive value counts each false alarm
    `quiet_weight` times. Intervals are over units.
    """
    units = watch.unit.max() + 1
    events = np.bincount(watch.unit[watch.warnings[:, 0]], minlength=units)
    quiet = np.bincount(watch.unit[watch.quiet], minlength=units)

    def measures(counts: _Counts, chance: _Counts) -> dict[str, Estimate]:
        warned, lead, true, false = counts
        luckily_warned = intervals.pooled(chance.warned, events).value
        luckily_true = intervals.pooled(chance.true, chance.true + chance.false).value
        predictive = intervals.proportion(true, true + false, cross_validated, luckily_true)
        found = [
            intervals.proportion(warned, events, cross_validated, luckily_warned),
            intervals.ratio(false, quiet * watch.step_hours / 2400, cross_validated),
            at_weight(predictive, quiet_weight),
            intervals.ratio(lead, warned, cross_validated),
        ]
        return dict(zip(MEASURES, found, strict=True))

    # Moved as a whole, the alarms keep their number and lengths, and lose their animal and time.
    own, *others = _counts(watch, rings, [0, *_offsets(len(rings))])
    moved = _Counts(*np.mean(others, axis=0))
    by_chance = measures(moved, moved)
    alarmed = np.bincount(watch.unit[rings & watch.quiet], minlength=units)
    return (
        measures(own, moved)
        | {f"{name}_by_chance": Estimate(found.value) for name, found in by_chance.items()}
        | {"events": Estimate(float(events.sum()))}
        | {"quiet_time_alarmed": intervals.proportion(alarmed, quiet, cross_validated)}
    )


class Words(NamedTuple):
    unit: str
    events: str
    warning_period: str
    """Such as "the last 12 h"."""
    assumed: str
    """The rate of events behind the predictive value, such as "over a stay of 14 days"."""
    plural: str = ""
    """Of `unit`, where an s will not do."""

    @property
    def units(self) -> str:
        return self.plural or f"{self.unit}s"


def warned(metrics: Mapping[str, Estimate], key: str = "events_warned") -> str:
    events = metrics["events"].value
    return f"{metrics[key].value * events:.0f} of {events:.0f}"


def rate_digits(rate: float) -> int:
    """Decimals for false alarms, which at steps of a week or more are under 1 per 100 days."""
    return 2 if 0 < rate < 1 else 0


def sentence(metrics: Mapping[str, Estimate], words: Words) -> str:
    """Begins with "It", the method."""
    share, false, right, lead = (metrics[name] for name in MEASURES)
    if not share.value and not false.value:
        return f"It never rings, so it warns of {warned(metrics)} {words.events}."
    chance = {name: metrics[f"{name}_by_chance"].value for name in MEASURES}
    digits = rate_digits(false.value)
    ahead = (
        f" A true one begins {lead.value:.0f} h before the event, on average (by chance "
        f"{chance['lead_hours']:.0f} h)."
    ) * (not math.isnan(lead.value))
    return (
        f"It warns of {warned(metrics)} {words.events}, where the same alarms at random times "
        f"would warn of {warned(metrics, 'events_warned_by_chance').split()[0]}. It gives "
        f"{false.text(digits)} false alarms per 100 {words.unit}-days (by chance "
        f"{chance['false_alarms_per_100_unit_days']:.{digits}f}), and is on for "
        f"{100 * metrics['quiet_time_alarmed'].value:.0f} % of the quiet time. "
        f"{words.assumed[0].upper()}{words.assumed[1:]}, {100 * right.value:.0f} % of its alarms "
        f"are true (by chance {100 * chance['predictive_value']:.0f} %).{ahead}"
    )


def in_brief(metrics: Mapping[str, Estimate], words: Words) -> str:
    """Begins with "it"."""
    by_chance = warned(metrics, "events_warned_by_chance").split()[0]
    false = metrics[MEASURES[1]].value
    return (
        f"it warns of {warned(metrics)} {words.events} ({by_chance} by chance), with "
        f"{false:.{rate_digits(false)}f} false alarms per 100 {words.unit}-days "
        f"({100 * metrics['quiet_time_alarmed'].value:.0f} % of quiet time)."
    )


def table(name: str, by_method: Mapping[str, Mapping[str, Estimate]], words: Words) -> Table:
    """`by_method` is keyed by the methods' labels."""

    def percent(share: Estimate) -> Estimate:
        return Estimate(100 * share.value, 100 * share.low, 100 * share.high, share.n)

    rows = [
        {
            "Method": label,
            "Timing": timing,
            f"{words.events[0].upper()}{words.events[1:]} warned of": warned(
                metrics, f"events_warned{suffix}"
            ),
            "Warned of (%)": percent(metrics[f"events_warned{suffix}"]),
            f"False alarms per 100 {words.unit}-days": metrics[f"{MEASURES[1]}{suffix}"],
            "Alarms that are true (%)": percent(metrics[f"predictive_value{suffix}"]),
            "Lead time (h)": metrics[f"lead_hours{suffix}"],
            "Quiet time on (%)": 100 * metrics["quiet_time_alarmed"].value if not suffix else None,
        }
        for label, metrics in by_method.items()
        for timing, suffix in [("Its own", ""), ("By chance", "_by_chance")]
    ]
    has_intervals = any(pd.notna(own["events_warned"].low) for own in by_method.values())
    over = f", with 95 % intervals over {words.units}" * has_intervals
    caption = (
        f"What the alarms would mean in a barn{over}. An alarm "
        f"is an unbroken run of ringing. It is true if it reaches {words.warning_period}, however "
        "early it began, and its lead time runs from its beginning to the event. The share that "
        f"is true is the predictive value, {words.assumed}. “By chance” moves the same alarms to "
        f"random {words.units} and times, so a method is of use only where it beats that row."
    )
    return Table(name, caption, pd.DataFrame(rows), digits=0)
