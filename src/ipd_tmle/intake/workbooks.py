"""The sheets of a workbook, with the cells that a person who opens it sees."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_col_to_name

from ipd_tmle.config import limits
from ipd_tmle.config.text import quote
from ipd_tmle.errors import InputError
from ipd_tmle.intake.sheet_layout import Cell, Layout, sheet_layouts
from ipd_tmle.intake.sources import Grid, Span

# A sheet that spans more cells than this, and fills under a tenth of them, has a stray cell.
_LARGE_SHEET = 5_000_000


def sheets(path: Path) -> list[Grid]:
    layouts = sheet_layouts(path)
    for name, layout in layouts.items():
        _check_extent(f"{path}, sheet {quote(name)}", layout)
    grids = []
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for entry in book.sheets_metadata:
            if entry.typ == SheetTypeEnum.WorkSheet:
                sheet, layout = book.get_sheet_by_name(entry.name), layouts.get(entry.name, Layout())
                rows = sheet.to_python(skip_empty_area=False)
                merged = layout.merged if layout.merged is not None else sheet.merged_cell_ranges
                spans = _unmerge(rows, merged or ())
                hidden = entry.visible != SheetVisibleEnum.Visible
                grids.append(
                    Grid(entry.name, rows, hidden=hidden, hidden_rows=layout.hidden_rows, spans=spans)
                )
    return grids


def _check_extent(place: str, layout: Layout) -> None:
    cells = layout.rows * layout.columns
    if cells <= _LARGE_SHEET:
        return
    reach = f"{place} reaches row {layout.rows:,} and column {xl_col_to_name(layout.columns - 1)}"
    if 10 * layout.filled < cells:
        raise InputError(
            f"{reach}, but is nearly all empty, and would not fit in memory.\n"
            "Delete the stray cells below or beside the table (Ctrl+End goes there), and save it again."
        )
    if cells > limits.SHEET_CELLS:
        raise InputError(
            f"{reach}; the limit is {limits.SHEET_CELLS:,} cells a sheet.\n"
            "Save it as CSV, or remove the columns that the analysis does not use."
        )


def _unmerge(rows: list[list[Any]], merged: Iterable[tuple[Cell, Cell]]) -> dict[int, list[Span]]:
    """Copy each cell that is merged down a column to its rows, and list by row those merged sideways.

    The latter are mostly titles and notes, so they are copied only once a row is known to be a patient's.
    """
    spans: dict[int, list[Span]] = {}
    for (top, left), (bottom, right) in merged:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        for number, row in enumerate(rows[top : bottom + 1], top + 1):
            if left == right:
                row[left] = value
            elif value != "":
                spans.setdefault(number, []).append(Span(left, right, value))
    return spans
