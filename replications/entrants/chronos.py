"""Amazon's pretrained Chronos models, which forecast without learning from the user's data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from replications.benchmark.tasks.forecast.past import Forecast, Forecaster, Past

_QUANTILES = [0.5, 0.025, 0.975]
_GROUP = 100
"""Series that are forecast together, as the library advises for cross-learning."""


@dataclass(eq=False, repr=False)
class Chronos(Forecaster):
    """`model` is a name on Hugging Face, or a folder. Only Chronos-2 has the two other options."""

    model: str = "amazon/chronos-2"
    covariates: bool = True
    cross_learning: bool = True

    library: ClassVar[str] = "chronos"
    references = ("ansari2025",)
    has_intervals = by_origin = True
    cost = 100

    @property
    def label(self) -> str:
        return "Chronos-2" if self.model == Chronos.model else self.model

    @property
    def fetches(self) -> list[str]:
        """A saved model may name Amazon's own weights, and any others only if they are trusted."""
        return [] if re.fullmatch(r"amazon/chronos-[\w-]+", self.model) else [self.model]

    @property
    def description(self) -> str:
        return (
            f"The pretrained model {self.model}, through its own library and without fine-tuning. "
            "It gives the median and its own intervals, and is not told the time of day or year."
            + " It has the other sensors as past covariates." * self.covariates
            + " Units that are forecast from the same origin inform each other (cross-learning)."
            * self.cross_learning
        )

    def predict(self, past: Past) -> Forecast:
        return self._forecast(past.windows, past, self.cross_learning)

    def predict_each(self, origins: Sequence[Past]) -> list[np.ndarray | Forecast]:
        """Cases that have none to learn from are sent in full batches, which is much quicker."""
        apart = [n for n, past in enumerate(origins) if len(past) == 1 or not self.cross_learning]
        said = {}
        if apart:
            windows = [origins[n].windows for n in apart]
            whole = np.array(self._forecast(np.concatenate(windows), origins[0], together=False))
            parts = np.split(whole, np.cumsum([len(own) for own in windows])[:-1], axis=1)
            said = {n: Forecast(*part) for n, part in zip(apart, parts, strict=True)}
        return [said[n] if n in said else self.predict(past) for n, past in enumerate(origins)]

    def _forecast(self, windows: np.ndarray, like: Past, together: bool) -> Forecast:
        import torch
        from chronos import Chronos2Pipeline

        pipeline = _pipeline(self.model)
        asked = {"prediction_length": like.horizon, "quantile_levels": _QUANTILES}
        if not isinstance(pipeline, Chronos2Pipeline):
            said = pipeline.predict_quantiles(torch.tensor(windows[:, 0]).float(), **asked)[0]
            return Forecast(*said.numpy().transpose(2, 0, 1))
        names = like.sensors[1:] if self.covariates else ()
        inputs = [
            {"target": target, "past_covariates": dict(zip(names, rest, strict=False))}
            for target, *rest in windows
        ]
        grouping = {"cross_learning": True, "batch_size": _GROUP} if together else {}
        said = pipeline.predict_quantiles(inputs, **asked, **grouping)[0]
        return Forecast(*np.concatenate([case.numpy() for case in said]).transpose(2, 0, 1))


@cache
def _pipeline(model: str) -> Any:
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(model, device_map="cpu")
