"""The calving study, as the suite sees it."""

from functools import partial

from replications.benchmark.challenger_section import with_challenge
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.calving import results
from replications.calving.challenge import challenge
from replications.calving.check import assess
from replications.calving.comparison import CONTESTS
from replications.calving.data import SCHEMAS, align
from replications.calving.exports.readers import EXPORTS
from replications.calving.leak_free import fair_test
from replications.calving.predict import PREDICTOR
from replications.calving.printed_heifer import printed_counts, printed_schedule, worked_example
from replications.calving.protocol import evaluate
from replications.calving.public_data import BORCHERS2017
from replications.calving.report import article, fair_report
from replications.calving.report.claims import claims
from replications.calving.report.errata import errata, remarks
from replications.calving.report.headline import headline
from replications.calving.rivals import with_rivals
from replications.calving.settings import CalvingSettings
from replications.calving.simulation.calibration import CALIBRATION
from replications.calving.simulation.fidelity import FIDELITY
from replications.common.article import Article, Section
from replications.common.errors import UserError
from replications.common.methods import set_apart
from synthetic import calving as generator


def replicate(run: Run[CalvingSettings]) -> Article:
    settings, (methods, challenger) = run.settings, set_apart(run.methods)
    if settings.decoding_hours >= settings.window_hours:
        raise UserError("study.decoding_hours must be less than study.window_hours.")
    records, notes = align(run.data, settings.window_hours, settings.calving_hours)
    example = worked_example()
    evaluation = evaluate(
        records,
        decoding_hours=settings.decoding_hours,
        train_share=settings.train_share,
        splits=settings.splits,
        seed=run.seed,
        runner=run.runner,
    )
    hours = settings.fair_test.trailing_hours
    evaluation = with_rivals(evaluation, records, methods, hours, run.seed, run.runner)
    fair = fair_test(records, methods, **settings.fair_options, seed=run.seed, runner=run.runner)
    found = challenge(challenger, run, records, fair)
    is_public_set = run.data.name == BORCHERS2017.name
    replication = Article(
        headline=headline(run, example, evaluation, fair, found),
        finding=article.finding(example, evaluation, fair, run.data.phrase),
        claims=claims(example, evaluation),
        exhibits=article.exhibits(example, evaluation, records, settings),
        fair_test=fair_report.items(fair, records, settings),
        further=[
            Section("This run's animals", article.data_items(records, is_public_set)),
            Section("Remarks on the paper", remarks(example)),
        ],
        errata=errata(example),
        readings=article.READINGS,
        data_notes=notes,
        scores=results.scores(evaluation, fair),
        predictions=results.predictions(evaluation, fair, records),
    )
    return with_challenge(replication, run, found)


STUDY = Study(
    name="calving",
    title="Calving time from posture changes",
    citation=(
        "Activity-Integrated Hidden Markov Model to Predict Calving Time. "
        "Animals 11(2), 385 (2021). doi:10.3390/ani11020385"
    ),
    schemas=SCHEMAS,
    settings=CalvingSettings,
    generate=partial(generator.generate, printed_schedule(), printed_counts()),
    generator_notes=generator.NOTES,
    exports=EXPORTS,
    check=assess,
    compute=replicate,
    report=lambda _, article: article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(
        *("figure1", "figure2", "table1", "table2", "table3", "figure3", "table4", "figure4"),
        *("matrices", "figure5", "table5", "table6"),
    ),
    public_data=(BORCHERS2017,),
)
