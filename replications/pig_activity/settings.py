"""The keys under `study` in conf/study/pig_activity.yaml."""

from typing import Annotated

from pydantic import Field, field_validator

from replications.benchmark.run import Settings


class PigActivitySettings(Settings):
    windows: tuple[Annotated[int, Field(ge=1, le=2016)], ...] = Field(
        min_length=1, description="Windows of history, in ten-minute steps"
    )
    horizon: int = Field(ge=1, le=144, description="Ten-minute steps that are forecast")
    train_share: float = Field(gt=0, lt=1, description="Share of rows used for training")
    stack_folds: int = Field(
        ge=2, le=20, description="Periods on which the fair test's ensemble learns its weights"
    )
    diagnostic: bool = Field(description="Our added check on shuffled rows is run")
    fair_windows: int | None = Field(
        default=None, ge=1, description="How many of the longest windows the fair test uses"
    )

    def windows_of(self, protocol: str) -> tuple[int, ...]:
        if self.fair_windows and protocol in ("leak_free", "shuffled"):
            return self.windows[-self.fair_windows :]
        return self.windows

    @field_validator("windows")
    @classmethod
    def _ascending(cls, windows: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(windows)))
