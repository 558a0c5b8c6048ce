import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.benchmark.tasks.alarm.cases import EVENTS
from replications.benchmark.tasks.layout import SERIES, UNITS, layout
from replications.benchmark.tasks.series import lay_out, lay_out_new
from replications.benchmark.tasks.settings import SeriesSettings
from replications.benchmark.tasks.spans import Span
from replications.common import reading
from replications.common.data import Data
from replications.common.errors import UserError
from replications.common.reading.clocks import zone_named
from replications.common.reading.columns import Options
from replications.common.tables.schema import refuse


def rows(freq="h", count=48, units="ab", start="2024-05-06", seed=0):
    times, rng = (
        pd.date_range(start, periods=count, freq=freq, unit="us"),
        np.random.default_rng(seed),
    )
    table = pd.DataFrame(
        [(unit, time) for unit in units for time in times], columns=["unit", "time"]
    )
    return table.assign(x=rng.normal(size=len(table)).round(2), y=rng.poisson(9, len(table)) * 1.0)


def visits(seed=0, days=6, units="abcdef"):
    rng, count = np.random.default_rng(seed), 20 * days * len(units)
    seconds = pd.to_timedelta(rng.integers(0, days * 86_400, count), "s")
    table = {"unit": rng.choice(list(units), count), "time": pd.Timestamp("2024-05-06") + seconds}
    return pd.DataFrame(table).assign(
        intake=rng.gamma(2, 0.05, count), weight=rng.normal(60, 2, count)
    )


def grid(table, history=24, **keys):
    data = table if isinstance(table, Data) else Data({"series": table})
    return lay_out(data, layout(data, SeriesSettings(**keys)), history)


def frame(series):
    index = pd.MultiIndex.from_arrays(
        [series.units[series.unit], series.time], names=["unit", "time"]
    )
    return pd.DataFrame(series.values, index, list(series.sensors))


def read(folder, text, **options):
    (folder / "series.csv").write_text(text)
    found = reading.read(folder, (SERIES, UNITS), Options(**options))
    refuse(found.problems)
    return Data(found.tables, clock=found.clock, zone=found.zone)


@pytest.mark.parametrize(
    ("freq", "step"),
    [("min", "1min"), ("10min", "10min"), ("2h", "2h"), ("D", "1d"), ("W", "1w"), ("28D", "28d"),
     ("MS", "1mo"), ("ME", "1mo"), ("QS", "1q"), ("QE", "1q"), ("10s", "1min")],
)  # fmt: skip
def test_the_step_is_found_with_a_third_of_the_rows_gone_and_in_any_order(freq, step):
    assert grid(rows(freq).sample(frac=0.67, random_state=0)).step == Span.of(step)


@given(st.integers(0, 99), st.integers(1, 6))
def test_windows_hold_a_units_own_past_and_nothing_else(seed, history):
    table = rows(seed=seed).sample(frac=0.7, random_state=seed)
    series, known = grid(table, history), table.set_index(["unit", "time"])["x"].to_dict()
    windows = series.windows(np.arange(len(series)), history)
    for (unit, time), window in zip(frame(series).index, windows[:, 0], strict=True):
        past = pd.date_range(end=time, periods=history, freq="h")
        np.testing.assert_array_equal(window, [known.get((unit, t), np.nan) for t in past])
    assert frame(series)["x"].dropna().to_dict() == known


def test_a_long_gap_begins_a_new_record_on_its_own_phase():
    later = rows("2h", 10, "a", "2025-01-01 01:00")
    series = grid(pd.concat([rows("2h", 10, "a"), later], ignore_index=True))
    assert series.age.tolist() == [*range(10)] * 2
    assert series.known_at[10] == np.datetime64("2025-01-01T03:00")


@pytest.mark.parametrize("step", ["1h", "1d"])
def test_visits_are_summed_and_averaged_as_pandas_does(step):
    table = visits()
    ours = frame(grid(table, step=step, sum="Intake"))
    steps = table.set_index("time").groupby("unit").resample(step.replace("d", "D"))
    theirs = steps.agg({"intake": "sum", "weight": "mean"})
    pd.testing.assert_frame_equal(ours, theirs, check_index_type=False)


def test_visits_need_a_step_and_a_day_under_way_or_an_outage_has_no_sum():
    table = visits()
    with pytest.raises(UserError, match=r"task\.step=1d"):
        grid(table)
    table = table[(table["time"] < "2024-05-11 14:00") & (table["time"].dt.day != 8)]
    table = table[(table["unit"] != "a") | (table["time"].dt.day != 9)]
    intake = frame(grid(table, step="1d", sum=["intake"]))["intake"].unstack()
    assert intake.isna().sum().tolist() == [0, 0, 6, 0, 0, 6]
    assert intake.loc["a", "2024-05-09"] == 0


def test_regular_rows_are_summed_only_over_a_nearly_whole_step():
    table = rows(count=72, units="a").drop([3, 30, 31, 32, 33])
    sums = frame(grid(table, step="1d", sum=["y"]))["y"].tolist()
    by_day = table.groupby(table["time"].dt.day)["y"]
    np.testing.assert_allclose(sums, [24 * by_day.mean()[6], np.nan, by_day.sum()[8]])


def test_columns_that_tell_the_unit_or_the_time_are_no_sensors_unless_named():
    table = rows().assign(tag=np.repeat([7.0, 9.0], 48), row=np.arange(96.0), note="seen")
    table["day"] = table["time"].dt.day - 8.0
    table = pd.concat(
        [table, table.assign(unit=table["unit"] + "2")]
        + [table.assign(unit=table["unit"] + str(n)) for n in range(3, 8)],
        ignore_index=True,
    )
    assert grid(table).sensors == ("x", "y")
    assert grid(table, sensors=["DAY"]).sensors == ("day",)


def test_a_stuck_sensor_is_missing_but_a_sparse_count_is_not():
    table = rows(count=2000, units="a")
    table["y"] = np.random.default_rng(0).poisson(0.03, 2000) * 1.0
    table.loc[100:139, "x"] = 0.123
    assert frame(grid(table)).isna().sum().to_dict() == {"x": 40, "y": 0}


def test_two_values_for_one_time_are_refused_in_training_and_missing_in_new_data():
    table = rows()
    clashing = pd.concat([table, table[5:6].assign(x=99.0)], ignore_index=True)
    with pytest.raises(UserError, match="row 96: a duplicate of row 5"):
        grid(clashing)
    known = grid(table)
    new = lay_out_new(Data({"series": clashing}), known.layout, 24, known.own, known.limits)
    assert np.flatnonzero(np.isnan(new.values[:, 0])).tolist() == [5]


def test_groups_that_share_a_unit_are_held_out_together():
    table = rows(units="abc").assign(pen=np.repeat([1.0, 1, 2, 2, 3, 3], 24))
    table.loc[table["unit"] == "a", "pen"] = [1] * 24 + [2] * 24
    assert grid(table, group="Pen").whole_groups().tolist() == ["1 + 2", "1 + 2", "3"]


def test_a_file_as_users_save_it_gives_the_same_series(tmp_path):
    table = rows("D", 20).rename(columns={"x": "Temp (°C)"})
    clean = frame(grid(read(tmp_path, table.to_csv(index=False))))
    table.insert(2, "Remark", "fine")
    again = pd.concat([table, table[:3]]).rename(columns={"unit": "Cow", "time": "TIME"})
    saved = again.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y")
    data = read(tmp_path, f"Trial 3, barn A, spring, 2024\n\n{saved}", columns={"unit": "Cow"})
    pd.testing.assert_frame_equal(frame(grid(data)), clean)
    assert list(clean) == ["Temp (°C)", "y"]


def test_a_stray_word_matters_only_in_a_column_that_is_used_and_an_error_code_is_missing(tmp_path):
    table = rows().astype({"y": object})
    table.loc[4, ["x", "y"]] = -999, "12 kg"
    data = read(tmp_path, table.to_csv(index=False))
    with pytest.raises(UserError, match="column y, row 6: '12 kg' is not a number"):
        grid(data)
    assert np.flatnonzero(np.isnan(grid(data, sensors=["x"]).values)).tolist() == [4]


def test_equal_visits_on_one_date_all_count(tmp_path):
    table = visits().assign(intake=lambda t: t["intake"].round(2), time=lambda t: t["time"].dt.date)
    data = read(tmp_path, table.drop(columns="weight").to_csv(index=False))
    assert grid(data, step="1d", sum=["intake"]).values.sum() == pytest.approx(
        table["intake"].sum()
    )


def test_dates_stay_dates_through_daylight_saving(tmp_path):
    text = rows("D", 20, start="2024-03-20").to_csv(index=False)
    zoned = read(tmp_path, text, zone=zone_named("Europe/Copenhagen"))
    pd.testing.assert_frame_equal(frame(grid(zoned)), frame(grid(read(tmp_path, text))))


@pytest.mark.parametrize(
    ("times", "step"), [("2024Q3 2024Q4 2025Q1", "1q"), ("2024-07 2024-08 2024-09", "1mo")]
)
def test_quarters_and_months_are_times(tmp_path, times, step):
    lines = [f"a,{time},{value}" for time, value in zip(times.split(), [3, 1, 2], strict=True)]
    series = grid(read(tmp_path, "\n".join(["unit,time,x", *lines])))
    assert (series.step, series.time[0]) == (Span.of(step), np.datetime64("2024-07-01"))


def test_facts_become_numbers_and_names_are_no_facts(tmp_path):
    (tmp_path / "units.csv").write_text(
        "unit,breed,parity,name\na,Jersey,1,Bo\nb,jersey,2,Di\nc,Red,2,Jo\nd,Red,3,Vi\n"
    )
    facts = grid(read(tmp_path, rows(units="abcd").to_csv(index=False))).facts
    assert facts.loc["b"].to_dict() == {"breed=jersey": 1, "breed=red": 0, "parity": 2}


def test_two_milkings_a_day_add_up_to_the_days_yield():
    days = rows("D", 20)
    table = pd.concat([days.assign(time=days["time"] + pd.Timedelta(hours=h)) for h in (5, 16)])
    sums = frame(grid(table.reset_index(drop=True), step="1d", sum=["y"]))["y"]
    np.testing.assert_allclose(sums, 2 * days["y"])


def test_sensors_that_are_read_less_often_than_the_rows_come_are_kept():
    table = rows(count=96)
    table["x"] = table["x"].where(table["time"].dt.hour == 7)
    table["y"] = table["y"].where(table["time"].dt.hour.isin([5, 16]))
    theirs = table.set_index("time").groupby("unit").resample("D").agg({"x": "mean", "y": "sum"})
    np.testing.assert_allclose(frame(grid(table, step="1d", sum=["y"])), theirs)


def test_the_days_on_which_an_outage_begins_and_ends_have_no_sum():
    table = visits(days=8)
    table = table[~table["time"].between("2024-05-08 12:00", "2024-05-10 12:00")]
    intake = frame(grid(table, step="1d", sum=["intake"]))["intake"].unstack()
    assert intake.isna().sum().tolist() == [0, 0, 6, 6, 6, 0, 0, 0]


def test_a_log_of_working_days_has_weekly_sums():
    table = visits(days=35).assign(time=lambda t: t["time"].dt.normalize())
    table = table[table["time"].dt.day_of_week < 5]
    intake = frame(grid(table, step="1w", sum=["intake"]))["intake"].unstack()
    assert intake.iloc[:, :4].notna().all(axis=None)


@pytest.mark.parametrize("stamp", ["30min", "D"])
def test_overlapping_downloads_count_once_though_visits_share_their_times(tmp_path, stamp):
    table = visits(days=20).drop(columns="weight").round({"intake": 3})
    table["time"] = table["time"].dt.floor(stamp)
    twice = pd.concat([table, table[table["time"].dt.day == 15]])
    data = read(tmp_path, twice.to_csv(index=False))
    total = grid(data, step="1d", sum=["intake"]).values.sum()
    assert total == pytest.approx(table["intake"].sum(), abs=0.3)


def test_days_with_decimals_are_no_sensor_but_growth_and_a_summed_count_are():
    table = rows(units="abcdefgh")
    days = (table["time"] - table["time"].max()).dt.total_seconds() / 86_400
    table = table.assign(
        to_calving=days.round(2), weight=days * np.linspace(0.8, 1.1, 8).repeat(48)
    )
    assert grid(table.assign(n=1.0), step="1d", sum=["n"]).sensors == ("x", "y", "weight", "n")


def test_an_ear_tag_is_no_fact():
    units = pd.DataFrame({"unit": list("ab"), "ear_tag": [7.0, 9.0], "parity": [1.0, 2.0]})
    assert list(grid(Data({"series": rows(), "units": units})).facts) == ["parity"]


def test_visits_that_come_minutes_apart_in_meals_are_not_rows_of_a_minute():
    meals = (
        visits().assign(time=lambda t: t["time"].dt.floor("h")).drop_duplicates(["unit", "time"])
    )
    later = [meals.assign(time=meals["time"] + pd.Timedelta(minutes=m)) for m in (0, 1, 2, 4)]
    table = pd.concat(later, ignore_index=True)
    total = frame(grid(table, step="1d", sum=["intake"]))["intake"].sum()
    assert total == pytest.approx(table["intake"].sum())


def test_a_night_without_visits_is_zeros_however_short_the_history():
    table = visits().loc[lambda t: t["time"].dt.hour >= 10]
    intake = frame(grid(table, history=4, step="1h", sum=["intake"]))["intake"]
    assert intake["a"]["2024-05-08 00:00":"2024-05-08 09:00"].tolist() == [0] * 10


def test_a_workbooks_other_sheets_are_neither_readings_nor_events(tmp_path):
    table = rows("D", 10)
    sheets = {"Series": table[:10], "series 2": table[10:], "Events": table[["unit", "time"]][:1]}
    sheets["Weighings"] = table[["unit", "time"]][3:6].assign(kg=600)

    def sizes(names):
        with pd.ExcelWriter(tmp_path / "trial.xlsx") as book:
            for name, sheet in zip(names, sheets.values(), strict=True):
                sheet.to_excel(book, sheet_name=name, index=False)
        found = reading.read(tmp_path / "trial.xlsx", (SERIES, EVENTS), Options())
        refuse(found.problems)
        return {name: len(table) for name, table in found.tables.items()}

    assert sizes(sheets) == {"series": 20, "events": 1}
    with pytest.raises(UserError, match="Give the name events"):
        sizes(["Series", "series 2", "Calvings", "Weighings"])


def test_a_column_of_dates_will_do_for_the_time_but_not_for_hours(tmp_path):
    daily = rows("D", 10).rename(columns={"time": "Date"})
    assert grid(read(tmp_path, daily.to_csv(index=False))).step == Span.of("1d")
    dated = visits().assign(time=lambda t: t["time"].dt.normalize())
    with pytest.raises(UserError, match="dates without a time of day"):
        grid(dated, step="1h")
