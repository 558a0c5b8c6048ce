"""`predict` for numbers. Fitting gives a plain `Model` for each target, which is then applied.

A study or task says how new rows become cases, and adds its own sentences.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from replications.benchmark import prediction
from replications.benchmark.numbers.measures import Z95, Errors
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.prediction import FLAG, About, Panel, Prediction
from replications.common.article import Table
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.common.report.words import listed, some_of
from replications.common.safeguards import bounds

Range = tuple[float, float]


@dataclass(frozen=True)
class Measured:
    """A method's error in the fair test, beside that of the best naive baseline."""

    kind: Numbers
    method: str
    naive: str
    scores: Mapping[str, Mapping[str, Estimate]]
    """Of the method and the baselines, by measure."""
    gain: Estimate
    """The best baseline's error minus the method's, paired."""

    @classmethod
    def of(
        cls, kind: Numbers, held_out: pd.DataFrame, method: str, baselines: Iterable[str]
    ) -> Measured:
        """From the predictions, or their totals, of one protocol and task."""
        baselines = list(baselines)
        rows = held_out[held_out["method"].isin([method, *baselines])]
        errors = kind.paired(rows)
        naive = str(errors.values.filter(baselines).idxmin())
        scores = {name: found for (*_, name), found in kind.estimates(rows).items()}
        return cls(kind, method, naive, scores, errors.difference(naive, method).estimate)

    def error(self, method: str | None = None) -> Estimate:
        return self.scores[method or self.method][self.kind.metric.name]

    def compared(self, digits: str = ".3g", unit: str = "") -> str:
        """Such as "its RMSE is 0.59 °C, against 0.61". `digits` is a format."""
        ours, theirs = (format(self.error(m).value, digits) for m in (self.method, self.naive))
        return f"its {self.kind.metric.label} is {f'{ours} {unit}'.strip()}, against {theirs}"

    def warning(
        self, what: str, label: Callable[[str], str], digits: str = ".3g", unit: str = ""
    ) -> list[str]:
        """For the first line, unless `what` is clearly better than the baseline."""
        baseline = f"the naive baseline “{label(self.naive)}”"
        return prediction.against_naive(what, baseline, self.gain, self.compared(digits, unit))


@dataclass(frozen=True)
class Interval:
    """A 95 % interval, as wide as it had to be for the held-out errors."""

    width: float
    """On each side: in the target's unit, in the method's own sds, or in `by_horizon`."""
    in_sds: bool
    by_horizon: Mapping[int, float]
    """The mean error at each horizon, where there are any."""
    coverage: Estimate
    """Of each held-out unit, with the width taken from the others."""

    @classmethod
    def of(cls, held_out: pd.DataFrame, in_sds: bool = False) -> Interval:
        """From one method's predictions. One `in_sds` is never narrower than the method's own."""
        rows = held_out.dropna(subset=["truth", "prediction"])
        misses, by_horizon = Errors(rows).absolute, {}
        if in_sds:
            misses = misses / rows["sd"].to_numpy()
        elif "horizon" in rows and rows["horizon"].notna().all():
            means = pd.Series(misses).groupby(rows["horizon"].to_numpy()).mean()
            by_horizon = means.clip(lower=np.finfo(float).tiny).to_dict()
            misses = misses / rows["horizon"].map(by_horizon).to_numpy(float)
        least, width = Z95 * in_sds, bounds.error_bound(misses)
        coverage = bounds.held_out_coverage(misses, pd.factorize(rows["unit"], sort=True)[0], least)
        return cls(float(np.fmax(width, least)) if in_sds else width, in_sds, by_horizon, coverage)

    def around(self, said: pd.DataFrame) -> pd.DataFrame:
        """With `low` and `high` about its `prediction`. It needs `sd` or `horizon` as above."""
        margin = self.width * (said["sd"] if self.in_sds else 1)
        if self.by_horizon:
            margin = margin * said["horizon"].map(self.by_horizon)
        return said.assign(low=said["prediction"] - margin, high=said["prediction"] + margin)


@dataclass(frozen=True)
class Model:
    """All that predicting one target needs. Outside `fitted` it holds no training row."""

    fitted: Any
    measured: Measured
    interval: Interval
    seen: Range
    """Of the training targets."""
    inputs: Mapping[str, Range]
    """Of each numeric input in training."""

    @classmethod
    def of(
        cls,
        fitted: Any,
        kind: Numbers,
        held_out: pd.DataFrame,
        method: str,
        baselines: Iterable[str],
        *,
        targets: ArrayLike,
        inputs: Mapping[str, ArrayLike] | pd.DataFrame,
        in_sds: bool = False,
    ) -> Model:
        """`held_out` is the fair test of one protocol and task, with the baselines' rows."""
        return cls(
            fitted,
            Measured.of(kind, held_out, method, baselines),
            Interval.of(held_out[held_out["method"] == method], in_sds),
            value_range(targets),
            {str(name): value_range(values) for name, values in inputs.items()},
        )

    def outside(self, inputs: Mapping[str, ArrayLike] | pd.DataFrame) -> dict[str, np.ndarray]:
        """For each input, which of its values lie outside the training range."""
        return {name: prediction.outside(inputs[name], seen) for name, seen in self.inputs.items()}

    @property
    def fair_column(self) -> dict[str, float]:
        """The measured error as every predicted row carries it, such as `fair_rmse`."""
        return {f"fair_{self.measured.kind.metric.name}": self.measured.error().value}


def value_range(values: ArrayLike) -> Range:
    numbers = np.asarray(values, dtype=float)
    return float(np.nanmin(numbers)), float(np.nanmax(numbers))


def measured_error(models: Mapping[str, Model], label: Callable[[str], str]) -> Table:
    rows = []
    for target, model in models.items():
        measured, error = model.measured, model.measured.kind.metric.label
        rows.append(
            {
                "Target": target,
                "Held out": measured.kind.units,
                error: measured.error(),
                "Best naive baseline": label(measured.naive),
                f"Its {error}": measured.error(measured.naive),
                "Coverage of the interval": model.interval.coverage,
            }
        )
    caption = (
        "The fair test, with 95 % intervals. Coverage is measured on held-out errors, with the "
        "width taken from the others."
    )
    return Table("measured_error", caption, pd.DataFrame(rows))


def panel(rows: pd.DataFrame, label: str, x: str, line: str = "prediction", **style: Any) -> Panel:
    """The column `line` against `x`, with `low`, `high`, `observed` and `unusual` where given."""
    given = {name: rows[name].to_numpy() for name in ("low", "high", "observed") if name in rows}
    if "unusual" in rows:
        given["marked"] = rows["unusual"].fillna(False).to_numpy(dtype=bool)
    return Panel(label, rows[x].to_numpy(), rows[line].to_numpy(), **(given | style))


def in_training(notes: Iterable[str]) -> list[str]:
    return [f"In training: {note}" for note in notes]


class Words(NamedTuple):
    """How `regression` speaks of methods and targets."""

    label: Callable[[str], str] = str
    values: str = "values"
    case: str = "one row"
    unit: str = ""
    digits: int = 3


def complete(given: pd.DataFrame, inputs: Sequence[str], file: str) -> pd.DataFrame:
    """The rows of new data that a regression can be applied to."""
    rows = given.dropna(subset=list(inputs))
    if rows.empty:
        raise UserError(f"{file}: no row has all of {', '.join(inputs)}.")
    return rows


def about(
    models: Mapping[str, Model], words: Words, needs: Sequence[str], training_notes: Iterable[str]
) -> About:
    """Of a regression."""
    first = next(iter(models.values()))
    ranges = (f"{name} {low:.4g} to {high:.4g}" for name, (low, high) in first.inputs.items())
    warnings, tested = _tested(models, words)
    return About(
        words.label(first.measured.method),
        f"It predicts {listed(models)} for {words.case}, with a 95 % interval.",
        [*needs, *[f"In training, the inputs ranged: {', '.join(ranges)}."] * bool(first.inputs)],
        [*warnings, tested, measured_error(models, words.label)],
        in_training(training_notes),
    )


def _tested(models: Mapping[str, Model], words: Words) -> tuple[list[str], str]:
    """Any warnings, and a sentence on the error."""
    errors, warnings = [], list[str]()
    for target, model in models.items():
        measured, what = model.measured, f"the prediction of {target}"
        error = f"{measured.error().text(words.digits)} {words.unit}".strip()
        errors.append(f"{error} for {target} (new {measured.kind.units})")
        warnings += measured.warning(what, words.label, f".{words.digits}f", words.unit)
    return warnings, f"In the fair test, the {measured.kind.metric.label} was {'; '.join(errors)}."


def regression(
    models: Mapping[str, Model],
    given: pd.DataFrame,
    said: Mapping[str, pd.Series],
    words: Words,
    training_notes: Iterable[str] = (),
) -> Prediction:
    """A row for each of `given` and each target. It has no plots, since those need a layout.

    `said` holds each target's answers, for the rows that are `complete`.
    """
    first = next(iter(models.values()))
    outside = pd.DataFrame(first.outside(given), given.index)
    lacking = given.index.difference(next(iter(said.values())).index, sort=False)
    causes = [(given[name].isna(), f"no reading of {name}") for name in first.inputs]
    otherwise = np.ones(len(given), bool), "an input is empty, or of a kind not seen in training"
    reason = prediction.reasons(*causes, otherwise)
    marks = {"reason": np.where(given.index.isin(lacking), reason, ""), FLAG: outside.any(axis=1)}
    parts, (warnings, tested) = [], _tested(models, words)
    for target, model in models.items():
        values = bounds.bounded(said[target].reindex(given.index).to_numpy(float), *model.seen)
        own = model.interval.around(given.assign(target=target, prediction=values))
        parts.append(own.assign(**marks, **model.fair_column))
    unscored = (
        f"No prediction for {len(lacking):,} of {len(given):,} rows, which lack an input: "
        f"{some_of(lacking)}."
    )
    counts = ", ".join(f"{column} in {count:,}" for column, count in outside.sum().items())
    return Prediction(
        method=words.label(first.measured.method),
        rows=pd.concat(parts).sort_index(kind="stable").rename_axis("row").reset_index(),
        first=[unscored] * bool(len(lacking)) + warnings,
        summary=[tested],
        errors=[measured_error(models, words.label)],
        notes=[
            "row is the row's number in the input. Rows with an empty input have no prediction: "
            f"{len(lacking):,}.",
            f"{bounds.RULE} The values seen are the training {words.values}.",
            f"low and high bound 95 % of the fair test's errors, for {words.case}.",
            f"{FLAG} marks a row with an input outside its training range: {counts} rows. A new "
            "combination of familiar values is not marked.",
            *in_training(training_notes),
        ],
        panels={},
        caption="",
    )
