import numpy as np
import pytest

from replications.entrants.chronos import Chronos
from replications.entrants.statistical_peers import AutoETS, AutoTheta
from tests.benchmark.tasks.forecast.herds import forecasts, herd, mae, pose

SAID = ["prediction", "low", "high"]


def first_window(posed, rows):
    row = rows["row"].iloc[0]
    return posed.grid.target[row + 1 - posed.grid.lengths.history : row + 1], rows[
        rows["row"] == row
    ]


@pytest.mark.parametrize("peer", [AutoETS, AutoTheta])
def test_statsforecast_gives_what_it_would_from_the_same_history(peer):
    models = pytest.importorskip("statsforecast.models")
    posed = pose(herd(missing=0), history="28d", origins=10, refits=1)
    window, rows = first_window(posed, forecasts(posed, peer=peer()))
    own = getattr(models, peer.__name__)(season_length=7).forecast(window, len(rows), level=[95])
    np.testing.assert_allclose(rows["prediction"], own["mean"])
    # Some of its intervals are simulated, and so vary a little.
    np.testing.assert_allclose(rows["high"] - rows["low"], own["hi-95"] - own["lo-95"], rtol=0.1)


def test_ets_keeps_a_long_season_and_survives_gaps_and_a_short_history():
    pytest.importorskip("statsforecast")
    tables = herd(units=2, steps=400, step="30min", effect=0, missing=0.1)
    series = tables["series"]
    series["intake"] += 2 + 2 * np.sin(series["time"].dt.hour * np.pi / 12)
    posed = pose(tables, history="4d", horizon="8h", origins=10, refits=1)
    errors = mae(forecasts(posed, ets=AutoETS(), **posed.baselines))
    assert errors["ets"] < 0.4 * errors["last"]
    short = pose(herd(), history="4d", origins=10)
    assert mae(forecasts(short, ets=AutoETS(), last=short.baselines["last"])).nunique() == 1


def test_chronos_gives_what_its_pipeline_would_in_any_batch():
    chronos, torch = pytest.importorskip("chronos"), pytest.importorskip("torch")
    name = "amazon/chronos-bolt-tiny"
    posed = pose(herd(), origins=30, refits=1)
    rows = forecasts(posed, together=Chronos(name), apart=Chronos(name, cross_learning=False))
    together, apart = (own for _, own in rows.groupby("method"))
    np.testing.assert_allclose(together[SAID], apart[SAID], rtol=1e-4)
    window, first = first_window(posed, apart)
    pipeline = chronos.BaseChronosPipeline.from_pretrained(name)
    own = pipeline.predict_quantiles(torch.tensor(window).float(), 3, [0.5])[0].numpy().ravel()
    np.testing.assert_allclose(first["prediction"], own[first["horizon"] - 1], rtol=1e-4)
