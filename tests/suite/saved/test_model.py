import io
import json
import shutil
import subprocess
import sys
import warnings
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

import herdbench as hb
from replications.suite.cli import main
from replications.suite.output.run_files import write_csv
from replications.suite.predict import predict

SMALL = {"profile": "smoke", "parallel": {"jobs": 1}, "cache": True}
WORDS = ["profile=smoke", "parallel.jobs=1"]
REGRESSION = {"task": "regression", "settings": {"target": "body_temp"}, **SMALL}
OWN_HEADERS = {"unit": "Cow", "time": "When"}
READING = ["data.columns.unit=Cow", "data.columns.time=When", "data.timezone=Europe/Oslo"]


class Median(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.usual_ = X.median() + np.median(y) - X.median()
        return self

    def predict(self, X):
        return np.full(len(X), self.usual_.iloc[0])


class Hoarder(Median):
    def fit(self, X, y):
        self.notes_ = {"seen": (2 * X).to_numpy().tolist()}
        return super().fit(X, y)


def same(ours, theirs):
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    """Files with the farm's own headers and zone, and an alarm model from the command."""
    folder = tmp_path_factory.mktemp("farm") / "Køge [1]"
    folder.mkdir()
    for name, seed in [("past", 0), ("new", 1)]:
        for table, rows in hb.generate(task="alarm", profile="smoke", seed=seed).items():
            write_csv(rows.rename(columns=OWN_HEADERS), folder / name / f"{table}.csv")
    fitting = ["task=alarm", f"data.path={folder / 'past'}", *READING, *WORDS]
    assert main(["fit", *fitting, f"out={folder / 'model'}"]) == 0
    return folder


@pytest.fixture
def copy(farm, tmp_path):
    return shutil.copytree(farm / "model", tmp_path / "model")


@pytest.fixture(scope="module")
def cows():
    return hb.generate(task="regression", profile="smoke")["table"]


@pytest.mark.parametrize("rate", [None, 20])
def test_a_saved_alarm_gives_what_a_refit_gives(farm, rate):
    asked = {"settings": {"false_alarms": rate}, "columns": OWN_HEADERS, "timezone": "Europe/Oslo"}
    refit = hb.predict(task="alarm", data=farm / "past", input=farm / "new", **asked, **SMALL)
    model = hb.load(farm / "model")
    found = model.report(farm / "new", false_alarms=rate)
    same(found.rows, refit.rows)
    same(model.predict(farm / "new", false_alarms=rate), refit.rows)
    assert found.summary == refit.summary
    same(found.tables["measured_error"], refit.tables["measured_error"])
    usual = model.predict(farm / "new")
    assert (found.rows["fair_specificity"] < usual["fair_specificity"]).all() == bool(rate)


def test_a_studys_alarm_takes_a_rate_too():
    past, new = (hb.generate(study="calving", profile="smoke", seed=seed) for seed in (0, 1))
    given = {"study": "calving", "data": past, "method": "trailing_sum", **SMALL}
    model, postures = hb.fit(**given), new["postures"]
    rows = model.predict(postures, false_alarms=10)
    same(rows, hb.predict(input=postures, settings={"false_alarms": 10}, **given).rows)
    assert rows["alarm"].sum() < model.predict(postures)["alarm"].sum()


def test_an_unmeasured_rate_takes_the_next_below_and_says_so(farm):
    model = hb.load(farm / "model")
    with pytest.warns(UserWarning, match="that for 20 false alarms"):
        rows = model.predict(farm / "new", false_alarms=22)
    same(rows, model.predict(farm / "new", false_alarms=20))


def test_the_command_writes_the_rows_and_the_card_is_sound(farm, tmp_path, page_faults):
    model, new = farm / "model", farm / "new"
    one = pd.read_csv(new / "series.csv").query("Cow == 'cow001'")
    write_csv(one.rename(columns={"Cow": "Tag"}), tmp_path / "one" / "series.csv")
    write_csv(
        pd.read_csv(new / "units.csv").rename(columns={"Cow": "Tag"}), tmp_path / "one/units.csv"
    )
    words = [f"model={model}", f"input={tmp_path / 'one'}", "data.columns.unit=Tag"]
    outcome = predict(*words, "task.false_alarms=10", "parallel.jobs=1", f"out={tmp_path}/a.csv")
    assert len(pd.read_csv(outcome.file)) == len(one)
    assert "at most 10 false alarms" in outcome.page.read_text()
    card = " ".join((model / "card.txt").read_text().split())
    for told in ["ear_temperature", "step of 2 h", "data.columns.unit=Cow", "no training row"]:
        assert told in card
    assert "not clearly better" in card.partition("Method:")[0]
    assert page_faults(model) == []


def test_the_default_alarm_loads_without_the_slow_libraries(farm):
    script = (
        "import herdbench, sys; herdbench.load('model').predict('new'); "
        "print({'hydra', 'matplotlib', 'skops', 'sklearn'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=farm, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def stored(folder):
    """All the text and all the numbers of a model's files."""
    with ZipFile(folder / "model.zip") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    arrays = [np.load(io.BytesIO(parts.pop(name))) for name in list(parts) if name.endswith(".npy")]
    texts = [
        path.read_bytes()
        for path in folder.rglob("*.*")
        if path.suffix in (".txt", ".json", ".csv")
    ]
    return b"\n".join([*parts.values(), *texts]).decode(), arrays


def test_no_training_row_is_in_the_folder(tmp_path):
    tables = hb.generate(task="alarm", profile="smoke")
    series, rng = tables["series"], np.random.default_rng(0)
    marked = series["activity"] + rng.uniform(0, 0.01, len(series)).round(9)
    hb.fit(task="alarm", data=tables | {"series": series.assign(activity=marked)}, **SMALL).save(
        tmp_path
    )
    text, arrays = stored(tmp_path)
    inner = marked[(marked > marked.min()) & (marked < marked.max())]
    numbers = np.concatenate([a.ravel() for a in arrays if a.dtype.kind == "f"])
    assert not np.isin(inner, numbers).any()
    assert not [value for value in inner if f"{value:.10f}"[:-3] in text]
    events = tables["events"]
    assert not [
        u for u, t in zip(events["unit"], events["time"], strict=True) if f"{u} on {t:%F}" in text
    ]


def test_the_size_does_not_follow_the_training_rows(tmp_path):
    few = {"history": "1d", "sensors": ["activity"]}

    def size(days):
        tables = hb.generate(task="alarm", profile="smoke", generator={"days": days})
        model = hb.fit(task="alarm", data=tables, method="ewma", settings=few, **SMALL)
        text, arrays = stored(model.save(tmp_path))
        return len(text) + sum(array.nbytes for array in arrays)

    assert size(80) < 1.1 * size(10)


@pytest.mark.parametrize(
    ("method", "keeps"),
    [
        (make_pipeline(StandardScaler(), KNeighborsRegressor(3)), True),
        (SVR(), True),
        (Hoarder(), True),
        (RandomForestRegressor(3, bootstrap=False), False),
    ],
    ids=["knn", "svm", "own", "forest"],
)
def test_a_method_that_is_its_rows_says_so_before_it_saves(method, keeps, cows, tmp_path):
    model = hb.fit(data=cows, method=method, **REGRESSION)
    assert model.holds_rows == keeps == ("holds training rows" in model.card)
    if keeps:
        with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="rows"):
            model.save(tmp_path / "model")
        assert not (tmp_path / "model").exists()
    else:
        loaded = hb.load(model.save(tmp_path / "model"))
        same(
            loaded.predict(cows),
            hb.predict(data=cows, input=cows, method=method, **REGRESSION).rows,
        )


def test_a_users_class_loads_only_if_it_is_trusted(cows, tmp_path):
    hb.fit(data=cows, method=Median(), **REGRESSION).save(tmp_path)
    with pytest.raises(hb.UserError, match=rf"trusted=\[{__name__}.Median\]"):
        hb.load(tmp_path)
    with pytest.raises(hb.UserError, match="Median"):
        hb.load(tmp_path, trusted=[Hoarder])
    expected = hb.predict(data=cows, input=cows, method=Median(), **REGRESSION).rows
    for trusted in ([Median], f"{__name__}.Median"):
        same(hb.load(tmp_path, trusted=trusted).predict(cows), expected)


def test_a_function_without_a_name_is_refused(cows):
    method = make_pipeline(FunctionTransformer(lambda X: X), SVR())
    with pytest.raises(hb.UserError, match="function without a name"):
        hb.fit(data=cows, method=method, **REGRESSION | {"cache": False})


@pytest.mark.parametrize(
    "words",
    [
        ["study=tail_biting", "only=[selected]"],
        ["study=piglet_temperature", "only=[glm]"],
        ["task=regression", "only=[gbm]"],
    ],
)
def test_h2o_is_refused_before_any_file_is_read(words, refused, tmp_path):
    told = refused("fit", *words, "engine=original", "data.path=absent", f"out={tmp_path / 'm'}")
    assert "H2O" in told and "engine=fast" in told


def test_a_peer_without_a_lasting_format_is_refused_before_any_file_is_read(refused, tmp_path):
    peer = ["+methods.peer._target_=replications.entrants.minirocket.MiniRocket", "only=[peer]"]
    told = refused("fit", "task=alarm", *peer, "data.path=absent", f"out={tmp_path / 'm'}")
    assert "cannot be saved" in told


def newer(folder):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | {"format_version": 2}))


def flipped(folder):
    content = bytearray((folder / "model.zip").read_bytes())
    content[len(content) // 2] ^= 1
    (folder / "model.zip").write_bytes(content)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (flipped, "damaged: model.zip does not have the checksum"),
        (lambda folder: (folder / "model.zip").unlink(), "damaged: model.zip is missing"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged: model.json"),
        (newer, "format 2, from a newer herdbench"),
        (lambda folder: [f.unlink() for f in folder.glob("model.*")], "not a saved model"),
        (shutil.rmtree, "There is no model at"),
    ],
)
def test_a_model_that_cannot_be_opened_says_why(copy, spoil, message):
    spoil(copy)
    with pytest.raises(hb.UserError, match=message):
        hb.load(copy)


def test_an_edited_card_still_loads_and_is_never_overwritten(copy):
    (copy / "card.txt").write_text("Ask Ida before you use this.")
    with pytest.raises(hb.UserError, match=r"card\.txt in it was changed"):
        hb.load(copy).save(copy)
    assert "Ida" in (copy / "card.txt").read_text()


def test_a_failed_save_leaves_the_old_model_whole(copy, cows, monkeypatch):
    before, other = hb.load(copy).identity, hb.fit(data=cows, method="ols", **REGRESSION)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("replications.suite.output.documents.write_document", lambda *_: 1 / 0)
        other.save(copy)
    assert hb.load(copy).identity == before
    assert hb.load(other.save(copy)).identity == other.identity != before
    assert [path.name for path in copy.parent.iterdir()] == ["model"]


def test_times_are_never_taken_for_another_clocks(farm):
    model, tables = hb.load(farm / "model"), hb.generate(task="alarm", profile="smoke", seed=1)
    plain = {"columns": {"unit": "unit", "time": "time"}}
    with pytest.raises(hb.UserError, match="had a UTC offset, and the input's have none"):
        model.predict(tables, timezone=None, **plain)
    in_utc = tables["series"].assign(time=lambda rows: rows["time"] - pd.Timedelta("1h"))
    rows = model.predict(tables | {"series": in_utc}, timezone="UTC", **plain)
    same(rows, model.predict(farm / "new"))


def test_a_missing_sensor_is_named(farm):
    series = pd.read_csv(farm / "new" / "series.csv").drop(columns="rumination")
    with pytest.raises(hb.UserError, match="rumination"):
        hb.load(farm / "model").predict(
            {"series": series, "units": pd.read_csv(farm / "new/units.csv")}
        )


@pytest.mark.parametrize(
    ("word", "message"),
    [
        *(
            (w, "already fitted")
            for w in ["task.horizon=2d", "only=[ewma]", "data.path=x", "seed=1"]
        ),
        ("task=forecast", "is for task=alarm"),
        ("task.false_alarms=0", "a number above 0"),
        ("task.false_alarms=0.001", "lowest rate is 0.01"),
        ("false_alarm=2", "or study.false_alarms=2 for a study's"),
        ("trustd=[a.B]", "Did you mean trusted?"),
    ],
)
def test_no_key_is_ignored(farm, word, message, refused, tmp_path):
    words = [f"model={farm / 'model'}", f"input={farm / 'new'}", f"out={tmp_path / 'a.csv'}"]
    assert message in refused("predict", *words, word)
    assert not list(tmp_path.iterdir())


def test_the_card_of_an_alarm_that_never_rings_says_so_first():
    past = hb.generate(task="alarm", profile="smoke")
    model = hb.fit(task="alarm", data=past, method="never", **SMALL)
    assert "but never an alarm" in model.summary[1]


def test_a_rate_is_refused_where_it_would_do_nothing(cows, refused):
    with pytest.raises(hb.UserError, match="is for alarms"):
        hb.fit(data=cows, method="ols", **REGRESSION).predict(cows, false_alarms=2)
    with pytest.raises(hb.UserError, match=r'settings=\{"false_alarms": 2\}'):
        hb.fit(study="calving", data="anywhere", false_alarms=2)
    assert "for `fit` and `predict`" in refused("run", "study=calving", "study.false_alarms=2")
