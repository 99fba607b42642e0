"""Writers of the workbook formats, from rows of cells. No library here writes .xlsb or .ods."""

import struct
from xml.sax.saxutils import escape
from zipfile import ZipFile

import pandas as pd
import xlsxwriter
import xlwt


def cells_of(table):
    """By row and column, from 0."""
    rows = [list(table), *table.astype(object).to_numpy().tolist()]
    return {(i, j): cell for i, row in enumerate(rows) for j, cell in enumerate(row) if not pd.isna(cell)}


def write_workbook(path, cells, hidden=(), merged=()):
    """`hidden` holds rows, and `merged` the top, left, bottom and right of each range."""
    covered = {
        (i, j)
        for top, left, bottom, right in merged
        for i in range(top, bottom + 1)
        for j in range(left, right + 1)
        if (i, j) != (top, left)
    }
    rows = {}
    for i, j in sorted(cells.keys() - covered):
        rows.setdefault(i, {})[j] = cells[i, j]
    {".xls": _xls, ".xlsb": _xlsb, ".ods": _ods}.get(path.suffix, _xlsx)(path, rows, hidden, merged)
    return path


def _xlsx(path, rows, hidden, merged):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("patients")
        for corners in merged:
            sheet.merge_range(*corners, "")
        for i, row in rows.items():
            sheet.set_row(i, options={"hidden": i in hidden})
            for j, cell in row.items():
                sheet.write(i, j, cell)


def _xls(path, rows, hidden, merged):
    book = xlwt.Workbook()
    sheet = book.add_sheet("patients")
    for i, row in rows.items():
        sheet.row(i).hidden = i in hidden
        for j, cell in row.items():
            sheet.write(i, j, cell)
    for top, left, bottom, right in merged:
        sheet.merge(top, bottom, left, right)
    book.save(path)


def _ods(path, rows, hidden, merged):
    spans = {
        (
            top,
            left,
        ): f' table:number-rows-spanned="{bottom - top + 1}"'
        f' table:number-columns-spanned="{right - left + 1}"'
        for top, left, bottom, right in merged
    }
    body, next_row = [], 0
    for i, row in rows.items():
        if i > next_row:
            body += [
                f'<table:table-row table:number-rows-repeated="{i - next_row}">',
                "<table:table-cell/></table:table-row>",
            ]
        body += ['<table:table-row table:visibility="filter">' if i in hidden else "<table:table-row>"]
        next_row, next_column = i + 1, 0
        for j, cell in row.items():
            if j > next_column:
                body += [f'<table:table-cell table:number-columns-repeated="{j - next_column}"/>']
            kind = '"string"' if isinstance(cell, str) else f'"float" office:value="{float(cell)}"'
            body += [f"<table:table-cell office:value-type={kind}{spans.get((i, j), '')}>"]
            body += [f"<text:p>{escape(str(cell))}</text:p></table:table-cell>"]
            next_column = j + 1
        body += ["</table:table-row>"]
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    with ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest {names}/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {names}><office:body><office:spreadsheet>"
            f'<table:table table:name="patients">{"".join(body)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def _record(kind, body=b""):
    def seven_bits(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + seven_bits(number >> 7)

    return seven_bits(kind) + seven_bits(len(body)) + body


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def _xlsb(path, rows, hidden, merged):
    sheet = [
        _record(129),
        _record(148, struct.pack("<4I", 0, max(rows), 0, max(map(max, rows.values())))),
        _record(145),
    ]
    for i, row in rows.items():
        sheet += [_record(0, struct.pack("<IIHBBBI", i, 0, 300, 0, 0x10 * (i in hidden), 0, 0))]
        for j, cell in row.items():
            kind, value = (6, _wide(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
            sheet += [_record(kind, struct.pack("<II", j, 0) + value)]
    sheet += [_record(146), _record(177, struct.pack("<I", len(merged)))]
    sheet += [
        _record(176, struct.pack("<4I", top, bottom, left, right)) for top, left, bottom, right in merged
    ]
    listed = _record(156, struct.pack("<II", 0, 1) + _wide("rId1") + _wide("patients"))
    with ZipFile(path, "w") as book:
        book.writestr(
            "xl/workbook.bin", b"".join([_record(131), _record(143), listed, _record(144), _record(132)])
        )
        book.writestr("xl/worksheets/sheet1.bin", b"".join([*sheet, _record(178), _record(130)]))
        link = '<Relationships><Relationship Id="rId1" Type="{}/{}" Target="{}"/></Relationships>'.format
        types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        book.writestr("_rels/.rels", link(types, "officeDocument", "xl/workbook.bin"))
        book.writestr("xl/_rels/workbook.bin.rels", link(types, "worksheet", "worksheets/sheet1.bin"))
