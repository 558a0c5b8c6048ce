"""One run: config, data, the study's article, and its folder."""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from replications.benchmark.run import Run
from replications.common.article import Article
from replications.common.errors import UserError
from replications.common.running.tasks import Failure
from replications.suite import pages
from replications.suite.catalogue import build_methods, build_settings, load_study
from replications.suite.config import compose
from replications.suite.departures import default_folder, departures
from replications.suite.output import folders
from replications.suite.output.drawing import draw_figures
from replications.suite.output.provenance import provenance
from replications.suite.output.run_files import write_items, write_results
from replications.suite.sources import load_data
from replications.suite.synthesis.section import fidelity_sections
from replications.suite.workers import start_runner

MANIFEST = "run.json"


class Outcome(NamedTuple):
    folder: Path
    article: Article
    failures: list[Failure]


def run(*overrides: str, show_progress: bool = False, draft: Path | None = None) -> Outcome:
    """What `herdbench run` does, with the same `key=value` words.

    `draft` is written in place of `out`, for a caller that moves it there.
    """
    started = time.perf_counter()
    config = compose(overrides)
    if config.like:
        raise UserError("like= belongs to `herdbench synth`. To run on your data, use data.path.")
    study = load_study(config.study_name)
    settings = build_settings(study, config)
    methods = build_methods(config)
    folder = draft or (Path(config.out).expanduser() if config.out else default_folder(config))
    folders.check_replaceable(folder, MANIFEST)
    data = load_data(study, config)

    with start_runner(config.parallel, show_progress) as runner:
        given = Run(data, settings, methods, config.engine, config.seed, runner)
        article = study.replicate(given)
        fidelity = fidelity_sections(study, config, data, runner)
        article = replace(article, further=[*article.further, *fidelity])
        drawings = draw_figures(article.items, data.label, runner)

    record = provenance("run", overrides, config, data) | {
        "title": study.title,
        "headline": article.headline and article.headline._asdict(),
        "finding": list(article.finding),
        "verdicts": dict(Counter(claim.verdict for claim in article.claims)),
        "departures": [departure._asdict() for departure in departures(study, config)],
        "timings": {
            "seconds": time.perf_counter() - started,
            "jobs": runner.jobs,
            "stages": [stage._asdict() for stage in runner.stages],
        },
        "failed_tasks": [failure._asdict() for failure in runner.failures],
    }
    with folders.replacing(folder, MANIFEST, record) as draft:
        write_items(draft, article.items, drawings)
        write_results(draft, article)
        page = pages.report_page(study, data, article, record)
        (draft / "index.html").write_text(page, encoding="utf-8")
    if not config.out:
        pages.update_index(folder.parents[1])
    return Outcome(folder, article, runner.failures)
