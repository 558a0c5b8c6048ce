"""The manual's commands and examples run, its links hold, and it names the right version."""

import ast
import re
import shlex
import shutil
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from omegaconf import OmegaConf

from replications.common.errors import UserError
from replications.suite import catalogue
from replications.suite.cli import main
from replications.suite.config import compose, options
from replications.suite.launchers import Launcher
from replications.suite.output import drawing
from replications.suite.sweep import plan
from replications.suite.synth import synth

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(.*?)\n(.*?)^```", re.S | re.M)
PLACEHOLDER = re.compile(r"\b[A-Z]{3,}\b|=[A-Z]\b|…|\.\.\.|key=value")
SMALL = ["profile=smoke", "parallel.jobs=1"]
CONFIGURED = ("run", "check", "fit", "predict", "synth")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return page.read_text(encoding="utf-8")


def keys_of(words):
    return dict(word.split("=", 1) for word in words if "=" in word)


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        for command in line.split("&&"):
            if command.split()[:1] in (["herdbench"], ["nox"]):
                yield shlex.split(command, comments=True)


def validate(words):
    """Composes each job as it is typed, and builds its settings and methods."""
    jobs = [words]
    if "-m" in words:
        jobs, _, launcher, _ = plan([word for word in words if word != "-m"])
        Launcher(launcher)
    configs = [compose(job) for job in jobs[:2]]
    for config in configs:
        catalogue.build_settings(catalogue.load_study(config.study_name), config)
        catalogue.build_methods(config)
    return configs


def validate_nox(words):
    ours, theirs = (words[: (at := [*words, "--"].index("--"))], words[at + 1 :])
    defined = re.findall(r"^def (\w+)\(session", text(ROOT / "noxfile.py"), re.M)
    for session in ours[1:] if ours[:1] == ["-s"] else []:
        assert session in [*defined, *options("study")]
        if session in options("study"):
            validate([f"study={session}", *theirs])


def can_run(words, config):
    """Without a download, H2O, a cluster or another launcher, which have tests of their own."""
    if config.parallel.scheduler or any(re.match("engine=.*original|hydra", w) for w in words):
        return False
    return config.data.name in ("synthetic", "file")


def supply_files(keys):
    """Synthetic data, wherever a command names files of the reader's."""
    for path in (Path(keys[key]) for key in ("data.path", "input", "like") if key in keys):
        if not path.exists():
            (whose,) = (f"{key}={keys[key]}" for key in ("study", "task") if key in keys)
            if not (made := Path(whose.replace("=", "_"))).exists():
                synth(whose, *SMALL, f"out={made}")
            if path.suffix:
                table = pd.read_csv(max(made.glob("*.csv"), key=lambda file: file.stat().st_size))
                table.columns = [keys.get(f"data.columns.{name}", name) for name in table]
                table.to_csv(path, index=False)
            else:
                shutil.copytree(made, path)


def supply_predictions(path):
    rows = [f"cow{row // 4},{row % 7},{row % 7 + row % 3}\n" for row in range(24)]
    Path(path).write_text("".join(["unit,truth,prediction\n", *rows]), encoding="utf-8")


def run_command(program, *words):
    if program == "nox":
        return validate_nox(list(words))
    command, *words = words
    if command == "fetch":
        return [catalogue.find_public_data(word) for word in words if word != "all"]
    if "model" in keys_of(words):
        supply_files(keys_of(words) | {"task": "alarm"})
    elif command in CONFIGURED:
        if not all(can_run(words, config) for config in validate(words)):
            return None
        if command == "run" and keys_of(words).keys() == {"study"}:  # test_contract.py runs those
            return None
        supply_files(keys_of(words))
        words = [w for w in words if not w.startswith(("profile=", "seed=", "parallel."))] + SMALL
    elif command == "audit":
        supply_predictions(words[0])
    elif command not in ("compare", "list"):
        words = ["--help"]
    try:
        assert main([command, *words]) == 0
    except SystemExit as stop:
        assert stop.code == 0


def run_python(source, names):
    if module := re.match(r"# (\w+\.py)\n", source):
        Path(module[1]).write_text(source, encoding="utf-8")
    elif "dask_jobqueue" in source:  # it would submit jobs
        calls = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
        (call,) = (call for call in calls if ast.unparse(call.func) == "run")
        validate([word.value for word in call.args if isinstance(word, ast.Constant)])
    else:
        exec(source, names)


@pytest.fixture(scope="module")
def blank_drawing():
    return drawing.render(Figure, "")


@pytest.fixture
def working_folder(tmp_path, monkeypatch, blank_drawing):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Workers take longer to start than the examples to run.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    # Other tests draw every figure. A lambda is never cached, so none of them gets this one.
    monkeypatch.setattr(drawing, "render", lambda *_: blank_drawing)
    yield
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


@every_page
def test_the_commands_and_examples_run(page, working_folder):
    names = {}
    for language, block in BLOCK.findall(text(page)):
        if language == "python":
            run_python(block, names)
        elif language.startswith("csv "):
            Path(language.removeprefix("csv ")).write_text(block, encoding="utf-8")
        else:
            for command in commands(block):
                run_command(*command)
    for span in re.findall(r"`([^`]+)`", BLOCK.sub("", text(page))):
        for program, *words in [] if PLACEHOLDER.search(span) else commands(" ".join(span.split())):
            if program == "nox":
                validate_nox(words)
            elif keys_of(words).keys() & {"study", "task"}:
                validate(words[1:])


@pytest.mark.parametrize(
    "line",
    [
        "herdbench run study=piglet_temperature engine=original study.candidate.glm=3",
        "herdbench run -m study=calving seed=0,1 only=[hnm]",
        "herdbench fetch gorczyca",
        "nox -s calving -- study.splits=1",
    ],
)
def test_a_wrong_command_would_be_noticed(line):
    (command,) = commands(line)
    with pytest.raises(UserError):
        run_command(*command)


@every_page
def test_the_links_hold(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", text(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        if anchor and target.suffix == ".md":
            titles = re.findall(r"^#+ (.*)", text(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link


def test_the_readme_links_every_page():
    linked = set(re.findall(r"\]\(docs/(\w+\.md)", text(ROOT / "README.md")))
    assert linked == {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_pages_that_the_code_names_exist():
    for folder in ("herdbench", "replications", "synthetic", "conf", "tests"):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".py", ".jinja", ".html", ".yaml"):
                for name in re.findall(r"\bdocs/\w+\.md", text(file)):
                    assert (ROOT / name).exists(), file


def test_the_version_is_the_same_everywhere(capsys):
    version = tomllib.loads(text(ROOT / "pyproject.toml"))["project"]["version"]
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"herdbench {metadata.version('herdbench')}\n"
    headings = re.findall(r"^## (.*)", text(ROOT / "CHANGELOG.md"), re.M)
    assert headings[0] == ("Unreleased" if ".dev" in version else version)
    latest_release = next(heading for heading in headings if heading != "Unreleased")
    assert OmegaConf.load(ROOT / "CITATION.cff").version == latest_release


def test_every_study_is_credited():
    titles = [work.title for work in OmegaConf.load(ROOT / "CITATION.cff").references]
    for study in catalogue.studies():
        assert any(title in study.citation for title in titles), study.name
