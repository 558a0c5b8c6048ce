"""Published results beside replicated ones, and the verdict on each."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from replications.common.report.words import listed

Verdict = Literal["reproduced", "differs", "consistent", "inconsistent", "untestable"]

# Lets a value that is exactly half a printed unit away pass, whatever binary floats make of it.
_FLOAT_SLACK = 1e-9


@dataclass(frozen=True)
class Claim:
    """`low` and `high` bound the published values that the tolerance accepts."""

    id: str
    description: str
    published: float | str
    replicated: float | str | None
    verdict: Verdict
    note: str
    low: float | None = None
    high: float | None = None
    digits: int = 3
    cause: str = ""
    """Of a claim that differs: why it probably does, in a sentence."""
    erratum: str = ""
    """Or the `where` of the erratum that explains it, which the page links to."""


class Tolerance(NamedTuple):
    width: float
    reason: str
    digits: int
    """Decimals that the paper prints."""
    shortfall: float = 0.0
    """How much further the printed value may lie below, where the paper cuts digits off."""


def rounding(digits: int) -> Tolerance:
    """Half a unit of the last printed digit.

    >>> rounding(2).width
    0.005
    """
    return Tolerance(0.5 * 10.0**-digits, "printed rounding", digits)


def spread(repeats: ArrayLike, over: str, digits: int) -> Tolerance:
    """Where one more repeat would fall 95 % of the time, about the mean, plus printed rounding.

    The paper reports one run, so it is compared with a single repeat and not with their mean.
    """
    values = np.asarray(repeats, dtype=float)
    n = len(values)
    width = scipy.stats.t.ppf(0.975, n - 1) * values.std(ddof=1) * math.sqrt(1 + 1 / n)
    reason = f"95 % prediction interval over {n} {over}, plus printed rounding"
    return Tolerance(float(width) + rounding(digits).width, reason, digits)


CUT_OFF = Tolerance(0.0005, "printed rounding, or digits cut off", 3, shortfall=0.0005)
"""For three decimals, in a table whose other numbers show that it does not round."""


def verdict(agrees: bool, own: bool) -> Verdict:
    """`own`: recomputed from the study's own data or from its printed numbers."""
    if own:
        return "reproduced" if agrees else "differs"
    return "consistent" if agrees else "inconsistent"


def compare(
    id: str,
    description: str,
    published: float,
    replicated: float,
    tolerance: Tolerance,
    *,
    own: bool,
    note: str = "",
) -> Claim:
    """Judge one number.

    >>> compare("mean", "Mean", 1.931, 1.9306, rounding(3), own=True).verdict
    'reproduced'
    """
    if not (math.isfinite(replicated) and math.isfinite(tolerance.width)):
        return untestable(id, description, published, f"Undefined on these data. {note}".strip())
    low, high = replicated - tolerance.width - tolerance.shortfall, replicated + tolerance.width
    agrees = low - _FLOAT_SLACK <= published <= high + _FLOAT_SLACK
    return Claim(
        id,
        description,
        published,
        replicated,
        verdict(agrees, own),
        f"{note} Tolerance: {tolerance.reason}.".strip(),
        low=low,
        high=high,
        digits=tolerance.digits,
    )


def within(claim: Claim, lowest: float, highest: float = math.inf) -> Claim:
    """With an accepted range that stops at the measure's own limits.

    >>> claim = within(compare("auc", "AUC", 0.9, 0.95, Tolerance(0.1, "", 2), own=True), 0, 1)
    >>> claim.high
    1
    """
    if claim.low is None or claim.high is None:
        return claim
    return replace(claim, low=max(claim.low, lowest), high=min(claim.high, highest))


def compare_all(
    id: str,
    description: str,
    published: pd.Series,
    replicated: pd.Series,
    tolerance: Tolerance,
    *,
    own: bool,
    note: str = "",
) -> Claim:
    """Judge a table of numbers, matched by index. All must agree; the note names the others."""
    replicated = replicated.reindex(published.index)
    width = tolerance.width + _FLOAT_SLACK
    further_from_zero = (published - replicated) * np.where(replicated < 0, -1, 1)
    agrees = further_from_zero.between(-width - tolerance.shortfall, width)
    digits = tolerance.digits
    misses = "; ".join(
        f"{'–'.join(map(str, key)) if isinstance(key, tuple) else key}: "
        f"printed {published[key]:.{digits}f}, "
        f"recomputed {replicated[key]:.{digits + 1 if digits else 0}f}"
        for key in published.index[~agrees]
    )
    parts = [f"{misses}." if misses else "", note, f"Tolerance: {tolerance.reason}."]
    return Claim(
        id,
        description,
        f"{len(published)} values",
        f"{agrees.sum()} agree",
        verdict(bool(agrees.all()), own),
        " ".join(filter(None, parts)),
    )


def match(
    id: str, description: str, published: str, replicated: str, *, own: bool, note: str = ""
) -> Claim:
    """Judge a statement that is not a number, such as which model wins."""
    agrees = published == replicated
    note = f"{note} Tolerance: none, it must be the same.".strip()
    return Claim(id, description, published, replicated, verdict(agrees, own), note)


def recurs(
    id: str,
    description: str,
    published: str,
    repeats: Iterable[str],
    over: str,
    *,
    own: bool,
    note: str = "",
) -> Claim:
    """Judge such a statement where the answer moves with what the paper leaves open.

    It agrees if it comes out in most repeats, and differs if it hardly ever does.

    >>> claim = recurs("best", "Best model", "A", "ABB", "splits", own=True)
    >>> claim.replicated, claim.verdict
    ('B in 2 and A in 1 of 3 splits', 'untestable')
    """
    counts = Counter(repeats)
    answers = listed(f"{answer} in {n}" for answer, n in counts.most_common())
    share = counts[published] / counts.total()
    rule = f"Tolerance: it agrees if it comes out in most {over}, and differs under 5 %."
    judged = verdict(share > 0.5, own)
    if 0.05 <= share <= 0.5:
        judged, note = (
            "untestable",
            f"The answer changes with the {over}, which the paper does not give. {note}",
        )
    replicated = f"{answers} of {counts.total()} {over}"
    return Claim(id, description, published, replicated, judged, f"{note} {rule}".strip())


def untestable(id: str, description: str, published: float | str, reason: str) -> Claim:
    return Claim(id, description, published, None, "untestable", reason)
