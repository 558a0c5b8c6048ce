"""`nox` writes every study's report; `nox -l` lists the other sessions."""

import os
import tempfile
from pathlib import Path

import nox
import nox.command

ROOT = Path(__file__).parent
STUDIES = sorted(path.stem for path in (ROOT / "conf" / "study").glob("*.yaml"))
# uv fetches it where it is not installed.
PYTHON = (ROOT / ".python-version").read_text().strip()

nox.needs_version = ">=2025.2.9"
nox.options.sessions = STUDIES

# Every session runs in the one environment that `install` makes: TensorFlow is large.
_environment: list[Path] = []


@nox.session(python=PYTHON, venv_backend="uv|virtualenv", reuse_venv=True)
def install(session: nox.Session) -> None:
    """Install herdbench, with pinned libraries, for the other sessions."""
    extra = ["--compile-bytecode"] if session.venv_backend == "uv" else []
    wanted = ".[test,lint,peers]" if "peers=true" in session.posargs else ".[test,lint]"
    session.install("--constraint", "constraints.txt", "--editable", wanted, *extra)
    _environment.append(Path(session.bin))


def _run(session: nox.Session, program: str, *arguments: str) -> None:
    (scripts,) = _environment
    path = os.pathsep.join([str(scripts), os.environ["PATH"]])
    session.run(str(scripts / program), *arguments, env={"PATH": path})


def _study_session(study: str) -> None:
    def report(session: nox.Session) -> None:
        _run(session, "herdbench", "run", f"study={study}", *session.posargs)

    report.__doc__ = "Write this study's report. Overrides follow `--`."
    nox.session(name=study, python=False, requires=["install"])(report)


for _study in STUDIES:
    _study_session(_study)


@nox.session(python=False, requires=["install"])
def compare(session: nox.Session) -> None:
    """Run each study's sweep, into reports/sweeps/. Studies and overrides follow `--`."""
    sweeps = [word for word in session.posargs if "=" not in word] or STUDIES
    overrides = [word for word in session.posargs if "=" in word and not word.startswith("out=")]
    out = [word.removeprefix("out=") for word in session.posargs if word.startswith("out=")]
    failed = []
    for name in sweeps:
        folder = [f"out={Path(out[-1], name)}"] if out else []
        try:
            _run(session, "herdbench", "run", "-m", f"sweep={name}", *overrides, *folder)
        except nox.command.CommandFailed:
            failed.append(name)
    if failed:
        session.error(f"Failed: {', '.join(failed)}")


@nox.session(python=False, requires=["install"])
def calibration(session: nox.Session) -> None:
    """Measure each protocol's bias on data with a known truth. Overrides follow `--`."""
    _run(session, "herdbench", "calibrate", *session.posargs)


@nox.session(python=False, requires=["install"])
def leaderboard(session: nox.Session) -> None:
    """Score every method on every public data set. After `--`, peers=true installs the peers."""
    _run(session, "herdbench", "leaderboard", *session.posargs)


@nox.session(python=False, requires=["install"])
def paper(session: nox.Session) -> None:
    """Write reports/paper/, which takes hours. Parts of it may follow `--`."""
    _run(session, "herdbench", "publish", *session.posargs)


@nox.session(python=False, requires=["install"])
def tests(session: nox.Session) -> None:
    """Run the tests, two files at a time. Arguments after `--` go to pytest."""
    _run(session, "pytest", "--numprocesses=2", "--dist=loadfile", *session.posargs)


@nox.session(python=False, requires=["install"])
def lint(session: nox.Session) -> None:
    """Check style, types and the direction of imports."""
    _run(session, "ruff", "check", ".")
    _run(session, "ruff", "format", "--check", ".")
    _run(session, "mypy")
    _run(session, "lint-imports")


@nox.session(python=PYTHON, venv_backend="uv|virtualenv", reuse_venv=True)
@nox.parametrize("source", ["wheel", "git", "lowest"])
def package(session: nox.Session, source: str) -> None:
    """Install as a user would, away from the checkout, and run each study and one task."""
    session.install("uv")
    with tempfile.TemporaryDirectory() as name, session.chdir(name):
        folder = Path(name)
        if source == "wheel":
            session.run("uv", "build", "--out-dir", "dist", str(ROOT))  # by way of the sdist
            wanted = [str(wheel) for wheel in folder.glob("dist/*.whl")]
        elif source == "lowest":  # each library at its lower bound in pyproject.toml
            wanted = [
                "--resolution",
                "lowest-direct",
                "-r",
                str(ROOT / "pyproject.toml"),
                str(ROOT),
            ]
        else:
            pins = (ROOT / "constraints.txt").as_uri()
            wanted = ["--constraint", pins, f"herdbench @ git+{ROOT.as_uri()}"]
        session.run("uv", "venv", "--python", PYTHON, "venv")
        session.run("uv", "pip", "install", "--python", str(folder / "venv"), *wanted)
        scripts = folder / "venv" / Path(session.bin).name
        herdbench = str(scripts / "herdbench")
        apart = {"HERDBENCH_CACHE": str(folder / "cache"), "PYTHONPATH": None}
        session.run(herdbench, "--version", env=apart, external=True)
        task = "import herdbench as hb; hb.run(task='alarm', profile='smoke').save('alarm')"
        session.run(str(scripts / "python"), "-c", task, env=apart, external=True)
        for study in session.posargs or STUDIES:
            words = ["run", f"study={study}", "profile=smoke", f"out={study}"]
            session.run(herdbench, *words, env=apart, external=True)
            if not (folder / study / "index.html").is_file():
                session.error(f"{study} wrote no report.")


@nox.session(python=False, requires=["install"])
def bench(session: nox.Session) -> None:
    """Measure speed, memory and the engines' agreement. Name benchmarks after `--`."""
    _run(session, "python", str(ROOT / "tests" / "speed" / "run.py"), *session.posargs)
