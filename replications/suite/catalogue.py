"""The studies, methods and public data sets on offer, found from `conf/`."""

import sys
from collections.abc import Iterator, Mapping
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.run import Settings
from replications.benchmark.study import Study
from replications.common.data import PublicData
from replications.common.errors import UserError
from replications.suite.config import CONF, Config, checking, options
from replications.suite.downloads import data_folder, is_fetched
from replications.suite.words import unknown


def load_study(name: str) -> Study:
    """Or the general task of that name."""
    package = "replications.benchmark.tasks" if name in options("task") else "replications"
    return import_module(f"{package}.{name}.study").STUDY


def studies() -> list[Study]:
    return [load_study(name) for name in options("study")]


def tasks() -> list[Study]:
    return [load_study(name) for name in options("task")]


def find_public_data(name: str) -> PublicData:
    if name not in DATA_SETS:
        raise unknown("data set", name, DATA_SETS)
    return DATA_SETS[name]


def build_settings(study: Study, config: Config) -> Settings:
    keys = getattr(config, config.section)
    with checking(f"{config.section}."):
        return study.settings(**{k: v for k, v in keys.items() if k != "name"})


def build_methods(config: Config) -> dict[str, Any]:
    """The configured methods that `only` leaves, in the config's order."""
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    known = [*config.methods, *load_study(config.study_name).baselines]
    for name in config.only or []:
        if name not in known:
            raise unknown("method", name, known)
    methods = {}
    for name, spec in config.methods.items():
        if config.only and name not in config.only:
            continue
        if f"methods.{name}" in config.objects:
            methods[name] = config.objects[f"methods.{name}"]
            continue
        if "_target_" not in spec:
            raise UserError(f"The method {name} needs +methods.{name}._target_=module.Class")
        for target in _targets(spec):
            make_importable(f"Cannot build the method {name}", target)
        try:
            methods[name] = instantiate(spec, _convert_="all")
        except InstantiationException as error:
            raise UserError(f"Cannot build the method {name}: {_cause(error, spec)}") from error
    return methods


def _targets(spec: Any) -> Iterator[str]:
    """A method's own, and those of the estimators inside it."""
    if isinstance(spec, Mapping):
        yield from [str(spec["_target_"])] if "_target_" in spec else []
        spec = list(spec.values())
    for part in spec if isinstance(spec, list) else []:
        yield from _targets(part)


def make_importable(cannot: str, target: str) -> None:
    """The working folder is searched last, and only for a module that is nowhere else.

    Local workers inherit the search path.
    """
    *modules, _ = parts = target.split(".")
    if not modules or target.endswith(".py") or not all(map(str.isidentifier, parts)):
        raise UserError(
            f"{cannot}: write its _target_ as module.Class, such as "
            f"my_methods.Mine for the class Mine in my_methods.py, not as {target}."
        )
    package, folder = modules[0], Path.cwd()
    if package not in sys.modules and not find_spec(package):
        sys.path.append(str(folder))
        invalidate_caches()
        if not find_spec(package):
            sys.path.pop()
            raise UserError(
                f"{cannot}: there is no {package}.py in {folder}, and no "
                "installed package of that name."
            )
    origin = getattr(sys.modules.get(package), "__file__", None) or _origin(package)
    if (own := folder / f"{package}.py").exists() and origin and Path(origin).resolve() != own:
        raise UserError(
            f"{cannot}: {own.name} has the name of another module ({origin}). Rename your file."
        )


def _origin(package: str) -> str | None:
    spec = None if package in sys.modules else find_spec(package)
    return spec.origin if spec else None


def _cause(error: BaseException, spec: Any) -> str:
    """The error at the bottom of Hydra's own."""
    while error.__cause__:
        error = error.__cause__
    # Hydra tries a class that it cannot find as a submodule.
    name = error.name if isinstance(error, ModuleNotFoundError) else None
    if name and any(f"{target}.".startswith(f"{name}.") for target in _targets(spec)):
        module, _, missing = name.rpartition(".")
        return f"{module} has no {missing}."
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def method_names(study: Study) -> list[str]:
    """From its file alone, since Hydra takes a tenth of a second to compose each config."""
    from omegaconf import OmegaConf

    file = CONF / f"{study.subject.replace('=', '/')}.yaml"
    return list(OmegaConf.load(file).methods)


def listing() -> str:
    lines = []
    for study in [*studies(), *tasks()]:
        lines += [f"{study.subject if study.is_task else study.name}: {study.title}"]
        lines += [f"  methods: {', '.join([*method_names(study), *study.baselines])}"]
        for schema in study.schemas:
            names = (c.name if c.required else f"[{c.name}]" for c in schema.columns)
            held = ", ".join([*names, *["any other columns"] * schema.others])
            lines += [
                f"  data.path {'needs' if schema.required else 'may hold'} {schema.file}: {held}"
            ]
        lines += ["  data=synthetic: generated, the default"]
        for data in study.public_data:
            state = "downloaded" if is_fetched(data) else f"needs `herdbench fetch {data.name}`"
            lines += [f"  data={data.name}: {data.description} ({state})"]
        lines += [""]
    return "\n".join([*lines, f"Downloads are kept in {data_folder()}"])
