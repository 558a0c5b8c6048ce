from replications.benchmark.run import Run
from replications.calving.alarms import TrailingSum
from replications.calving.predict import apply, fit
from replications.calving.study import STUDY
from replications.common.data import Data
from replications.common.running.cache import Cache
from replications.common.running.tasks import Runner
from replications.suite.catalogue import build_settings
from replications.suite.config import compose

COWS_SEEN = []


class Counted(TrailingSum):
    def fit(self, records):
        COWS_SEEN.append(len(records.cows))
        self.beyond_pickle_ = lambda: None
        return super().fit(records)


def test_the_model_is_fitted_once_and_then_needs_no_training_data(tmp_path):
    settings = build_settings(STUDY, compose(["study=calving", "profile=smoke"]))
    training, new = (Data(STUDY.generate(seed=seed, cows=6)) for seed in (0, 1))
    run = Run(training, settings, {"mine": Counted()}, "fast", 0, Runner(cache=Cache(tmp_path)))
    model = fit(run, "mine")
    rows = apply(model, new).rows
    assert COWS_SEEN.count(6) == 1
    scored = rows.dropna(subset="score")
    last_three = rows.groupby("cow")["posture_changes"].rolling(3).sum().droplevel(0)
    assert len(scored) > 200 and (scored["score"] - last_three).abs().max() < 1e-9
    assert scored["reason"].str.fullmatch("|level is .*").all()
    assert (scored["alarm"] == (scored["score"] >= model.threshold)).all()
