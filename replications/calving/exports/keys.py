"""The keys under `data` that say how IceTag and BORIS exports are read."""

from typing import Literal

from pydantic import BaseModel, Field


class PostureKeys(BaseModel):
    shortest_bout_seconds: float = Field(default=30, ge=0, le=1800)
    lying: str | None = None
    """Scored behaviours that count as lying, where their names do not say so."""
    event_times: Literal["elapsed", "time_of_day"] | None = None
    """Whether scored events count from their observation's start, or from midnight."""

    @property
    def lying_names(self) -> list[str]:
        """
        >>> PostureKeys(lying="[rest, 'deep sleep']").lying_names
        ['rest', 'deep sleep']
        """
        names = self.lying.strip("[]").split(",") if self.lying else []
        return [name.strip(" '\"") for name in names]
