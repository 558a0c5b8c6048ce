import io
import json
import sys
import typing
from annotationlib import Format, get_annotations
from datetime import timedelta, timezone
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from replications.common.errors import UserError
from replications.common.intervals import Estimate
from replications.suite.saved import codec, names
from replications.suite.saved.trust import Trust

LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
DTYPES = st.sampled_from(["?", "i1", "u8", "i8", "f4", "f8", "U3", "M8[us]", "m8[s]"])


def again(value):
    return codec.unpack(codec.pack({"part": value})[0], "part", Trust())


def written(node, **files):
    """A file that someone else made."""
    with ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("part.json", json.dumps(node))
        for ending, content in files.items():
            archive.writestr(f"part.{ending}", content)
    return file.getvalue()


@given(
    st.recursive(
        LEAVES,
        lambda own: st.lists(own) | st.tuples(own, own) | st.dictionaries(LEAVES, own),
        max_leaves=5,
    )
)
def test_plain_values_come_back_the_same(value):
    assert repr(again(value)) == repr(value)


@given(arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)))
def test_arrays_and_their_cells_keep_their_values_and_type(array):
    np.testing.assert_array_equal(again(array), array, strict=True)
    for cell in array.flat:
        assert repr(again(cell)) == repr(cell)


def test_a_table_keeps_each_columns_type():
    table = pd.DataFrame(
        {
            "text": ["a", None],
            "objects": pd.Series(["a", "b"], dtype=object),
            "estimates": [Estimate(0.5, 0.1, np.inf, 3), None],
            "alarm": pd.array([True, None], "boolean"),
            "kind": pd.Categorical(["y", "x"], ["y", "x", "z"], ordered=True),
            "time": pd.to_datetime(["2025-03-30 01:30", None]).tz_localize("Europe/Oslo"),
            3: [0.1, np.nan],
        }
    )
    for one in (table, table.set_index(["text", 3]), table.iloc[:0], table[[]]):
        pd.testing.assert_frame_equal(again(one), one, check_exact=True)
    others = [pd.Timedelta("90min"), pd.NaT, ZoneInfo("Europe/Oslo"), timezone(timedelta(hours=-6))]
    assert repr(again(others)) == repr(others)


def test_every_named_class_is_where_the_format_says():
    assert {name: names.path_of(names.class_named(name)) for name in names.PATHS} == names.PATHS


def test_a_class_of_ours_without_a_name_is_not_saved_under_its_path():
    with pytest.raises(codec.Unsavable, match="Trust, which has no name"):
        codec.pack({"part": Trust()})


def test_a_file_cannot_have_a_module_imported(tmp_path, monkeypatch):
    (tmp_path / "unasked.py").write_text("class Thing: ...")
    monkeypatch.syspath_prepend(tmp_path)
    for node in [{"theirs": ["unasked.Thing", {}]}, {"ours": ["unasked.Thing", {}]}]:
        with pytest.raises(UserError, match=r"unasked\.Thing"):
            codec.unpack(written(node), "part", Trust())
    assert "unasked" not in sys.modules
    node = {"theirs": ["unasked.Thing", {"size": 2}]}
    assert codec.unpack(written(node), "part", Trust("unasked.Thing")).size == 2
    del sys.modules["unasked"]


def test_a_pickled_array_is_not_unpickled():
    np.save(file := io.BytesIO(), np.array([{}]), allow_pickle=True)
    with pytest.raises(ValueError, match="allow_pickle"):
        codec.unpack(written({"array": "part.npy"}, npy=file.getvalue()), "part", Trust())


def test_a_function_inside_an_estimator_must_be_trusted_too():
    from sklearn.preprocessing import FunctionTransformer

    packed, foreign = codec.pack({"part": FunctionTransformer(json.dumps)})
    assert foreign == {"json.dumps"}
    with pytest.raises(UserError, match=r"trusted=\[json.dumps\]"):
        codec.unpack(packed, "part", Trust())
    assert codec.unpack(packed, "part", Trust([json.dumps])).func is json.dumps


def test_only_amazons_weights_are_fetched_unasked():
    from replications.entrants.chronos import Chronos

    assert again(Chronos("amazon/chronos-bolt-tiny")).model == "amazon/chronos-bolt-tiny"
    with pytest.raises(UserError, match="someone/else"):
        again(Chronos("someone/else"))


def test_a_class_that_only_some_data_bring_has_a_name_too():
    def classes(hint):
        yield from [hint] * isinstance(hint, type)
        for part in typing.get_args(hint):
            yield from classes(part)

    held = {
        kind
        for name in names.PATHS
        for hint in get_annotations(names.class_named(name), format=Format.FORWARDREF).values()
        for kind in classes(hint)
        if kind.__module__.startswith("replications.") and not typing.is_protocol(kind)
    }
    never_kept = {"Figure", "Unavailable", "Download", "Link", "Forecaster", "OnH2O"}
    assert len(held) > 20
    assert {k.__name__ for k in held if names.path_of(k) not in names.NAMES} <= never_kept
