"""A fitted model, which is saved, loaded and applied without its training data."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from replications.common.errors import UserError
from replications.common.reading.frames import Frames
from replications.common.report.words import listed
from replications.common.running.tasks import Runner
from replications.suite.config import READING_KEYS
from replications.suite.saved import codec, folder, hourly, outcome, rates
from replications.suite.saved.hourly import Applied
from replications.suite.saved.learned import Learned
from replications.suite.saved.trust import Trust
from replications.suite.words import positive, unknown

if TYPE_CHECKING:
    from replications.suite.output.documents import Document
    from replications.suite.predictions import Predictions

type Place = str | PathLike[str]
type Source = Frames | Place


class Contents(NamedTuple):
    """Plain names and numbers, which are read before any class is."""

    trusted: list[str]
    """The user's own code that the model needs."""
    keeping_rows: list[str]
    rates: list[float]


class Model:
    """A fitted method with its threshold, calibration and measured error. See `fit` and `load`.

    Attributes
    ----------
    card : str
        What it predicts and needs, its training data, measured error and limits.
    summary : list of str
        What it predicts, and its measured error.
    holds_rows : bool
        Whether the method keeps training rows, as nearest neighbours do.
    identity : str
        A checksum of all that it has learned.

    Examples
    --------
    >>> import herdbench as hb
    >>> small = {"study": "calving", "profile": "smoke"}
    >>> past, new = hb.generate(**small), hb.generate(**small, seed=1)
    >>> model = hb.fit(data=past, method="trailing_sum", parallel={"jobs": 1}, **small)
    >>> usual, fewer = (model.predict(new["postures"], false_alarms=n) for n in (20, 2))
    >>> bool(fewer["alarm"].sum() < usual["alarm"].sum())
    True
    >>> "measured_error" in model.report(new["postures"]).tables
    True
    """

    def __init__(self, packed: bytes, trust: Trust, name: str = "") -> None:
        self._packed, self._trust, self._name = packed, trust, name
        self._contents = Contents(**codec.unpack(packed, "contents", Trust()))
        trust.require(self._contents.trusted)
        self.learned: Learned = codec.unpack(packed, "learned", trust)
        self.identity = folder.identity(packed)
        self.holds_rows = bool(self._contents.keeping_rows)

    def predict(
        self,
        input: Source,
        *,
        state: Place | None = None,
        false_alarms: float | None = None,
        **keys: Any,
    ) -> pd.DataFrame:
        """The rows that `herdbench predict` writes. `report` also gives their summary and page.

        Parameters
        ----------
        input : mapping of data frames, data frame or path
            The new data, such as `{"series": this_week}`.
        state : str or Path, optional
            A file that remembers the earlier calls, so that `input` needs only the new rows. The
            result then has the rows that are new, and those that replace earlier ones. If `input`
            is the same as the last, so is the result, and its `attrs["repeated"]` is true.
        false_alarms : float, optional
            For an alarm: the false alarms per 100 unit-days that set the threshold. The `fair_…`
            columns then give the error at that threshold. Default: as it was fitted.
        **keys
            How `input` is read, where that differs from the training data: `columns={"unit":
            "Cow"}`, `timezone`, `date_order`, `encoding`.

        Returns
        -------
        DataFrame
            The column `reason` says why a row has no prediction.
        """
        with self.applied(input, state, false_alarms, keys) as (found, new, told, is_repeat):
            # Without a summary, nothing else would tell of these.
            for sentence in [*told, *outcome.lost(new)]:
                warnings.warn(sentence, stacklevel=2)
            rows = outcome.rows(found, new)
            if state is not None:
                rows.attrs["repeated"] = is_repeat
            return rows

    def report(
        self,
        input: Source,
        *,
        state: Place | None = None,
        false_alarms: float | None = None,
        **keys: Any,
    ) -> Predictions:
        """The rows of `predict`, with what was found and how far to trust it.

        Parameters
        ----------
        input, state, false_alarms, **keys
            As for `predict`.

        Returns
        -------
        Predictions
            With `rows`, `summary`, `tables`, `figures` and `save("FILE.csv")`.
        """
        call = f"herdbench.load({self._name or '…'!r}).report(…)"
        with self.applied(input, state, false_alarms, keys) as applied:
            return self.described(applied, call)

    def save(self, out: str | PathLike[str]) -> Path:
        """Writes the model's folder, and returns it. It warns first if that holds training rows.

        Parameters
        ----------
        out : str or Path
            A new or empty folder, or one with an unchanged model, which is replaced.
        """
        if self.holds_rows:
            warnings.warn(self.what_it_holds, stacklevel=2)
        return self.write(Path(out).expanduser())

    @property
    def card(self) -> str:
        from replications.suite.saved import card

        return card.text(self.document)

    @property
    def summary(self) -> list[str]:
        from replications.suite.saved import card

        return card.summary(self.learned)

    def __repr__(self) -> str:
        return self.card

    @contextmanager
    def applied(
        self,
        input: Source,
        state: Place | None,
        rate: Any,
        keys: Mapping[str, Any],
        out: Path | None = None,
    ) -> Iterator[Applied]:
        """A state changes only once the block has ended, so a call that fails can be repeated."""
        (fitted, told), source, keys = self.at(rate), as_source(input), reading_keys(keys)
        learned, predictor = self.learned._replace(fitted=fitted), self.learned.study.predictor
        if state is not None and predictor.memory:
            with hourly.advancing(state, self.identity, learned, source, keys, out) as applied:
                yield applied._replace(told=[*applied.told, *told])
            return
        new = learned.read(source, keys, out=out)
        found = predictor.apply(fitted, new)
        if state is not None:
            needless = "Each row is predicted from itself alone, so no state is kept."
            found = found._replace(summary=[*found.summary, needless], panels={})
        yield Applied(found, new, told)

    def at(self, rate: Any) -> tuple[Any, list[str]]:
        """What the predictor applies for this rate of false alarms, and any sentence on that."""
        if rate is None:
            return self.learned.fitted, []
        key = "false_alarms"
        known, told = rates.within(positive(rate, key), self._contents.rates, key)
        return rates.at(self.learned.fitted, self._by_rate[known]), told

    @cached_property
    def _by_rate(self) -> dict[float, Any]:
        return codec.unpack(self._packed, "rates", self._trust)

    def described(self, applied: Applied, command: str) -> Predictions:
        from replications.suite.output.provenance import environment

        used = {"name": self._name, "identity": self.identity, **self.learned.record}
        record = {"study": self.learned.study_name, "command": command, "model": used}
        found, new, told, _ = applied
        found = found._replace(first=[*found.first, *told])
        return outcome.predictions(self.learned, found, new, record | environment())

    @property
    def what_it_holds(self) -> str:
        if kept := self._contents.keeping_rows:
            return (
                f"This model holds training rows, or values made from each, because its method "
                f"keeps them ({listed(kept)}). Share it only as you would share the data."
            )
        return (
            "The model holds no training row. It does hold summaries, such as each sensor's range, "
            "and the training animals' names and the dates that they cover."
        )

    @cached_property
    def document(self) -> Document:
        from replications.suite.saved.card import card

        return card(self.learned, self.what_it_holds, self._contents.trusted, self._contents.rates)

    def write(self, place: Path) -> Path:
        from replications.suite.output.documents import write_document

        record = self.learned.record | {"holds_rows": self.holds_rows}
        with folder.replacing(place, self._packed, record) as draft:
            (draft / "card.txt").write_text(self.card, encoding="utf-8")
            write_document(draft, self.document, Runner())
        return place


def packed(learned: Learned, by_rate: Mapping[float, Any], keeping_rows: list[str]) -> Model:
    """The model as it will be loaded, so that one from `fit` cannot differ from the saved one."""
    from replications.suite.saved.parts import within

    parts = {"learned": learned, "rates": dict(by_rate)}

    def contents(foreign: set[str]) -> dict[str, Any]:
        return Contents(sorted(foreign), keeping_rows, list(by_rate))._asdict()

    way_out = "To use it all the same, give `predict` the training data."
    try:
        content, foreign = codec.pack(parts, contents)
    except codec.Unsavable as error:
        raise UserError(f"The method cannot be saved, since it holds {error}. {way_out}") from error
    if nameless := [path for path in foreign if path.endswith("<lambda>")]:
        raise UserError(
            f"The method cannot be saved, since it holds a function without a name ({nameless[0]})."
            " Write it with def, at the top level of a module."
        )
    try:
        return Model(content, Trust([*foreign, *{type(part) for part in within(learned.fitted)}]))
    except Exception as error:  # a user's class may raise anything
        raise UserError(f"The method would not load again ({error}). {way_out}") from error


def load(path: str | PathLike[str], trusted: Sequence[str | type] = ()) -> Model:
    """Opens a model that `herdbench fit` or `Model.save` wrote. It runs no code from the file.

    Parameters
    ----------
    path : str or Path
        The model's folder.
    trusted : list of classes or str, optional
        Your own classes that the model may use, or their names as `"module.Class"`. Such code is
        imported and run, so name only what you know.

    Returns
    -------
    Model
        With `predict`, `report`, `card` and `save`.

    Raises
    ------
    UserError
        If the model is damaged, is from a newer herdbench, or needs a class that is not trusted.

    Examples
    --------
    >>> import herdbench as hb, tempfile
    >>> cows = hb.generate(task="regression", profile="smoke")["table"]
    >>> model = hb.fit(task="regression", data=cows, method="ols",
    ...                settings={"target": "body_temp"}, parallel={"jobs": 1})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rows = hb.load(model.save(folder)).predict(cows.head(3))
    >>> rows[["prediction", "low", "high"]].shape
    (3, 3)
    """
    if not isinstance(path, str | PathLike):
        raise UserError(f"load takes the path of a model's folder, not a {type(path).__name__}.")
    place, trust = Path(path).expanduser(), Trust(trusted)
    content = folder.read(place)
    try:
        return Model(content, trust, str(path))
    except UserError:
        raise
    except Exception as error:
        raise UserError(
            f"The model {place} cannot be opened ({type(error).__name__}: {error}). If it was made "
            f"with other libraries, install those that its {folder.MANIFEST} lists, or fit again."
        ) from error


def as_source(input: Source) -> Frames | Path:
    if isinstance(input, str | PathLike):
        return Path(input).expanduser()
    if not isinstance(input, pd.DataFrame | Mapping):
        kind = f"{type(input).__module__.partition('.')[0]} {type(input).__name__}"
        raise UserError(f"input takes pandas data frames or a path, and was given a {kind}.")
    return input


def reading_keys(keys: Mapping[str, Any]) -> Mapping[str, Any]:
    for key in keys.keys() - {*READING_KEYS}:
        known = unknown("keyword", key, ["false_alarms", *READING_KEYS])
        raise UserError(f"{known} Any other setting is fixed when the model is fitted.")
    if not isinstance(keys.get("columns", {}), Mapping):
        raise UserError('columns takes a dict, as in columns={"unit": "Cow"}.')
    return keys
