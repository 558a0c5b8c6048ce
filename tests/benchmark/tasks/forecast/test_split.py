import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from replications.benchmark.tasks.forecast.baselines import Last, LightGBM
from replications.benchmark.tasks.forecast.challenger import Challenger
from replications.benchmark.tasks.forecast.settings import ForecastSettings, lengths
from replications.benchmark.tasks.spans import Span
from replications.common.errors import UserError
from replications.entrants.mixed_model import MixedModel
from replications.entrants.stack import Stack
from tests.benchmark.tasks.forecast.herds import forecasts, herd, pose

SENSORS = ["intake", "activity", "temperature"]
SAID = ["prediction", "low", "high"]


def staggered(tables):
    """Each animal's day begins at another hour."""
    series = tables["series"]
    hours = pd.to_timedelta(2 * series["unit"].factorize()[0], unit="h")
    return tables | {"series": series.assign(time=series["time"] + hours)}


@pytest.mark.parametrize(
    ("hold_out", "change"), [("time", dict), ("unit", dict), ("group", dict), ("time", staggered)]
)
def test_changing_every_later_value_changes_no_forecast(hold_out, change):
    tables = change(herd())
    methods = {"challenger": Challenger(), "lightgbm": LightGBM(5), "ridge": Ridge()}
    if (hold_out, change) == ("time", dict):
        methods |= {"stack": Stack(2, 2), "mixed_model": MixedModel()}
    posed = pose(tables, hold_out=hold_out)
    before = forecasts(posed, **methods, **posed.baselines)
    moment = posed.grid.series.known_at[posed.blocks[-1].scored[0]]
    series = tables["series"].copy()
    later = series["time"] + pd.Timedelta(days=1) > moment
    series.loc[later, SENSORS] *= np.random.default_rng(0).uniform(2, 9, (later.sum(), 3))

    posed = pose(tables | {"series": series}, hold_out=hold_out)
    after = forecasts(posed, **methods, **posed.baselines)

    made = before["known_at"] <= moment
    assert (before["known_at"] == moment).any()
    np.testing.assert_allclose(after.loc[made, SAID], before.loc[made, SAID], rtol=1e-5)
    assert (after["prediction"] != before["prediction"])[~made].mean() > 0.5


@pytest.mark.parametrize("hold_out", ["unit", "group"])
def test_a_held_out_animal_is_in_no_training_value(hold_out):
    tables = herd(units=20)
    series = tables["series"].copy()
    posed = pose(tables, hold_out=hold_out)
    block, laid = posed.blocks[0], posed.grid.series
    tested = series["unit"].isin(laid.units[laid.unit[block.scored]])
    if hold_out == "group":
        tested = series["group"].isin(series["group"][tested])
    series.loc[tested, SENSORS] *= 1000
    changed = pose(tables | {"series": series}, hold_out=hold_out)
    own, other = (p.grid.cases(*block[:2], block.unseen).values for p in (posed, changed))
    np.testing.assert_array_equal(own, other)


def test_the_order_of_rows_changes_nothing():
    tables = herd()
    shuffled = {name: table.sample(frac=1, random_state=0) for name, table in tables.items()}
    pd.testing.assert_frame_equal(*(forecasts(pose(t), mine=Ridge()) for t in (tables, shuffled)))


def test_only_measured_values_are_scored_and_the_cases_are_capped():
    tables = herd(missing=0.25)
    rows = forecasts(pose(tables, origins=50), last=Last())
    read = tables["series"].set_index(["unit", "time"])["intake"]
    assert rows["row"].nunique() == 50 < len(rows) < 150
    assert (
        rows["truth"].tolist() == read[list(zip(rows["unit"], rows["time"], strict=True))].tolist()
    )
    days = pd.to_timedelta(rows["horizon"] - 1, unit="D")
    assert (rows["time"] == rows["known_at"] + days).all()


def test_every_later_batch_is_scored_however_far_apart_they_lie():
    series = herd(units=20, batches=4)["series"]
    batch = series["unit"].factorize()[0] // 5
    series["time"] += pd.to_timedelta(batch**3 * 300, unit="D")
    rows = forecasts(pose({"series": series}, refits=3, origins=600), last=Last())
    shares = rows["unit"].map(dict(zip(series["unit"], batch, strict=True))).value_counts(True)
    assert shares[[1, 2, 3]].min() > 0.25


def test_the_careless_split_scores_the_same_cases_with_no_cut_off():
    posed = pose(herd(effect=4), refits=4)
    fair, mixed = (
        forecasts(p, knn=KNeighborsRegressor(1)).set_index(["row", "horizon"]).sort_index()
        for p in (posed, posed.random_split())
    )
    assert fair.index.equals(mixed.index)
    assert all(b.known_before > posed.grid.origin.max() for b in posed.random_split().blocks)


@pytest.mark.parametrize("units", [1, 4, 30])
def test_too_few_steps_are_told_a_number_that_is_enough(units):
    with pytest.raises(UserError, match=r"each needs about (\d+) steps") as told:
        pose(herd(units=units, steps=12))
    needed = int(str(told.value).split("each needs about ")[1].split()[0])
    rows = forecasts(pose(herd(units=units, steps=needed, missing=0)), ours=Challenger())
    assert np.isfinite(rows[SAID]).all(axis=None)


@pytest.mark.parametrize(
    ("units", "keys", "told"),
    [
        (1, {"hold_out": "unit"}, "at least 2 units"),
        (5, {"hold_out": "group"}, "at least 2 groups"),
        (5, {"target": None}, "Name the one to forecast"),
        (5, {"target": "intak"}, "Did you mean intake"),
        (5, {"history": "1d"}, "task.history must be from 2 days"),
    ],
)
def test_a_setting_that_cannot_work_is_named(units, keys, told):
    with pytest.raises(UserError, match=told):
        pose(herd(units=units), **keys)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("1min", (4320, 60, 1440)),
        ("10min", (1008, 24, 144)),
        ("2h", (168, 12, 12)),
        ("7h", (48, 4, 1)),
        ("1w", (105, 4, 52)),
        ("1mo", (72, 3, 12)),
    ],
)
def test_the_defaults_follow_the_step(step, expected):
    assert lengths(ForecastSettings(), Span.of(step)) == expected
