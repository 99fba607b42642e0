"""Which tables are written where, for an analysis that has every optional table."""

import io

import pandas as pd
import pytest
from disclosure.attacks import exact_counts
from disclosure.reader import Reader

from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.csv_text import csv_text
from ipd_tmle.disclosure.files import table_files
from ipd_tmle.disclosure.protect import protect
from ipd_tmle.disclosure.roles import Estimate
from ipd_tmle.disclosure.tables import TABLES
from ipd_tmle.report.files import WORKBOOK, report_files


def test_every_table_and_column_is_declared_and_its_keys_name_its_rows(awkward):
    for name, table in awkward.tables.items():
        assert set(table) <= TABLES[name].roles.keys(), f"Declare the new columns of {name}."
        assert name == "integrity" or not table.duplicated(TABLES[name].keys).any(), name


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("small_count", [0, 5])
def test_an_undeclared_table_or_column_is_not_published(awkward, small_count):
    tables = awkward.tables | {
        "unforeseen": pd.DataFrame({"n": [3]}),
        "drug_use": awkward.tables["drug_use"].assign(unforeseen=3),
    }
    files = table_files(with_sizes(tables), small_count)
    assert {path for path, content in files.items() if "unforeseen" in path + content.decode()} == {
        "private/tables/unforeseen.csv",
        "private/tables/drug_use.csv",
    }
    if small_count:
        book = io.BytesIO(report_files(tables, awkward.settings, {})[WORKBOOK])
        sheets = pd.read_excel(book, sheet_name=None, engine="calamine")
        assert "unforeseen" not in {*sheets, *sheets["drug_use"]}


def test_no_optional_table_gives_an_exact_count(awkward):
    tables, most = with_sizes(awkward.tables), len(awkward.patients) + 5
    exact, shared = (
        Reader(
            {path: file for path, file in table_files(tables, least).items() if path.startswith("tables/")}
        )
        for least in (0, 5)
    )
    assert ("imputation_trace", "mean") in exact_counts(exact, exact, most)
    assert exact_counts(shared, exact, most) <= {("effect_curves", "value")}  # round weights, not patients


def test_the_private_tables_are_exact(awkward):
    files = table_files(with_sizes(awkward.tables), 5)
    for name, table in awkward.tables.items():
        private = pd.read_csv(io.BytesIO(files[f"private/tables/{name}.csv"]), dtype=str)
        assert private[list(table)].equals(pd.read_csv(io.StringIO(csv_text(table)), dtype=str)), name


def test_a_small_count_of_zero_changes_no_value(awkward):
    for name, table in protect(awkward.tables, 0).items():
        pd.testing.assert_frame_equal(table, awkward.tables[name][list(table)])


def test_a_table_is_protected_alike_whatever_is_passed_with_it(awkward):
    tables = with_sizes(awkward.tables)
    together = table_files(tables, 5)
    for name, table in tables.items():
        assert table_files({name: table}, 5).items() <= together.items()


def test_adjusted_estimates_keep_every_digit(awkward):
    shared = protect(with_sizes(awkward.tables), 5)
    for name in ("effect_modification", "within_study", "average_effects", "regimens", "sensitivity"):
        roles = TABLES[name].columns
        columns = [c for c in shared[name] if isinstance(roles.get(c), Estimate) and not roles[c].rests_on]
        assert {"estimate", "std_error", "df", "ci_low", "ci_high"} <= set(columns)
        pd.testing.assert_frame_equal(shared[name][columns], awkward.tables[name][columns], check_exact=True)


def test_a_tiny_study_is_not_left_out_in_public(awkward):
    exact, tiny = awkward.tables["leave_one_out"], ["Alone", "Trio"]
    effects = awkward.tables["average_effects"].assign(influential_study=["Alone", *exact["study"][-3:]])
    shared = protect(with_sizes(awkward.tables | {"average_effects": effects}), 5)
    sizes = awkward.tables["availability"].groupby("study")["patients"].first()
    next_smallest = sizes.drop(tiny).idxmin()  # the moves add up to nearly zero
    assert set(exact["study"]) - set(shared["leave_one_out"]["study"]) == {*tiny, next_smallest}
    assert not shared["study_effects"]["study"].isin(tiny).any()
    assert shared["average_effects"]["influential_shift"].isna().tolist()[:2] == [True, False]
    assert shared["average_effects"]["influential_study"].isna().tolist()[:2] == [True, False]


def test_the_unadjusted_rows_of_the_grid_are_rounded_like_the_crude_rate(awkward):
    shared = protect(with_sizes(awkward.tables), 5)
    for name in ("regimen_methods", "regimen_method_ranking"):
        crude = (
            shared[name]
            .query("estimator == 'G-computation by regimen, unadjusted'")
            .dropna(subset="estimate")
        )
        observed = shared["regimens"].set_index("regimen")["observed"]
        assert len(crude) > 1
        assert crude["estimate"].tolist() == observed[crude["regimen"]].tolist()
        adjusted = shared[name]["estimator"] == "TMLE(I)"
        assert shared[name]["estimate"][adjusted].equals(awkward.tables[name]["estimate"][adjusted])


def test_what_lacks_its_sizes_is_withheld_with_a_warning(awkward):
    with pytest.warns(UserWarning, match="with_sizes"):
        shared = protect({"balance": awkward.tables["balance"]}, 5)
    assert shared["balance"][["before", "after"]].isna().all(axis=None)
