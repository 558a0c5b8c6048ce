"""What each command prints, and its exit status. Each loads its own code, so `--help` is quick."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from replications.common.errors import UserError

if TYPE_CHECKING:
    from replications.common.running.tasks import Failure

KEY_WORDS = "key=value ..."


class Command(NamedTuple):
    main: Callable[[list[str]], int]
    """From the words that follow the command's name to its exit status."""
    usage: str
    summary: str


@contextmanager
def _loading() -> Iterator[None]:
    """Libraries leave no garbage, and looking for some takes a fifth of the time to import them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _status(failures: Sequence[Failure]) -> int:
    for failure in failures:
        print(f"Failed: {failure.stage}, {failure.task}: {failure.cause}", file=sys.stderr)
    return 1 if failures else 0


def _places(words: list[str]) -> tuple[list[str], str | None, int | None]:
    """The names, `out` and `parallel.jobs` of a command that has no other key."""
    from replications.suite.config import Parallel, checking
    from replications.suite.words import names_and_keys

    names, keys = names_and_keys(words, ["out", "parallel.jobs"])
    with checking("parallel."):
        parallel = Parallel.model_validate({"jobs": keys.get("parallel.jobs"), "scheduler": None})
    return names, keys.get("out"), parallel.jobs


def _run(words: list[str]) -> int:
    with _loading():
        from replications.suite.run import run
        from replications.suite.words import SWEEP_FLAGS

    if any(word in SWEEP_FLAGS for word in words):
        return _sweep([word for word in words if word not in SWEEP_FLAGS])
    outcome = run(*words, show_progress=True)
    print(*outcome.article.paragraphs, f"Report: {outcome.folder / 'index.html'}", sep="\n\n")
    return _status(outcome.failures)


def _sweep(words: list[str]) -> int:
    from replications.suite.sweep import SweepError, sweep

    try:
        comparison = sweep(*words, show_progress=True)
    except SweepError as error:
        print(error, file=sys.stderr)
        return 1
    print(comparison.answer, f"Comparison: {comparison.folder / 'index.html'}", sep="\n\n")
    for failure in comparison.failures:
        print(f"Failed: job {failure.job} ({failure.settings}): {failure.cause}", file=sys.stderr)
    return 1 if comparison.failures else 0


def _synth(words: list[str]) -> int:
    with _loading():
        from replications.suite.synth import synth

    print(f"Synthetic data: {synth(*words)}")
    return 0


def _compare(words: list[str]) -> int:
    with _loading():
        from replications.suite.compare import compare

    names, out, jobs = _places(words)
    comparison = compare(*names, out=out, jobs=jobs, show_progress=True)
    print(comparison.answer, f"Comparison: {comparison.folder / 'index.html'}", sep="\n\n")
    return 0


def _audit(words: list[str]) -> int:
    with _loading():
        from replications.suite.audit import audit_command

    found, folder = audit_command(*words)
    print(found.finding, *found.warnings, f"Audit: {folder / 'index.html'}", sep="\n\n")
    return 0


def _check(words: list[str]) -> int:
    with _loading():
        from replications.common.tables.schema import refuse
        from replications.suite.check import assess
        from replications.suite.config import compose

        config = compose(words)  # which loads Hydra
    outcome = assess(config)
    print(*outcome.lines, sep="\n", flush=True)
    refuse(outcome.problems)
    return 0


def _fit(words: list[str]) -> int:
    with _loading():
        from replications.suite.fit import fit

    folder, model, failures = fit(*words, show_progress=True)
    print(*model.summary, f"Model: {folder}\nIts card: {folder / 'index.html'}", sep="\n\n")
    return _status(failures)


def _predict(words: list[str]) -> int:
    with _loading():
        from replications.suite.predict import predict

    outcome = predict(*words, show_progress=True)
    print(*outcome.summary, f"Rows: {outcome.file}\nPage: {outcome.page}", sep="\n\n")
    return _status(outcome.failures)


def _calibrate(words: list[str]) -> int:
    with _loading():
        from replications.suite.calibrate import answer_in, calibrate

    folder, failures = calibrate(*words, show_progress=True)
    print(answer_in(folder), f"Report: {folder / 'index.html'}", sep="\n\n")
    if failures:
        print(f"{len(failures)} repeats failed. The first: {failures[0].cause}", file=sys.stderr)
    return 1 if failures else 0


def _publish(words: list[str]) -> int:
    with _loading():
        from replications.suite.publish import FOLDER, publish

    names, out, jobs = _places(words)
    failures = publish(*names, out=out or FOLDER, jobs=jobs, show_progress=True)
    print(f"Reports: {Path(out or FOLDER) / 'index.html'}")
    return _status(failures)


def _leaderboard(words: list[str]) -> int:
    with _loading():
        from replications.benchmark.leaderboard.page import answer
        from replications.suite.leaderboard import leaderboard

    folder, results = leaderboard(*words, show_progress=True)
    print(*answer(results), f"Leaderboard: {folder / 'index.html'}", sep="\n\n")
    return int(any(one.failed for one in results.rounds))


def _list(words: list[str]) -> int:
    with _loading():
        from replications.suite.catalogue import listing

    if words:
        raise UserError("list takes no arguments.")
    print(listing())
    return 0


def _fetch(words: list[str]) -> int:
    with _loading():
        from replications.benchmark.datasets.catalogue import DATA_SETS
        from replications.suite.catalogue import find_public_data
        from replications.suite.downloads import fetch

    if not words:
        raise UserError("Name data sets, or all, as in: herdbench fetch gorczyca2018")
    for data in [find_public_data(name) for name in (DATA_SETS if words == ["all"] else words)]:
        print(f"Checked and kept in {fetch(data)}\n")
    return 0


COMMANDS = {
    "run": Command(_run, KEY_WORDS, "run a study or a general task, and write its report"),
    "synth": Command(_synth, KEY_WORDS, "write synthetic data as the standard tables"),
    "compare": Command(
        _compare, "DIR ... out=DIR", "compare the scores of run folders on one page"
    ),
    "audit": Command(
        _audit, "FILE out=DIR", "score someone else's predictions, and name what is going wrong"
    ),
    "check": Command(
        _check, KEY_WORDS, "show what is read from your files, and all their problems"
    ),
    "fit": Command(_fit, KEY_WORDS, "fit on your data, and save the model with its measured error"),
    "predict": Command(
        _predict, KEY_WORDS, "give alarms or forecasts for new data, from a model or your data"
    ),
    "calibrate": Command(
        _calibrate, KEY_WORDS, "measure each protocol's bias on data with a known truth"
    ),
    "publish": Command(
        _publish, "[PART ...] [out=DIR]", "write the reports of reports/paper/, which takes hours"
    ),
    "leaderboard": Command(
        _leaderboard,
        "[task=NAME] [data=[A,B]] [+methods.NAME._target_=CLASS] [peers=false] [out=DIR]",
        "score every method on every public data set",
    ),
    "list": Command(_list, "", "list the studies, tasks, methods and data sets"),
    "fetch": Command(_fetch, "NAME ... | all", "show public data sets' terms and download them"),
}
