"""The printed statistics of the pens' data, and the form in which data sets are compared."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special
from sklearn.linear_model import LogisticRegression

from replications.benchmark.simulation import Fidelity, View
from replications.common.data import Data
from replications.tail_biting import dlm, ensemble, windows
from replications.tail_biting.data import assemble
from replications.tail_biting.herd import SOURCES, SQUARE_ROOTED, Herd
from replications.tail_biting.report import printed
from replications.tail_biting.simulation.twin import estimate, group_sizes, rhythm_sizes
from synthetic import tail_biting as generator
from synthetic.fidelity.statistics import Published, Statistic, jackknife, over_units

_DISCOUNTS = np.arange(80, 101) / 100
_MOST_PENS, _PENS_FOR_A_START = 24, 4
_STUDY = generator.STUDY
_RISK = "Effect of treatments and week, as a multiple of that in Table 2"
_RHYTHM = "SD of the daily rhythm's size"


def _counts(herd: Herd) -> dict[str, float]:
    in_test = {kind: events[herd.test] for kind, events in herd.events.items()}
    return {
        "Pens": len(herd.batch),
        "Batches": len(herd.batch_names),
        "Weeks": herd.days.max() / 7,
        "Docked pens": herd.docked.sum(),
        "Pens with straw": herd.straw.sum(),
        "Crowded pens": herd.crowded.sum(),
        "Tail biting in the training batches": herd.bitten[~herd.test].sum(),
        "Tail biting in the last batch": in_test["tail_biting"].sum(),
        "Pens with it in the last batch": in_test["tail_biting"].any(axis=1).sum(),
        "Fouling in the last batch": in_test["fouling"].sum(),
        "Diarrhoea in the last batch": in_test["diarrhoea"].sum(),
    }


def _by_pen(herd: Herd) -> Iterator[pd.DataFrame]:
    """Each sensor's noise and drift as the paper reports them, for single event-free pens."""
    quiet = ~herd.bitten.any(axis=1)
    for name, readings in herd.readings.items():
        column, has_days = SOURCES[name], (~np.isnan(readings)).sum(axis=1) >= 72
        complete = ~np.isnan(readings.reshape(len(readings), -1, 24)).any(axis=2)
        yield pd.DataFrame({f"{column}: share of days complete": complete.sum(axis=1) / herd.days})[
            has_days
        ]
        if len(pens := readings[quiet & has_days][:_MOST_PENS]) < 2:
            continue
        model = dlm.tune(
            pens, dlm.start_values(pens[:_PENS_FOR_A_START]), [printed.value(f"discount_{name}")]
        )
        errors = dlm.kalman_filter(pens, model.start, list(_DISCOUNTS), model.variance).errors
        variances = model.variance * np.nanvar(model.standardised_errors(pens), axis=1)
        yield pd.DataFrame(
            {
                f"{column}: mean": np.nanmean(pens, axis=1),
                f"{column}: variance (% of the mean)": 100 * variances / np.nanmean(pens, axis=1),
                f"{column}: discount": _DISCOUNTS[np.nanmean(errors**2, axis=2).argmin(axis=0)],
            }
        )


def _risk(herd: Herd) -> dict[str, Statistic]:
    """The logistic slope of the training pens' weekly events on Table 2's log odds."""
    logits = special.logit(printed.table2().to_numpy() / 100)
    cell = (ensemble.risks_of(herd)[:, None] == printed.cell_risks()).all(axis=2).argmax(axis=1)
    pen, day = np.nonzero(herd.present & ~herd.test[:, None])
    days = pd.DataFrame({"pen": pen, "week": day // 7, "event": herd.bitten[pen, day]})
    weeks = days[days["week"] < logits.shape[1]].groupby(["pen", "week"], as_index=False).max()
    weeks["logit"] = logits[cell[weeks["pen"]], weeks["week"]]

    def slope(rows: pd.DataFrame) -> pd.Series:
        if rows["event"].nunique() < 2:
            return pd.Series({_RISK: np.nan})
        model = LogisticRegression(C=100, solver="newton-cholesky")
        return pd.Series({_RISK: model.fit(rows[["logit"]].to_numpy(), rows["event"]).coef_.item()})

    return jackknife(slope, weeks, weeks.index)  # as in that table, pen-weeks count as independent


def _changes(herd: Herd) -> pd.DataFrame:
    """By pen: the days before tail biting less its other days, each against the other pens."""
    warned, found = windows.warning_days(herd.bitten), {}
    for name, readings in herd.readings.items():
        days = pd.DataFrame(readings.reshape(len(readings), -1, 24).mean(axis=2))
        days -= days.mask(warned).mean()
        change = days.where(warned).mean(axis=1) - days.mask(warned).mean(axis=1)
        found[f"{SOURCES[name]}: change before tail biting"] = change
    return pd.DataFrame(found)


def rhythm_sd(column: str, readings: np.ndarray) -> dict[str, Statistic]:
    """As a share, from products of neighbouring days, which the hourly noise leaves alone."""
    sizes = pd.DataFrame(rhythm_sizes(readings))
    products = (sizes * sizes.shift(axis=1)).mean(axis=1).to_frame(f"{column}: {_RHYTHM}")
    return jackknife(lambda rows: rows.mean().clip(0) ** 0.5, products, products.index)


def statistics(data: Data) -> dict[str, Statistic]:
    herd = assemble(data)[0]
    found = {name: Statistic(count) for name, count in _counts(herd).items()}
    with np.errstate(invalid="ignore", divide="ignore"):  # a pen with a stay of no days
        for table in _by_pen(herd):
            found |= over_units(table)
        weekly = herd.bitten.sum(axis=1) / herd.days * 7
        scale = group_sizes(data, herd)[1][:, None]
        for name in (name for name in SQUARE_ROOTED if name in herd.readings):
            found |= rhythm_sd(SOURCES[name], herd.readings[name] / scale)
    by_pen = _changes(herd).assign(**{"Tail biting per pen-week": weekly})
    return found | over_units(by_pen) | _risk(herd)


def view(data: Data) -> View:
    herd = assemble(data)[0]
    scales = {name: "square root" if name in SQUARE_ROOTED else "°C" for name in herd.readings}
    labels = {name: f"{SOURCES[name].replace('_', ' ')} ({unit})" for name, unit in scales.items()}
    pen, day = np.nonzero(herd.present)
    days = pd.DataFrame({"day": day}, herd.names[pen])
    for name, readings in herd.readings.items():
        hours = readings.reshape(len(readings), -1, 24)[pen, day]
        days[f"{SOURCES[name]} mean"], days[f"{SOURCES[name]} SD"] = (
            hours.mean(axis=1),
            hours.std(axis=1),
        )
    shape = next(iter(herd.readings.values())).shape
    return View(
        series={labels[name]: readings for name, readings in herd.readings.items()},
        hours=np.broadcast_to(np.arange(shape[1]) % 24, shape),
        step="1 h",
        lags=48,
        records=days,
        record="one pen-day: each sensor's mean and SD, and the day of the stay",
        problems={
            "Tail biting within three days (0 or 1)": days.assign(
                event=windows.warning_days(herd.bitten)[pen, day]
            )
        },
    )


_COUNTS = {
    "Pens": printed.value("n_pens"),
    "Batches": len(_STUDY.batches),
    "Weeks": printed.value("weeks"),
    "Docked pens": printed.value("n_docked"),
    "Pens with straw": printed.value("n_per_straw_level"),
    "Crowded pens": printed.value("n_per_space_level"),
    "Tail biting in the last batch": printed.value("n_events"),
    "Pens with it in the last batch": 12,
    "Fouling in the last batch": printed.value("n_fouling"),
    "Diarrhoea in the last batch": printed.value("n_diarrhoea"),
}
_EVENT_FREE_PENS = 45  # about as many as the printed models were fitted on

FIDELITY = Fidelity(
    parameters=_STUDY,
    sources=generator.SOURCES,
    published={name: Published(count, 0) for name, count in _COUNTS.items()}
    # In units of the jackknife, whose 25 blocks hold as many pen-weeks as Table 2 rests on.
    | {_RISK: Published(1, 2, units=25)}
    | {
        f"{column}: {statistic}": Published(printed.value(f"{id}_{name}"), 2, _EVENT_FREE_PENS)
        for name, column in SOURCES.items()
        for statistic, id in [("variance (% of the mean)", "v_pct"), ("discount", "discount")]
    },
    statistics=statistics,
    view=view,
    estimate=estimate,
    parts=generator.parts,
    # The dairy group's water intake and drinker visits, in 11 stretches of four weeks.
    other_herd={
        f"water_flow: {_RHYTHM}": Statistic(0.132, 0.024, 11),
        f"activations: {_RHYTHM}": Statistic(0.133, 0.026, 11),
    },
    limits=(
        "The check finds treatment and week effects that are three times too large or too "
        "small, and such an error in the variation of the drinking rhythm. It cannot find one in "
        "the change before an event, which no printed statistic of the data describes."
    ),
)
