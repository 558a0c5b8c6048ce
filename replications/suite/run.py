"""One run: config, data, the study's article, and its folder."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from replications.benchmark.contests import Contest
from replications.benchmark.leaderboard.elsewhere import elsewhere
from replications.benchmark.leaderboard.results import published
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common.article import Article, Table
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.common.running.tasks import Failure, Runner
from replications.suite import pages
from replications.suite.catalogue import build_methods, build_settings, load_study
from replications.suite.config import Config, compose, start_runner
from replications.suite.departures import default_folder, departures
from replications.suite.output import folders, glance
from replications.suite.output.display import Shown, failures_in_brief
from replications.suite.output.documents import Document
from replications.suite.output.drawing import draw_figures
from replications.suite.output.manuscript import Manuscript, manuscript
from replications.suite.output.provenance import provenance, saved_to
from replications.suite.output.run_files import claim_rows, write_items, write_results
from replications.suite.sources import load_data
from replications.suite.synthesis.section import fidelity_sections

MANIFEST = "run.json"
_MOST_TASKS_SHOWN = 4
_FIGURES_WORTH_WORKERS = 12  # fewer are drawn before the workers have started


class Outcome(NamedTuple):
    folder: Path
    article: Article
    failures: list[Failure]


def run(*overrides: str, show_progress: bool = False, draft: Path | None = None) -> Outcome:
    """What `herdbench run` does, with the same `key=value` words.

    `draft` is written in place of `out`, for a caller that moves it there.
    """
    config = compose(overrides)
    folder = draft or (Path(config.out).expanduser() if config.out else default_folder(config))
    folders.check_replaceable(folder, MANIFEST)
    with start_runner(config.parallel, show_progress) as runner:
        result = compute(config, runner)
        result.write(folder, result.record, runner)
    if not config.out:
        pages.update_index(folder.parents[1])
    return Outcome(folder, result.article, result.failures)


def compute(config: Config, runner: Runner) -> Result:
    """Draws nothing, and writes only to the runner's cache."""
    started = time.perf_counter()
    if config.like:
        raise UserError("like= belongs to `herdbench synth`. To run on your data, use data.path.")
    study = load_study(config.study_name)
    settings, methods = build_settings(study, config), build_methods(config)
    data = load_data(study, config)
    given = Run(data, settings, methods, config.engine, config.seed, runner)
    article = study.replicate(given)
    fidelity = fidelity_sections(study, config, data, runner)
    other = study.entrant and elsewhere(study.entrant, published())
    further = [*article.further, *([other.section] if other else []), *fidelity]
    article = replace(article, further=further)
    record = provenance("run", config.words, config, data) | {
        "title": article.title or study.title,
        "answer": article.paragraphs[0],
        "summary": article.summary and article.summary._asdict(),
        "glance": glance.stored(article.glance),
        "labels": _labels(article),
        "headline": article.headline and article.headline._asdict(),
        "elsewhere": other and other.brief,
        "finding": article.paragraphs,
        "verdicts": dict(Counter(claim.verdict for claim in article.claims)),
        "departures": [departure._asdict() for departure in departures(study, config)],
        "timings": {
            "seconds": time.perf_counter() - started,
            "jobs": runner.jobs,
            "stages": [stage._asdict() for stage in runner.stages],
        },
        "failed_tasks": [failure._asdict() for failure in runner.failures],
    }
    texts = manuscript(study, given, article, record)
    return Result(study, replace(data, tables={}), article, record, texts)


def _labels(article: Article) -> dict[str, str]:
    """The readers' names of the methods that a comparison can rank."""
    scores = article.scores
    fair = set(scores["method"][scores["protocol"] == "leak_free"])
    return {name: article.design.label(name) for name in sorted(fair)}


class Result(Shown):
    """What a study or task gave.

    Attributes
    ----------
    scores, predictions, claims : DataFrame
        As in the run folder's files of those names. A general task has no claims.
    tables, figures, captions : mapping
        Those of the report, by name: data frames, matplotlib figures and text.
    finding : list of str
        The answer, and then its detail, by paragraph.
    notes : list of str
        What was read and analysed, and what was left out.
    methods_text, references : str
        A methods paragraph in Markdown, and its works in BibTeX.
    failures : list
        The fits that failed, each with its `method`, `cause` and `traceback`.
    record : dict
        As in `run.json`: the config, checksums of the data, versions and timings.
    """

    def __init__(
        self, study: Study, data: Data, article: Article, record: dict[str, Any], texts: Manuscript
    ) -> None:
        self._study, self._data, self.article, self.record = study, data, article, record
        self.finding, self.notes = article.paragraphs, [*article.data_notes, *data.notes]
        self.methods_text, self.references = texts
        self.failures = [Failure(**failure) for failure in record["failed_tasks"]]
        # Copies, so that what the caller changes is never saved as the run's.
        self.scores = article.scores.copy(deep=False)
        self.predictions = article.predictions.copy(deep=False)
        banner = f"{data.label}. Profile {record['config']['profile']}, seed {record['seed']}."
        super().__init__(Document(record["title"], banner, data.label, article.sections))

    @cached_property
    def claims(self) -> pd.DataFrame:
        return claim_rows(self.article)

    def save(self, out: str | Path) -> Path:
        """Writes the run folder, as `herdbench run` does, and returns it.

        Parameters
        ----------
        out : str or Path
            A new or empty folder, or an earlier run's, which is replaced. One that holds any
            other file is refused.
        """
        folder = Path(out).expanduser()
        folders.check_replaceable(folder, MANIFEST)
        is_many = len(self.figures) > _FIGURES_WORTH_WORKERS
        with Runner(self.record["timings"]["jobs"] if is_many else 1) as runner:
            self.write(folder, saved_to(self.record, out), runner)
        return folder

    def write(self, folder: Path, record: dict[str, Any], runner: Runner) -> None:
        earlier, timings = len(runner.stages), record["timings"]
        drawings = draw_figures(self.article.items, self._data.label, runner)
        for stage in runner.stages[earlier:]:
            seconds, stages = timings["seconds"] + stage.seconds, timings["stages"]
            timings = timings | {"seconds": seconds, "stages": [*stages, stage._asdict()]}
        record = record | {"timings": timings}
        with folders.replacing(folder, MANIFEST, record) as draft:
            write_items(draft, self.article.items, drawings, self._data.label)
            write_results(draft, self.article)
            (draft / "methods.md").write_text(self.methods_text, encoding="utf-8")
            (draft / "references.bib").write_text(self.references, encoding="utf-8")
            page = pages.report_page(self._study, self._data, self.article, record, folder.name)
            (draft / "index.html").write_text(page, encoding="utf-8")

    def _brief(self) -> Iterator[str | Table]:
        yield from [*failures_in_brief(self.failures), *self.finding]
        if verdicts := self.record["verdicts"]:
            yield f"Claims: {', '.join(f'{n} {verdict}' for verdict, n in verdicts.items())}."
        for contest in (c for c in self._study.contests if c.protocol == "leak_free"):
            if len(frame := _leading_scores(self.article.scores, contest)):
                caption = f"{contest.title}: {contest.kind.metric.label}, with its 95 % interval"
                yield Table("scores", caption, frame)


def _leading_scores(scores: pd.DataFrame, contest: Contest) -> pd.DataFrame:
    """Methods by tasks, with the best at the first task on top."""
    metric, columns = contest.kind.metric, dict[str, dict[str, Estimate]]()
    totals = scores[(scores["unit"] == "all") & scores["horizon"].isna()]
    totals = totals[(totals["protocol"] == contest.protocol) & (totals["metric"] == metric.name)]
    for task in totals["task"].unique()[-_MOST_TASKS_SHOWN:]:
        own = totals[totals["task"] == task].drop_duplicates("method")
        if contest.covers(contest.protocol, task):
            own = own.sort_values("value", ascending=not metric.higher_is_better, kind="stable")
            columns[task] = {r.method: Estimate(r.value, r.low, r.high) for r in own.itertuples()}
    methods = dict.fromkeys(method for own in columns.values() for method in own)
    by_task = {task: [own.get(method) for method in methods] for task, own in columns.items()}
    return pd.DataFrame({"method": list(methods)} | by_task)
