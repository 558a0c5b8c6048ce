"""Applies a model with `state=FILE`: reads a piece of input, and keeps what the next needs."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np

from replications.benchmark.incremental.state import State, advance
from replications.benchmark.incremental.tail import moments, usual
from replications.benchmark.prediction import Prediction
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.reading import clocks
from replications.common.reading.frames import Frames
from replications.common.tables import parsing, periods
from replications.common.tables.cells import DateOrder
from replications.common.tables.schema import Schema
from replications.suite.saved import state_file
from replications.suite.saved.learned import Learned
from replications.suite.saved.state_file import Kept

_NEAR = np.timedelta64(13, "D")  # a day and month that are swapped move a date by 27 days or more


class Applied(NamedTuple):
    found: Prediction
    new: Data
    told: list[str]
    """What a caller who sees only the rows must still be warned of."""
    is_repeat: bool = False


@contextmanager
def advancing(
    state: str | PathLike[str],
    identity: str,
    learned: Learned,
    source: Frames | Path,
    keys: Mapping[str, Any],
    out: Path | None,
) -> Iterator[Applied]:
    if not isinstance(state, str | PathLike):
        raise UserError(f"state takes the name of a file, not a {type(state).__name__}.")
    file = Path(state).expanduser().resolve()
    with state_file.locked(file), closing(state_file.Draft(file)) as draft:
        kept = state_file.read(file, identity)
        new, date_order = _read(learned, source, keys, kept, out)

        def begin(following: State) -> None:
            draft.begin(Kept(identity, following, new.clock, date_order))

        call = advance(kept.state, learned.study.predictor, learned.fitted, new, begin)
        yield Applied(call.found, new, call.remarks, call.is_repeat)
        if call.state is not kept.state:
            draft.finish(call.state)


def _read(
    learned: Learned, source: Frames | Path, keys: Mapping[str, Any], kept: Kept, out: Path | None
) -> tuple[Data, str | None]:
    """And the order of day and month, where a file has left it open."""
    predictor, tail = learned.study.predictor, kept.state.tail
    assert predictor.memory
    readings = predictor.memory(learned.fitted).table
    schemas = [_for_a_piece(schema, schema.name in kept.state.lists) for schema in predictor.input]
    time = next(schema.key[1] for schema in schemas if schema.name == readings)

    def read(order: str | None) -> Data:
        said = {**keys, "date_order": order} if order else keys
        new = learned.read(source, said, schemas, kept.clock, out)
        if not tail or new.tables[readings].empty:
            return replace(new, clock=new.clock or kept.clock)
        if (new.clock is None) != (kept.clock is None):
            raise UserError(
                f"Only one of this input and the earlier ones gives UTC offsets; {clocks.REMEDY}."
            )
        return new

    order = keys.get("date_order") or kept.date_order
    try:
        return read(order), order
    except UserError as error:
        if not tail or "data.date_order" not in str(error):
            raise
        for order in get_args(DateOrder):
            with suppress(UserError):
                times = moments((new := read(order)).tables[readings][time])
                if np.abs(np.median(times - usual(tail.before()))) < _NEAR:
                    return new, order
        raise


def _for_a_piece(schema: Schema, is_known: bool) -> Schema:
    """It may be empty, or lie all at midnight, which programs write as a date alone."""
    columns = tuple(
        replace(column, parse=periods.any_time) if column.parse is parsing.moment else column
        for column in schema.columns
    )
    return replace(schema, columns=columns, min_rows=0, required=schema.required and not is_known)
