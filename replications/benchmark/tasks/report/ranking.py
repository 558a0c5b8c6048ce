"""Whether there is a signal, and which method is best."""

import math
from collections.abc import Iterator
from functools import partial

import pandas as pd

from replications.benchmark.tasks.report import figures
from replications.benchmark.tasks.report.wording import Wording
from replications.benchmark.verdict import LEVEL, Gain
from replications.common.article import Figure, Item, Table


def shown(gain: Gain) -> str:
    """The outcome of a corrected test, for a table's cell."""
    if math.isnan(gain.p):
        return "not tested"
    answer = "yes" if gain.clear else "no, the reverse" if gain.clear_loss else "no"
    if gain.p == 1:
        return answer
    p = "< 0.001" if gain.p < 0.001 else f"= {gain.p:.3f}"
    return f"{answer} (p {'< 0.05' if p == '= 0.050' and gain.p < LEVEL else p})"


def signal_items(w: Wording) -> Iterator[Item]:
    verdict = w.verdict
    order = verdict.order[: figures.MOST_ROWS]
    panel = figures.Panel(w.axis, {"": [w.estimates[n] for n in order]}, w.naive_line, w.limit)
    draw = partial(figures.rows, [w.labels[name] for name in order], [panel])
    yield Figure("scores", w.text("scores_figure", rows=len(order)), draw)
    yield w.text("signal")
    if verdict.over_naive:
        rows = [
            {
                "Method": w.labels[name],
                w.measure: w.estimates[name],
                f"Gain over {w.naive}": gain.estimate,
                "Clearly better?": shown(gain),
            }
            for name, gain in verdict.over_naive.items()
        ]
        table = pd.DataFrame(rows).drop(columns="Gain over chance", errors="ignore")
        yield Table("signal", w.text("signal_table"), table, w.digits, title=f"Against {w.naive}")


def best_items(w: Wording) -> Iterator[Item]:
    verdict = w.verdict
    yield w.text("best")
    rows = [
        {
            "Method": w.labels[name],
            w.measure: w.estimates[name],
            "Behind the first by": gain and gain.estimate,
            "Clearly behind?": shown(gain) if gain else "",
        }
        for name in verdict.order
        for gain in [verdict.behind.get(name)]
    ]
    yield Table("ranking", w.text("ranking_table"), pd.DataFrame(rows), w.digits)
