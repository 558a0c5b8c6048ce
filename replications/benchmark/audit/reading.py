"""From a file of predictions, as R or a person wrote it, to rows that a kind can score."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Literal, NamedTuple

import pandas as pd
from pydantic import Field

from replications.benchmark.run import Settings
from replications.benchmark.tasks.settings import Name
from replications.common.errors import UserError
from replications.common.over_seeds import SEED_NUMBER
from replications.common.report.words import some_of
from replications.common.tables import parsing, periods
from replications.common.tables.cells import Ambiguous, Dialect, once_each, without_placeholders
from replications.common.tables.schema import Column, Schema

PROTOCOL = "audit"
MAX_METHODS = 200
_NO_EVENT = re.compile(
    r"healthy|control|normal|neg(?:ative)?|absent|none|-|(?:no|non|not)[\s_.-].*|non?event"
)
_EVENT = re.compile(r"event|case|sick|ill|diseased|pos(?:itive)?|present|\+")
_MOST_LABELS = 12
_TOTALS = ["total", "totals", "grand total", "sum", "mean", "average", "overall"]
_DAY = "2000-01-01"


class Keys(Settings):
    """What the user says of the predictions. The file settles whatever is not given."""

    kind: Literal["events", "numbers"] | None = None
    event: Name | None = None
    metric: Literal["rmse", "mae"] | None = None
    cross_validated: bool | None = None
    protocol: Name | None = None
    task: Name | None = None
    unit_name: Name | None = None
    width: float | None = Field(None, gt=0)
    difference: float | None = Field(None, gt=0)


class Predictions(NamedTuple):
    rows: pd.DataFrame
    """With a truth, and perhaps without a prediction."""
    are_events: bool
    notes: list[str]


def schema(keys: Keys) -> Schema:
    outcome = partial(_outcome, many_labels=keys.event is not None)
    optional = partial(Column, required=False, blanks=True)
    columns = (
        Column("unit", parsing.text),
        *(Column(name, outcome, blanks=True) for name in ("truth", "prediction")),
        *(optional(name, _time) for name in ("time", "date")),
        *(Column(name, parsing.text, required=False) for name in ("method", "protocol", "task")),
        optional("fold", _fold),
        optional("horizon", parsing.number_or_text),
        optional("alarm", lambda cells, form: parsing.yes_no(without_placeholders(cells), form)),
        *map(optional, ("low", "high", SEED_NUMBER)),
    )
    return Schema("predictions", columns, min_rows=2)


def _outcome(cells: pd.Series, dialect: Dialect, many_labels: bool) -> pd.Series:
    """Numbers, with yes and no as 1 and 0, or else labels in lower case."""
    try:
        return parsing.number(cells, dialect)
    except parsing.Unreadable as bad:
        if isinstance(bad, Ambiguous):
            raise
        labels = cells.str.normalize("NFKC").str.lower()
        labels = labels.mask(labels.isin(["na", "n/a", "nan", "#n/a", "."]))
        try:
            return parsing.yes_no(labels, dialect).astype(float)
        except parsing.Unreadable:
            pass
        if parsing.mostly_numbers(cells) or labels.nunique() > _MOST_LABELS:
            raise
        if labels.nunique() > 2 and not many_labels:
            rarer = cells[labels.isin(labels.value_counts().index[2:])]
            complaint = "is a third label; correct it, or name the event's label with event=LABEL"
            raise parsing.Unreadable(rarer, complaint) from None
        return labels


def _time(cells: pd.Series, dialect: Dialect) -> pd.Series:
    """Plain numbers, times of day, or dates. Rows may share a time, so no clock change shows."""
    cells = without_placeholders(cells)
    if cells.isna().all() or parsing.mostly_numbers(cells):
        return parsing.number(cells, dialect)
    if cells.dropna().iloc[:1000].str.match(r"\d{1,2}:\d\d").all():
        times = once_each(cells, lambda clock: parsing.moment(f"{_DAY} " + clock, dialect))
        return times.dt.tz_localize(None) - pd.Timestamp(_DAY)
    return periods.any_time(cells, dialect).dt.tz_localize(None)


def _fold(cells: pd.Series, dialect: Dialect) -> pd.Series:
    return parsing.text(without_placeholders(cells), dialect)


def prepared(table: pd.DataFrame, keys: Keys, file: str) -> Predictions:
    rows, notes = table, list[str]()
    for name, wanted in [("protocol", keys.protocol), ("task", keys.task)]:
        rows = _one(rows, name, wanted, file, notes)
    if (totals := rows["unit"].str.lower().isin(_TOTALS)).any():
        notes.append(f"Rows left out as totals or means of the others: {totals.sum():,}.")
        rows = rows[~totals]
    rows = _with_time(rows.dropna(axis=1, how="all"), file)
    for name in {"truth", "prediction"} - set(rows):
        raise UserError(f"{file}: the column {name} is empty.")
    if unknown := int(rows["truth"].isna().sum()):
        notes.append(f"Rows left out because their truth is missing: {unknown:,}.")
    rows = rows[rows["truth"].notna()]
    if lacking := int(rows["prediction"].isna().sum()):
        notes.append(f"Rows without a prediction, which are not scored: {lacking:,}.")
    rows = rows.assign(protocol=PROTOCOL, task=rows.get("task", "truth"))
    rows = rows.assign(method=rows.get("method", "prediction"))
    answers = rows.groupby("method", sort=False)["prediction"].transform("count")
    if silent := list(rows["method"][answers == 0].unique()):
        notes.append(f"Methods left out because they have no prediction: {some_of(silent)}.")
    rows = rows[answers > 0].reset_index(drop=True)
    if not 0 < rows["method"].nunique() <= MAX_METHODS:
        raise UserError(
            f"{file} has {rows['method'].nunique():,} methods with both a truth and a prediction. "
            f"An audit takes 1 to {MAX_METHODS}."
        )
    are_events = _are_events(rows["truth"], keys, file)
    if are_events:
        rows = _as_events(rows, keys, file, notes)
    else:
        notes.extend(_check_numbers(rows, file))
    rows = rows.astype(dict.fromkeys(["protocol", "task", "method", "unit"], "category"))
    return Predictions(rows, are_events, notes)


def _one(rows: pd.DataFrame, name: str, wanted: str | None, file: str, notes: list) -> pd.DataFrame:
    """Rows of different tests or targets are never pooled."""
    held = list(rows[name].unique()) if name in rows else []
    if wanted is None and len(held) < 2:
        return rows
    wanted = wanted or ("leak_free" if "leak_free" in held else None)
    if wanted not in held:
        choices = f"Choose with {name}=NAME from: {some_of(held)}." if held else "It has none."
        what = f"no {name} {wanted}" if wanted else f"more than one {name}"
        raise UserError(f"{file} has {what}. {choices}")
    if others := [other for other in held if other != wanted]:
        notes.append(f"Only the {name} {wanted} is audited, and not {some_of(others)}.")
    return rows[rows[name] == wanted]


def _with_time(rows: pd.DataFrame, file: str) -> pd.DataFrame:
    time, date = rows.get("time"), rows.get("date")
    if time is not None and pd.api.types.is_timedelta64_dtype(time):
        if date is None or not pd.api.types.is_datetime64_dtype(date):
            raise UserError(
                f"{file}: the column time holds times of day alone. Add a column date, or name "
                "it with data.columns.date=NAME."
            )
        time = date.dt.normalize() + time
    time = date if time is None else time
    rows = rows.drop(columns="date", errors="ignore")
    return rows if time is None else rows.assign(time=time)


def _are_events(truth: pd.Series, keys: Keys, file: str) -> bool:
    if keys.kind or keys.event:
        return keys.kind != "numbers"
    values = set(truth.unique())
    if not pd.api.types.is_numeric_dtype(truth) or values <= {0, 1} or values == {-1, 1}:
        return True
    if len(values) == 2:
        low, high = sorted(values)
        raise UserError(
            f"{file}: truth is always {low:g} or {high:g}. If one of these marks an event, name "
            f"it, as in event={high:g}. If they are measurements, add kind=numbers."
        )
    return False


def _as_events(rows: pd.DataFrame, keys: Keys, file: str, notes: list[str]) -> pd.DataFrame:
    truth, prediction = rows["truth"], rows["prediction"]
    event = _event_label(truth, keys.event, file)
    if truth.nunique() < 2:
        raise UserError(
            f"{file}: truth is the same in every row, so there is nothing to tell apart."
        )
    shown = "1, TRUE or yes" if event == 1 else event if isinstance(event, str) else f"{event:g}"
    notes.append(f"The truth is read as events, and the event is {shown}.")
    labels = set(prediction.dropna().unique())
    if labels <= set(truth.unique()):
        prediction = (prediction == event).astype(float).mask(prediction.isna())
    elif not pd.api.types.is_numeric_dtype(prediction):
        strange = some_of(sorted(labels - set(truth.unique())))
        raise UserError(f"{file}: prediction holds {strange}, which truth never does.")
    rows = rows.assign(truth=truth == event, prediction=prediction)
    if prediction.dropna().isin([0, 1]).all() and "alarm" not in rows:
        notes.append(
            "The predictions are yes or no, so the AUC is the mean of sensitivity and specificity. "
            "Probabilities would give the usual AUC."
        )
        return rows.assign(alarm=prediction == 1)
    if "alarm" in rows and rows["alarm"][prediction.notna()].isna().any():
        notes.append("The column alarm is not used, since some of its cells are empty.")
        return rows.drop(columns="alarm")
    return rows


def _event_label(truth: pd.Series, named: str | None, file: str) -> str | float:
    """Never chosen by the score that it gives, which would turn a bad method into a good one."""
    labels = sorted(truth.unique())
    if named is not None:
        cell = pd.Series([named], dtype="str")
        meant = {named.lower(), _outcome(cell, Dialect(), many_labels=True)[0]}
        found = [label for label in labels if label in meant]
    elif pd.api.types.is_numeric_dtype(truth):
        found = [1.0] if set(labels) <= {-1, 0, 1} and len(labels) < 3 else []
    else:
        found = [label for label in labels if not _NO_EVENT.fullmatch(label)]
        found = found if len(found) == 1 else [label for label in found if _EVENT.fullmatch(label)]
    if len(found) != 1:
        held = some_of(label if isinstance(label, str) else f"{label:g}" for label in labels)
        raise UserError(f"{file}: truth holds {held}. Say which is the event, with event=LABEL.")
    return found[0]


def _check_numbers(rows: pd.DataFrame, file: str) -> Iterator[str]:
    for name in ("truth", "prediction"):
        if not pd.api.types.is_numeric_dtype(rows[name]):
            labels = some_of(rows[name].dropna().unique())
            raise UserError(f"{file}: {name} holds the labels {labels}, where numbers are needed.")
    yield "The truth is read as numbers."
