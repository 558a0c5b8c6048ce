"""`herdbench publish`: the runs of conf/publication.yaml, comparisons, and the calibration."""

import sys
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from replications.common.running.tasks import Failure
from replications.learners.h2o.server import require_java
from replications.suite import pages
from replications.suite.calibrate import MANIFEST as CALIBRATION_MANIFEST
from replications.suite.calibrate import calibrate
from replications.suite.catalogue import find_public_data, load_study
from replications.suite.compare import MANIFEST as COMPARISON_MANIFEST
from replications.suite.compare import compare
from replications.suite.config import CONF, compose
from replications.suite.downloads import verified_folder
from replications.suite.output import folders
from replications.suite.run import MANIFEST, run
from replications.suite.words import unknown

FOLDER, CALIBRATION = Path("reports", "paper"), "calibration"


def _plan() -> Any:
    return OmegaConf.load(CONF / "publication.yaml")


def planned_runs() -> dict[str, list[str]]:
    """Each run's words, by its folder."""
    return {
        name: [f"study={Path(name).parent}", "profile=paper", *words]
        for name, words in _plan().runs.items()
    }


def publish(
    *parts: str,
    out: str | Path = FOLDER,
    jobs: int | None = None,
    show_progress: bool = False,
) -> list[Failure]:
    """`parts` are studies, `study/run` folders or `calibration`; none means all."""
    root, runs = Path(out).expanduser(), planned_runs()
    known = [*runs, *dict.fromkeys(Path(name).parts[0] for name in runs), CALIBRATION]
    for part in set(parts) - set(known):
        raise unknown("part", part, known)
    if parts:
        runs = {n: words for n, words in runs.items() if {n, Path(n).parts[0]} & set(parts)}
    studies = list(dict.fromkeys(Path(name).parts[0] for name in runs))
    calibrates = not parts or CALIBRATION in parts
    # A missing download or Java, or a folder that cannot be written, should not show hours later.
    for config in map(compose, runs.values()):
        if config.data.name != "synthetic":
            verified_folder(find_public_data(config.data.name))
        if "H2O" in load_study(config.study_name).engines.get(config.engine, ""):
            require_java()
    for name in runs:
        folders.check_replaceable(root / name, MANIFEST)
    for study in studies:
        folders.check_replaceable(root / "comparisons" / study, COMPARISON_MANIFEST)
    if calibrates:
        folders.check_replaceable(root / CALIBRATION, CALIBRATION_MANIFEST)

    failures, parallel = [], [f"parallel.jobs={jobs}"] if jobs else []
    for name, words in runs.items():
        if show_progress:
            print(name, file=sys.stderr)
        outcome = run(*words, *parallel, f"out={root / name}", show_progress=show_progress)
        failures += outcome.failures
        pages.update_index(root)
    for study in studies:
        compare(root / study, out=root / "comparisons" / study, jobs=jobs)
    if calibrates:
        words = ["profile=paper", *_plan().calibration, *parallel, f"out={root / CALIBRATION}"]
        failures += calibrate(*words, show_progress=show_progress)[1]
    pages.update_index(root)
    return failures
