"""The `task.*` keys that several tasks share."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator

from replications.benchmark.run import Settings
from replications.benchmark.tasks.spans import Span


def _names(given: object) -> object:
    listed = given if isinstance(given, list | tuple) else [given]
    return tuple(dict.fromkeys(map(str, listed)))


Name = Annotated[str, BeforeValidator(str)]
Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Length = Annotated[Span, PlainValidator(Span.of), PlainSerializer(str)]


class TaskSettings(Settings):
    group: Name | None = Field(default=None, description="The column of the pens or herds")
    unit_name: Name | None = Field(
        default=None, description="What the pages call a unit, such as cow"
    )
    probe: Name | None = Field(
        default=None, description="The method with which inputs are compared"
    )
    most_left_out: int = Field(
        default=200, ge=0, description="Inputs that are tested by leaving them out, at most"
    )
    width: float | None = Field(
        default=None, gt=0, description="The interval width to plan a trial for"
    )
    difference: float | None = Field(
        default=None, gt=0, description="The difference to plan a trial for"
    )


class SeriesSettings(TaskSettings):
    sensors: Names | None = Field(default=None, description="The columns that methods may see")
    step: Length | None = Field(default=None, description="The step to which rows are brought")
    sum: Names | None = Field(default=None, description="The columns that are summed, not averaged")
    history: Length | None = Field(default=None, description="How far a method looks back")
    horizon: Length | None = Field(default=None, description="How far a method looks ahead")
