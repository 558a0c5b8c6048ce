"""The network's diagram, its forecasts, and the fair test."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from replications.benchmark.numbers.measures import Z95
from replications.common.intervals import Estimate
from replications.common.report import plotting
from replications.common.report.plotting import COLOURS, GREY, PALE, WARM, arrow, node
from replications.herd_productivity import network
from replications.herd_productivity.mixed_model import Parameters
from replications.herd_productivity.printed_network import (
    EXAMPLE,
    RESIDUAL_SDS,
    gain_over_mean,
    printed_parameters,
    sd_by_quarters_seen,
)
from replications.herd_productivity.records import TRAITS, Records
from replications.herd_productivity.report.labels import method_label

_QUARTERS_AHEAD, _QUARTERS_SHOWN = 4, 12


def diagram(net: network.Network, weights: bool = False) -> Figure:
    figure, ax = plotting.canvas(2.6)
    row = [*net.reports, *net.future_reports, *net.future_levels]
    places = dict(
        zip(row, ((x, 0.12) for x in np.linspace(0.07, 0.92, len(row)).tolist()), strict=True)
    )
    places |= {"Herd": (0.2, 0.88), "Trend": (0.8, 0.88)}
    boxes = {
        name: node(ax, x, y, f" {name} ", fill=WARM if name in net.reports else PALE)
        for name, (x, y) in places.items()
    }
    for child in net.nodes:
        for parent, weight in child.parents.items():
            label = f"{weight:g}".replace("-", "−") if weights and weight != 1 else ""
            at = 0.5 if child.name == "Trend" else 0.3
            arrow(ax, boxes[parent], boxes[child.name], label, at=at)
    return figure


def printed_fans(residual_sds: Sequence[float]) -> Figure:
    figure, axes = plotting.panels(1, len(residual_sds), 2.9, sharey=True)
    for ax, sd in zip(axes, residual_sds, strict=True):
        _fan(ax, printed_parameters(sd), Records(np.array([""]), np.zeros(1), np.array([EXAMPLE])))
    plotting.letter(axes, [f"Residual sd {sd:g} g/day" for sd in residual_sds])
    axes[0].set_ylabel("Daily gain (g/day)")
    figure.axes[len(axes) // 2].set_xlabel("Quarters since the latest report")
    plotting.legend_above(figure)
    return figure


def gains() -> Figure:
    figure, axes = plotting.panels(1, 2, 2.9, sharey=True)
    sds = np.linspace(RESIDUAL_SDS[0], RESIDUAL_SDS[-1], 13)
    for ax, target in zip(axes, ("DGNext", "DGFuture"), strict=True):
        for series, label in enumerate(["As printed", "If the average herd has no trend"]):
            found = [gain_over_mean(sd, target, centred=bool(series)) for sd in sds]
            ax.plot(sds, found, label=label, **plotting.line_style(series))
        ax.set_xlabel("Assumed residual sd (g/day)")
    axes[0].set(ylabel="Less error than a\nfour-quarter mean (%)", ylim=(0, None))
    plotting.letter(axes, ["Next quarter's report", "Next quarter's underlying level"])
    plotting.legend_above(figure)
    return figure


def typical_herds(records: Records) -> Records:
    """Those at the 10th, 50th and 90th percentile of the herds' means."""
    order = np.argsort(np.nanmean(records.history, axis=1), kind="stable")
    chosen = order[np.round(np.array([0.1, 0.5, 0.9]) * (len(order) - 1)).astype(int)]
    return records.select(chosen)


def herd_fans(herds: Mapping[str, Records], parameters: Mapping[str, Parameters]) -> Figure:
    figure, axes = plotting.panels(len(herds), 3, 0.8 + 1.8 * len(herds), sharey="row", sharex=True)
    for row, (trait, records) in zip(axes.reshape(-1, 3), herds.items(), strict=True):
        for place, (ax, name) in enumerate(zip(row, records.herds, strict=True)):
            _fan(ax, parameters[trait], records.select([place]))
            ax.set_title(f"Herd {name[:24]}")
        unit = "fraction" if trait == "mortality" else TRAITS[trait].unit
        row[0].set_ylabel(f"{TRAITS[trait].label}\n({unit})")
    axes[-2].set_xlabel("Quarters since the latest report")
    plotting.legend_above(figure)
    return figure


def _fan(ax: Axes, parameters: Parameters, herd: Records) -> None:
    history = herd.history[0]
    net = network.build(parameters, quarters=len(history), ahead=_QUARTERS_AHEAD)
    ahead = np.arange(1, _QUARTERS_AHEAD + 1)
    report, level = (
        net.infer(history[None], net.reports, nodes)
        for nodes in (net.future_reports, net.future_levels)
    )
    for (mean, sd), label, alpha in ((report, "Report", 0.18), (level, "Underlying level", 0.4)):
        low, high = (herd.as_next_report(mean[0] + z * sd[0]) for z in (-Z95, Z95))
        style = {"color": COLOURS[0], "alpha": alpha, "linewidth": 0}
        ax.fill_between(ahead, low, high, label=f"{label}, 95 %", **style)  # type: ignore[arg-type]
    ax.plot(ahead, herd.as_next_report(report.mean[0]), color=COLOURS[0], label="Forecast report")
    shown = herd.reports[0, -_QUARTERS_SHOWN:]
    ax.plot(np.arange(1 - len(shown), 1), shown, marker="o", color=COLOURS[1], label="Reported")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4]))


def further_quarters(parameters: Mapping[str, Parameters]) -> Figure:
    figure, axes = plotting.panels(1, len(parameters), 2.8)
    for ax, (trait, values) in zip(axes, parameters.items(), strict=True):
        sds = sd_by_quarters_seen(network.build(values, quarters=_QUARTERS_SHOWN))
        for series, target in enumerate(("report", "level")):
            style = plotting.line_style(series) | plotting.point_style(series)
            ax.plot(sds.index, sds[target], label=f"Next {target}", **style)
        ax.set(xlabel="Latest quarters seen", ylabel=f"Forecast sd ({TRAITS[trait].unit})")
        ax.set(ylim=(0, 1.08 * sds["report"].max()), xticks=range(0, _QUARTERS_SHOWN + 1, 4))
    plotting.letter(axes, [TRAITS[trait].label for trait in parameters])
    plotting.legend_above(figure)
    return figure


def relative_errors(ratios: Mapping[str, Mapping[str, Estimate]]) -> Figure:
    methods = list(dict.fromkeys(method for by_method in ratios.values() for method in by_method))
    figure, axes = plotting.panels(1, len(ratios), 1.3 + 0.28 * len(methods), sharey=True)
    for ax, by_method in zip(axes, ratios.values(), strict=True):
        estimates = [by_method.get(method, Estimate(np.nan)) for method in methods]
        ax.axvline(1, color=GREY, linewidth=0.8, linestyle=":")
        plotting.interval_rows(ax, [method_label(method) for method in methods], estimates)
        ax.locator_params(axis="x", nbins=4)
    axes[len(axes) // 2].set_xlabel("RMSE divided by that of the four-quarter mean")
    plotting.letter(axes, [TRAITS[trait].label for trait in ratios])
    return figure
