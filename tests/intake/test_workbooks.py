"""What a spreadsheet shows and what it stores."""

import pytest
from intake_support import DRAWN, assert_same_cohort, drawn, findings, read
from workbook_support import cells_of, write_workbook

TABLE = drawn(60, 3)[["study", "age", "sex", "hiv", "A", "B", "cured"]]
pytestmark = pytest.mark.parametrize("ending", [".xlsx", ".xls", ".xlsb", ".ods"])


def test_hidden_rows_are_read_and_counted(ending, tmp_path):
    intake = read(write_workbook(tmp_path / f"x{ending}", cells_of(TABLE), hidden=range(5, 25)), DRAWN)
    assert_same_cohort(intake, read(TABLE, DRAWN))
    assert findings(intake, "hidden_rows").patients.tolist() == [20]


def test_merged_cells_hold_their_value_in_each_row_and_column_but_a_footnote_is_no_patient(ending, tmp_path):
    sideways = [(i + 1, 4, i + 1, 5) for i in TABLE.index[TABLE.A == TABLE.B]]
    down, footnote = (1, 0, int((TABLE.study == "S1").sum()), 0), (62, 0, 63, 6)
    cells = cells_of(TABLE) | {(62, 0): "From the registers"}
    intake = read(write_workbook(tmp_path / f"x{ending}", cells, merged=[*sideways, down, footnote]), DRAWN)
    assert_same_cohort(intake, read(TABLE, DRAWN))
    assert findings(intake, "merged_cells").patients.tolist() == [len(sideways)]


def test_a_stray_cell_some_way_below_changes_nothing(ending, tmp_path):
    path = write_workbook(tmp_path / f"x{ending}", cells_of(TABLE) | {(60_000, 9): "x"})
    assert_same_cohort(read(path, DRAWN), read(TABLE, DRAWN))
