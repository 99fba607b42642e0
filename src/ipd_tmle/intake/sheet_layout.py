"""What calamine does not say about a sheet: how far it reaches, its hidden rows and its merged cells.

Calamine sets aside memory for the whole rectangle that a sheet spans, and aborts the process if there is
not enough. So the size has to be known before it opens the workbook.
"""

import os
import posixpath
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile, is_zipfile

from ipd_tmle.config import limits

Cell = tuple[int, int]  # row and column, from 0


@dataclass
class Layout:
    rows: int = 0  # up to the last filled cell
    columns: int = 0
    filled: int = 0
    hidden_rows: set[int] = field(default_factory=set)  # numbered from 1
    merged: list[tuple[Cell, Cell]] | None = None  # None where calamine lists them itself

    def fill(self, last_row: int, last_column: int, cells: int = 1) -> None:
        self.rows, self.columns = max(self.rows, last_row + 1), max(self.columns, last_column + 1)
        self.filled += cells

    def merge(self, first: Cell, last: Cell) -> None:
        self.merged = self.merged or []
        self.merged.append((first, last))


def sheet_layouts(path: Path) -> dict[str, Layout]:
    """By sheet. The format is told from the content, as calamine does."""
    with path.open("rb") as file:
        is_old_excel = file.read(4) == b"\xd0\xcf\x11\xe0"
    if is_old_excel or not is_zipfile(path):
        return _xls(path)
    with ZipFile(path) as book:
        parts = book.namelist()
        if "content.xml" in parts:
            return dict(_ods(book))
        return dict(_xlsb(book) if "xl/workbook.bin" in parts else _xlsx(book))


def _xls(path: Path) -> dict[str, Layout]:
    """A sheet of this format is too small to exhaust the memory, and calamine lists its merged cells."""
    import xlrd

    with (
        Path(os.devnull).open("w") as unwanted,
        xlrd.open_workbook(
            path,
            logfile=unwanted,
            formatting_info=True,
            encoding_override="latin-1",
            ignore_workbook_corruption=True,
            ragged_rows=True,
        ) as book,
    ):
        return {
            sheet.name: Layout(hidden_rows={i + 1 for i, row in sheet.rowinfo_map.items() if row.hidden})
            for sheet in book.sheets()
        }


@cache
def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _parts(book: ZipFile, relationships: str) -> dict[str, str]:
    """The file inside the workbook that each identifier stands for."""
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join("/xl", link.attrib["Target"])).lstrip("/")
        for link in fromstring(book.read(relationships))
    }


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def _xlsx(book: ZipFile) -> Iterator[tuple[str, Layout]]:
    """Calamine lists the merged cells of this format."""
    parts = _parts(book, "xl/_rels/workbook.xml.rels")
    for sheet in map(_attributes, fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")):
        if parts.get(sheet.get("id", "")) not in book.namelist():
            continue
        layout, number = Layout(), 0
        with book.open(parts[sheet["id"]]) as part:
            for row in (element for _, element in iterparse(part) if _local(element.tag) == "row"):
                number = int(row.get("r") or number + 1)
                if row.get("hidden") in ("1", "true"):
                    layout.hidden_rows.add(number)
                if filled := [position for position, cell in enumerate(row) if len(cell)]:
                    letters = row[filled[-1]].get("r", "").rstrip("0123456789").upper()
                    layout.fill(number - 1, _column_number(letters) if letters else filled[-1], len(filled))
                row.clear()
        yield sheet["name"], layout


def _ods(book: ZipFile) -> Iterator[tuple[str, Layout]]:
    layout, top = Layout(merged=[]), 0
    with book.open("content.xml") as part:
        for _, element in iterparse(part):
            if _local(element.tag) == "table-row":
                top += _ods_row(element, top, layout)
                element.clear()
            elif _local(element.tag) == "table":
                yield _attributes(element).get("name", ""), layout
                layout, top = Layout(merged=[]), 0


def _ods_row(row: Element, top: int, layout: Layout) -> int:
    """Add a row to the layout, and return the number of times that it is repeated."""
    about = _attributes(row)
    height, left = int(about.get("number-rows-repeated", 1)), 0
    for cell in map(_attributes, row):
        width = int(cell.get("number-columns-repeated", 1))
        if "value-type" in cell:
            layout.fill(top + height - 1, left + width - 1, height * width)
        down, across = (int(cell.get(f"number-{way}-spanned", 1)) - 1 for way in ("rows", "columns"))
        if down or across:
            layout.merge((top, left), (top + down, left + across))
        left += width
    if about.get("visibility") in ("collapse", "filter") and layout.rows > top:
        layout.hidden_rows.update(range(top + 1, top + min(height, limits.PATIENTS) + 1))
    return height


# The records of [MS-XLSB] that are used here, and the flag of a hidden row.
_ROW, _FILLED_CELLS, _SHEET, _MERGED = 0, range(2, 12), 156, 176
_HIDDEN = 0x10


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each starts with its type and its length, in seven bits a byte."""
    at = 0
    while at < len(data):
        header = []
        for _ in range(2):
            number = shift = 0
            while data[at] & 0x80:
                number, shift, at = number | (data[at] & 0x7F) << shift, shift + 7, at + 1
            header.append(number | data[at] << shift)
            at += 1
        kind, length = header
        yield kind, data[at : at + length]
        at += length


def _wide_text(record: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + 2 * int.from_bytes(record[at : at + 4], "little")
    return record[at + 4 : end].decode("utf-16-le"), end


def _xlsb(book: ZipFile) -> Iterator[tuple[str, Layout]]:
    parts = _parts(book, "xl/_rels/workbook.bin.rels")
    for sheet in (record for kind, record in _records(book.read("xl/workbook.bin")) if kind == _SHEET):
        identifier, end = _wide_text(sheet, 8)
        layout, row = Layout(merged=[]), 0
        for kind, record in _records(book.read(parts[identifier])):
            if kind == _ROW:
                row = int.from_bytes(record[:4], "little")
                if record[11] & _HIDDEN:
                    layout.hidden_rows.add(row + 1)
            elif kind in _FILLED_CELLS:
                layout.fill(row, int.from_bytes(record[:4], "little"))
            elif kind == _MERGED:
                top, bottom, left, right = struct.unpack_from("<4I", record)
                layout.merge((top, left), (bottom, right))
        yield _wide_text(sheet, end)[0], layout
