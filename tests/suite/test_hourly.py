"""`state=FILE`, from Python and from the command."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import herdbench as hb
from replications.suite.cli import main
from synthetic.alarm import generate
from tests.benchmark.incremental.replay import assert_same_rows

KEY, HOUR = ["unit", "time"], pd.Timedelta(hours=1)


def herd(seed, units, days, start="2027-03-30"):
    tables = generate(seed=seed, units=units, days=days, step_hours=1, events_per_unit=2, effect=3)
    shift = pd.Timestamp(start) - tables["series"]["time"].min()
    for name in ("series", "events"):
        tables[name]["time"] += shift
    return tables


def fit(**keys):
    keys |= {"settings": {"history": "6h", "folds": 3}, "parallel": {"jobs": 1}}
    return hb.fit(task="alarm", data=herd(0, 10, 5, "2026-01-05"), method="ewma", **keys)


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    return model.save(tmp_path_factory.mktemp("saved") / "model")


NEW = herd(1, 3, 5)
HOURS = [rows for _, rows in NEW["series"].groupby("time")]


def until(hour):
    return {"series": pd.concat(HOURS[:hour]), "units": NEW["units"]}


@pytest.fixture
def state(model, tmp_path):
    """After 100 hours, which end on 3 April."""
    model.predict(until(100), state=tmp_path / "herd.state")
    return tmp_path / "herd.state"


def test_the_hours_rows_end_to_end_are_the_batchs_from_the_first_hour_on(model, tmp_path):
    inputs = [until(1), HOURS[1][:1], HOURS[1][1:], HOURS[2][:0], *HOURS[2:9]]
    given = [model.predict(rows, state=tmp_path / "state") for rows in inputs]
    assert [len(rows) for rows in given] == [3, 1, 2, 0, *[3] * 7]
    assert set(given[0]["reason"]) == {"too few earlier readings"}
    assert given[-1]["alarm"].notna().all()
    assert_same_rows(given, model.predict(until(9)), KEY)


def test_a_repeat_gives_the_same_rows_and_says_so_and_an_overlap_gives_only_the_new(model, state):
    first = model.predict(HOURS[100], state=state)
    before = state.read_bytes()
    assert model.predict(HOURS[99], state=state).empty
    again = model.predict(HOURS[100][::-1], state=state)
    pd.testing.assert_frame_equal(again, first)
    assert (first.attrs["repeated"], again.attrs["repeated"]) == (False, True)
    assert state.read_bytes() == before
    overlap = model.predict(pd.concat(HOURS[95:102]), state=state)
    assert overlap["time"].tolist() == HOURS[101]["time"].tolist()


def test_a_correction_replaces_a_reading_and_a_row_beyond_the_limit_is_named(model, state):
    wrong = HOURS[98][:1].assign(activity=9000.0)
    with pytest.warns(match=r"replace earlier readings of the same time: 1 \(cow001\)"):
        revised = model.predict(wrong.assign(rumination=np.nan), state=state)
    whole = until(100) | {"series": pd.concat([wrong, *HOURS[:100]]).drop_duplicates(KEY)}
    assert_same_rows([revised], model.predict(whole)[98:100], KEY)
    with pytest.warns(match=r"before 2027-03-31 03:00 .* not used: 3 \(cow001, cow002, cow003\)"):
        rows = model.predict(pd.concat([HOURS[26].assign(activity=1.0), HOURS[100]]), state=state)
    assert rows["time"].tolist() == HOURS[100]["time"].tolist()


def test_a_lone_hour_is_read_as_the_earlier_ones_were(model, state, tmp_path):
    rows = HOURS[100].assign(rumination=np.nan)
    typed = rows.assign(time="03/04/2027 04:00", unit=["Cow 1", "cow002", "cow003"])
    typed.rename(columns=str.upper).to_csv(tmp_path / "hour.csv", index=False, sep=";")
    found = model.report(tmp_path / "hour.csv", state=state)
    batch = model.predict(until(100) | {"series": pd.concat([*HOURS[:100], rows])})
    assert_same_rows([found.rows], batch.groupby("unit").tail(1), KEY)
    assert "'Cow 1' as 'cow001'" in found.summary[0]
    assert not found.figures
    with pytest.raises(hb.UserError, match="has no column activity"):
        model.predict(HOURS[101].drop(columns="activity"), state=state)


def test_the_hour_that_autumn_repeats_is_two_hours(tmp_path):
    model, tables = fit(timezone="Europe/Copenhagen"), herd(1, 3, 2, "2027-10-30 14:00")
    series = tables["series"][tables["series"]["time"] < "2027-10-31 03:00"]
    local = series["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/Copenhagen")
    call = series["time"].rank(method="dense")
    series = series.assign(time=local.dt.tz_localize(None))
    inputs = [tables | {"series": rows} for _, rows in series.groupby(call.clip(lower=10))]
    given = [model.predict(own, state=tmp_path / "state") for own in [*inputs[:3], *inputs[2:]]]
    assert_same_rows(given, model.predict(tables | {"series": series}), KEY)


def command(folder, state, rows, name="alarms"):
    rows.to_csv(file := state.with_name("hour.csv"), index=False)
    out = state.with_name(f"{name}.csv")
    return main(["predict", f"model={folder}", f"input={file}", f"state={state}", f"out={out}"])


def test_the_command_names_a_silent_animal_and_takes_an_empty_input(folder, state, capsys):
    assert command(folder, state, pd.concat(HOURS[100:103]).query("unit != 'cow002'")) == 0
    said = capsys.readouterr().out
    assert "No current score for 1 of 3 cows: cow002" in said and "New rows: 6." in said
    assert command(folder, state, HOURS[0][:0]) == 0
    assert "cow002" in capsys.readouterr().out
    assert pd.read_csv(state.with_name("alarms.csv")).empty


def test_the_hours_around_midnight_are_written_as_all_others_are(model, folder, tmp_path):
    model.predict(until(95), state=(state := tmp_path / "state"))
    assert command(folder, state, HOURS[95]) == 0
    assert ",2027-04-02 23:00:00,2027-04-03 00:00:00," in (tmp_path / "alarms.csv").read_text()


class Killed(BaseException):
    pass


def test_a_call_that_is_killed_at_any_write_can_be_repeated(model, folder, state, monkeypatch):
    assert command(folder, state, HOURS[100]) == 0
    start, out, left = state.read_bytes(), state.with_name("alarms.csv"), [np.inf]

    def dying(write):
        """Once killed, it does nothing more, not even its tidying up."""

        def mortal(*arguments, **keys):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return write(*arguments, **keys)

        return mortal

    for name in ("replace", "rename", "fsync"):
        monkeypatch.setattr(os, name, dying(getattr(os, name)))
    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", lambda *a, **k: left[0] < 0 or unlink(*a, **k))
    results = []
    for survived in range(20):
        state.write_bytes(start)
        left[0] = survived
        with suppress(Killed):
            command(folder, state, HOURS[101])
        was_killed, left[0] = left[0] < 0, np.inf
        assert command(folder, state, HOURS[101]) == 0
        results.append((out.read_text(), model.predict(HOURS[102], state=state).to_csv()))
        if not was_killed:
            break
    assert 4 < len(results) < 20 and len(set(results)) == 1
    assert [len(text.splitlines()) for text in results[0]] == [4, 4]


def test_calls_at_once_take_turns(model, state):
    inputs = [HOURS[100][cow : cow + 1] for cow in range(3)]
    with ThreadPoolExecutor(3) as pool:
        given = list(pool.map(lambda rows: model.predict(rows, state=state), inputs))
    given.append(model.predict(HOURS[101], state=state))
    assert sum(map(len, given)) == 6
    assert_same_rows(given, model.predict(until(102)).groupby("unit").tail(2), KEY)


def rewritten(state, old, new):
    with zipfile.ZipFile(state) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(state, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))
    return state.read_bytes()


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda file: b"unit,time\n", "not a herdbench state"),
        (lambda file: b"", "not a herdbench state"),
        (lambda file: file.read_bytes()[:-200], "is damaged"),
        (lambda file: (whole := file.read_bytes())[:5000] + b"12345678" + whole[5008:], "damaged"),
        (lambda file: rewritten(file, b'version": 1,', b'version": 2,'), "newer herdbench"),
        (lambda file: rewritten(file, b'"model": "', b'"model": "0'), "another model"),
    ],
)
def test_a_file_that_cannot_serve_is_refused_and_left_as_it_is(model, state, spoil, complaint):
    state.write_bytes(content := spoil(state))
    with pytest.raises(hb.UserError, match=complaint):
        model.predict(HOURS[100], state=state)
    assert state.read_bytes() == content


def test_a_study_takes_the_midnight_hour_which_pandas_writes_as_a_date(tmp_path):
    keys = {"study": "calving", "profile": "smoke"}
    past = hb.generate(**keys)
    model = hb.fit(**keys, data=past, method="trailing_sum", parallel={"jobs": 1})
    times = pd.date_range(end="2027-05-03", periods=30, freq="h")
    cow = pd.DataFrame({"cow": "7", "time": times, "posture_changes": np.arange(30) % 5})
    cow[-1:].to_csv(tmp_path / "hour.csv", index=False)
    given = [model.predict(own, state=tmp_path / "s") for own in (cow[:-1], tmp_path / "hour.csv")]
    assert_same_rows(given, model.predict(cow), ["cow", "time"])
