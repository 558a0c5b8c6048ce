"""One repeat of both day-level protocols, with the truth from many fresh pens."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from replications.benchmark.simulation import Calibration, Measure, Trial
from replications.common import intervals
from replications.common.data import Data
from replications.tail_biting import dlm, ensemble, leak_free, roc, windows
from replications.tail_biting.baselines import held_out, logistic
from replications.tail_biting.data import assemble
from replications.tail_biting.ensemble import FIXED, Member
from replications.tail_biting.herd import Herd, at_own_level
from synthetic import tail_biting as generator

_FRESH_PENS = 640
_PARAMETERS = replace(generator.STUDY, published_counts=False)
_DISCOUNTS = np.arange(80, 101, 2) / 100


class View(NamedTuple):
    """The fresh pens as one protocol sees them, by sensor."""

    models: dict[str, dlm.Model]
    predictors: dict[str, np.ndarray]


class Fresh(NamedTuple):
    published: View
    own_level: View
    herd: Herd
    """Without its readings. Its test pens are the fresh ones."""

    @property
    def bitten(self) -> np.ndarray:
        return self.herd.bitten[self.herd.test]


def _herd(seed: int, effect: float, batches: list[int]) -> Herd:
    tables = generator.generate(seed=seed, effect=effect, batches=batches, parameters=_PARAMETERS)
    return assemble(Data(tables))[0]


def _predictors(model: dlm.Model, readings: np.ndarray) -> np.ndarray:
    return model.predictors(readings).astype(np.float32)


def _view(herd: Herd) -> View:
    quiet = ~herd.test & ~herd.bitten.any(axis=1)
    models = {
        name: dlm.fit(readings[quiet], list(_DISCOUNTS)) for name, readings in herd.readings.items()
    }
    return View(models, {n: _predictors(m, herd.readings[n][herd.test]) for n, m in models.items()})


def reference(seed: int, effect: float) -> Fresh:
    """Dynamic linear models from pens of their own, and fresh test pens as those see them."""
    herd = _herd(seed, effect, [80, _FRESH_PENS])
    return Fresh(_view(herd), _view(at_own_level(herd)), replace(herd, readings={}))


def _members(herd: Herd, fresh: Fresh, view: View) -> dict[str, Member]:
    """A logistic regression for each sensor. The fresh pens follow the herd's, as test pens."""
    extra = len(fresh.bitten)
    folds = np.pad(leak_free.event_folds(herd), (0, extra))
    test = np.pad(herd.test, (0, extra), constant_values=True)
    warned = windows.warning_days(np.vstack([herd.bitten, fresh.bitten]))
    by_treatment = ensemble.fit_fixed(herd, ~herd.test).daily(fresh.herd)[fresh.herd.test]
    probabilities = {}
    for name, model in view.models.items():
        X = np.vstack([_predictors(model, herd.readings[name]), view.predictors[name]])
        complete = ~np.isnan(X[..., 0])
        pen, daily = np.nonzero(complete)[0], np.full(complete.shape, np.nan)
        rows = X[complete].astype(float), warned[complete], folds[pen], test[pen]
        daily[complete] = held_out(logistic(), *rows, seed=0)
        probabilities[name] = daily
    probabilities[FIXED] = np.vstack([leak_free.fixed_held_out(herd), by_treatment])
    return {
        name: leak_free.member(daily[:-extra], herd)._replace(probability=daily)
        for name, daily in probabilities.items()
    }


def trial(seed: int, effect: float, pens: int, fresh: Fresh) -> dict[str, Trial]:
    batches = [size * pens // sum(_PARAMETERS.batches) for size in _PARAMETERS.batches]
    herd = _herd(seed, effect, batches)
    published = _members(herd, fresh, fresh.published)
    own_level = _members(at_own_level(herd), fresh, fresh.own_level)
    n, events = len(herd.batch), herd.bitten[herd.test]

    def ours(members: dict[str, Member]) -> dict[str, Member]:
        return {name: m._replace(probability=m.probability[:n]) for name, m in members.items()}

    def on_test(members: dict[str, Member], combination: str) -> np.ndarray:
        return ensemble.posterior(ours(members), combination)[herd.test]

    def truth(members: dict[str, Member], combination: str) -> float:
        scores = ensemble.posterior(members, combination)[n:]
        return roc.rank_auc(*windows.equal(scores, fresh.bitten).sides)

    claims = {
        c: roc.rank_auc(*windows.as_published(on_test(published, c), events).sides)
        for c in ensemble.PRINTED
    }
    best = max(claims, key=claims.__getitem__)
    chosen = leak_free.select({"": ours(own_level)}, herd.bitten, ~herd.test)[1]
    fair = windows.equal(on_test(own_level, chosen), events)
    if not fair.has_both:
        raise ValueError("No event of the last batch follows three complete days.")
    paper = claims[best], truth(published, best)
    auc = intervals.auc(fair.event, fair.score, fair.pen)
    return {"auc": Trial(*paper, auc, truth(own_level, chosen))}


CALIBRATION = Calibration(
    method=(
        "A logistic regression for each sensor stands in for its networks, and the four and "
        "the fixed probability are joined by the paper's Bayesian ensemble. "
        "The published protocol gives an event three "
        "chances and a quiet day one, and picks the best printed combination on the last batch. "
        "The fair one judges each pen against its own earlier days, has equal windows, and picks "
        "among all orders on the training batches. "
        "The choice of alarm type is left out, and all repeats share "
        f"their dynamic linear models. The truth is measured on {_FRESH_PENS} fresh pens."
    ),
    published=("The paper gives an event three days to raise an alarm, and a quiet day only one."),
    trial=trial,
    measures={
        "auc": Measure(
            "AUC",
            "by ranks, between the three days before tail biting and three quiet ones.",
            chance=0.5,
        )
    },
    unit="pens",
    size=112,
    other_sizes=(56, 224, 448),
    # At 1, the assumed change before an event is found almost every time.
    effects=(0, 0.125, 0.25, 0.5, 1),
    sizing_effect=0.25,
    reference=reference,
)
