"""`herdbench leaderboard`: every method on every public data set, on one page."""

import shlex
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from replications.benchmark.leaderboard import page, results
from replications.benchmark.leaderboard.results import Results
from replications.benchmark.leaderboard.standings import long_table
from replications.common.errors import UserError
from replications.common.running.fingerprint import library_versions
from replications.common.running.tasks import Runner
from replications.suite import pages
from replications.suite.config import options, start_runner
from replications.suite.leaderboard_plan import Field, Plan, plan
from replications.suite.leaderboard_rounds import measure
from replications.suite.output import folders
from replications.suite.output.documents import Document, write_document
from replications.suite.output.run_files import write_csv

MANIFEST = "leaderboard.json"
_TITLE = "Which method works best on real animals?"
_BANNER = (
    "Public data from real animals, each set credited with its terms under “The data sets”. "
    "Only one set, gorczyca2018, is the own data of a study that herdbench replicates. This page "
    "holds scores, and no row of the data."
)


class Leaderboard(NamedTuple):
    folder: Path
    results: Results


def leaderboard(*overrides: str, show_progress: bool = False) -> Leaderboard:
    """What `herdbench leaderboard` does, with the same `key=value` words."""
    planned = plan(overrides)
    default = Path("reports", "leaderboard" if planned.is_standard else "my_leaderboard")
    folder = Path(planned.out).expanduser() if planned.out else default
    folders.check_replaceable(folder, MANIFEST)
    with start_runner(planned.parallel, show_progress) as runner:
        found = _results(planned, runner)
        if planned.publish and found.absent:
            raise UserError(f"publish=true needs every peer. Absent: {', '.join(found.absent)}.")
        command = shlex.join(["herdbench", "leaderboard", *overrides])
        record = {
            "command": command,
            "fingerprint": found.fingerprint,
            "versions": {
                "herdbench": found.version,
                **library_versions(),
                **_peer_versions(planned.fields),
            },
        }
        with folders.replacing(folder, MANIFEST, record) as draft:
            write_document(draft, document(found, command, planned.is_standard), runner)
            write_csv(long_table(found.rounds), draft / page.CSV)
    if planned.publish:
        results.PUBLISHED.write_text(found.model_dump_json() + "\n", encoding="utf-8")
    for root in (folder.parent / profile for profile in options("profile")):
        if not planned.out and (root / "index.html").exists():
            pages.update_index(root)
    return Leaderboard(folder, found)


def document(found: Results, command: str, is_standard: bool) -> Document:
    sections, (answer, *_) = page.sections(found, command, is_standard), page.answer(found)
    return Document(_TITLE, _BANNER, "Public real data", sections, answer, page.KEY_FIGURE)


def _peer_versions(fields: list[Field]) -> dict[str, str]:
    peers = (field.methods.get(name) for field in fields for name in field.named("peer"))
    packages = metadata.packages_distributions()
    names = (name for peer in peers if peer for name in packages.get(peer.library, []))
    return {name: metadata.version(name) for name in names}


def _results(planned: Plan, runner: Runner) -> Results:
    earlier = results.published().rounds if planned.copies else []
    tasks = {field.task: measure(field, earlier, runner) for field in planned.fields}
    return Results(
        version=metadata.version("herdbench"),
        date=f"{datetime.now(UTC):%Y-%m-%d}",
        rounds=[one for found in tasks.values() for one in found.rounds],
        entrants={task: found.entrants for task, found in tasks.items()},
        absent={label: why for found in tasks.values() for label, why in found.absent.items()},
    )
