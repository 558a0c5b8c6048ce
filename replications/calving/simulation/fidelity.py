"""The printed statistics of the calving data, and the form in which herds are compared."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from replications.benchmark.simulation import Fidelity, View
from replications.calving.printed_heifer import printed_counts, printed_schedule
from replications.calving.records import Records
from replications.calving.simulation.twin import estimate, records_of
from replications.common.data import Data
from synthetic import calving as generator
from synthetic.fidelity.statistics import Published, Statistic, jackknife, over_units

_WINDOW_STEPS = 4
_QUIET_BEFORE = 24
_RISES = {
    "Rise: 18 to 12 h before calving, over the quiet level": (12, 18),
    "Rise: 12 to 4 h before calving, over the quiet level": (4, 12),
    "Rise: last 4 h, over the quiet level": (0, 4),
    "Rise: last 12 h, over the quiet level": (0, 12),
}
_BORCHERS = ((1.72, 0.2), (2.23, 0.16), (2.76, 0.44), (2.39, 0.18))
"""Those four in `borchers2017`, with standard errors from 25 blocks of cows."""


def _by_record(records: Records) -> pd.DataFrame:
    """Each record's own statistics, as the paper's Tables 3 and 4 give them for one."""
    counts = pd.DataFrame(records.counts)
    quiet, sums = (
        counts.mask(records.calving),
        pd.DataFrame(records.summed(records.steps(3)).counts),
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        lag1 = _row_correlation(quiet, quiet.shift(axis=1))
    return pd.DataFrame(
        {
            "Mean count": counts.mean(axis=1),
            "SD of the counts": counts.std(axis=1),
            "Share of zeros": (counts == 0).sum(axis=1) / counts.count(axis=1),
            "Mean before the last 12 h": quiet.mean(axis=1),
            "Variance before the last 12 h": quiet.var(axis=1),
            "Lag-1 correlation before the last 12 h": lag1,
            "Mean in the last 12 h": counts.where(records.calving).mean(axis=1),
            "Last count": counts.iloc[:, -1],
            "SD of three-hour sums": sums.std(axis=1) if records.step_hours in (1, 1.5) else np.nan,
        }
    )


def _row_correlation(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    a, b = a.where(b.notna()), b.where(a.notna())
    a, b = (x.sub(x.mean(axis=1), axis=0) for x in (a, b))
    return (a * b).sum(axis=1) / np.sqrt((a**2).sum(axis=1) * (b**2).sum(axis=1))


def _rises(records: Records) -> dict[str, Statistic]:
    """The herd's mean count in each span before calving, over that before its last day."""
    counts, lead = pd.DataFrame(records.counts), records.lead_hours + 1e-9
    spans = _RISES | {"quiet": (_QUIET_BEFORE, np.inf)}
    means = pd.DataFrame(
        {name: counts.where((lead > a) & (lead < b)).mean(axis=1) for name, (a, b) in spans.items()}
    )
    return jackknife(lambda m: m[list(_RISES)].mean() / m["quiet"].mean(), means, records.cows)


def statistics(data: Data) -> dict[str, Statistic]:
    records = records_of(data)
    # The printed heifer is no evidence that the generator matches her.
    is_printed = np.array_equal(records.counts[0], printed_counts())
    others = records.select(np.arange(int(is_printed), len(records.cows)))
    hours = (~np.isnan(records.counts)).sum(axis=1) * records.step_hours
    return {
        "Heifers": Statistic(len(set(records.cows))),
        "Longest record (h)": Statistic(hours.max()),
        **over_units(_by_record(others)),
        **_rises(others),
    }


def view(data: Data) -> View:
    records = records_of(data)
    width = min(_WINDOW_STEPS, records.counts.shape[1])
    windows = sliding_window_view(records.counts, width, axis=1)
    names = [f"Count {n} before" for n in range(width - 1, 0, -1)] + ["Count"]
    cows = np.repeat(records.cows, windows.shape[1])
    table = pd.DataFrame(windows.reshape(-1, width), cows, names)
    lead = records.lead_hours[:, width - 1 :].ravel()
    # In whole intervals, because how a clock falls against calving is not imitated.
    steps_left = np.floor(lead / records.step_hours + 1e-9)
    return View(
        series={f"Posture changes per {records.step_hours:.3g} h": records.counts},
        hours=records.step_hours * (records.clock_hours // records.step_hours),
        step=f"{records.step_hours:.3g} h",
        lags=records.steps(24),
        records=table.assign(**{"Intervals to calving": steps_left}).dropna(),
        record=f"{width} counts in a row, with their distance from calving",
        problems={
            "Calving state (0 or 1)": table.assign(state=lead < records.calving_hours - 1e-9)
        },
    )


_PRINTED_HEIFER = _by_record(Records.from_counts(printed_counts())).iloc[0]

generate = partial(generator.generate, printed_schedule(), printed_counts())

FIDELITY = Fidelity(
    parameters=generator.PARAMETERS,
    sources=generator.SOURCES,
    published={
        "Heifers": Published(25, 0),
        "Longest record (h)": Published(72, 0),
        **{name: Published(value, 3, units=1) for name, value in _PRINTED_HEIFER.items()},
    },
    statistics=statistics,
    view=view,
    estimate=estimate,
    other_herd={
        name: Statistic(*found, units=25) for name, found in zip(_RISES, _BORCHERS, strict=True)
    },
    limits=(
        "The check against the other herd finds a rise that is three times too large or too small. "
        "The printed heifer rules out only the small one: one record cannot tell how large the "
        "mean rise was in the paper's herd. Her last count is among the highest that the generator "
        "gives, so it falls outside the margin more often than the other statistics."
    ),
)
