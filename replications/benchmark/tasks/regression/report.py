"""What a regression's page shows beyond that of every task."""

from collections.abc import Mapping
from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from replications.benchmark.run import Run
from replications.benchmark.tasks.evaluation import Evaluation
from replications.benchmark.tasks.report.article import article
from replications.common.article import Article, Figure, Section
from replications.common.report import plotting

_MOST_POINTS = 1000


def report(run: Run, found: Evaluation) -> Article:
    best = found.kind.paired(found.fair).values.idxmin()
    shown = {}
    for name in dict.fromkeys([best, "ols"]):
        if len(rows := found.fair.loc[found.fair["method"] == name, ["truth", "prediction"]]):
            shown[found.labels[name]] = rows.sample(min(len(rows), _MOST_POINTS), random_state=0)
    target = found.words.target
    caption = (
        f"Measured {target} against its prediction in the fair test, for the method with the "
        f"lowest error and for least squares. Points on the line are predicted exactly. At most "
        f"{_MOST_POINTS:,} rows are drawn."
    )
    figure = Figure("measured_against_predicted", caption, partial(_draw, shown, target))
    return article(run, found, [Section("How close are the predictions?", [figure])])


def _draw(shown: Mapping[str, pd.DataFrame], target: str) -> matplotlib.figure.Figure:
    figure, axes = plotting.panels(1, len(shown), 3.2, sharey=True)
    values = np.concatenate([rows.to_numpy().ravel() for rows in shown.values()])
    ends = [values.min(), values.max()]
    for ax, (label, rows) in zip(axes, shown.items(), strict=True):
        ax.plot(ends, ends, color=plotting.GREY, linewidth=0.8)
        ax.plot(rows["prediction"], rows["truth"], "o", markersize=2.5, alpha=0.5)
        ax.set(title=label, xlabel=f"Predicted {target}", aspect="equal")
    axes[0].set_ylabel(f"Measured {target}")
    return figure
