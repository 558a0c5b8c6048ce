"""Keeps a method that looks ahead out of every result."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from replications.benchmark.run import Run
from replications.common.article import Article
from replications.common.errors import UserError
from replications.common.running.tasks import Failure
from replications.common.safeguards.look_ahead import LookAheadError


def without_look_ahead(replicate: Callable[[Run], Article], run: Run) -> Article:
    """The article, made again without any method that failed the check in even one task."""
    barred: dict[str, Failure] = {}
    while True:
        refusal = None
        try:
            article = replicate(run)
        except UserError as error:
            refusal = error
        if not (caught := _caught(run.runner.failures, run.methods)):
            break
        barred |= caught
        run = replace(run, methods={n: m for n, m in run.methods.items() if n not in caught})
        if not run.methods:
            raise UserError("\n".join(f"{name}: {_cause(f)}" for name, f in barred.items()))
        run.runner.forget()
    if refusal:
        raise refusal
    run.runner.failures[:0] = [
        failure._replace(task=name, cause=_cause(failure)) for name, failure in barred.items()
    ]
    if not barred:
        return article
    told = (
        f"Left out of every result: {', '.join(barred)}. A row's answer changed with the other "
        "rows that came with it, and those include later ones. Provenance gives the usual causes."
    )
    return replace(article, finding=[*article.finding, told])


def _caught(failures: Sequence[Failure], methods: Collection[str]) -> dict[str, Failure]:
    return {
        failure.method: failure
        for failure in failures
        if failure.method
        and failure.method in methods
        and failure.cause.startswith(LookAheadError.__name__)
    }


def _cause(failure: Failure) -> str:
    return failure.cause.removeprefix(f"{LookAheadError.__name__}: ")
