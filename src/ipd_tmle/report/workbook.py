"""Every table in one workbook."""

import io
import math
from datetime import datetime
from typing import Any

import pandas as pd
import xlsxwriter

from ipd_tmle.disclosure.tables import MAIN_RESULTS
from ipd_tmle.report.sections.summary import notices
from ipd_tmle.report.view import View

# A longer table would slow the report, and Excel, for the sake of rows that only a program reads.
MOST_ROWS = 50_000


def workbook(view: View) -> bytes:
    """A sheet for each table, after one of notes and contents. No text becomes a formula or a link."""
    tables = {
        name: view.tables[name] for name in (*MAIN_RESULTS, *sorted(view.tables)) if name in view.tables
    }
    notes = [f"{notice.title}. {notice.text}" for notice in notices(view)]
    unit = "in the outcome's own unit" if view.continuous else "proportions, not per 1,000"
    notes += [f"{view.for_whom('average_effects')} Each row's population column says for whom it holds."]
    notes += [f"Outcomes and effects are {unit}.", view.rounding.in_words]
    file, synthetic = io.BytesIO(), view.settings.synthetic
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        title = "Results from synthetic data" if synthetic else "Results"
        book.set_properties({"title": title, "created": datetime(2000, 1, 1)})  # the same bytes each time
        bold = book.add_format({"bold": True})
        contents = book.add_worksheet("About")
        contents.set_column(0, 0, 32)
        contents.write_string(0, 0, title, bold)
        for row, note in enumerate(notes, start=1):
            contents.write_string(row, 0, note)
        for row, (name, table) in enumerate(tables.items(), start=len(notes) + 2):
            fits = len(table) <= MOST_ROWS
            contents.write_string(row, 0, name)
            contents.write_string(row, 1, f"{len(table):,} rows" + ("" if fits else f": see {name}.csv"))
            if fits:
                sheet = book.add_worksheet(name)
                sheet.set_header("&CSynthetic data" * synthetic)
                _write(sheet, table, bold)
    return file.getvalue()


def _write(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    for column, (name, values) in enumerate(table.items()):
        sheet.set_column(column, column, max(12, len(str(name)) + 4))
        sheet.write_string(0, column, str(name), bold)
        for row, (value, empty) in enumerate(zip(values.tolist(), values.isna().tolist(), strict=True), 1):
            if empty or value == "":
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, str) or math.isinf(value):
                sheet.write_string(row, column, str(value))
            else:
                sheet.write_number(row, column, value)
