"""The pig-activity study, as the suite sees it."""

from functools import partial

from replications.benchmark.challenger_section import with_challenge
from replications.benchmark.run import Run
from replications.benchmark.study import Study
from replications.common.article import Article, Section
from replications.common.methods import set_apart
from replications.common.running.tasks import Task
from replications.pig_activity import results
from replications.pig_activity.challenge import challenge
from replications.pig_activity.check import assess
from replications.pig_activity.comparison import CONTESTS
from replications.pig_activity.data import SCHEMAS, prepare
from replications.pig_activity.ensemble import Stack
from replications.pig_activity.evaluation import evaluate
from replications.pig_activity.exports import EXPORTS
from replications.pig_activity.predict import PREDICTOR
from replications.pig_activity.public_data import AGROSCOPE_CATTLE
from replications.pig_activity.report import article, tables
from replications.pig_activity.report.claims import claims
from replications.pig_activity.report.errata import errata, remarks
from replications.pig_activity.report.finding import finding
from replications.pig_activity.report.headline import headline
from replications.pig_activity.settings import PigActivitySettings
from replications.pig_activity.simulation.calibration import CALIBRATION
from replications.pig_activity.simulation.fidelity import FIDELITY
from replications.pig_activity.stationarity import stationarity
from synthetic import pig_activity as generator


def replicate(run: Run[PigActivitySettings]) -> Article:
    methods, challenger = set_apart(run.methods)
    evaluation = evaluate(prepare(run.data), methods, run.settings, run.seed, run.runner)
    herd = evaluation.herd  # without the animals that are too short to test
    checks = run.runner.run(
        "Stationarity",
        {name: Task(partial(stationarity, s.interpolated)) for name, s in herd.series.items()},
    )
    stack = next((m for m in methods.values() if isinstance(m, Stack)), Stack())
    further = [
        Section("Tests under the published protocol", article.wilcoxon_items(evaluation)),
        Section("This run's animals", [tables.series(herd, checks)]),
        Section("Remarks on the paper", remarks()),
    ]
    if run.settings.diagnostic:
        further.insert(
            0, Section("Diagnostic: shuffled rows", article.diagnostic_items(evaluation))
        )
    found = challenge(challenger, run, evaluation)
    replication = Article(
        headline=headline(run, evaluation, found),
        finding=finding(evaluation, methods, run.data.phrase),
        claims=claims(evaluation, methods, checks, run.data.origin == "synthetic"),
        exhibits=article.exhibits(evaluation, checks, list(stack.bases)),
        fair_test=article.fair_test_items(evaluation),
        further=further,
        errata=errata(),
        readings=article.READINGS,
        data_notes=[*herd.notes, *article.lost_results(evaluation)],
        scores=results.scores(evaluation),
        predictions=results.predictions(evaluation),
    )
    return with_challenge(replication, run, found)


STUDY = Study(
    name="pig_activity",
    title="Forecasting the activity of Iberian pigs",
    citation=(
        "Divina, García-Torres, Gómez-Vela and Rodriguez-Baena. A stacking ensemble learning for "
        "Iberian pigs activity prediction: a time series forecasting approach. "
        "AIMS Mathematics 9(5), 13358–13384 (2024). doi:10.3934/math.2024652"
    ),
    schemas=SCHEMAS,
    settings=PigActivitySettings,
    generate=generator.generate,
    generator_notes=generator.NOTES,
    exports=EXPORTS,
    check=assess,
    compute=replicate,
    report=lambda _, article: article,
    contests=CONTESTS,
    predictor=PREDICTOR,
    fidelity=FIDELITY,
    calibration=CALIBRATION,
    exhibits=(*(f"figure{number}" for number in range(1, 14)), "table1", "figure14", "figure15"),
    public_data=(AGROSCOPE_CATTLE,),
    engines={
        "original": "scikit-learn, LightGBM, gplearn and Keras, as in the paper",
        "fast": (
            "RF, GBoost and LightGB on LightGBM with 63 bins; our own code for gplearn's "
            "evolution and for Keras's LSTM"
        ),
    },
)
