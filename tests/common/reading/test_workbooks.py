import tracemalloc
from datetime import datetime, time
from pathlib import Path
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from replications.common import reading
from replications.common.errors import UserError
from replications.common.reading import open_document, workbooks
from replications.common.reading.columns import Options
from replications.common.tables import parsing
from replications.common.tables.schema import Column, Schema
from replications.herd_productivity.data import fraction

PENS = Schema(
    "pens",
    (
        Column("pen", parsing.text),
        Column("pigs", low=0, high=99, blanks=True),
        Column("mortality", fraction, required=False, blanks=True),
        Column("humidity", low=0, high=100, unit="%", required=False, blanks=True),
    ),
    key=("pen",),
    min_rows=2,
)
HEADER = ["pen", "pigs"]


def book(**sheets):
    made = Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return made


@pytest.fixture
def read(tmp_path):
    def read_book(made, schemas=(PENS,)):
        made.save(tmp_path / "farm.xlsx")
        return reading.read(tmp_path / "farm.xlsx", schemas, Options())

    return read_book


def test_every_sheet_with_the_columns_is_read_and_the_others_are_named(read):
    made = book(
        Pens=[HEADER, ["a", 1]],
        Later=[["Title"], ["Pigs", "Pen"], [1, "a"], [2, "b"]],
        Typo=[["pen", "pgis"], ["c", 3]],
        Old=[HEADER, ["a", 9]],
        Empty=[],
    )
    made["Old"].sheet_state = "hidden"
    found = read(made)
    assert found.tables["pens"].to_numpy().tolist() == [["a", 1], ["b", 2]]
    assert found.tables["pens"].index.is_unique
    assert (
        "sheets Pens, Later. Rows that repeat an earlier row exactly, dropped: 1" in found.notes[0]
    )
    assert found.notes[1] == "Other sheets, not read: Old of farm.xlsx, Typo of farm.xlsx."


def test_sheets_that_disagree_are_refused(read):
    (problem,) = read(book(March=[HEADER, ["a", 1]], April=[HEADER, ["a", 2]])).problems
    assert "sheet March and" in problem
    assert "sheet April both hold pen a, with different values" in problem


def test_the_sheets_of_another_table_are_left_to_it(read):
    sales = Schema("sales", (Column("pen", parsing.text), Column("pigs")))
    rows = [HEADER, ["a", 1], ["b", 2]]
    found = read(
        book(pens=rows, sales=[HEADER, ["a", 5]], sales2=[HEADER, ["b", 6]]), [PENS, sales]
    )
    assert [table["pigs"].tolist() for table in found.tables.values()] == [[1, 2], [5, 6]]


@pytest.mark.parametrize("header", ["Mortality (%)", "mortality"])
def test_cells_formatted_as_percentages(read, header):
    made = book(pens=[[*HEADER, header, "humidity"], ["a", 1, 0.0235, 0.6], ["b", 2, 0.002, 0.01]])
    for row in made["pens"]["C2:D3"]:
        for cell, form in zip(row, ["0.0%", "0%"], strict=True):
            cell.number_format = form
    table = read(made).tables["pens"]
    assert table["mortality"].tolist() == pytest.approx([0.0235, 0.002])
    assert table["humidity"].tolist() == [60, 1]


def test_a_percent_sign_that_is_only_shown_scales_nothing(read):
    made = book(pens=[[*HEADER, "Mortality (%)"], ["a", 1, 2.5], ["b", 2, 3]])
    made["pens"]["C2"].number_format = '0.0"%"'
    assert read(made).tables["pens"]["mortality"].tolist() == [0.025, 0.03]


@pytest.mark.parametrize(("place", "stray"), [("XFD1048576", " "), ("Z1048576", "x"), ("D9", "x")])
def test_a_stray_cell_changes_nothing(read, place, stray):
    made = book(pens=[HEADER, ["a", 1], ["b", 2]])
    made["pens"][place] = stray
    assert read(made).tables["pens"].to_numpy().tolist() == [["a", 1], ["b", 2]]


def test_a_stray_cell_takes_no_memory(tmp_path):
    made = book(pens=[HEADER])
    made["pens"]["Z100000"] = " "
    made.save(tmp_path / "farm.xlsx")
    tracemalloc.start()
    rows = list(workbooks.tabs(tmp_path / "farm.xlsx")[0].rows())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == [(1, HEADER)]
    assert peak < 2 * 10**6


@pytest.mark.parametrize("form", ["General", "0%"])
def test_both_libraries_give_the_same_text(tmp_path, form):
    cells = [
        " a ",
        7,
        0.25,
        True,
        "#DIV/0!",
        datetime(2024, 3, 1),
        datetime(2024, 3, 1, 4),
        time(4),
    ]
    made = book(pens=[[], [], cells])
    made["pens"]["A3"].number_format = form
    made.save(tmp_path / "farm.xlsx")
    texts = ["a", "7", "0.25", "True", "", "2024-03-01", "2024-03-01 04:00:00", "04:00:00"]
    assert list(workbooks.tabs(tmp_path / "farm.xlsx")[0].rows()) == [(3, texts)]


@pytest.mark.parametrize(("suffix", "yes"), [("ods", "1"), ("xls", "True")])
def test_other_formats_keep_percentages_and_take_a_stray_cell(suffix, yes):
    """Made-up cells, as LibreOffice saved them. The 2.5 only shows a per cent sign."""
    pens, old = workbooks.tabs(Path(__file__).with_name(f"cells.{suffix}"))
    assert [tab[:2] for tab in (pens, old)] == [("pens", False), ("old", True)]
    times = ["2024-03-01", "2024-03-01 04:00:00", "04:00:00"]
    texts = ["a  b", "7", "7", "0.25", yes, "", *times, "", "", "2.35%", "2.5", "xy"]
    assert list(pens.rows()) == [
        (2, [*texts, "840003123456789"]),
        (3, ["1"]),
        (4, ["1"]),
        (65_536, [""] * 255 + ["x"]),
    ]


def test_a_far_cell_in_ods_takes_no_grid_without_percentages_either(tmp_path):
    with ZipFile(Path(__file__).with_name("cells.ods")) as given:
        content = given.read("content.xml").replace(b'"percentage"', b'"float"')
    with ZipFile(tmp_path / "farm.ods", "w") as saved:
        saved.writestr("content.xml", content)
    assert open_document.needs_care(tmp_path / "farm.ods")


@pytest.mark.parametrize("suffix", ["ods", "xls"])
def test_a_workbook_that_is_cut_short_is_refused(tmp_path, suffix):
    cut = tmp_path / f"farm.{suffix}"
    cut.write_bytes(Path(__file__).with_name(f"cells.{suffix}").read_bytes()[:3000])
    with pytest.raises(UserError, match="cannot be opened as a workbook"):
        workbooks.tabs(cut)
