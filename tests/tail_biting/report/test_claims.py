import pytest

from replications.tail_biting import roc
from replications.tail_biting.report.claims import _auc
from replications.tail_biting.report.errata import errata, remarks


def starts(*aucs):
    return [roc.Performance(auc, *roc.hanley_mcneil(auc, 500, 500), auc, None) for auc in aucs]


@pytest.mark.parametrize(
    ("aucs", "options", "verdict"),
    [
        ((0.8, 0.8), {}, "consistent"),
        ((0.7, 0.7), {}, "inconsistent"),
        ((0.66, 0.74), {}, "consistent"),
        ((0.95, 0.95), {}, "inconsistent"),
        ((0.95, 0.95), {"at_least": True}, "consistent"),
        ((0.7, 0.7), {"at_least": True}, "inconsistent"),
        ((0.8, 0.8), {"chance": 0.78}, "untestable"),
        ((0.95, 0.95), {"at_least": True, "chance": 0.9}, "untestable"),
    ],
)
def test_an_auc_is_judged_over_starts_and_against_chance(aucs, options, verdict):
    assert _auc("id", "", (0.8, 500, 500), starts(*aucs), **options).verdict == verdict


def test_the_errata_and_remarks_are_recomputed():
    recomputed = " ".join(erratum.recomputed for erratum in errata())
    for fact in ["1.93 times", "0.789", "0.264 and 0.780", "0.833 and 0.796", "0.429", "0.363"]:
        assert fact in recomputed
    for fact in ["0.769", "71 events", "28 or 29", "Up to 15"]:
        assert fact in " ".join(remarks())
