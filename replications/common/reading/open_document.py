"""The filled rows of an `.ods` workbook, for those that calamine would misread or blow up."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree.ElementTree import Element, iterparse

import pandas as pd

_TABLE, _OFFICE, _STYLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("table", "office", "style", "text")
)
_ERROR = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
# A percentage, or a hundred or more empty rows with more rows below, or as many cells with more.
_NEEDS_CARE = re.compile(
    rb'value-type="percentage"'
    rb'|rows-repeated="\d{3,}"(?:(?!</table:table>).){0,2000}?value-type'
    rb'|columns-repeated="\d{3,}"[^<]*<table:table-cell [^>]*value-type',
    re.DOTALL,
)
_LAST_ROW, _LAST_COLUMN = 2**24, 2**14

Filled = list[tuple[int, list[str]]]


def needs_care(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as file:
        end = b""
        while block := file.read(2**22):
            if _NEEDS_CARE.search(end + block):
                return True
            end = block[-4096:]
    return False


def sheets(path: Path) -> Iterator[tuple[str, bool, Filled]]:
    """Each one's name, whether it is hidden, and its rows with their numbers."""
    hidden, number, rows = set(), 1, Filled()
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as file:
        for _, element in iterparse(file):
            if element.tag == f"{_TABLE}table-row":
                times = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                if cells := _cells(element):
                    rows += [(n, cells) for n in range(number, min(number + times, _LAST_ROW))]
                number += times
                element.clear()
            elif element.tag == f"{_TABLE}table":
                style = element.get(f"{_TABLE}style-name")
                yield element.get(f"{_TABLE}name", ""), style in hidden, rows
                number, rows = 1, []
            elif element.tag == f"{_STYLE}style" and any(
                part.get(f"{_TABLE}display") == "false" for part in element
            ):
                hidden.add(element.get(f"{_STYLE}name"))


def _cells(row: Element) -> list[str]:
    cells, place = list[str](), 0
    for cell in (cell for cell in row if cell.tag in _CELLS):
        end = min(place + int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _LAST_COLUMN)
        if text := _as_shown(cell):
            cells += [""] * (place - len(cells)) + [text] * (end - place)
        place = end
    return cells


def _as_shown(cell: Element) -> str:
    kind = cell.get(f"{_OFFICE}value-type")
    if kind is None or cell.get(_ERROR) == "error":
        return ""
    if kind in ("float", "currency", "percentage"):
        value = float(cell.attrib[f"{_OFFICE}value"])
        return f"{100 * value:.14g}%" if kind == "percentage" else str(value).removesuffix(".0")
    if kind == "string":
        return "\n".join(map(_text, cell.findall(f"{_TEXT}p"))).strip()
    stated = cell.attrib[f"{_OFFICE}{kind}-value"]
    if kind == "time":
        span = pd.Timedelta(stated).to_pytimedelta()
        return str((datetime.min + span).time() if timedelta() <= span < timedelta(1) else span)
    return stated.replace("T", " ") if kind == "date" else stated.capitalize()


def _text(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), 100)
    return (element.text or "") + "".join(_text(part) + (part.tail or "") for part in element)
