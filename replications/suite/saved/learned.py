"""All that is kept of a fit, and how new data are read for it. `predict` keeps no more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any, NamedTuple

from replications.benchmark.overlap import Trained
from replications.benchmark.study import Study
from replications.common import reading
from replications.common.article import Item
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.reading import clocks, identifiers
from replications.common.reading.frames import Frames
from replications.common.tables.schema import Schema, refuse
from replications.suite import sources
from replications.suite.catalogue import load_study
from replications.suite.config import Config, DataConfig, checking, options
from replications.suite.output import folders


class Learned(NamedTuple):
    study_name: str
    """Or the task's."""
    fitted: Any
    """What its predictor's `fit` gave."""
    trained: Trained
    keys: dict[str, Any]
    """Those under `data` that say how the training files were read."""
    clock: tzinfo | None
    """The training data's UTC offset, where it is known."""
    settings: Sequence[Item]
    """For a page: where they depart from the paper's, or the defaults."""
    record: dict[str, Any]
    """Of the fit: its command, config, data and versions."""

    @property
    def study(self) -> Study:
        if self.study_name not in [*options("study"), *options("task")]:
            raise UserError(f"The model is for {self.study_name}, which this herdbench lacks.")
        return load_study(self.study_name)

    @property
    def is_synthetic(self) -> bool:
        return self.record["data"]["origin"] == "synthetic"

    @property
    def source(self) -> str:
        return "synthetic data" if self.is_synthetic else self.record["data"]["name"]

    def read(
        self,
        source: Frames | Path,
        keys: Mapping[str, Any],
        schemas: Sequence[Schema] | None = None,
        clock: tzinfo | None = None,
        out: Path | None = None,
    ) -> Data:
        """New data, read as the training data were but for `keys`. They may not lie in `out`."""
        study = self.study
        schemas = schemas or study.predictor.input
        columns = {**self.keys.get("columns", {}), **keys.get("columns", {})}
        with checking("data."):
            given = DataConfig.of_files({**self.keys, **keys, "columns": columns})
        said = sources.file_options(study, Config.model_construct(data=given))
        # On the training data's clock, since a model may have learned the hours of the day.
        forgiving, clock = replace(said, forgiving=True), self.clock or clock
        found = reading.read(source, schemas, forgiving, study.exports, "input", clock)
        refuse(reading.problems_of([found], said))
        if out:
            folders.check_apart(out, found.paths)
        self._check_clock(found, schemas)
        found.notes += identifiers.shared_names(found.tables, self.trained.names, schemas)
        return sources.as_data(study, found, str(source) if found.paths else "your input")

    def _check_clock(self, found: reading.Reading, schemas: Sequence[Schema]) -> None:
        if not self.record["config"]["data"]["path"]:  # a public set has no say in the matter
            return
        if found.clock and not self.clock:
            raise UserError(
                "The input's times have a UTC offset or a data.timezone, and the training data's "
                "had none, so their hours cannot be matched. Give local times without an offset, "
                "or fit again with the farm's zone, as in data.timezone=Europe/Copenhagen."
            )
        has_times = any(len(found.tables.get(s.name, ())) for s in schemas if s.moments)
        if self.clock and not found.clock and has_times:
            raise UserError(
                "The training data's times had a UTC offset, and the input's have none; "
                f"{clocks.REMEDY}."
            )
