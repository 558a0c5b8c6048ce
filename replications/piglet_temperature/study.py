"""The piglet study, as the suite sees it."""

from functools import partial

from replications.benchmark.challenger_section import with_challenge
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common.article import Article, Section
from replications.common.methods import refuse_taken, set_apart
from replications.learners.h2o.server import require_java
from replications.piglet_temperature import printed, results
from replications.piglet_temperature.baselines import BASELINES
from replications.piglet_temperature.challenge import challenge
from replications.piglet_temperature.check import assess
from replications.piglet_temperature.comparison import CONTESTS
from replications.piglet_temperature.data import SCHEMAS, complete_rows
from replications.piglet_temperature.description import describe
from replications.piglet_temperature.grouped import doubts
from replications.piglet_temperature.leak_free import SELECTED, fair_test
from replications.piglet_temperature.predict import PREDICTOR
from replications.piglet_temperature.protocol import all_readings, evaluate
from replications.piglet_temperature.public_data import GORCZYCA2018
from replications.piglet_temperature.report import article
from replications.piglet_temperature.report.claims import claims
from replications.piglet_temperature.report.errata import errata, remarks
from replications.piglet_temperature.report.headline import headline
from replications.piglet_temperature.search import check_methods
from replications.piglet_temperature.settings import PigletSettings
from replications.piglet_temperature.simulation.calibration import CALIBRATION
from replications.piglet_temperature.simulation.fidelity import FIDELITY
from synthetic import piglet_temperature as generator


def replicate(run: Run[PigletSettings]) -> Article:
    if run.engine == "original":
        require_java()
    check_methods(run.methods)
    methods, challenger = set_apart(run.methods)
    refuse_taken(methods, [SELECTED, *BASELINES, *(f"{name}_table3" for name in methods)])
    rows, notes = complete_rows(run.data)
    description = describe(rows)
    readings = all_readings(run.data.tables["piglets"], rows)
    evaluation = evaluate(rows, readings, methods, run.settings, run.seed, run.runner)
    seeds = run.settings.fair_test.seeds
    fair = fair_test(rows, methods, run.settings, run.seed, run.runner, seeds=seeds)
    verdicts = claims(run.data, rows, description, evaluation)
    found = challenge(challenger, run, rows, fair)
    replication = Article(
        headline=headline(run, verdicts, evaluation, fair, found),
        finding=[*article.finding(run.data, verdicts, evaluation, fair), *doubts(rows, run)],
        claims=verdicts,
        exhibits=article.exhibits(rows, readings, description, evaluation, run.settings),
        fair_test=article.fair_test_items(fair),
        further=[Section("Remarks on the paper", remarks())],
        errata=errata(),
        readings=article.READINGS,
        data_notes=notes,
        scores=results.scores(rows, evaluation, fair),
        predictions=results.predictions(rows, evaluation, fair),
    )
    return with_challenge(replication, run, found)


STUDY = Study(
    name="piglet_temperature",
    title="Piglet temperatures from their environment",
    citation=(
        "Gorczyca, Milan, Maia and Gebremedhin. Machine learning algorithms to predict core, skin, "
        "and hair-coat temperatures of piglets. Computers and Electronics in Agriculture 151, "
        "286–294 (2018). doi:10.1016/j.compag.2018.06.028"
    ),
    schemas=SCHEMAS,
    settings=PigletSettings,
    generate=partial(
        generator.generate,
        parameters=generator.from_moments(printed.summary(), printed.correlations()),
    ),
    generator_notes=generator.NOTES,
    check=assess,
    compute=replicate,
    report=lambda _, article: article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(
        *("figure1", "figure2", "table1", "figure3", "table2", "figure4", "table3", "figure5"),
        *("figure6", "figure7", "figure8", "figure9", "figure10"),
    ),
    public_data=(GORCZYCA2018,),
    engines={"original": "H2O", "fast": "scikit-learn, LightGBM and Numba"},
)
