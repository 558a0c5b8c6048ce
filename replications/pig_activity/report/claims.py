"""The paper's results, each beside its replication."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from replications.common import intervals
from replications.common.intervals import MIN_UNITS
from replications.common.report.claims import (
    Claim,
    Tolerance,
    compare,
    match,
    rounding,
    untestable,
    within,
)
from replications.common.report.published import printed_value
from replications.pig_activity import methods
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.report.by_animal import LEVEL
from replications.pig_activity.report.errata import printed
from replications.pig_activity.report.labels import PAPER_METHODS, listed, method_label
from replications.pig_activity.report.statements import WINDOWS, Statement, statements
from replications.pig_activity.results import Evaluation
from replications.pig_activity.series import Stationarity

_PRINTED_METHODS = {
    "lr": methods.LR(),
    "knn": methods.KNN(),
    "lstm": methods.LSTM(),
    "rf": methods.RF(),
    "gp": methods.GP(),
    "gboost": methods.GBoost(),
    "lightgb": methods.LightGB(),
    "ensemble": Stack(),
}
_OWN_ANIMALS = {
    "animal2_low": "Bottom of the usual range of animal 2 (g)",
    "animal2_high": "Top of the usual range of animal 2 (g)",
    "outlier_animal_w48": "The ensemble's outlier at w = 48",
    "best_animal_w168": "Animal with the ensemble's lowest MAE",
    "worst_animal_w168": "Animal with the ensemble's highest MAE",
    **{
        f"example_mre_{name}": f"MRE of animal 7's {method_label(name)} on animal 10 (%)"
        for name in ("ensemble", "gp", "lr", "lstm")
    },
}


def _settings(method: Any) -> dict[str, Any]:
    if isinstance(method, Stack):
        bases = {name: _settings(base) for name, base in method.bases.items()}
        return {"type": Stack, "bases": bases, "all_steps": method.all_steps}
    if type(method) not in map(type, _PRINTED_METHODS.values()):
        return {"type": None}
    values = {f.name: getattr(method, f.name) for f in fields(method) if f.name != "engine"}
    plain = {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
    return {"type": type(method), **plain}


def as_printed(run_methods: Mapping[str, Any]) -> list[str]:
    """The paper's methods that run with their printed settings, on either engine."""
    return [
        name
        for name, method in _PRINTED_METHODS.items()
        if _settings(run_methods.get(name)) == _settings(method)
    ]


@dataclass(frozen=True)
class _Judge:
    """Decides whether this run holds what a claim needs."""

    evaluation: Evaluation
    run_methods: Mapping[str, Any]
    synthetic: bool

    def needs(self, cut: Sequence[str]) -> str:
        reason = f"Needs the printed settings of {listed(cut)}, which this run cuts or omits"
        if len(cut) == 1:
            ours, theirs = (_settings(m.get(cut[0])) for m in (self.run_methods, _PRINTED_METHODS))
            changes = [
                f"{key} {ours[key]:,} instead of {value:,}"
                for key, value in theirs.items()
                if type(value) in (int, float) and ours.get(key, value) != value
            ]
            reason += f" ({'; '.join(changes)})" if changes else ""
        return f"{reason}."

    def obstacle(
        self, names: Sequence[str], windows: Sequence[int], animals: int, transfer: bool = False
    ) -> str:
        settings = self.evaluation.settings
        if cut := [name for name in names if name not in as_printed(self.run_methods)]:
            return self.needs(cut)
        if absent := [str(w) for w in windows if w not in settings.windows]:
            return f"Needs w = {', '.join(absent)}, which this run omits."
        if (settings.horizon, settings.train_share) != (
            printed("horizon"),
            printed("train_pct") / 100,
        ):
            return "Needs the printed horizon and split, which this run changes."
        if transfer and self.evaluation.window != WINDOWS[-1]:
            return f"Needs transfer at w = {WINDOWS[-1]}, and this run has a longer window."
        if len(self.evaluation.herd.series) < animals:
            return f"Needs at least {animals} animals."
        lost = (case for case in self.evaluation.missing if case.protocol == "paper")
        if failed := {c.method: None for c in lost if c.method in names and c.window in windows}:
            return f"A fit of {listed(list(failed))} that it needs failed."
        return ""

    def mean_error(self, id: str, text: str, protocol: str, metric: str, name: str) -> Claim:
        reason = self.obstacle([name], WINDOWS[-1:], MIN_UNITS, protocol == "transfer")
        if metric == "mae" and not self.evaluation.herd.in_g:
            reason = "These data are not in g."
        if reason:
            return untestable(id, text, printed(id), reason)
        value, _, high, n = intervals.mean(self.evaluation.table(protocol, metric, 168)[name])
        digits = 2 if metric == "mae" else 1
        if self.synthetic:
            reason = (
                "On generated data, the size of an error follows from our assumption of how much "
                f"pigs differ (data.generator.between_share). Here it is {value:.{digits + 1}f}."
            )
            return untestable(id, text, printed(id), reason)
        half_a_unit = rounding(digits).width
        tolerance = Tolerance(
            (high - value) * math.sqrt(1 + n / printed("n_pigs")) + half_a_unit,
            "95 % prediction interval for the mean of another 20 animals, plus a last digit that "
            "may be rounded or cut off",
            digits,
            shortfall=half_a_unit,
        )
        return within(compare(id, text, printed(id), value, tolerance, own=False), 0)

    def statement(self, statement: Statement) -> Claim:
        """A rival at other settings is left out. The rest can then refute, but never confirm."""
        id, text, said, about, windows, result, refuted, animals, transfer = statement
        published = said or printed_value("pig_activity", id)
        if obstacle := self.obstacle(about, windows, animals, transfer):
            return untestable(id, text, published, obstacle)
        herd = len(self.evaluation.herd.series)
        note = f"These are means of {herd} animals, with no test." if herd < MIN_UNITS else ""
        if transfer and self.synthetic:
            note += " It depends on our assumption of how much pigs differ."
        field = [m for m in PAPER_METHODS if not self.obstacle([m], windows, animals, transfer)]
        absent = [name for name in PAPER_METHODS if name not in field]
        if refuted is None or not absent:
            return match(id, text, published, result(field), own=False, note=note)
        reason = self.obstacle(absent, windows, animals, transfer)
        if len(field) <= max(len(about), 1):
            return untestable(id, text, published, reason)
        if refuted(field):
            note += f" No result for {listed(absent)}, left out here, could change the verdict."
            return match(id, text, published, result(field), own=False, note=note)
        others = f"Among the other {len(field)} methods, the answer is: {result(field)}."
        return untestable(id, text, published, f"{reason} {others}")


def claims(evaluation: Evaluation, run_methods: Mapping[str, Any], synthetic: bool) -> list[Claim]:
    judge = _Judge(evaluation, run_methods, synthetic)
    particular = "It concerns particular animals of the paper, whose data are not public."
    timing = "The paper names neither its hardware nor what a run covers."
    return [
        judge.mean_error(
            "ensemble_mae_w168", "MAE of the ensemble at w = 168 (g)", "paper", "mae", "ensemble"
        ),
        *map(judge.statement, statements(evaluation)),
        *_transfer_errors(judge),
        *_series(evaluation.stationarity, synthetic),
        *(untestable(id, text, printed(id), particular) for id, text in _OWN_ANIMALS.items()),
        untestable("runtime_min", "Shortest run (min)", printed("runtime_min"), timing),
        untestable("runtime_max", "Longest run (min)", printed("runtime_max"), timing),
    ]


def _transfer_errors(judge: _Judge) -> Iterator[Claim]:
    for name in ("gp", "lr", "rf"):
        label = method_label(name)
        for metric, unit in (("mre", "%"), ("mae", "g")):
            text = f"Mean transfer {metric.upper()} of {label} ({unit})"
            yield judge.mean_error(f"transfer_{metric}_{name}", text, "transfer", metric, name)


def _series(checks: Mapping[str, Stationarity], synthetic: bool) -> Iterator[Claim]:
    built = "The generator is built to match it."
    for id, text in [
        ("series_mean", "Mean activity (g)"),
        ("series_sd", "Standard deviation of activity (g)"),
    ]:
        reason = built if synthetic else "It describes the paper's own animals."
        yield untestable(id, text, printed(id), reason)
    text, rejected = "Series that are stationary by ADF", sum(c.p < LEVEL for c in checks.values())
    if synthetic:
        yield untestable("stationary", text, "all", built)
    else:
        found = "all" if rejected == len(checks) else f"{rejected} of {len(checks)}"
        yield match("stationary", text, "all", found, own=False)
