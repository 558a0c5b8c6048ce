"""The bar of links at the top of each page, which leads to the pages that exist beside it.

A page is written with an empty bar, and its checksum leaves the bar out. So the bar can be renewed
when a later run arrives, and the folder still counts as unchanged.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from replications.suite.output import overview
from replications.suite.output.folders import LINK_BAR, locked
from replications.suite.output.mentions import anchor
from replications.suite.output.overview import Listed

_MOST_RUNS = 8
Links = Mapping[str, Mapping[str, Path]]
"""Folders with a page, by the link's words, under a heading that may be empty."""


def link_pages(root: Path) -> None:
    """Links every page under `root`, which has an index, to that index and to its relatives."""
    home, runs = {"All reports": root}, overview.runs(root)
    comparisons, calibrations = overview.comparisons(root), overview.calibrations(root)
    others = {"Are the tests biased?": root / calibrations[0].link} if calibrations else {}
    if leaderboard := overview.leaderboard(root):
        others["Leaderboard"] = root / leaderboard
        # The committed leaderboard keeps to the committed reports.
        if root.name == "paper" or not (root.parent / "paper" / "index.html").exists():
            set_links(root / leaderboard, {"": home})
    for run in runs:
        folder = root / run.link
        siblings = [r for r in runs if r.record["study"] == run.record["study"] and r is not run]
        own = [c for c in comparisons if folder.resolve() in _compared(root, c).values()]
        links = {
            "": home | others,
            "Other runs:": _few({r.name: root / r.link for r in siblings}),
            "Comparison:": _few({c.name: root / c.link for c in own}),
        }
        set_links(folder, links)
    for comparison in comparisons:
        set_links(root / comparison.link, {"": home, "Runs:": _few(_compared(root, comparison))})
    for calibration in calibrations:
        leads = (study.replication for study in overview.studies(runs))
        studies = {run.record["study"].replace("_", " "): root / run.link for run in leads}
        set_links(root / calibration.link, {"": home, "Studies:": studies})


def _compared(root: Path, comparison: Listed) -> dict[str, Path]:
    folders = comparison.record.get("folders", {})
    return {name: (root / comparison.link / path).resolve() for name, path in folders.items()}


def link_comparison(folder: Path, runs: Mapping[str, Path]) -> None:
    set_links(folder, {"Runs:": _few(runs)})


def link_sweep(folder: Path, jobs: Sequence[str]) -> None:
    runs = {job: folder / job for job in jobs}
    link_comparison(folder, runs)
    for job, own in runs.items():
        siblings = _few({name: path for name, path in runs.items() if name != job})
        set_links(own, {"": {"Comparison": folder}, "Other runs:": siblings})


def relative(targets: Mapping[str, Path], folder: Path) -> dict[str, str]:
    """Without those on another drive, which no relative path reaches."""
    paths = {}
    for name, target in targets.items():
        with suppress(ValueError):
            paths[name] = Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()
    return paths


def set_links(folder: Path, links: Links) -> None:
    """Changes nothing but the bar. A page without one, or that is read-only, stays as it is."""
    page, bar = folder / "index.html", Markup(" ").join(_parts(folder, links)).encode()
    with locked(folder), suppress(FileNotFoundError, PermissionError):
        before = page.read_bytes()
        after = LINK_BAR.sub(lambda found: found[1] + bar + found[2], before, count=1)
        if after != before and os.access(page, os.W_OK):
            draft = folder.parent / f".{folder.name}.herdbench-links"
            draft.write_bytes(after)
            draft.replace(page)


def _parts(folder: Path, links: Links) -> Iterator[Markup]:
    for heading, targets in links.items():
        paths = relative(dict(_with_page(targets.items())), folder)
        if heading and paths:
            yield Markup("<b>{}</b>").format(heading)
        yield from (anchor(f"{quote(path)}/index.html", words) for words, path in paths.items())


def _with_page(targets: Iterable[tuple[str, Path]]) -> Iterator[tuple[str, Path]]:
    return ((words, path) for words, path in targets if (path / "index.html").is_file())


def _few(targets: Mapping[str, Path]) -> dict[str, Path]:
    return dict(list(targets.items())[:_MOST_RUNS])
