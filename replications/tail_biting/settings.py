"""The keys under `study` in conf/study/tail_biting.yaml."""

from typing import Literal

import numpy as np
from pydantic import Field

from replications.benchmark.run import Engine, Settings
from replications.learners.classifiers import Activation
from replications.tail_biting import ann


class Discounts(Settings):
    lowest: float = Field(ge=0.7, le=1, description="Lowest discount factor tried")
    step: float = Field(ge=0.001, le=0.3, description="Step between the discount factors tried")

    @property
    def grid(self) -> list[float]:
        return np.arange(self.lowest, 1 + 1e-9, self.step).round(6).tolist()


class Networks(Settings):
    grid: Literal[24, 48] = Field(
        description="Architectures in the full grid: with 24, both layers share one size ratio"
    )
    activations: tuple[Activation, ...] = Field(min_length=1, description="Activations tried")
    layers: tuple[Literal[1, 2], ...] = Field(
        min_length=1, description="Numbers of hidden layers tried"
    )
    epochs: int = Field(ge=1, le=1000, description="Passes over the training rows")
    folds: int | None = Field(
        ge=2, description="Cross-validation folds in the search for the best networks"
    )

    def search(self, engine: Engine) -> ann.Search:
        grid = ann.architectures(self.activations, self.layers, shared_ratio=self.grid == 24)
        return ann.Search(grid, self.epochs, engine)


class TailBitingSettings(Settings):
    discounts: Discounts
    networks: Networks
    random_starts: int = Field(
        ge=2, le=1000, description="Trainings of each chosen network, as published (our addition)"
    )
    fair_seeds: int = Field(
        ge=2, le=100, description="Seeds for which the whole fair test is repeated (our addition)"
    )
    test_controls: int = Field(ge=1, description="Most control pens for a test event pen")
    shifts: int = Field(
        ge=5,
        le=100_000,
        description="Repeats of the check with events shifted in time (our addition)",
    )
    events_per_100_pen_days: float | None = Field(
        default=None,
        gt=0,
        le=30,
        description="Rate of tail biting behind probabilities; if not set, that of the data",
    )
