"""The tail-biting study, as the suite sees it."""

from replications.benchmark.challenger_section import with_challenge
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common import over_seeds
from replications.common.article import Article, Section
from replications.common.methods import set_apart
from replications.learners.h2o.server import require_java
from replications.tail_biting import baselines, leak_free, results
from replications.tail_biting.challenge import challenge
from replications.tail_biting.check import assess
from replications.tail_biting.comparison import CONTESTS
from replications.tail_biting.data import SCHEMAS, assemble
from replications.tail_biting.ensemble import day_level_combinations
from replications.tail_biting.predict import PREDICTOR
from replications.tail_biting.protocol import evaluate
from replications.tail_biting.report import article, fair_report
from replications.tail_biting.report.claims import claims
from replications.tail_biting.report.errata import errata, remarks
from replications.tail_biting.report.headline import headline
from replications.tail_biting.report.labels import method_label
from replications.tail_biting.settings import TailBitingSettings
from replications.tail_biting.simulation.calibration import CALIBRATION
from replications.tail_biting.simulation.fidelity import FIDELITY
from replications.tail_biting.trial import at_own_level, prepare, rematched
from synthetic import tail_biting as generator


def replicate(run: Run[TailBitingSettings]) -> Article:
    settings, networks, seed, runner = run.settings, run.settings.networks, run.seed, run.runner
    if run.engine == "original":
        require_java()
    methods, challenger = set_apart(run.methods)
    herd, notes = assemble(run.data)
    trial, more = prepare(herd, settings.discounts.grid, settings.test_controls, seed, runner)
    rivals = baselines.daily_scores(trial, methods, leak_free.event_folds(herd), seed, runner)
    search = networks.search(run.engine)
    evaluation = evaluate(
        trial,
        search,
        folds=networks.folds,
        starts=settings.random_starts,
        rivals=rivals,
        seed=seed,
        runner=runner,
    )
    fair_trial, fewer = prepare(
        at_own_level(herd), settings.discounts.grid, settings.test_controls, seed, runner
    )
    more += [f"In the fair test: {note}" for note in fewer if note not in more]
    fair = leak_free.fair_test(
        rematched(fair_trial, settings.test_controls, over_seeds.seeds(seed, settings.fair_seeds)),
        search,
        methods=methods,
        shifts=settings.shifts,
        runner=runner,
        rate=settings.events_per_100_pen_days,
    )
    expected = [*day_level_combinations(trial.sources), *rivals]
    if unscored := [name for name in expected if name not in fair.judged]:
        more.append(
            "Left out wherever their sensors share no complete days before an event: "
            f"{', '.join(map(method_label, unscored))}."
        )
    verdicts = claims(trial, evaluation, run.data.origin == "synthetic")
    found = challenge(challenger, run, fair_trial, fair)
    replication = Article(
        headline=headline(run, verdicts, fair, found),
        finding=article.finding(trial, evaluation, fair, run.data.phrase),
        claims=verdicts,
        exhibits=article.exhibits(trial, evaluation),
        fair_test=fair_report.items(evaluation, fair),
        further=[Section("Remarks on the paper", remarks())],
        errata=errata(),
        readings=article.READINGS,
        data_notes=[*notes, *more],
        scores=results.scores(evaluation, fair),
        predictions=results.predictions(evaluation, fair, herd),
    )
    return with_challenge(replication, run, found)


STUDY = Study(
    name="tail_biting",
    title="Tail-biting alarms from water use and pen temperature",
    citation=(
        "Larsen, Pedersen and Jensen. Prediction of Tail Biting Events in Finisher Pigs from "
        "Automatically Recorded Sensor Data. Animals 9(7), 458 (2019). doi:10.3390/ani9070458"
    ),
    schemas=SCHEMAS,
    settings=TailBitingSettings,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    check=assess,
    compute=replicate,
    report=lambda _, article: article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(
        *("figure1", "figure2", "table1", "table2", "figure3", "table3", "table4", "figure4"),
        *(f"table_s{number}" for number in range(1, 8)),
    ),
    engines={
        "original": "H2O's deep learning",
        "fast": "H2O's training steps, compiled by Numba",
    },
)
