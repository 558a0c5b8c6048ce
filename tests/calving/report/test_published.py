import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from sklearn.metrics import precision_score, recall_score

from replications.calving import protocol
from replications.calving.printed_heifer import printed_counts, worked_example
from replications.calving.records import Records
from replications.calving.report.claims import claims
from replications.calving.report.errata import errata, remarks, rows_without_negatives
from replications.common.running.tasks import Runner


@pytest.fixture(scope="module")
def example():
    return worked_example()


@pytest.fixture(scope="module")
def clones():
    """The protocol on 25 copies of the printed heifer, whose decoding is known."""
    records = Records.from_counts(np.tile(printed_counts(), (25, 1)))
    settings = {"decoding_hours": 3, "train_share": 0.6, "splits": 5, "seed": 0}
    return protocol.evaluate(records, **settings, runner=Runner())


def test_only_one_printed_result_differs(example, clones):
    verdicts = {claim.id: claim.verdict for claim in claims(example, clones)}
    differing = {id for id, verdict in verdicts.items() if verdict == "differs"}
    assert differing == {"stationary_p"}
    assert {verdicts[id] for id in ("viterbi_path", "matrix_a", "matrix_b")} == {"reproduced"}


def test_the_printed_path_is_less_likely_than_never_calving(example):
    stay = np.log(0.984)
    never = np.log([0.5, 0.135]).sum() + 23 * stay + 21 * np.log(0.472) + 2 * np.log(0.393)
    printed = never - stay - np.log(0.135) + np.log(0.016 * 0.308 / 1.001)
    assert not example.decoded.calving.any()
    assert example.decoded.log_probability == pytest.approx(never)
    assert example.printed_path.log_probability == pytest.approx(printed)


def test_forward_filtering_gives_the_printed_path(example):
    theirs = CategoricalHMM(2, n_features=3)
    theirs.transmat_, theirs.emissionprob_, theirs.startprob_ = example.printed_model

    def last_posteriors(levels):
        return [theirs.predict_proba(levels[:end, None])[-1, 1] for end in range(3, 73, 3)]

    assert example.filtered == pytest.approx(last_posteriors(example.sum_levels.repeat(3)))
    theirs.startprob_ = np.array([1.0, 0])
    assert example.filtered_hourly == pytest.approx(last_posteriors(example.levels))
    for found in (example.filtered, example.filtered_hourly):
        assert list(found > 0.5) == list(example.printed_path.calving)


def test_the_errata_and_remarks_are_recomputed(example):
    assert errata(example)[0].recomputed.startswith("0.472,")
    for fact in ["6 high levels in a row", "6 of the printed precisions", "heifer 11: 41.4 h"]:
        assert fact in " ".join(remarks(example))
    assert set(rows_without_negatives(72)) - set(rows_without_negatives(24)) == {"3"}


def test_pooling_copies_of_one_heifer_gives_her_model(example, clones):
    assert (clones.first.training_cows, len(clones.first.intervals.cows)) == (15, 10)
    assert clones.first.model.transitions == pytest.approx(example.model.transitions)
    assert clones.first.model.emissions == pytest.approx(example.model.emissions)


@pytest.mark.parametrize(
    ("reading", "expected"),
    [
        (("hmm", "calving_state", "correct"), [20 / 24, 1]),
        (("hmm", "last_interval", "correct"), [23 / 24, 1]),
        (("hmm", "calving_state", "non_calving"), [1, 20 / 24]),
        (("hmm_filtered", "calving_state", "correct"), [21 / 24, 1]),
        (("hmm_filtered", "last_interval", "calving"), [1, 1]),
        (("high_means_calving", "calving_state", "calving"), [1 / 4, 1]),
        (("high_means_calving", "last_interval", "calving"), [1, 1]),
    ],
)
def test_table6_under_each_reading(clones, reading, expected):
    for table in (clones.by_record, clones.by_split):
        rows = protocol.under(table, reading)[protocol.METRICS]
        assert list(rows.mean() / 100) == pytest.approx(expected)


@pytest.mark.parametrize(("positive", "label"), [("calving", True), ("non_calving", False)])
def test_rates_are_scikit_learns_on_the_counted_intervals(positive, label):
    truth, said, counted = np.random.default_rng(0).random((3, 1, 60)) < 0.6
    pair = truth[counted], said[counted]
    expected = [score(*pair, pos_label=label) for score in (recall_score, precision_score)]
    assert protocol.rates(truth, said, counted, positive)[0] / 100 == pytest.approx(expected)
