import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import null_space

from ipd_tmle.cohort.model import Cohort, Variable
from ipd_tmle.describe.tables import describe
from ipd_tmle.estimation.regimens.selection import select
from ipd_tmle.regimens.characteristics import characteristics
from ipd_tmle.regimens.options import RegimenOptions
from ipd_tmle.regimens.tables import support_table
from ipd_tmle.report.share import csv_text, mask


def cohort_of(study, outcome, taken, level=None, age=None):
    """`level` is a position among a, b and c."""
    study, taken = np.asarray(study), np.asarray(taken, dtype=bool).reshape(len(study), -1)
    variables = [
        Variable(name, kind, levels, np.asarray(values, float), np.isnan(values))
        for name, kind, levels, values in (
            ("x", "categorical", ("a", "b", "c"), level),
            ("age", "continuous", (), age),
        )
        if values is not None
    ]
    studies = tuple(f"s{j}" for j in range(study.max() + 1))
    available = np.array([taken[study == j].any(axis=0) for j in range(len(studies))])
    drugs = tuple("ABC"[: taken.shape[1]])
    return Cohort(
        studies, study, np.asarray(outcome, float), False, drugs, taken, available, {}, (), tuple(variables)
    )


def recoverable(true, shown, sums):
    """The small counts that the published ones determine. Each of `sums` selects cells with a known total."""
    hidden = np.array([isinstance(value, str) for value in shown])
    if not hidden.any():
        return []
    freedom = null_space(np.array(sums, dtype=float)[:, hidden])
    fixed = abs(freedom).sum(axis=1) < 1e-9
    return [count for count in np.asarray(true)[hidden][fixed] if 0 < count < 5]


def test_any_column_of_patients_is_masked_and_no_other():
    table = pd.DataFrame({"patients": [0, 1, 4, 5], "new_patients": [2, 9, 9, 9], "studies": [1, 2, 3, 4]})
    masked = mask({"unforeseen": table}, 5)["unforeseen"]
    assert masked.to_dict("list") == {
        "patients": [0, "<5", "<5", 5],
        "new_patients": ["<5", 9, 9, 9],
        "studies": [1, 2, 3, 4],
    }
    assert table["patients"].tolist() == [0, 1, 4, 5]
    assert mask({"unforeseen": table}, 10)["unforeseen"]["patients"].tolist() == [0, "<10", "<10", "<10"]


def test_a_threshold_of_zero_changes_nothing(awkward):
    for name, table in mask(awkward.tables, 0).items():
        pd.testing.assert_frame_equal(table, awkward.tables[name])


def test_estimates_are_never_touched(awkward):
    masked = mask(awkward.tables, 5)
    for name in ("effect_modification", "within_study", "average_effects", "regimens", "sensitivity"):
        assert list(masked[name]) == list(awkward.tables[name])
        columns = ["estimate", "std_error", "df", "ci_low", "ci_high", "status"]
        written = pd.read_csv(io.BytesIO(csv_text(masked[name]).encode()), engine="pyarrow")
        pd.testing.assert_frame_equal(
            written[columns], awkward.tables[name][columns], check_exact=True, check_dtype=False
        )


def test_a_complement_and_its_percentage_are_hidden():
    tables = describe(cohort_of([0] * 40, [1] * 37 + [0] * 3, [1] * 38 + [0] * 2))
    masked = mask(tables, 5)
    assert masked["characteristics"]["count"].tolist() == ["<5", "*"]
    assert masked["drug_use"]["users"].tolist() == masked["co_prescription"]["patients"].tolist() == ["*"]
    assert all(
        masked[name]["percent"].isna().all() for name in ("characteristics", "drug_use", "availability")
    )


@pytest.mark.parametrize("small", ["both", "first", "second", "neither"])
def test_co_prescription_is_hidden_when_any_of_its_four_cells_is_small(small):
    cells = {"both": (1, 1), "first": (1, 0), "second": (0, 1), "neither": (0, 0)}
    taken = [pair for name, pair in cells.items() for _ in range(2 if name == small else 20)]
    masked = mask(describe(cohort_of([0] * 62, [0, 1] * 31, taken)), 5)["co_prescription"]
    assert [isinstance(count, str) for count in masked["patients"]] == [False, True, True, False]
    assert masked["percent_of_first"].isna().tolist() == [False, True, True, False]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.lists(st.integers(0, 12), min_size=3, max_size=3).filter(any), min_size=2, max_size=6))
def test_no_small_count_follows_from_the_rows_and_columns(counts):
    cells = [(j, k) for j, row in enumerate(counts) for k, count in enumerate(row) for _ in range(count)]
    study, level = np.transpose(cells)
    tables = describe(cohort_of(study, level == 0, np.ones(len(study)), level=level))
    masked = mask(tables, 5)
    rows = masked["characteristics_by_study"].query("variable == 'x'")
    totals = masked["characteristics"].query("variable == 'x'")["count"]
    sums = [
        rows["study"] == name
        for name, size in zip(rows["study"], rows["patients"], strict=True)
        if not isinstance(size, str)
    ]
    sums += [
        rows["level"] == name for name, total in zip("abc", totals, strict=True) if not isinstance(total, str)
    ]
    assert not any(0 < count < 5 for count in rows["count"] if not isinstance(count, str))
    if len(study) >= 5:
        assert recoverable(np.ravel(counts), rows["count"], [*sums, np.ones(len(rows))]) == []
        sizes = rows["patients"][::3]
        assert recoverable(np.sum(counts, axis=1), sizes, [np.ones(len(sizes))]) == []


def test_the_audit_sees_a_lone_masked_cell():
    assert recoverable([3, 20], ["<5", 20], [[1, 1]]) == [3]


def test_a_regimens_small_count_does_not_follow_from_the_drugs_totals():
    regimens = {(1, 0): 30, (1, 1): 14, (0, 0): 20, (0, 1): 3}  # failures, of 60 patients each
    taken = np.repeat(list(regimens), 60, axis=0)
    outcome = np.concatenate([np.arange(60) >= failures for failures in regimens.values()])
    cohort, options = cohort_of([0] * 240, outcome, taken), RegimenOptions()
    listed = support_table(cohort, options).assign(largest_study_share=1.0, share_truncated=0.0)
    table = characteristics(cohort, select(cohort, options))
    true = table.query("level == 'failure'")
    listed["observed"] = 1 - true["share"].to_numpy()
    masked = mask(describe(cohort) | {"regimens": listed, "regimen_characteristics": table}, 5)
    shown = masked["regimen_characteristics"].loc[true.index, "patients"]
    sums = [np.ones(4), *(true["regimen"].str.contains(drug) for drug in "AB")]
    assert "<5" in shown.tolist()
    assert recoverable(true["patients"], shown, sums) == []
    assert masked["regimens"]["observed"].isna().tolist() == [isinstance(count, str) for count in shown]


def test_a_mean_is_rounded_where_its_denominator_is_hidden():
    age = np.r_[np.arange(47.0) ** 2 % 61, [np.nan] * 3]
    row = mask(describe(cohort_of([0] * 50, [0, 1] * 25, [0, 1] * 25, age=age)), 5)["characteristics"].iloc[2]
    assert row["count"] == "*"
    assert row["mean"] == round(np.nanmean(age), 1) != np.nanmean(age)


def test_a_crude_difference_is_hidden_with_the_outcomes_behind_it():
    outcome = [1] * 28 + [0] * 2 + [0, 1] * 15
    tables = describe(
        cohort_of(
            [0] * 60, outcome, [(1, k % 4 < 2) for k in range(30)] + [(0, k % 4 < 2) for k in range(30)]
        )
    )
    tables["average_effects"] = pd.DataFrame({"drug": ["A", "B"], "crude_difference": [0.4, 0.1]})
    assert mask(tables, 5)["average_effects"]["crude_difference"].isna().tolist() == [True, False]


def test_a_small_exclusion_does_not_follow_from_the_running_totals():
    flow = pd.DataFrame(
        {
            "step": ["Read", "a", "b", "c"],
            "patients_excluded": [0, 30, 2, 18],
            "patients": [500, 470, 468, 450],
        }
    )
    masked = mask({"flow": flow}, 5)["flow"]
    assert masked["patients_excluded"].tolist() == [0, 30, "<5", 18]
    assert masked["patients"].tolist() == ["*", "*", 468, 450]


def test_the_description_is_masked_alike_whatever_is_masked_with_it(awkward):
    """The workflow writes the tables in several jobs, which must not hide different cells."""
    names = [
        "flow",
        "exclusions",
        "missingness",
        "missing_outcomes",
        "availability",
        "drug_use",
        "co_prescription",
    ]
    names += [name for name in awkward.tables if name.startswith("characteristics")]
    alone, together = mask({name: awkward.tables[name] for name in names}, 5), mask(awkward.tables, 5)
    for name in names:
        pd.testing.assert_frame_equal(alone[name], together[name])


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "\t1", "\r=1+1"])
def test_a_formula_is_written_as_text(text):
    header, row = csv.reader(io.StringIO(csv_text(pd.DataFrame({text: [text], "n": [-1.5]})), newline=""))
    assert header[0] == row[0] == "'" + re.sub("\r", " ", text)
    assert row[1] == "-1.5"


@pytest.mark.parametrize("text", ["-1", "a=b", "NA", "01", 'say "x", twice\nover', "北京"])
def test_other_text_is_written_as_it_is(text):
    assert list(csv.reader(io.StringIO(csv_text(pd.DataFrame({"a": [text]})))))[1] == [text]


def test_which_cells_are_masked_does_not_spell_out_a_lone_patient():
    """The last patient is alone in a study, and alone on drug B."""

    def published(outcome, level, takes_a):
        taken = [(k % 2, 0) for k in range(60)] + [(takes_a, 1)]
        cohort = cohort_of(
            [0] * 30 + [1] * 30 + [2], [0, 1] * 30 + [outcome], taken, level=[0, 1, 2] * 20 + [level]
        )
        masked = mask(describe(cohort), 5)
        return [
            csv_text(masked[name].query(query))
            for name, query in (
                ("characteristics_by_study", "study == 's2'"),
                ("availability", "study == 's2'"),
                ("characteristics_by_drug", "drug == 'B'"),
                ("co_prescription", "first == 'B'"),
            )
        ]

    assert published(0, 0, 0) == published(1, 2, 1)


def test_four_studies_do_not_give_away_four_users():
    masked = mask(
        describe(cohort_of(np.arange(100) // 20, [0, 1] * 50, np.isin(np.arange(100), [0, 20, 40, 60]))), 5
    )
    assert masked["drug_use"]["studies"].isna().all()
    assert set(masked["availability"]["users"]) == {"*"}


def test_diagnostics_give_away_neither_a_tiny_study_nor_a_small_count(awkward):
    tables = awkward.tables
    masked = mask(tables, 5)
    tiny = set(tables["availability"].query("patients < 5")["study"])
    left_out = masked["leave_one_out"]
    assert left_out["study"].isin(tiny).any()
    assert left_out["estimate"].isna().equals(left_out["study"].isin(tiny))
    small = tables["co_prescription"].query("0 < patients < 5")
    rows = masked["balance"].merge(small, left_on=["drug", "variable"], right_on=["first", "second"])
    assert len(rows)
    assert rows["before"].isna().all()
    assert masked["balance"]["before"].notna().any()
