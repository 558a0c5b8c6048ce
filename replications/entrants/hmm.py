"""The calving paper's hidden Markov model, for any sensors."""

from itertools import product
from typing import Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator

from replications.benchmark.tasks.alarm.baselines import auc
from replications.benchmark.tasks.alarm.windows import Level, Outcomes, Windows
from replications.calving import hmm
from replications.calving.levels import STATED_CUTS, TABLE5_CUTS, to_levels
from replications.common.safeguards.level import Moments

_RAREST = 0.002
_MOST_CHOSEN_ON = 10_000


class Hmm(BaseEstimator):
    references = ("calving2021",)
    label = "Hidden Markov model"
    description = (
        "The calving paper's model has two hidden states, quiet and near the event, which give "
        "low, medium or high readings, and it is estimated as there. To work as an alarm, it is "
        "filtered forwards through the history, and levels are cut at the unit's own mean and "
        "spread in the older half of that. The paper has one sensor, which rises. Here the "
        "training units choose each sensor's direction, which of the paper's two sets of cuts it "
        "takes and whether the herd's daily rhythm is taken out, and add sensors while that "
        "helps, as independent evidence on one chain. Steps under an hour are averaged to hours."
    )

    def learn(self, windows: Windows, outcomes: Outcomes) -> Self:
        steps = outcomes.horizon_steps * windows.step_hours
        windows = windows.at_most_hourly()
        steps, truth = max(steps / windows.step_hours, 1), outcomes.truth
        self.levels_ = [Level.of(own) for own in windows.with_and_without_rhythm()]
        # As in the paper, a state that lasts n steps stays n times and leaves once.
        leave = 1 / (1 + steps * np.array([(~truth).sum() / truth.sum(), 1]))
        self.transitions_ = np.array([[1 - leave[0], leave[0]], [leave[1], 1 - leave[1]]])

        deviations, some = self._deviations(windows), slice(_MOST_CHOSEN_ON)
        candidates = []
        for sensor in range(len(windows.sensor_names)):
            readings = []
            forms = range(sensor, deviations.shape[1], len(windows.sensor_names))
            for form, sign, cuts in product(forms, (1, -1), (STATED_CUTS, TABLE5_CUTS)):
                levels = _levels(sign * deviations[:, form], cuts)
                odds = self._log_odds(levels, outcomes, steps)
                found = auc(truth[some], self._filtered(odds[levels[:, some]]))
                readings.append((found, (form, sign, cuts, odds)))
            candidates.append(max(readings, key=lambda reading: reading[0]))
        self.sensors_, best = [], 0.0
        for _, candidate in sorted(candidates, key=lambda own: -own[0]):
            self.sensors_.append(candidate)
            if (found := auc(truth[some], self._score(deviations[..., some]))) > best:
                best = found
            else:
                self.sensors_.pop()
        return self

    def alarm_score(self, windows: Windows) -> np.ndarray:
        return self._score(self._deviations(windows.at_most_hourly()))

    def _deviations(self, windows: Windows) -> np.ndarray:
        """Each sensor without the daily rhythm, and then with it."""
        forms = zip(self.levels_, windows.with_and_without_rhythm(), strict=True)
        return np.concatenate([level.standardised(own) for level, own in forms], axis=1)

    def _log_odds(self, levels: np.ndarray, outcomes: Outcomes, steps: float) -> np.ndarray:
        """By level. The emissions come from pairs of neighbouring levels within a state."""
        pairs = levels[-2:].T
        near = np.column_stack([outcomes.lead + 1 / steps < 1, outcomes.truth])[
            :, -pairs.shape[1] :
        ]
        quiet = ~near & ~outcomes.truth[:, None]
        emissions = np.array([hmm.emission(pairs, state) for state in (quiet, near)])
        likelihoods = hmm.level_likelihoods(hmm.Model(self.transitions_, emissions)).clip(_RAREST)
        return np.log(likelihoods[1] / likelihoods[0])

    def _score(self, deviations: np.ndarray) -> np.ndarray:
        each = (
            odds[_levels(sign * deviations[:, n], cuts)] for n, sign, cuts, odds in self.sensors_
        )
        return self._filtered(sum(each, np.zeros(deviations.shape[::2])))

    def _filtered(self, log_odds: np.ndarray) -> np.ndarray:
        evidence = special.expit(log_odds.clip(-30, 30)).T
        return hmm.forward_filter(self.transitions_, evidence)[:, -1]


def _levels(deviations: np.ndarray, cuts: tuple[int, int]) -> np.ndarray:
    return to_levels(deviations, cuts, Moments(np.zeros(1), np.ones(1)))
