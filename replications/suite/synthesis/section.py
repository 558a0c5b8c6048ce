"""The fidelity section of a study's report."""

from collections.abc import Callable
from functools import partial

from replications.benchmark.simulation import Fidelity
from replications.benchmark.study import Study
from replications.common.article import Item, Section
from replications.common.data import Data, Tables
from replications.common.running.tasks import Runner, Task
from replications.suite.config import Config
from replications.suite.synthesis import fidelity_items
from replications.suite.synthesis.assessment import (
    as_data,
    check_published,
    compare,
)

TITLE = "How realistic are the synthetic data?"


def fidelity_sections(study: Study, config: Config, data: Data, runner: Runner) -> list[Section]:
    if not (fidelity := study.fidelity):
        return []
    if config.data.path:
        pointer = (
            "This run uses your data, so no result depends on the generator. For a synthetic twin "
            "of them, with a page that compares the two: "
            f"herdbench synth study={study.name} like=PATH out=DIR"
        )
        return [Section(TITLE, [pointer])]
    if data.origin == "synthetic":
        call = partial(_of_generated, fidelity, data)
    else:
        call = partial(_of_public, fidelity, data, study.generate, config.seed)
    return [Section(TITLE, runner.run("Fidelity", {"fidelity": Task(call)})["fidelity"])]


def _of_generated(fidelity: Fidelity, data: Data) -> list[Item]:
    return [
        *fidelity_items.published_items(check_published(fidelity, data)),
        fidelity_items.parameter_table(fidelity, fidelity.parameters),
    ]


def _of_public(
    fidelity: Fidelity, real: Data, generate: Callable[..., Tables], seed: int
) -> list[Item]:
    generated = as_data(generate(seed=seed))
    items = [
        "No result above depends on the generator. This section shows how well its synthetic data "
        "can stand in for real ones.",
        *_of_generated(fidelity, generated),
    ]
    if real.own:
        again = as_data(generate(seed=seed + 1))
        items.append("Below, the same generated data are set beside the study's own.")
    else:
        twin = fidelity.estimate(real)
        generated, again = (
            as_data(generate(seed=seed + n, parameters=twin.parameters, **twin.sizes))
            for n in (0, 1)
        )
        items.append(
            f"The study's animals are not those of {real.name}, so below these are set beside a "
            f"twin: the generator with its parameters estimated from them. {' '.join(twin.notes)}"
        )
    return [*items, *fidelity_items.comparison_items(compare(fidelity, real, generated, again))]
