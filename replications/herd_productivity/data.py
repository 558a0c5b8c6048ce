"""The standard table, and how its rows become each trait's records."""

import re
from functools import partial

import numpy as np
import pandas as pd

from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.safeguards import health
from replications.common.tables import parsing, periods
from replications.common.tables.schema import Column, Schema, cell_problem
from replications.herd_productivity import quarters
from replications.herd_productivity.records import (
    MIN_HERDS,
    MIN_QUARTERS,
    NOT_CONSECUTIVE,
    TRAITS,
    Records,
    columns_to_forecast,
    empirical_logit,
    enough_to_fit,
    has_consecutive,
    line_up,
    why_no_fair_test,
)
from replications.herd_productivity.settings import HerdSettings

MAX_SPAN_YEARS = 50
MAX_CELLS = 5 * 10**7
_HIGHEST_MEDIAN_MORTALITY = 0.25
# Equal reports in a row that mean a copied figure. No deaths may well repeat.
_COPIED = {"daily_gain": 6, "feed_conversion": 10}
_FRACTION = "mortality is a fraction, so write 3.5 percent as 0.035 or as 3.5%"


def fraction(cells: pd.Series, dialect: parsing.Dialect) -> pd.Series:
    """A percent sign, in the cell or the header, is converted. Without one, nothing is guessed."""
    marked = cells.str.endswith("%")
    values = parsing.number(cells.str.removesuffix("%").str.strip(), dialect)
    if re.search("%|percent|pct", dialect.header, re.IGNORECASE):
        # A cell that showed 3.5 % holds 0.035 once its format is lost, under the same header.
        if values[~marked & (values > 0)].median() <= _HIGHEST_MEDIAN_MORTALITY:
            complaint = "looks like a fraction, but the header says percent; correct one of them"
            parsing.require(cells, marked | ~(values > 0), complaint)
        return values / 100
    parsing.require(cells, marked | ~(values > 1), f"is above 1; {_FRACTION}")
    bare = values.mask(marked)
    if bare[bare > 0].median() > _HIGHEST_MEDIAN_MORTALITY:
        complaint = f"and most other values look like percentages; {_FRACTION}"
        parsing.require(cells, ~(bare > _HIGHEST_MEDIAN_MORTALITY), complaint)
    return values.mask(marked, values / 100)


SCHEMAS = (
    Schema(
        "herds",
        (
            Column("herd", parsing.text),
            Column("quarter", periods.quarter, beside="year"),
            Column("daily_gain", low=10, high=3000, unit="g/day", blanks=True),
            Column(
                "feed_conversion", low=0.5, high=20, unit="per kg gain", required=False, blanks=True
            ),
            Column("mortality", fraction, low=0, high=1, required=False, blanks=True),
            Column("pigs", low=1, high=10**8, whole=True, required=False, blanks=True),
        ),
        key=("herd", "quarter"),
        min_rows=MIN_HERDS * MIN_QUARTERS,
    ),
)


def by_trait(data: Data, assumed_pigs: int) -> tuple[dict[str, Records], list[str]]:
    """The records of each trait that can be modelled, and notes on what was left out."""
    (table, states), file = sound_reports(data), data.file("herds")
    records, herds = {}, table["herd"].to_numpy()
    notes = [
        n for name in states for n in health.notes(states[name].to_numpy(), herds, name, "Herds")
    ]
    for name, trait in TRAITS.items():
        if name not in table or table[name].isna().all():
            notes.append(f"{trait.label} is not analysed: there is no value of {name}.")
            continue
        rows = table.dropna(subset=name)
        lined_up, remark = _lined_up(rows, name, assumed_pigs)
        if not enough_to_fit(lined_up.history):
            notes.append(
                f"{trait.label} is not analysed: too few rows. It needs {MIN_HERDS} herds with "
                f"{MIN_QUARTERS} quarters each."
            )
        elif _on_straight_lines(rows, name):
            notes.append(
                f"{trait.label} is not analysed: in every herd it never changes, or changes by "
                "the same amount each quarter."
            )
        else:
            records[name] = lined_up
            notes.append(f"{trait.label}: {_summary(lined_up, len(table) - len(rows))}{remark}")
            notes += _spacing_notes(trait.label, lined_up.history)
    if not records:
        raise UserError(f"{file}: no trait can be modelled. {' '.join(notes)}")
    return records, notes


def check(data: Data, settings: HerdSettings) -> list[str]:
    records, notes = by_trait(data, settings.assumed_pigs)
    last = settings.fair_test.last_quarters
    if not (traits := [t for t, own in records.items() if columns_to_forecast(own.history, last)]):
        raise UserError(f"{data.file('herds')}: {why_no_fair_test(records)}")
    return [*notes, f"The fair test can score {', '.join(traits)}."]


def reported_traits(data: Data, assumed_pigs: int) -> dict[str, Records]:
    """The records of every trait with a value, however few: those of herds to be forecast."""
    table = sound_reports(data)[0]
    return {
        name: _lined_up(table.dropna(subset=name), name, assumed_pigs)[0]
        for name in TRAITS
        if name in table and table[name].notna().any()
    }


def sound_reports(data: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With each quarter's `number`, and copied figures taken out; and each value's health."""
    table = data.tables["herds"].assign(number=lambda rows: quarters.to_numbers(rows["quarter"]))
    _check_size(table, data.file("herds"))
    herd = pd.factorize(table["herd"])[0]
    order, states = np.lexsort((table["number"], herd)), pd.DataFrame(index=table.index)
    for name in _COPIED:
        if name in table:
            limits = health.Limits(np.inf, 0, _COPIED[name])
            found = health.states(table[name].to_numpy(float)[order], herd[order], 1, limits)
            states[name] = found[np.argsort(order)]
            table[name] = table[name].mask(states[name] == health.State.STUCK)
    return table, states


def _lined_up(rows: pd.DataFrame, trait: str, assumed_pigs: int) -> tuple[Records, str]:
    lined_up = partial(line_up, rows["herd"], rows["number"].to_numpy())
    if trait != "mortality":
        return lined_up(rows[trait].to_numpy(dtype=float)), ""
    logits, pigs, remark = _logit_mortality(rows, assumed_pigs)
    return lined_up(logits)._replace(pigs=lined_up(pigs).history), remark


def _check_size(table: pd.DataFrame, file: str) -> None:
    back = table.groupby("herd")["number"].transform("max") - table["number"]
    if len(early := table.loc[back >= 4 * MAX_SPAN_YEARS, "quarter"]):
        complaint = f"is {MAX_SPAN_YEARS} years or more before the same herd's latest quarter"
        raise UserError(cell_problem(file, "quarter", early, complaint))
    if table["herd"].nunique() * (back.max() + 1) > MAX_CELLS:
        raise UserError(
            f"{file}: herds times the longest record's quarters is above the limit of "
            f"{MAX_CELLS:,}. Use fewer herds or years."
        )


def _on_straight_lines(rows: pd.DataFrame, name: str) -> bool:
    """Such values leave no error to estimate."""
    changes = rows.sort_values("number").groupby("herd")[["number", name]].diff()
    rates = (changes[name] / changes["number"]).groupby(rows["herd"])
    return bool((rates.max() - rates.min()).max() < 1e-9)


def _logit_mortality(rows: pd.DataFrame, assumed_pigs: int) -> tuple[np.ndarray, np.ndarray, str]:
    pigs = rows["pigs"] if "pigs" in rows else pd.Series(np.nan, rows.index)
    remark = f" Reports with no deaths, all kept: {(rows['mortality'] == 0).sum():,}."
    if unknown := pigs.isna().sum():
        remark += (
            f" In {unknown:,} reports the number of pigs is not given, and the logit assumes "
            f"{assumed_pigs:,} (study.assumed_pigs)."
        )
    sizes = pigs.fillna(assumed_pigs).to_numpy(dtype=float)
    return empirical_logit(rows["mortality"].to_numpy(dtype=float), sizes), sizes, remark


def _spacing_notes(label: str, history: np.ndarray) -> list[str]:
    herd, column = np.nonzero(~np.isnan(history))
    gaps, notes = np.diff(column)[np.diff(herd) == 0], []
    if not (gaps % 2).any():
        notes.append(
            f"{label}: the sign of the AR(1) correlation is assumed to be positive. All reports "
            "are an even number of quarters apart, so the negative value fits them just as well."
        )
    if not has_consecutive(history):
        notes.append(f"{label} has no fair test: {NOT_CONSECUTIVE}")
    return notes


def _summary(records: Records, empty_rows: int) -> str:
    seen = ~np.isnan(records.history)
    counts, spans = seen.sum(axis=1), seen.shape[1] - seen.argmax(axis=1)
    text = (
        f"{counts.sum():,} reports of {len(counts):,} herds, {counts.min()} to {counts.max()} "
        f"quarters each. Quarters missing inside a record: {(spans - counts).sum():,}."
    )
    if single := (counts == 1).sum():
        text += f" Herds with one record, which are kept and inform the level only: {single:,}."
    return text + (f" Rows left out for want of a value: {empty_rows:,}." if empty_rows else "")
