"""The part of a page on the size of a next trial."""

import math
from collections.abc import Iterator

import pandas as pd

from replications.benchmark.tasks import planning
from replications.benchmark.tasks.report.wording import Wording
from replications.common.article import Item, Table


def trial_items(w: Wording, width: float | None, difference: float | None) -> Iterator[Item]:
    verdict, paired = w.verdict, w.verdict.paired.mean
    best = verdict.best or verdict.naive
    # A round share of an error, or steps of AUC.
    scale = 0.5 if w.is_auc else float(paired.values[best])
    widths, differences = (
        sorted({float(f"{share * scale:.2g}") for share in shares} | {asked or 0}, reverse=True)
        for shares, asked in [((0.4, 0.2, 0.1), width), ((0.2, 0.1, 0.04), difference)]
    )
    rival = planning.typical_rival(paired, best, [n for n in verdict.over_naive if n != best])
    rival = rival or verdict.naive
    needs = {
        "width": {x: planning.for_width(paired, best, x) for x in widths if x},
        "difference": {
            x: planning.for_difference(paired, best, rival, x) for x in differences if x
        },
    }
    units = w.units[:1].upper() + w.units[1:]
    rows = [
        {
            "Aim": w.text(f"aim_{aim}", size=size),
            f"{units} needed": _whole(need.likely),
            "To be safe": _whole(need.safe),
        }
        for aim, by_size in needs.items()
        for size, need in by_size.items()
        if need
    ]
    if not rows:
        yield w.text("no_plan")
        return
    asked = {"width": width, "difference": difference}
    if not (width or difference):
        asked = {aim: list(by_size)[1] for aim, by_size in needs.items()}
    told = [
        (aim, size, *(_text(n) for n in need))
        for aim, size in asked.items()
        if size and (need := needs[aim][size])
    ]
    yield w.text("plan", told=told)
    caption = w.text("plan_table", best=best, rival=rival, fewest=planning.FEWEST)
    yield Table("next_trial", caption, pd.DataFrame(rows))
    yield w.text("plan_assumptions")


def _whole(units: float) -> int | str:
    return int(units) if math.isfinite(units) else f"over {planning.MOST:,}"


def _text(units: float) -> str:
    return f"{units:,}" if math.isfinite(units) else str(_whole(units))
