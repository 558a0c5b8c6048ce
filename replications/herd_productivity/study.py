"""The herd-productivity study, as the suite sees it."""

from replications.benchmark.challenger_section import with_challenge
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common.article import Article, Section
from replications.common.methods import set_apart
from replications.herd_productivity import results
from replications.herd_productivity.challenge import challenge
from replications.herd_productivity.check import assess, why_no_fair_test
from replications.herd_productivity.comparison import CONTESTS
from replications.herd_productivity.data import SCHEMAS, by_trait
from replications.herd_productivity.in_sample import in_sample
from replications.herd_productivity.leak_free import fair_test
from replications.herd_productivity.predict import PREDICTOR
from replications.herd_productivity.protocol import select_models
from replications.herd_productivity.report import article
from replications.herd_productivity.report.claims import claims
from replications.herd_productivity.report.errata import errata, remarks
from replications.herd_productivity.report.finding import finding
from replications.herd_productivity.report.headline import headline
from replications.herd_productivity.settings import HerdSettings
from replications.herd_productivity.simulation.calibration import CALIBRATION
from replications.herd_productivity.simulation.fidelity import FIDELITY
from replications.herd_productivity.simulation.recovery import simulate
from synthetic import herd_productivity as generator


def replicate(run: Run[HerdSettings]) -> Article:
    settings, whose = run.settings, run.data.phrase
    records, notes = by_trait(run.data, settings.assumed_pigs)
    methods, challenger = set_apart(run.methods)
    selections = select_models(records, run.runner)
    fitted = in_sample(records, methods, settings.fair_test.last_quarters, run.seed, run.runner)
    fair = fair_test(
        records, methods, **settings.fair_test.model_dump(), seed=run.seed, runner=run.runner
    )
    selected = {trait: selection.best for trait, selection in selections.items()}
    simulations = simulate(
        records, selected, **settings.simulation.model_dump(), seed=run.seed, runner=run.runner
    )
    found = challenge(challenger, run, records, fair)
    replication = Article(
        headline=headline(run, fair, found),
        finding=finding(selections, fair, why_no_fair_test(records), settings.residual_sd, whose),
        claims=claims(selections.get("daily_gain"), synthetic=run.data.origin == "synthetic"),
        exhibits=article.exhibits(settings.residual_sd),
        fair_test=article.fair_test_items(fair, simulations, records, settings, whose),
        further=[
            *article.further(records, selections, fitted),
            Section("Remarks on the source", remarks(selections, settings.residual_sd)),
        ],
        errata=errata(settings.residual_sd),
        readings=article.READINGS,
        data_notes=notes,
        scores=results.scores(selections, fitted, fair, simulations),
        predictions=results.predictions(fair, records),
    )
    return with_challenge(replication, run, found)


STUDY = Study(
    name="herd_productivity",
    title="Herd productivity from quarterly reports",
    citation="Prediction of productivity in Pig Herds. Blog post, 8 January 2007.",
    schemas=SCHEMAS,
    settings=HerdSettings,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    check=assess,
    compute=replicate,
    report=lambda _, article: article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=("network", "node_table"),
)
