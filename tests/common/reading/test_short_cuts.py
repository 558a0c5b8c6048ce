"""Each quick way through a file gives what the slow, general one gives."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replications.benchmark.tasks import columns
from replications.benchmark.tasks.layout import SERIES
from replications.common import reading
from replications.common.errors import UserError
from replications.common.reading import grids, threads
from replications.common.reading.columns import Options
from replications.common.tables import coded, parsing
from replications.common.tables.cells import Dialect, Unreadable
from replications.common.tables.schema import sharing

ODD_CELLS = ["", " ", "NA", " 7 ", "x", '"a\nb"', '"1,5"', '"open', '5"', "-999", "time", "é"]


def untidy_file(rng):
    """Three cows' hours, with a few odd cells and rows."""
    separator, end = rng.choice([",", ";"]), rng.choice(["\n", "\r\n", "\r"])
    form = rng.choice(["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M"])
    hours = pd.date_range("2024-05-20", periods=12, freq="h").strftime(str(form))
    mark = "," if separator == ";" else "."
    rows = [
        [f"cow {cow}", hour, f"{rng.normal():.2f}".replace(".", mark), str(rng.integers(3))]
        for cow in range(3)
        for hour in hours
    ]
    header = ["unit", "time", "temp", "steps"]
    for _ in range(rng.integers(3)):
        rows[rng.integers(len(rows))][rng.choice([0, 1, 2, 2, 3, 3])] = rng.choice(ODD_CELLS)
    for _ in range(rng.integers(3)):
        row = rows[at := rng.integers(len(rows))]
        rows.insert(at, [[], header, row, row[:3], [*row, "", ""], [*row, "x"]][rng.integers(6)])
    title = [["Barn 2"], []] * rng.integers(2)
    text = end.join(separator.join(row) for row in [*title, header, *rows])
    return (text + str(end) * rng.integers(3)).encode()


@pytest.mark.parametrize("seed", range(30))
def test_small_blocks_on_several_threads_give_the_same_as_one_block(seed, tmp_path, monkeypatch):
    (path := tmp_path / "series.csv").write_bytes(untidy_file(np.random.default_rng(seed)))
    options = Options(forgiving=bool(seed % 2))
    whole = reading.read(path, [SERIES], options)
    monkeypatch.setattr(grids, "BLOCK", 60 + 7 * seed)
    monkeypatch.setattr(coded, "_SAMPLE", 2)
    monkeypatch.setattr(threads, "_WORTH_IT_FROM", 0)
    cut = reading.read(path, [SERIES], options)
    assert (cut.problems, cut.notes, cut.faults) == (whole.problems, whole.notes, whole.faults)
    for name, table in whole.tables.items():
        pd.testing.assert_frame_equal(cut.tables[name], table)


@pytest.mark.parametrize("bad", [b"\xe6", b"\0"])
def test_a_late_byte_that_is_no_text_is_refused(bad, tmp_path):
    rows = b"unit,time,x\n" + b"a,2024-05-20 10:00,1\n" * 10_000
    (path := tmp_path / "series.csv").write_bytes(rows + bad + b",2024-05-20 10:00,1\n")
    with pytest.raises(UserError, match="is not UTF-8 text"):
        reading.read_tables({"series": path}, [SERIES])


@settings(max_examples=150)
@given(
    st.sampled_from(["2024-02-29", "2023-02-29", "0000-01-01", "0001-01-01", "9999-12-31"]),
    st.sampled_from([" ", "T"]),
    st.sampled_from(["", "07", "07:30", "23:59:59", "24:00", "12:60", "12:00:60"]),
    st.sampled_from(["", "", "", ".5", ".123456", ".1234567", "Z", "+01:00"]),
)
def test_times_that_arrow_reads_are_those_of_the_parser(day, between, clock, ending):
    text = f"{day}{between}{clock}".strip(" T") + ending
    cells = pd.Series(coded.for_pandas(coded.coded(pa.array([text, None]), of_times=True)))
    if coded.has_times(cells):
        slow = parsing.moment(pd.Series([text, None], dtype="str"), Dialect())
        pd.testing.assert_series_equal(coded.as_times(cells), slow)
    else:
        assert text != "2024-02-29 07:30"
        assert coded.as_text(cells)[0] == text


NUMBERS = ["1", "-2,5", "1,500", "1.500", "0.25", "1,000", "NA", "-", "1e3", "1,2,3", "inf", None]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(NUMBERS), min_size=1, max_size=3), st.sampled_from(",;"))
def test_numbers_with_na_or_commas_are_those_of_the_general_parser(texts, separator):
    def outcome(parse):
        try:
            return parse(pd.Series(texts, dtype="str"), Dialect(separator)).fillna(-7).tolist()
        except Unreadable as bad:
            return bad.complaint, bad.cells.to_dict()

    assert outcome(parsing.number) == outcome(parsing._spelled_numbers)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.sampled_from([1, 2, 3, 4, None]))),
    st.sampled_from([["cow", "time"], ["time"], ["time", "cow"]]),
)
def test_rows_that_share_a_key_are_those_that_pandas_finds(rows, key):
    table = pd.DataFrame(rows, columns=["cow", "time"]).astype({"cow": "str", "time": float})
    table["time"] = pd.to_datetime(table["time"], unit="h")
    assert sharing(table, key).tolist() == table.duplicated(key, keep=False).tolist()


def test_numbers_in_brackets_are_pointed_out_and_not_dropped_as_words():
    table = pd.DataFrame({"gain": ["(1.2)", "(0.4)", "3.1"], "remark": ["(lame)", "ok", "1"]})
    assert columns.numeric(table, ()) == ["gain"]
    with pytest.raises(UserError, match=r"column gain, row 0: '\(1.2\)' is not a number"):
        columns.numbers(table, "gain", "series.csv")
