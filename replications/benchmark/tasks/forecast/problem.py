"""The fair test of a forecast on one data set, and its variants."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from replications.benchmark.numbers.measures import COVERAGE, INTERVAL_SCORE, MAE, RMSE, Measure
from replications.benchmark.numbers.scoring import Numbers
from replications.benchmark.run import Run
from replications.benchmark.tasks import columns
from replications.benchmark.tasks.evaluation import FAIR, Words
from replications.benchmark.tasks.forecast import split
from replications.benchmark.tasks.forecast.cases import NEVER, Cases, Grid
from replications.benchmark.tasks.forecast.folds import Folds
from replications.benchmark.tasks.forecast.settings import ForecastSettings, lengths
from replications.benchmark.tasks.layout import layout
from replications.benchmark.tasks.nouns import Noun, noun
from replications.benchmark.tasks.series import lay_out
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.report import prose
from replications.common.report.words import listed, some_of

if TYPE_CHECKING:
    from replications.benchmark.tasks.forecast.past import Forecaster

HALF_WIDTH = Measure("half_width", "Half-width of the interval", "half_width")
KIND = Numbers(
    "units",
    (MAE, RMSE, MAE.skill(), COVERAGE, HALF_WIDTH, INTERVAL_SCORE),
    baseline="recent_mean",
    by_horizon=("mae", "coverage"),
)
_FAIR_TEST = "Fair test"
paragraph = partial(prose.paragraph, __package__)


@dataclass(frozen=True)
class Trial:
    """One split of the cases."""

    grid: Grid
    settings: ForecastSettings
    blocks: Sequence[split.Block]
    noun: Noun
    title: str = _FAIR_TEST

    @property
    def target(self) -> str:
        return self.grid.series.sensors[0]

    @property
    def groups(self) -> Noun:
        series = self.grid.series
        names = [] if series.group is None else series.group.categories
        return noun(None, names, self.settings.group, "group")

    @property
    def kind(self) -> Numbers:
        hold_out = self.settings.hold_out
        units = (self.groups if hold_out == "group" else self.noun).many
        return replace(KIND, units=units, cross_validated=hold_out != "time")

    @property
    def scored(self) -> np.ndarray:
        return np.concatenate([block.scored for block in self.blocks])

    def held_out(self, methods: Mapping[str, Any], run: Run) -> Iterator[pd.DataFrame]:
        return self.folds.held_out(methods, run)

    @cached_property
    def folds(self) -> Folds:
        fits = [
            (self.grid.cases(learned, known_before, unseen), self.grid.cases(scored))
            for learned, known_before, scored, unseen in self.blocks
        ]
        return Folds(self.kind, self.title, fits, *self._frame(), self.title == _FAIR_TEST)

    def _frame(self) -> tuple[pd.DataFrame, np.ndarray]:
        """A row for each measured value. `time` begins its step, and `row` numbers its case."""
        series, rows = self.grid.series, self.scored
        future = self.grid.cases(rows, NEVER).future()
        case, step = np.nonzero(measured := ~np.isnan(future))
        unit, by_group = series.unit[rows[case]], self.settings.hold_out == "group"
        frame = {
            "protocol": FAIR,
            "task": self.target,
            "method": "",
            "unit": (series.whole_groups() if by_group else series.units)[unit],
            **({"member": series.units[unit]} if by_group else {}),
            "time": series.time[rows[case] + step + 1],
            "known_at": series.known_at[rows[case]],
            "horizon": step + 1,
            "row": rows[case],
            "truth": future[measured],
        }
        return pd.DataFrame(frame), measured


@dataclass(frozen=True)
class ForecastProblem(Trial):
    @property
    def words(self) -> Words:
        step, (history, horizon, _) = self.grid.series.step, self.grid.lengths
        return Words(
            target=f"{self.target} {'up to ' * (horizon > 1)}{step * horizon} ahead",
            split=paragraph("split", task=self, fits=len(self.blocks)),
            clock="the time since the record began, and the time of the day, week or year",
            setup=(
                f"The step was {step}. A method saw the last {step * history} of "
                f"{listed(self.grid.series.sensors)}."
            ),
            kept=f"the past of {self.target}",
        )

    @property
    def notes(self) -> list[str]:
        series, rows = self.grid.series, self.scored
        unscored = np.setdiff1d(np.arange(len(series.units)), series.unit[rows])
        told = prose.paragraphs(
            __package__,
            "notes",
            series=series,
            noun=self.noun,
            lengths=self.grid.lengths,
            settings=self.settings,
            readings=np.count_nonzero(~np.isnan(self.grid.target)),
            cases=len(rows),
            first=pd.Timestamp(series.known_at[rows].min()),
            last=pd.Timestamp(series.known_at[rows].max()),
            unscored=unscored.size,
            named=some_of(series.units[unscored]),
        )
        return [*told, *series.layout.notes, *series.notes]

    @property
    def inputs(self) -> Sequence[str]:
        return self.grid.series.sensors[1:]

    @property
    def baselines(self) -> dict[str, Forecaster]:
        from replications.benchmark.tasks.forecast.baselines import naive

        return naive(self.grid.lengths.season, self.grid.lengths.history)

    @property
    def probe(self) -> Forecaster:
        from replications.benchmark.tasks.forecast.baselines import Linear

        return Linear()

    diagnosed = slice(None)

    def with_inputs(self, inputs: Sequence[str]) -> Folds:
        return self.folds.with_sensors("Some sensors", [self.target, *inputs])

    def random_split(self) -> Trial:
        blocks = split.random_blocks(self.grid, self.settings, self.scored)
        return Trial(self.grid, self.settings, blocks, self.noun, "Random split")

    def clock_alone(self) -> tuple[Folds, Forecaster]:
        from replications.benchmark.tasks.forecast.baselines import Clock

        def aged(cases: Cases, rows: np.ndarray) -> Cases:
            return replace(cases, facts=pd.DataFrame({"age": self.grid.series.age[rows]}))

        folds = self.folds.with_sensors("The clock alone", [self.target])
        fits = [
            (aged(learned, block.training), aged(asked, block.scored))
            for (learned, asked), block in zip(folds.fits, self.blocks, strict=True)
        ]
        return replace(folds, fits=fits), Clock()


def problem(data: Data, settings: ForecastSettings) -> ForecastProblem:
    table, file = data.tables["series"], data.file("series")
    named = [columns.named("target", settings.target, table, file)] if settings.target else []
    form = layout(data, settings, also=named)
    if not named and len(form.sensors) > 1 and data.origin != "synthetic":
        raise UserError(
            f"{file} has several sensors: {some_of(form.sensors)}. Name the one to forecast, as in "
            f"task.target={form.sensors[0]}."
        )
    series = lay_out(data, form, lengths(settings, form.step).history)
    steps = np.bincount(series.record)
    grid = Grid(series, lengths(settings, form.step, float(np.median(steps[series.record]))))
    called = noun(settings.unit_name, series.units, data.headers.get("unit"))
    return ForecastProblem(grid, settings, split.fair_blocks(grid, settings), called)


def check(data: Data, settings: ForecastSettings) -> list[str]:
    return problem(data, settings).notes
