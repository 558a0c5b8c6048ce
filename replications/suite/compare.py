"""`herdbench compare`: one page for any run folders."""

import hashlib
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from replications.common.article import Article, Table
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.common.running.tasks import Runner
from replications.suite import pages
from replications.suite.comparison.page import Comparison, FailedJob, Page, comparison_page
from replications.suite.comparison.runs import find_runs, held_run, read_runs
from replications.suite.config import Parallel, start_runner
from replications.suite.output import folders, site
from replications.suite.output.display import Shown
from replications.suite.output.provenance import saved_to

MANIFEST = "comparison.json"
SWEEP_MANIFEST = "sweep.json"
_ABOUT = ["study", "data", "protocol", "task", "metric"]


def compare(
    *places: str | Path,
    out: str | Path | None = None,
    jobs: int | None = None,
    show_progress: bool = False,
) -> Comparison:
    """Compares the runs at or under each place. `jobs` processes draw the figures."""
    compared = gather([Path(place) for place in places])
    name = hashlib.sha256(repr(list(map(str, compared.folders))).encode()).hexdigest()[:8]
    folder = Path(out).expanduser() if out else Path("reports", "comparisons", name)
    with start_runner(Parallel(jobs=jobs, scheduler=None), show_progress) as runner:
        written = compared.write(folder, runner)
    # An index lists the comparisons that lie under it, or in the default place beside it.
    for root in {run.parent.parent for run in compared.folders}:
        is_listed = folder.resolve().is_relative_to(root if out else root.parent)
        if is_listed and pages.has_index(root):
            pages.update_index(root)
    return written


def gather(
    places: Sequence[Path], results: Sequence[tuple[str, Mapping[str, Any], Article]] = ()
) -> Compared:
    """`results` are runs in memory, each with its name and record. Writes nothing."""
    if not places and not results:
        raise UserError("Name the run folders, as in: herdbench compare DIR DIR out=DIR")
    paths = [place.expanduser() for place in places]
    found = find_runs(paths)
    runs = [*read_runs(found), *(held_run(*result) for result in results)]
    if twice := [name for name, n in Counter(run.name for run in runs).items() if n > 1]:
        raise UserError(f"Two runs are called {twice[0]}. Give the result another name.")
    sweeps = {run.parent: folders.read_manifest(run.parent / SWEEP_MANIFEST) for run in found}
    failed = [
        FailedJob(**job)._replace(job=f"{sweep.name}/{job['job']}")
        for sweep, record in sweeps.items()
        if record and any(sweep.is_relative_to(path.resolve()) for path in paths)
        for job in record["failed_jobs"]
    ]
    given = [*map(str, places), *(name for name, *_ in results)]
    command = shlex.join(["herdbench", "compare", *given])
    record = {
        "command": f"herdbench.compare({', '.join(given)})" if results else command,
        "runs": {run.name: run.record["command"] for run in runs},
    }
    named = {run.name: path for run, path in zip(runs, found, strict=False)}
    owned = [*found, *(path for path, record in sweeps.items() if record)]
    return Compared(comparison_page(runs, failed), record, owned, named)


class Compared(Shown):
    """Runs side by side.

    Attributes
    ----------
    rankings, differences, scores : DataFrame
        As in the files of those names that `save` writes.
    finding : str
        The answer, in up to three sentences.
    tables, figures, captions : mapping
        Those of the page, by name.
    failures : list
        Jobs that failed, and fits that failed in the others.
    """

    def __init__(
        self, page: Page, record: dict[str, Any], compared: Sequence[Path], runs: Mapping[str, Path]
    ) -> None:
        super().__init__(page.document)
        self._page, self._record, self.folders, self._runs = page, record, compared, runs
        self.finding = page.document.answer
        self.rankings = page.rankings.copy(deep=False)
        self.differences = page.differences.copy(deep=False)
        self.scores, self.failures = page.scores.copy(deep=False), page.failures

    def save(self, out: str | Path) -> Path:
        """Writes the page and its files, as `herdbench compare` does, and returns the folder.

        Parameters
        ----------
        out : str or Path
            A new or empty folder, or an earlier comparison's, which is replaced.
        """
        return self.write(Path(out).expanduser(), Runner()).folder

    def write(self, folder: Path, runner: Runner) -> Comparison:
        for owned in self.folders:
            if folder.resolve().is_relative_to(owned) or owned.is_relative_to(folder.resolve()):
                raise UserError(
                    f"out: {folder} overlaps {owned}, which is compared. Choose another."
                )
        folders.check_replaceable(folder, MANIFEST)
        about = {"title": self._document.title, "folders": site.relative(self._runs, folder)}
        with folders.replacing(folder, MANIFEST, saved_to(self._record, folder) | about) as draft:
            written = self._page.write(draft, runner)._replace(folder=folder)
        site.link_comparison(folder, self._runs)
        return written

    def _brief(self) -> Iterator[str | Table]:
        yield self.finding
        for _, rows in self._page.rankings.groupby("ranking"):
            study, data, protocol, task, metric = rows.iloc[0][_ABOUT]
            scores = [Estimate(*row) for row in rows[["value", "low", "high"]].to_numpy(float)]
            frame = pd.DataFrame({"rank": rows["rank"], "method": rows["label"], metric: scores})
            yield Table("ranking", f"{study} on {data}: {protocol}, {task}", frame)
