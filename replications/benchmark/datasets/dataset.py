"""What is known of a public data set beyond its files."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from replications.common.data import PublicData, Tables

NO_TERMS = "None are stated, so no right to pass the files on is granted."


def on_github(repository: str, commit: str, folder: str = "") -> str:
    return f"https://raw.githubusercontent.com/{repository}/{commit}/{folder}"


@dataclass(frozen=True, kw_only=True)
class DataSet(PublicData):
    """A set for one general task. Its `notes` say how the files were read."""

    task: Literal["alarm", "forecast", "regression"]
    title: str
    """The animals and what is predicted, in a few words."""
    can_show: str
    cannot_show: str
    unseen: bool = False
    """Whether it was kept from the challengers until their design was fixed."""
    targets: tuple[str, ...] = ()
    """The values of `task.target` that the leaderboard scores, where there are several."""

    @property
    def card(self) -> tuple[str, ...]:
        credit, *notes = super().card
        limits = f"These data can show {self.can_show}", f"They cannot show {self.cannot_show}"
        return credit, *limits, *notes

    def for_study(
        self,
        description: str,
        load: Callable[[Path], Tables],
        notes: tuple[str, ...],
        own: bool = False,
    ) -> PublicData:
        """The same files, as a study reads them."""
        source = {field.name: getattr(self, field.name) for field in fields(PublicData)}
        source.update(description=description, load=load, notes=notes, own=own)
        return PublicData(**source)
