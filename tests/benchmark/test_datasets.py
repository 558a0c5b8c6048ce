"""The traps of each public data set. Most tests need the files, and skip without them."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from replications.benchmark.datasets import shaping
from replications.benchmark.datasets.catalogue import DATA_SETS
from replications.benchmark.datasets.shaping import DAY, r_dates, r_table
from replications.benchmark.run import Run
from replications.common.data import Data
from replications.common.running.tasks import Runner
from replications.common.tables.schema import table_problems
from replications.suite.catalogue import build_settings, listing, load_study
from replications.suite.config import compose, options
from replications.suite.downloads import verified_folder
from replications.suite.leaderboard_plan import task_module

SENSORS = {
    "borchers2017": "lying_bouts lying_hours steps rumination neck_activity",
    "steele_mastitis": "milk conductivity lactose fat protein activity weight",
    "mhsmm_oestrus": "activity",
    "ruiz_calving": "feeding rumination idle active",
    "digischwein_tails": "hanging_tails",
    "agroscope_cattle": "activity",
    "madouasse_herds": "milk fat protein",
    "angarita_feeders": "intake visits feeding_minutes weight",
    "yangxiang_feeders": "intake visits feeding_minutes weight",
    "doby_milk": "milk",
    "ubc_water": "water drinking_visits feed feeding_visits",
    "bovheat_activity": "activity",
    "gorczyca2018": "hour heat air_temp globe_temp",
}


@cache
def _tables(name):
    return DATA_SETS[name].load(verified_folder(DATA_SETS[name]))


@cache
def _settings(name):
    task = DATA_SETS[name].task
    return build_settings(load_study(task), compose([f"task={task}", f"data={name}"]))


@cache
def _problem(name):
    return task_module(DATA_SETS[name].task).problem(Data(_tables(name)), _settings(name))


@pytest.fixture
def tables(third_party):
    return lambda name: third_party("DATA", name) and _tables(name)


@pytest.fixture
def cases(tables):
    """The rows that the set's task scores."""

    def scored(name):
        run = Run(Data(tables(name)), _settings(name), {}, "fast", 0, Runner())
        first = dict([next(iter(_problem(name).baselines.items()))])
        return pd.concat(_problem(name).held_out(first, run))

    return scored


def test_every_set_has_its_settings_and_is_listed():
    assert (
        set(options("data")) == {*DATA_SETS, "file", "synthetic"} == {*SENSORS, "file", "synthetic"}
    )
    shown = listing()
    assert all(f"data={name}: {data.description}" in shown for name, data in DATA_SETS.items())


def test_a_users_key_overrides_the_sets_own():
    config = compose(["task=alarm", "data=ruiz_calving", "task.horizon=3d"])
    assert (config.task["horizon"], config.task["history"]) == ("3d", "7d")


def test_a_set_of_another_task_is_refused_by_name(refused, tmp_path):
    message = refused("run", "task=alarm", "data=doby_milk", f"out={tmp_path}/out")
    assert "task=forecast" in message


@pytest.mark.parametrize("study", ["calving", "pig_activity", "piglet_temperature"])
def test_a_study_reads_the_same_files_under_the_same_terms(study):
    (of_study,) = load_study(study).public_data
    data = DATA_SETS[of_study.name]
    assert (of_study.checksums, of_study.card[0]) == (data.checksums, data.card[0])


def test_an_address_holds_the_files_folder_and_no_space():
    address = DATA_SETS["ubc_water"].address("Feeding and drinking analysis.rdata")
    assert address.endswith("59b9/data/results/Feeding%20and%20drinking%20analysis.rdata")


@pytest.mark.parametrize("name", DATA_SETS)
def test_tables_are_standard_and_no_label_is_a_sensor(name, tables):
    found = tables(name)
    for schema in load_study(DATA_SETS[name].task).schemas:
        if schema.required:
            assert table_problems(found[schema.name], schema, name) == []
    target = getattr(_settings(name), "target", None)
    assert {*_problem(name).inputs} - {target} == {*SENSORS[name].split()} - {target}


@pytest.mark.parametrize("name", [n for n, data in DATA_SETS.items() if data.task == "alarm"])
def test_short_or_chosen_records_say_what_they_cannot_show(name):
    limit = "false alarms" if name == "mhsmm_oestrus" else "false-alarm rate"
    assert limit in DATA_SETS[name].card[2]


def test_invented_records_never_share_a_day():
    record, day = pd.Series([1, 1, 2, 2, 3]), pd.Series([-14, -1, -3, 400, 0.5])
    times = shaping.invented_day_zero(record, day) + day * DAY
    assert (times.diff()[[2, 4]] >= 60 * DAY).all()
    assert times.diff()[[1, 3]].tolist() == [13 * DAY, 403 * DAY]


@pytest.mark.parametrize("name", ["ruiz_calving", "mhsmm_oestrus", "doby_milk"])
def test_sets_without_dates_have_no_shared_days(name, tables):
    series = tables(name)["series"]
    assert series.groupby(series["time"].dt.normalize())["unit"].nunique().max() == 1
    assert shaping.INVENTED_DATES in DATA_SETS[name].card


def test_the_invented_calendar_does_not_foretell_calving(tables, cases):
    calved = tables("ruiz_calving")["events"]["time"]
    assert stats.chisquare(calved.dt.day_of_week.value_counts()).pvalue > 0.01
    rows = cases("ruiz_calving")
    for clock in (rows["time"].dt.day, rows["time"].dt.day_of_year, rows["time"].rank()):
        assert roc_auc_score(rows["truth"], clock) == pytest.approx(0.5, abs=0.05)


def test_the_collar_records_end_the_day_before_calving(tables, third_party):
    series, events = tables("ruiz_calving").values()
    raw = pd.read_csv(third_party("DATA", "ruiz_calving") / "dataset.csv", dtype={"ID": str})
    eve = series.merge(events.assign(time=events["time"] - DAY)).set_index("unit")["rumination"]
    assert eve.to_dict() == raw[raw["DIM"] == -1].set_index("ID")["EstRum"].to_dict()
    assert len(series) == (raw["DIM"] < 0).sum()
    assert "may overlap the calving" in DATA_SETS["ruiz_calving"].cannot_show


@pytest.mark.parametrize("name", ["borchers2017", "ruiz_calving", "digischwein_tails"])
def test_no_scored_row_has_padding_that_tells_its_position(name, tables, cases):
    series, rows, history = tables(name)["series"], cases(name), _settings(name).history
    # A cow's second calving starts a record of its own.
    starts = series[~(series.groupby("unit")["time"].diff() < 30 * DAY)]
    starts = starts[["unit", "time"]].assign(start=starts["time"]).sort_values("time")
    rows = pd.merge_asof(
        rows.astype({"unit": "str"}).sort_values("time"), starts, "time", by="unit"
    )
    assert (rows["time"] - rows["start"]).min() == pd.Timedelta(hours=history.hours)


def test_a_silent_collar_is_no_reading_of_zero(tables):
    series, events = tables("borchers2017").values()
    assert (series["neck_activity"].dropna() > 0).all()
    assert series["rumination"].isna().sum() == 216 + 240
    assert (len(events), events["unit"].nunique()) == (42, 37)


def test_centred_tail_means_are_dated_by_their_last_day(tables, third_party):
    series, events = tables("digischwein_tails").values()
    file = third_party("DATA", "digischwein_tails") / "posture_components.csv"
    raw = pd.read_csv(file, parse_dates=["date"]).merge(series, on="hanging_tails")
    assert len(raw) > 170
    assert (raw["time"] == raw["date"] + DAY).all()
    last = series.groupby("unit")["time"].max()[events["unit"]]
    assert (last.to_numpy() == events["time"] - DAY).all()


def test_age_does_not_foretell_tail_biting_among_the_scored_days(tables, cases):
    series = tables("digischwein_tails")["series"]
    rows = cases("digischwein_tails").merge(series.assign(time=series["time"] + DAY))
    assert roc_auc_score(rows["truth"], rows["age"]) == pytest.approx(0.5, abs=0.03)
    assert roc_auc_score(rows["truth"], rows["hanging_tails"]) > 0.7


@pytest.mark.parametrize(
    "name,units,groups",
    [("digischwein_tails", 40, 6), ("angarita_feeders", 135, 14), ("gorczyca2018", 10, 5)],
)
def test_pens_are_held_out_whole(name, units, groups, tables):
    table = next(iter(tables(name).values()))
    assert (table["unit"].nunique(), table["group"].nunique()) == (units, groups)
    assert _settings(name).hold_out == "group"


def test_mastitis_periods_are_joined_by_cow(tables, third_party):
    series, events = tables("steele_mastitis").values()
    (file,) = third_party("DATA", "steele_mastitis").glob("*.csv")
    raw = pd.read_csv(file, dtype={"Cow": str})
    assert {*series["unit"]} <= {*raw["Cow"]}
    assert {*events["unit"]} == {*raw.query("Control == 'no' and day < 0")["Cow"]}
    since = series.merge(events, on="unit").eval("time_x - time_y")
    assert not since.between(0 * DAY, 14 * DAY).any()
    farm = series["unit"].map(raw.groupby("Cow")["Farm"].first())
    assert series["rest"][farm == "FL"].isna().all()
    assert series["rest"][farm == "VT"].min() > 0


def test_midday_inseminations_are_not_given_away_by_the_hour(tables, cases):
    assert {*tables("mhsmm_oestrus")["events"]["time"].dt.hour} == {12}
    rows = cases("mhsmm_oestrus")
    by_hour = rows.groupby(rows["time"].dt.hour)["truth"].transform("mean")
    assert roc_auc_score(rows["truth"], by_hour) < 0.56


def test_herds_have_whole_seasonal_quarters(tables):
    milk = tables("madouasse_herds")["series"].pivot(index="time", columns="unit", values="milk")
    assert milk.shape == (20, 100)
    swing = (milk - milk.mean()).groupby(milk.index.quarter).mean().mean(axis=1)
    assert np.ptp(swing) > 2
    assert _settings("madouasse_herds").history.months >= 24


def test_a_feeder_day_is_the_sum_of_its_visits_and_part_days_are_dropped():
    visits = pd.DataFrame({"time": [1, 2, 2, 3], "intake": [9, 1, 2, 9], "weight": [1, 40, 50, 1]})
    days = shaping.daily_feeding(visits.assign(unit="a", group="pen", minutes=5))
    assert days.to_numpy().tolist() == [["a", 2, "pen", 3, 2, 10, 45]]


def test_no_trial_ends_on_a_part_of_a_day(tables):
    intake = tables("angarita_feeders")["series"].groupby(["group", "time"])["intake"].mean()
    assert intake.groupby("group").last().min() > 2


def test_a_days_weight_is_from_that_days_own_visits(tables, third_party):
    raw = r_table(third_party("DATA", "angarita_feeders") / "trialsdata.Rdata")
    own = raw.groupby([raw["Eartag_trial"].astype("str"), r_dates(raw["Date"])])["Weight"].median()
    weight = tables("angarita_feeders")["series"].set_index(["unit", "time"])["weight"]
    assert weight.to_dict().items() <= own.to_dict().items()


def test_responders_are_read_as_64_bit_integers(tables):
    pigs = tables("yangxiang_feeders")["series"]["unit"].drop_duplicates()
    assert len(pigs) == 51
    assert pigs.str.fullmatch(r"984000\d{9}").sum() == 48
    assert pigs.str.fullmatch(r"[1-9]\d+").all()


def test_a_day_with_one_milking_is_missing_and_a_cow_is_one_unit(tables, third_party):
    series = tables("doby_milk")["series"]
    raw = r_table(third_party("DATA", "doby_milk") / "milkman.rda").dropna(subset="my")
    whole = raw[raw.duplicated(["cowlact", "dfc"], keep=False)]
    assert (len(series), series["unit"].nunique()) == (len(whole) / 2, 222)
    assert series["milk"].sum() == pytest.approx(whole["my"].sum())
    assert _settings("doby_milk").hold_out == "unit"


def test_days_with_a_red_warning_are_dropped(tables, third_party):
    folder = third_party("DATA", "ubc_water")
    log = r_table(folder / "warning_days.rdata")
    red = {*pd.to_datetime(log["date"][log["Red_warning"].str.len() > 0])}
    recorded = {*r_dates(r_table(folder / "Feeding and drinking analysis.rdata")["date"])}
    assert recorded & red
    assert {*tables("ubc_water")["series"]["time"]} == recorded - red


def test_overlapping_weeks_count_once_and_keep_their_reading(tables):
    series = tables("bovheat_activity")["series"]
    activity = series.pivot(index="time", columns="unit", values="activity")
    assert activity.shape == (28 * 12, 91)
    assert activity.loc["2019-02-11 00:00"].count() > 70


def test_readings_that_lost_their_decimal_point_are_no_activity(tables):
    series = tables("agroscope_cattle")["series"]
    assert series["activity"].max() < 100
    assert series["activity"].median() == pytest.approx(55, abs=3)
