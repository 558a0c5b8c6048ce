"""Whether a user's data are enough for both protocols."""

from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.tail_biting.data import assemble
from replications.tail_biting.settings import TailBitingSettings
from replications.tail_biting.trial import at_own_level, prepare


def assess(data: Data, settings: TailBitingSettings) -> list[str]:
    herd, notes = assemble(data)
    # Which pens and days can be used does not depend on the discount, so one will do.
    discounts = settings.discounts.grid[:1]
    found = [
        prepare(h, discounts, settings.test_controls, 0, Runner())[1]
        for h in (herd, at_own_level(herd))
    ]
    return [*notes, *found[0], *(f"In the fair test: {n}" for n in found[1] if n not in found[0])]
