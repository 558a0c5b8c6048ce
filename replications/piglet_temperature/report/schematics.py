"""Figures 1 and 2, drawn from a fitted tree and from a network's settings."""

from itertools import pairwise, product

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.tree import DecisionTreeRegressor

from replications.common.report import plotting
from replications.common.report.plotting import GREY, PALE, WARM, arrow, node
from replications.piglet_temperature.data import INPUTS
from replications.piglet_temperature.report.labels import VARIABLES

_TREE_DEPTH = 3
_UNITS_DRAWN = 6


def example_tree(X: np.ndarray, y: np.ndarray) -> Figure:
    model = DecisionTreeRegressor(max_depth=_TREE_DEPTH, min_samples_leaf=5, random_state=0)
    tree = model.fit(X, y).tree_
    figure, ax = plotting.canvas(3.0)

    def branch(number: int, x: float, depth: int) -> Text:
        height = 0.92 - 0.28 * depth
        if tree.children_left[number] < 0:
            return node(ax, x, height, f"{tree.value[number].item():.1f} °C", fill=WARM)
        variable = VARIABLES[INPUTS[tree.feature[number]]]
        question = f"{variable.symbol} ≤ {tree.threshold[number]:.1f} {variable.unit}"
        split, reach = node(ax, x, height, question), 0.25 / 2**depth
        arrow(ax, split, branch(tree.children_left[number], x - reach, depth + 1), "yes")
        arrow(ax, split, branch(tree.children_right[number], x + reach, depth + 1), "no")
        return split

    branch(0, 0.5, 0)
    return figure


def network(neurons: tuple[int, ...]) -> Figure:
    figure, ax = plotting.canvas(3.0)
    sizes = [len(INPUTS), *neurons, 1]
    titles = ["Inputs", *(f"Hidden layer\n{n} ReLU units" for n in neurons), "Linear\noutput"]
    layers = []
    for x, size, title in zip(np.linspace(0.12, 0.88, len(sizes)), sizes, titles, strict=True):
        drawn = min(size, _UNITS_DRAWN)
        heights = 0.42 + 0.14 * ((drawn - 1) / 2 - np.arange(drawn))
        if size > drawn:
            heights[-1] -= 0.03
            ax.text(x, heights[-2:].mean(), "⋮", ha="center", va="center", zorder=4)
        layers.append([(x, height) for height in heights])
        ax.scatter([x] * drawn, heights, 170, PALE if size > 1 else WARM, edgecolors=GREY, zorder=3)
        ax.text(x, 0.92, title, ha="center", va="center")
    for before, after in pairwise(layers):
        for start, end in product(before, after):
            ax.plot(*zip(start, end, strict=True), color="#AAAAAA", linewidth=0.5)
    for (x, height), name in zip(layers[0], INPUTS, strict=True):
        ax.text(x - 0.025, height, VARIABLES[name].symbol, ha="right", va="center")
    ax.text(0.905, 0.42, "Tr", va="center")
    return figure
