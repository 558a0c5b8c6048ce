"""The raw exports from which posture changes can be derived."""

from collections.abc import Sequence

import pandas as pd

from replications.calving.exports import boris, icetag
from replications.calving.exports.bouts import Record, hourly_table
from replications.calving.exports.observations import Observation
from replications.calving.exports.scored_states import scored_records
from replications.common.errors import UserError
from replications.common.reading.columns import Options, Tally
from replications.common.reading.exports import Export


def _postures(
    files: Sequence[Sequence[Record | Observation]], options: Options, tally: Tally
) -> pd.DataFrame:
    parts = [part for file in files for part in file]
    records = [part for part in parts if isinstance(part, Record)]
    records += scored_records([p for p in parts if isinstance(p, Observation)], options, tally)
    if not records:
        raise UserError("The exports hold no time in which a cow's posture is known.")
    return hourly_table(records, options, tally)


_MINUTES = ("time", "standing", "lying")
_STATES = ("cow", "behavior", "start", "stop")
_MARKS = ("cow", "behavior", "time", "status")

EXPORTS = (
    Export("IceTag", "postures", icetag.COLUMNS, _MINUTES, icetag.read_icetag, _postures),
    Export("BORIS", "postures", boris.AGGREGATED, _STATES, boris.read_aggregated, _postures),
    Export("BORIS", "postures", boris.TABULAR, _MARKS, boris.read_tabular, _postures),
    Export("BORIS", "postures", boris.OLD_TABULAR, _MARKS, boris.read_tabular, _postures),
)
