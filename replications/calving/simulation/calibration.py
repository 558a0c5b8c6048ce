"""One repeat of both calving protocols, with the truth from a large fresh herd."""

import numpy as np

from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.calving import leak_free, protocol
from replications.calving.alarms import LevelFilter, fit_and_score
from replications.calving.printed_heifer import printed_counts, printed_schedule
from replications.calving.records import Records, labelled_windows
from replications.calving.simulation.twin import records_of
from replications.common import intervals
from replications.common.data import Data
from replications.common.folds import group_folds
from replications.common.seeds import derive_rng, derive_seed
from synthetic.calving import Parameters, generate

_FRESH_COWS = 1000
_TRAILING_HOURS, _DECODING_HOURS, _TRAIN_SHARE, _FOLDS = 24, 3, 0.6, 50


def _herd(seed: int, effect: float, cows: int) -> Records:
    # The printed heifer would be in every repeat, and in the fresh herd too.
    printed, parameters = (printed_schedule(), printed_counts()), Parameters(printed_records=False)
    tables = generate(*printed, seed=seed, effect=effect, cows=cows, parameters=parameters)
    return records_of(Data(tables))


def trial(seed: int, effect: float, cows: int) -> dict[str, Trial]:
    herd, fresh = _herd(seed, effect, cows), _herd(derive_seed(seed, "fresh"), effect, _FRESH_COWS)

    split = protocol.decode_split(herd, _DECODING_HOURS, _TRAIN_SHARE, seed, 0)
    test, said = split.decoded[protocol.MAIN_READING[0]]
    claimed = protocol.rates(test.calving, said, ~np.isnan(test.counts), "correct")[:, 0].mean()
    new, new_said = protocol.decode(split.model, fresh, _DECODING_HOURS)[protocol.MAIN_READING[0]]

    width = herd.steps(_TRAILING_HOURS)
    folds = group_folds(herd.cows, _FOLDS, derive_rng(seed, "folds"))
    held = leak_free.hold_out(LevelFilter(), herd, width, folds)
    benchmark = leak_free.HeldOutCows(herd, _TRAILING_HOURS, _FOLDS)
    fair = benchmark.kind.by_case(benchmark.rows("hmm", held))
    windows, is_calving = labelled_windows(fresh, width)
    fresh_scores, threshold = fit_and_score(LevelFilter(), herd, width, windows)

    def auc(truth: np.ndarray, values: np.ndarray) -> float:
        return intervals.auc(truth.ravel(), values.ravel(), np.zeros(truth.size)).value

    return {
        "auc": Trial(
            auc(test.calving, said),
            auc(new.calving, new_said),
            fair["auc"],
            auc(is_calving, fresh_scores),
        ),
        "sensitivity": Trial(
            claimed / 100,
            new_said[new.calving].mean(),
            fair["sensitivity"],
            (fresh_scores[is_calving] >= threshold).mean(),
        ),
    }


CALIBRATION = Calibration(
    method=(
        "The paper's hidden Markov model: decoded by Viterbi on a 60/40 split as published, and "
        "filtered forwards, with a threshold from the training cows, in the fair test. The truth "
        f"is measured on {_FRESH_COWS:,} fresh cows."
    ),
    published=(
        "The paper seems to count every correctly labelled interval as a calving found, and most "
        "intervals are quiet."
    ),
    proviso="as we read its counting",
    trial=trial,
    measures={
        "auc": Measure(
            "AUC",
            "how well the last 12 h are told from the rest. The paper gives none, so its protocol "
            "is scored on its decoded states.",
            chance=0.5,
        ),
        "sensitivity": Measure(
            "Sensitivity",
            "the share of calving intervals that are found. The published claim counts any rightly "
            "labelled interval as found, as the paper seems to.",
        ),
    },
    unit="cows",
    size=25,
    other_sizes=(10, 50, 100, 250),
    effects=(0, 0.5, 1, 2, 4),
)
