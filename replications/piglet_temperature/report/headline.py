"""The study's row of the index."""

from collections import Counter
from collections.abc import Mapping, Sequence

from replications.benchmark.challenger_section import Challenge, beaten_by
from replications.benchmark.run import Run
from replications.common.article import Headline
from replications.common.report.claims import Claim
from replications.common.report.words import listed
from replications.piglet_temperature import printed
from replications.piglet_temperature.challenger import AdditiveMixedModel
from replications.piglet_temperature.data import TARGETS
from replications.piglet_temperature.leak_free import SELECTED, HeldOut
from replications.piglet_temperature.protocol import Evaluation, Fit, mean_and_range


def headline(
    run: Run,
    claims: Sequence[Claim],
    evaluation: Evaluation,
    fair: Mapping[str, HeldOut],
    challenge: Challenge | None,
) -> Headline:
    return Headline(
        "Machine learning predicts rectal, skin and hair-coat temperature with errors of "
        f"{listed(str(printed.headline_error(target)) for target in TARGETS)} %.",
        f"On {run.data.phrase}, {refitted_errors(claims, evaluation)}. These are errors of group "
        "means, training rows included.",
        _fair(fair, run.data.phrase),
        beaten_by(challenge, run, AdditiveMixedModel, "an additive mixed model"),
    )


def _headline_fits(evaluation: Evaluation, target: str) -> list[Fit]:
    """The paper's winning model over the random splits, or else over seeds on the main one."""
    key = evaluation.table3_methods(target).get(printed.best_algorithm(target))
    return evaluation.resplits.get(key, evaluation.refits[key]) if key else []


def refitted_errors(claims: Sequence[Claim], evaluation: Evaluation) -> str:
    fits = [_headline_fits(evaluation, target) for target in TARGETS]
    if not any(fits):
        return "this run leaves out the paper's three best models"
    errors = listed(mean_and_range(some).text() if some else "no result" for some in fits)
    ids = {printed.claim_id("mape", target) for target in TARGETS}
    verdicts = Counter(claim.verdict for claim in claims if claim.id in ids)
    judged = listed(f"{'all' if n == len(ids) else n} {word}" for word, n in verdicts.items())
    repeats, over = max(map(len, fits)), "split" if evaluation.resplits else "seed"
    return f"its models give {errors} % over {repeats} {over}{'s' * (repeats > 1)}: {judged}"


def _fair(fair: Mapping[str, HeldOut], whose: str) -> str:
    held_out = next(iter(fair.values()), None)
    if held_out is None or SELECTED not in held_out.metrics[TARGETS[0]]:
        return "The paper's search has no result in this run's fair test."

    def errors(method: str) -> str:
        return listed(f"{held_out.metrics[t][method]['rmse'].value:.2f}" for t in TARGETS) + " °C"

    skills = [held_out.metrics[t][SELECTED]["skill_over_least_squares"] for t in TARGETS]
    counts = {"better": sum(s.low > 0 for s in skills), "worse": sum(s.high < 0 for s in skills)}
    clear = listed(f"{word} for {count}" for word, count in counts.items() if count)
    verdict = f"clearly {clear} of the three" if clear else "no clear difference"
    return (
        f"On {whose}, with {held_out.noun} held out, the RMSEs are {errors(SELECTED)}, against "
        f"{errors('least_squares')} for least squares: {verdict}. The first are means of "
        f"{held_out.seeds} seeds."
    )
