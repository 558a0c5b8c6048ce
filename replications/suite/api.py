"""The functions of `import herdbench`: keywords and objects in, and a result out.

Keywords become the commands' own words, so both are checked and run by the same code.
"""

import warnings
from collections.abc import Mapping, Sequence
from copy import deepcopy
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from replications.common.errors import UserError
from replications.suite import check as checks
from replications.suite import compare as comparisons
from replications.suite import fit as fits
from replications.suite import predict as predictions
from replications.suite import run as runs
from replications.suite import synth
from replications.suite.config import Config, DataConfig, compose, described, options, start_runner
from replications.suite.output.display import failures_in_brief
from replications.suite.predictions import Predictions
from replications.suite.saved.model import Model, Source
from replications.suite.words import spell


def run(
    *,
    study: str | None = None,
    task: str | None = None,
    data: Source | None = None,
    methods: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    cache: bool = False,
    show_progress: bool = False,
    **keys: Any,
) -> runs.Result:
    """Replicates a study, or runs a general task's fair test. Writes nothing.

    Parameters
    ----------
    study, task : str
        Give one: a study such as "calving", or the task "alarm", "forecast" or "regression".
    data : mapping of data frames, data frame, path or str, optional
        The tables by name, such as `{"series": ..., "events": ...}`; one data frame, where one
        table is enough; your file or folder; or a public set's name. Default: generated data.
    methods : mapping, optional
        Estimators by name, which run beside the configured methods, or in the place of one with
        that name. Only copies are fitted. A dict changes a configured method's settings.
    settings : mapping, optional
        The `study.*` or `task.*` keys, such as `{"horizon": "12h"}`.
    cache : bool, default False
        Whether finished fits are kept in, and taken from, the commands' cache on disk.
    show_progress : bool, default False
        Whether progress bars are shown.
    **keys
        Any other key of the command: `profile="paper"`, `seed=1`, `only=["mine"]`,
        `parallel={"jobs": 1}`. A `data.*` key goes without its prefix: `columns={"unit": "Cow"}`,
        `timezone="Europe/Oslo"`, `effect=0`.

    Returns
    -------
    Result
        With `scores`, `predictions`, `claims`, `tables`, `figures` and `save(out)`.

    Raises
    ------
    UserError
        For a mistake in the settings or the data. It names the cause and the remedy.

    Examples
    --------
    >>> import herdbench as hb
    >>> from sklearn.linear_model import Ridge
    >>> cows = hb.generate(task="regression", profile="smoke")["table"]
    >>> result = hb.run(task="regression", data=cows, settings={"target": "body_temp"},
    ...                 methods={"mine": Ridge()}, only=["mine"],
    ...                 profile="smoke", parallel={"jobs": 1})
    >>> sorted(set(result.scores.query("protocol == 'leak_free'")["method"]))
    ['mean', 'mine', 'ols']
    """
    config = _config("run", study, task, {"data": data}, methods, settings, keys)
    with start_runner(config.parallel, show_progress, cache) as runner:
        return runs.compute(config, runner)


def check(
    *,
    study: str | None = None,
    task: str | None = None,
    data: Source,
    settings: Mapping[str, Any] | None = None,
    **keys: Any,
) -> checks.Outcome:
    """Shows what is read from your data, and whether they are enough. Fits nothing.

    Parameters
    ----------
    study, task, data, settings, **keys
        As for `run`.

    Returns
    -------
    Outcome
        With the `tables` that could be read, the `lines` that describe them, and their
        `problems`, which are returned and not raised.

    Examples
    --------
    >>> import herdbench as hb
    >>> tables = hb.generate(study="calving")
    >>> hb.check(study="calving", data=tables).problems
    []
    """
    return checks.assess(_config("check", study, task, {"data": data}, None, settings, keys))


def predict(
    *,
    study: str | None = None,
    task: str | None = None,
    data: Source,
    input: Source,
    method: Any = None,
    settings: Mapping[str, Any] | None = None,
    cache: bool = False,
    show_progress: bool = False,
    **keys: Any,
) -> Predictions:
    """Fits one method on your data, measures its error, and applies it to new data.

    Parameters
    ----------
    data
        What to learn from, as for `run`.
    input : mapping of data frames, data frame or path
        The new data.
    method : str or estimator, optional
        A configured method's name, or your own estimator. Default: that of the command.
    study, task, settings, cache, show_progress, **keys
        As for `run`.

    Returns
    -------
    Predictions
        With `rows`, `summary`, `tables`, `figures` and `save("FILE.csv")`.

    Examples
    --------
    >>> import herdbench as hb
    >>> past, new = hb.generate(study="calving"), hb.generate(study="calving", seed=1)
    >>> alarms = hb.predict(study="calving", data=past, input=new["postures"],
    ...                     method="trailing_sum", profile="smoke", parallel={"jobs": 1})
    >>> {"cow", "time", "alarm"} <= set(alarms.rows)
    True
    """
    config = _one_method(
        "predict", study, task, {"data": data, "input": input}, method, settings, keys
    )
    with start_runner(config.parallel, show_progress, cache) as runner:
        return predictions.compute(predictions.planned(config), runner)


def fit(
    *,
    study: str | None = None,
    task: str | None = None,
    data: Source,
    method: Any = None,
    settings: Mapping[str, Any] | None = None,
    cache: bool = False,
    show_progress: bool = False,
    **keys: Any,
) -> Model:
    """Fits one method on your data and measures its error, for use without those data.

    Parameters
    ----------
    data
        What to learn from, as for `run`.
    method : str or estimator, optional
        A configured method's name, or your own estimator. Default: the challenger.
    study, task, settings, cache, show_progress, **keys
        As for `run`.

    Returns
    -------
    Model
        With `predict(new)`, `report(new)`, `card` and `save(out)`. Nothing is written before that.

    Raises
    ------
    UserError
        Also for a method that cannot be saved, such as one on H2O.

    Examples
    --------
    >>> import herdbench as hb
    >>> small = {"study": "herd_productivity", "profile": "smoke"}
    >>> past, new = hb.generate(**small), hb.generate(**small, seed=1)
    >>> model = hb.fit(data=past, method="printed_network", parallel={"jobs": 1}, **small)
    >>> {"herd", "quarter", "forecast", "low", "high"} <= set(model.predict(new))
    True
    """
    config = _one_method("fit", study, task, {"data": data}, method, settings, keys)
    with start_runner(config.parallel, show_progress, cache) as runner:
        model = fits.compute(fits.Plan.of("fit", config), runner)
    for sentence in failures_in_brief(runner.failures):
        warnings.warn(sentence.replace(" (see .failures)", ""), stacklevel=2)
    return model


def generate(
    *, study: str | None = None, task: str | None = None, like: Source | None = None, **keys: Any
) -> dict[str, pd.DataFrame]:
    """Synthetic data in the standard tables. A run on them is labelled as synthetic.

    Parameters
    ----------
    study, task : str
        Give one, as for `run`.
    like : mapping of data frames, data frame, path or str, optional
        For a study: real data to imitate.
    **keys
        `seed`, `effect` (0 leaves nothing to predict), `profile`, and the sizes in `generator`.

    Returns
    -------
    dict of data frames
        By table, as `data` takes them.

    Examples
    --------
    >>> import herdbench as hb
    >>> tables = hb.generate(study="calving", seed=3, generator={"cows": 10})
    >>> len(tables["calvings"])
    10
    """
    return synth.generate(_config("synth", study, task, {"like": like}, None, None, keys))


def compare(
    *results: runs.Result | str | PathLike[str] | Mapping[str, runs.Result],
) -> comparisons.Compared:
    """Ranks the methods of several runs, with paired tests. Writes nothing.

    Parameters
    ----------
    *results : Result, path or mapping
        Results of `run`, run folders, or folders that hold some. A mapping gives results names.

    Returns
    -------
    Compared
        With `rankings`, `differences`, `tables`, `figures` and `save(out)`.

    Examples
    --------
    >>> import herdbench as hb
    >>> small = {"task": "regression", "profile": "smoke", "parallel": {"jobs": 1}}
    >>> first, second = hb.run(only=["ols"], **small), hb.run(only=["lightgbm"], **small)
    >>> sorted(hb.compare(first, second).rankings["method"])
    ['lightgbm', 'mean', 'ols']
    """
    named: list[tuple[str, Any]] = []
    for number, given in enumerate(results, 1):
        if isinstance(given, Mapping):
            named += [(str(name), result) for name, result in given.items()]
        elif not isinstance(given, str | PathLike):
            named.append((f"result {number}", given))
    for _, result in named:
        if not isinstance(result, runs.Result):
            raise UserError(
                f"compare takes results of run and folders, not a {type(result).__name__}. "
                "For a list of them, write compare(*results)."
            )
    places = [Path(given) for given in results if isinstance(given, str | PathLike)]
    return comparisons.gather(places, [(name, r.record, r.article) for name, r in named])


def _one_method(
    command: str,
    study: str | None,
    task: str | None,
    sources: Mapping[str, Source | None],
    method: Any,
    settings: Mapping[str, Any] | None,
    keys: dict[str, Any],
) -> Config:
    methods = keys.pop("methods", None)
    if method is not None:
        name = method if isinstance(method, str) else type(method).__name__
        methods, keys["only"] = methods if method is name else {name: method}, [name]
    return _config(command, study, task, sources, methods, settings, keys)


def _config(
    command: str,
    study: str | None,
    task: str | None,
    sources: Mapping[str, Source | None],
    methods: Mapping[str, Any] | None,
    settings: Mapping[str, Any] | None,
    keys: Mapping[str, Any],
) -> Config:
    if "out" in keys:
        raise UserError("Nothing is written until you ask: in the place of out=, use .save(out).")
    for name, given in [("methods", methods), ("settings", settings)]:
        if not isinstance(given, Mapping | None):
            raise UserError(f'{name} takes a dict, as in {name}={{"name": ...}}.')
    words = [f"{key}={name}" for key, name in [("study", study), ("task", task)] if name]
    objects: dict[str, Any] = {}
    for key, source in sources.items():
        words += _source_words(key, source, objects)
    for name, method in (methods or {}).items():
        if isinstance(method, Mapping):
            words += spell(f"methods.{name}", method, "++")
        else:
            objects[f"methods.{name}"] = _own_copy(name, method)
    words += spell("task" if task else "study", settings or {})
    for key, value in keys.items():
        words += spell(f"data.{key}" if key in DataConfig.model_fields else key, value)
    given = {"study": study, "task": task, **sources, "methods": methods, "settings": settings}
    call = f"herdbench.{command}({_arguments({**given, **keys})})" if objects else None
    return compose(words, objects, call, fits=command in ("fit", "predict"))


def _source_words(key: str, source: Source | None, objects: dict[str, Any]) -> Sequence[str]:
    if source is None:
        return []
    if key == "data" and isinstance(source, str) and source in options("data"):
        return [f"data={source}"]
    setting = "data.path" if key == "data" else key
    if isinstance(source, str | PathLike):
        return list(spell(setting, fspath(source)))
    if not isinstance(source, pd.DataFrame | Mapping):
        kind = f"{type(source).__module__.partition('.')[0]} {type(source).__name__}"
        raise UserError(f"{key} takes pandas data frames or a path, and was given a {kind}.")
    objects[setting] = source
    return [f"{setting}=your {'input' if key == 'input' else 'data frames'}"]


def _own_copy(name: str, method: Any) -> Any:
    if isinstance(method, type):
        raise UserError(f"The method {name} is a class. Give an object: {method.__name__}()")
    if method is None or isinstance(method, str):
        raise UserError(f"The method {name} must be an estimator. To choose by name, use only=.")
    try:
        return deepcopy(method)
    except Exception as error:
        raise UserError(f"The method {name} cannot be copied for each fit: {error}") from error


def _arguments(given: Mapping[str, Any]) -> str:
    """For the record of a run that no command could make. It shows no row of the data."""

    def shown(value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{key!r}: {shown(part)}' for key, part in value.items())}}}"
        return "<data frame>" if isinstance(value, pd.DataFrame) else described(value)

    return ", ".join(f"{key}={shown(value)}" for key, value in given.items() if value is not None)
