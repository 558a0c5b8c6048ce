"""Measures each protocol's bias on generated data, where the truth is known."""

import shlex
from pathlib import Path

import pandas as pd

from replications.common.errors import UserError
from replications.common.running.fingerprint import library_versions
from replications.common.running.tasks import Failure
from replications.suite import pages
from replications.suite.catalogue import build_methods, load_study
from replications.suite.config import SUBJECTS, compose, options, start_runner
from replications.suite.output import folders
from replications.suite.output.documents import write_document
from replications.suite.output.run_files import write_csv
from replications.suite.synthesis.calibrated import Calibrated
from replications.suite.synthesis.calibration_page import TRIALS, calibration_page
from replications.suite.synthesis.trials import run_trials
from replications.suite.words import parse

MANIFEST = "calibration.json"
_KEYS = (*SUBJECTS, "profile", "seed", "out", "calibration", "parallel")


def calibrate(*overrides: str, show_progress: bool = False) -> tuple[Path, list[Failure]]:
    """What `herdbench calibrate` does: every study and task, unless a word names one."""
    keys, names = parse(overrides).keys(), [*options("study"), *options("task")]
    is_one = bool(keys & SUBJECTS)
    config = compose([*[f"study={names[0]}"] * (not is_one), *overrides])
    if any(key not in _KEYS and not key.startswith(("calibration.", "parallel.")) for key in keys):
        raise UserError(f"calibrate takes only these keys: {', '.join(_KEYS)}.")
    names = [config.study_name] if is_one else names
    suffixes = [config.study_name] * is_one + [f"seed-{config.seed}"] * bool(config.seed)
    default = Path("reports", config.profile, "-".join(["calibration", *suffixes]))
    folder = Path(config.out).expanduser() if config.out else default
    folders.check_replaceable(folder, MANIFEST)
    repeats = config.calibration.repeats

    with start_runner(config.parallel, show_progress) as runner:
        studies = []
        for name in names:
            study, methods = load_study(name), {}
            if study.calibration.every_method:
                methods = build_methods(compose([study.subject, *overrides][is_one:]))
            trials = run_trials(name, study.calibration, repeats, config.seed, runner, methods)
            labels = {key: getattr(method, "label", key) for key, method in methods.items()}
            studies.append(Calibrated(name, study.title, study.calibration, trials, labels))
        command = shlex.join(["herdbench", "calibrate", *overrides])
        causes = [f"{f.stage} (effect, size, repeat: {f.task}): {f.cause}" for f in runner.failures]
        document = calibration_page(studies, repeats, command, causes)
        record = {
            "command": command,
            "answer": document.answer,
            "repeats": repeats,
            "versions": library_versions(),
            "stages": [stage._asdict() for stage in runner.stages],
            "failed_tasks": [failure._asdict() for failure in runner.failures],
        }
        with folders.replacing(folder, MANIFEST, record) as draft:
            write_document(draft, document, runner)
            every_trial = pd.concat({s.name: s.trials for s in studies}, names=["study"])
            write_csv(every_trial.reset_index(level="study").round(8), draft / TRIALS)
    if not config.out:
        pages.update_index(folder.parent)
    return folder, runner.failures


def answer_in(folder: Path) -> str:
    """What a calibration's page opens with."""
    return (folders.read_manifest(folder / MANIFEST) or {}).get("answer", "")
