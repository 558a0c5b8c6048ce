import numpy as np
import pandas as pd
import pytest

from replications.common.errors import UserError
from replications.learners.h2o.server import require_java
from replications.piglet_temperature.data import complete_rows
from replications.piglet_temperature.protocol import all_readings, mean_data_set, modulo_folds
from replications.piglet_temperature.study import STUDY
from replications.suite.config import compose
from replications.suite.run import run
from replications.suite.sources import load_data

WORDS = ["study=piglet_temperature", "data=gorczyca2018", "profile=smoke"]


def test_our_split_and_folds_are_the_authors(third_party):
    folder = third_party("DATA", "gorczyca2018")
    rows = complete_rows(load_data(STUDY, compose(WORDS)))[0]
    training = rows.index[~rows["authors_test"]] - 1
    assert training.tolist() == np.loadtxt(folder / "trainingPosition.mat").tolist()
    lines = (folder / "crossValidationPosition.mat").read_text().splitlines()
    kept_by_fold = np.loadtxt([line for line in lines if line.startswith(" ")][:5])
    for fold, kept in enumerate(kept_by_fold):
        assert set(training[modulo_folds(130, 5) != fold]) == set(kept)


def test_our_stratum_means_are_those_that_the_authors_script_saved(third_party):
    theirs = pd.read_csv(third_party("DATA", "gorczyca2018") / "mean_values.csv")
    inputs = ["Hour", "Heat_source_power", "Ta_brooder", "Tg_brooder"]
    data = load_data(STUDY, compose(WORDS))
    readings = all_readings(data.tables["piglets"], complete_rows(data)[0])
    for target, column in [("rectal_temp", "Tr"), ("skin_temp", "Ts"), ("hair_temp", "Th_IR")]:
        expected = theirs.sort_values(inputs[:2])[[*inputs, column]].to_numpy()
        assert mean_data_set(readings, target) == pytest.approx(expected)


@pytest.mark.parametrize("engine", ["fast", "original"])
def test_the_studys_own_data_get_verdicts(engine, third_party, tmp_path):
    third_party("DATA", "gorczyca2018")
    if engine == "original":
        try:
            require_java()
        except UserError as error:
            pytest.skip(str(error))
    # H2O takes a second for each fit, so it is spared the splits that the verdicts need.
    splits = f"study.splits={5 if engine == 'fast' else 0}"
    outcome = run(*WORDS, f"engine={engine}", splits, "parallel.jobs=2", f"out={tmp_path}/out")
    claims = {claim.id: claim for claim in outcome.article.claims}
    assert outcome.failures == []
    errors = outcome.article.scores.query("metric == 'mape_complete_means'")
    errors = errors.set_index(["task", "method"])["value"]
    # Bands round what H2O's own client gives at Table 3's settings: 0.71 and 1.37.
    assert 0.64 < errors["skin_temp", "gbm_table3"] < 0.78
    assert 1.3 < errors["hair_temp", "rf_table3"] < 1.44
    assert 0.27 < errors["rectal_temp", "dnn_table3"] < 0.6
    judged = {claims[id].verdict for id in ("mape_tr", "mape_ts", "mape_th", "best_model_th")}
    assert judged == {"reproduced" if engine == "fast" else "untestable"}
    assert claims["glm_globe_slope_ts"].verdict == ("differs" if engine == "fast" else "untestable")
    assert "8 of the 8 counts agree" in claims["table2_outliers"].note
    assert claims["table2_spreads"].verdict == claims["rh_lost"].verdict == "reproduced"
    assert claims["table2_means"].note.startswith("Hour: printed 5.490, recomputed 5.4855")
