"""`herdbench compare`: one page for any run folders."""

import hashlib
import shlex
from pathlib import Path

from replications.common.errors import UserError
from replications.suite.comparison.page import Comparison, FailedJob, write_comparison
from replications.suite.comparison.runs import find_runs, read_runs
from replications.suite.config import Parallel
from replications.suite.output import folders
from replications.suite.workers import start_runner

MANIFEST = "comparison.json"
SWEEP_MANIFEST = "sweep.json"


def compare(
    *places: str | Path,
    out: str | Path | None = None,
    jobs: int | None = None,
    show_progress: bool = False,
) -> Comparison:
    """Compares the runs at or under each place. `jobs` processes draw the figures."""
    if not places:
        raise UserError("Name the run folders, as in: herdbench compare DIR DIR out=DIR")
    paths = [Path(place).expanduser() for place in places]
    found = find_runs(paths)
    name = hashlib.sha256(repr(list(map(str, found))).encode()).hexdigest()[:8]
    folder = Path(out).expanduser() if out else Path("reports", "comparisons", name)
    sweeps = {run.parent: folders.read_manifest(run.parent / SWEEP_MANIFEST) for run in found}
    for owned in [*found, *(path for path, record in sweeps.items() if record)]:
        if folder.resolve().is_relative_to(owned) or owned.is_relative_to(folder.resolve()):
            raise UserError(f"out: {folder} overlaps {owned}, which is compared. Choose another.")
    folders.check_replaceable(folder, MANIFEST)
    runs = read_runs(found)
    failed = [
        FailedJob(**job)._replace(job=f"{sweep.name}/{job['job']}")
        for sweep, record in sweeps.items()
        if record and any(sweep.is_relative_to(path.resolve()) for path in paths)
        for job in record["failed_jobs"]
    ]
    record = {
        "command": shlex.join(["herdbench", "compare", *map(str, places), f"out={folder}"]),
        "runs": {run.name: run.record["command"] for run in runs},
    }
    with (
        start_runner(Parallel(jobs=jobs, scheduler=None), show_progress) as runner,
        folders.replacing(folder, MANIFEST, record) as draft,
    ):
        return write_comparison(draft, runs, failed, runner)._replace(folder=folder)
