from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from replications.common import reading
from replications.common.errors import UserError
from replications.common.reading import locating
from replications.common.reading.columns import Options
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema

SCHEMA = Schema(
    "visits",
    (
        Column("animal", parsing.text),
        Column("visit_time", parsing.moment),
        Column("litres", low=0, high=50, unit="l", blanks=True),
        Column("lame", parsing.yes_no, required=False),
    ),
    key=("animal", "visit_time"),
    min_rows=2,
)
HEADER = "animal,visit_time,litres\n"
CLEAN = HEADER + "007,2024-03-13 00:30,1.5\nNA,2024-03-04 15:00,\nKøge,2024-03-04 12:00,20\n"


@pytest.fixture
def read(tmp_path):
    def read_text(content, **options):
        path = tmp_path / "visits.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return reading.read_tables({"visits": path}, [SCHEMA], **options)["visits"]

    return read_text


def test_a_clean_file(read):
    table = read(CLEAN)
    assert table["animal"].to_dict() == {2: "007", 3: "NA", 4: "Køge"}
    assert table.loc[2, "visit_time"] == datetime(2024, 3, 13, 0, 30)
    assert table["litres"].fillna(-1).tolist() == [1.5, -1, 20]


def with_times(*times):
    first, second, third = times
    return HEADER + f'007,"{first}",1.5\nNA,"{second}",\nKøge,"{third}",20\n'


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(HEADER, "Animal, Visit Time ,LITRES\n"),
        'Barn 2, "spring; 2024\n\n' + CLEAN.replace("\nNA", "\n\n,,\nNA") + "\n\n",
        CLEAN.replace("15:00,", "15:00,n/a").replace("1.5", '"1,5"'),
        with_times("13/03/2024 00:30", "4/3/2024 15:00", "04/03/2024 12:00"),
        with_times("3/13/24 12:30:00 AM", "3/4/24 3:00 pm", "3/4/24 12:00 PM"),
        with_times("13-Mar-2024 0:30", "Mar 4, 2024 15:00", "2024/03/04 12.00"),
        with_times("2024-03-13T01:30+02:00", "2024-03-04T14:00Z", "2024-03-04T12:00+0100"),
    ],
)
def test_other_ways_of_saving_give_the_same_table(read, content):
    pd.testing.assert_frame_equal(*(read(c).reset_index(drop=True) for c in (content, CLEAN)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("litres", "liters"), "data.columns.litres=liters"),
        ("Title\n\n" + CLEAN.replace("20\n", "lots\n"), "column litres, row 6: 'lots' is not a n"),
        (CLEAN.replace("1.5", "inf"), "row 2: 'inf' is not a number"),
        (
            CLEAN.replace("1.5", "-88.8"),
            "row 2: -88.8 is outside the possible range, 0 to 50 l",
        ),
        (CLEAN.replace("1.5", '"1,500"'), "decimal comma or a thousands separator"),
        (CLEAN.replace("1.5", "1,5"), "row 2: more cells than the header"),
        (CLEAN.replace("Køge", ""), "column animal, row 4: the cell is empty"),
        (CLEAN + "NA,2024-03-04 15:00,3\n", "row 5: a duplicate of row 3"),
        (CLEAN.replace("03-13", "02-30"), "row 2: '2024-02-30 00:30' is not a possible date"),
        (CLEAN.replace("2024-03-13 00:30", "45364.02"), "is not a date"),
        (CLEAN.replace("00:30", "00:30Z"), "has no UTC offset"),
        (with_times("1/3/2024 0:30", "4/3/2024 15:00", "4/3/2024 12:00"), "data.date_order"),
        (with_times("2024-03-13", "2024-03-04", "2024-03-04"), "has no time of day"),
        (CLEAN.replace("litres", "litres,Litres"), "there twice"),
        (HEADER, "too few rows: 0"),
        ("", "the column animal is missing"),
        (CLEAN.encode("utf-16"), "data.encoding=utf-16"),
        (CLEAN.encode("cp1252"), "data.encoding=cp1252"),
    ],
)
def test_bad_input_is_named(read, content, message):
    with pytest.raises(UserError, match=r"visits\.csv") as error:
        read(content)
    assert message in str(error.value)


def test_the_date_order_can_be_stated(read):
    content = with_times("1/3/2024 0:30", "4/3/2024 15:00", "4/3/2024 12:00")
    assert read(content, date_order="day_first").loc[2, "visit_time"].month == 3
    assert read(content, date_order="month_first").loc[2, "visit_time"].month == 1


def test_a_renamed_column_wins_over_one_with_our_name(read):
    content = "animal,visit_time,litres,Vand (l)\na,2024-03-04 15:00,1,2\nb,2024-03-04 15:00,3,4\n"
    assert read(content, columns={"litres": "Vand (l)"})["litres"].tolist() == [2, 4]
    with pytest.raises(UserError, match="the column Vnad is missing"):
        read(content, columns={"litres": "Vnad"})


def test_yes_and_no(read):
    content = "animal,visit_time,litres,lame\na,2024-03-04 15:00,1,Yes\nb,2024-03-04 15:00,3,0\n"
    assert read(content)["lame"].tolist() == [True, False]


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(locating, "MAX_TABLE_BYTES", 10)
    with pytest.raises(UserError, match="limit"):
        read(CLEAN)


@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        [
            ("%Y-%m-%dT%H:%M:%S", None),
            ("%d.%m.%Y %H:%M:%S", "day_first"),
            ("%m/%d/%y %I:%M:%S %p", "month_first"),
            ("%A, %d %B %Y %H:%M:%S", None),
        ]
    ),
)
def test_any_time_survives_its_spelling(times, spelling):
    times = [time.replace(microsecond=0) for time in times]
    cells = pd.Series([time.strftime(spelling[0]) for time in times], dtype="str")
    assert parsing.moment(cells, parsing.Dialect(",", spelling[1])).tolist() == times


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_any_number_survives_a_decimal_comma(numbers):
    cells = pd.Series([repr(number).replace(".", ",") for number in numbers], dtype="str")
    assert parsing.number(cells, parsing.Dialect(";")).tolist() == numbers


def same(table, other):
    pd.testing.assert_frame_equal(table.reset_index(drop=True), other.reset_index(drop=True))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(HEADER, "Animal (tag),Visit time [local],Litres (l)\n"),
        CLEAN.replace(HEADER, HEADER + ",yyyy-mm-dd,l\n"),
        CLEAN.replace(HEADER, HEADER + "-,-,-\n"),
        CLEAN.replace("15:00,", "15:00"),
        CLEAN.replace("15:00,", "15:00,-888.88"),
        CLEAN.replace("Køge", ' "Køge"').replace("20\n", "20,,,\n"),
        CLEAN.replace(HEADER, "animal,date,visit_time,litres\n").replace(" ", ","),
        CLEAN.replace(HEADER, HEADER[:-1] + ",remark\n").replace("1.5", '1.5,"two\nlines"'),
    ],
)
def test_more_layouts_give_the_same_table(read, content):
    same(read(content), read(CLEAN))


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_excel_and_parquet_give_the_same_table(read, tmp_path, suffix):
    clean = read(CLEAN + "7,2024-03-05 00:00,0.1\n").assign(lame=pd.array([True, False] * 2))
    path = tmp_path / f"visits{suffix}"
    if suffix == ".parquet":
        clean.to_parquet(path)
    else:
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"about": ["Barn 2"]}).to_excel(book, sheet_name="Read me")
            clean.replace({"animal": {"7": 7}}).to_excel(book, sheet_name="March", startrow=2)
    same(reading.read_tables({"visits": path}, [SCHEMA])["visits"], clean)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (path := tmp_path / f"visits{suffix}").write_text(CLEAN)
    with pytest.raises(UserError, match=f"visits{suffix} cannot be"):
        reading.read_tables({"visits": path}, [SCHEMA])


def test_all_problems_come_at_once(read):
    rows = "a,noon,1\nb,2024-03-04 15:00,lots\nb,2024-03-04 15:00,70\n,2024-03-04 16:00,1\n"
    with pytest.raises(UserError) as error:
        read(HEADER + rows)
    problems = ["row 2: 'noon'", "row 3: 'lots'", "row 4: 70 is out", "row 4: a dup", "row 5: the"]
    assert [problem in str(error.value) for problem in problems] == [True] * 5
    assert len(str(error.value).splitlines()) == 5


def test_an_unclosed_quote_loses_no_rows(read):
    content = CLEAN.replace(HEADER, HEADER[:-1] + ",remark\n").replace("1.5", '1.5,"lame')
    with pytest.raises(UserError, match="quote is opened and not closed"):
        read(content)


def test_fahrenheit_is_converted_and_every_change_is_counted(tmp_path):
    schema = Schema("t", (Column("temp", low=0, high=45, unit="°C", blanks=True),))
    for header in ['"Temp, °F (LGR S/N: 1)"', "temp_F", "temp\n(deg F)"]:
        (tmp_path / "t.csv").write_text(f"{header}\n98.6\n\n-888.88\n32\n", encoding="utf-8")
        found = reading.read(tmp_path, [schema], Options())
        assert found.tables["t"]["temp"].fillna(-1).tolist() == [37, -1, 0]
        for count in ["Empty rows skipped: 1", "treated as missing: 1", "from Fahrenheit: 2"]:
            assert count in found.notes[0]


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["1,024.5", "2,000"], ","), (["1.024,5", "2.000"], ";"), (["1\u00a0024,5", "2 000"], ";")],
)
def test_a_thousands_separator_that_is_sure(cells, separator):
    assert parsing.number(pd.Series(cells), parsing.Dialect(separator)).tolist() == [1024.5, 2000]


def test_a_point_that_may_group_thousands_is_refused():
    with pytest.raises(parsing.Unreadable):
        parsing.number(pd.Series(["1.014", "383"]), parsing.Dialect(";"))


def test_two_digit_years_are_not_taken_for_days():
    cells = pd.Series(["21.04.18 23:45", "21.04.19 00:00"])
    with pytest.raises(parsing.Unreadable) as error:
        parsing.moment(cells, parsing.Dialect())
    assert "year_first" in error.value.complaint
    for dialect in (parsing.Dialect(date_order="year_first"), parsing.Dialect(continuous=True)):
        assert parsing.moment(cells, dialect)[1] == datetime(2021, 4, 19)


def test_an_event_without_its_time_is_not_put_at_midnight():
    cells = pd.Series(["2024-03-04 15:00", "2024-03-05"])
    assert parsing.moment(cells, parsing.Dialect())[1] == datetime(2024, 3, 5)
    with pytest.raises(parsing.Unreadable):
        parsing.stated_moment(cells, parsing.Dialect())


@pytest.mark.parametrize(
    ("parse", "cells", "message"),
    [
        (parsing.date, ["2015-03-06 00:00:00", "27/06/2015"], "day and month swapped"),
        (parsing.stated_moment, [f"2024-03-{day} 00:00:00" for day in (11, 15, 20)], "midnight"),
    ],
)
def test_dates_that_a_spreadsheet_has_spoiled_are_refused(parse, cells, message):
    with pytest.raises(parsing.Unreadable) as error:
        parse(pd.Series(cells, dtype="str"), parsing.Dialect())
    assert message in error.value.complaint


def test_a_late_read_out_does_not_turn_a_loggers_dates():
    cells = pd.Series([f"{day}/24 10:00" for day in ("01/03", "02/03", "02/05")], dtype="str")
    assert parsing.moment(cells, parsing.Dialect(continuous=True)).dt.month.tolist() == [3, 3, 5]


def test_a_parquet_date_beside_a_time(read, tmp_path):
    table = read(CLEAN)
    moments = table["visit_time"].dt
    split = table.assign(date=moments.normalize(), visit_time=moments.strftime("%H:%M"))
    split.to_parquet(tmp_path / "visits.parquet", index=False)
    found = reading.read_tables({"visits": tmp_path / "visits.parquet"}, [SCHEMA])["visits"]
    assert found["visit_time"].tolist() == table["visit_time"].tolist()
