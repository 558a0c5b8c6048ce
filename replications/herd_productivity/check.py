"""Whether a user's data are enough for both protocols."""

from collections.abc import Mapping

from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.running.tasks import Runner
from replications.herd_productivity.data import by_trait
from replications.herd_productivity.leak_free import fair_test
from replications.herd_productivity.records import (
    MIN_HERDS,
    MIN_QUARTERS,
    NOT_CONSECUTIVE,
    Records,
    has_consecutive,
)
from replications.herd_productivity.settings import HerdSettings

TOO_SHORT = (
    f"the records are too short for the fair test, which needs {MIN_HERDS} herds with over "
    f"{MIN_QUARTERS} quarters each, whose latest reports are in consecutive quarters."
)


def why_no_fair_test(records: Mapping[str, Records]) -> str:
    consecutive = any(has_consecutive(trait.history) for trait in records.values())
    return TOO_SHORT if consecutive else NOT_CONSECUTIVE


def assess(data: Data, settings: HerdSettings) -> list[str]:
    records, notes = by_trait(data, settings.assumed_pigs)
    baselines = fair_test(records, {}, **settings.fair_test.model_dump(), seed=0, runner=Runner())
    if not baselines.traits:
        raise UserError(f"{data.file('herds')}: {why_no_fair_test(records)}")
    return [*notes, f"The fair test can score {', '.join(baselines.traits)}."]
