"""What a study or task is given: data, settings, methods, and a runner for its fits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from replications.common.data import Data
from replications.common.running.tasks import Runner

Engine = Literal["fast", "original"]


class Settings(BaseModel):
    """Base of a study's `study.*` keys. A field's description is shown where it departs."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True)
class Run[S: Settings]:
    """Everything that a study is given."""

    data: Data
    settings: S
    methods: Mapping[str, Any]
    """The instantiated `methods` of the config that `only` leaves."""
    engine: Engine
    seed: int
    runner: Runner
