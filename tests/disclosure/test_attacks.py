"""Each attack is shown to work on unprotected files, and then to fail on the files that are shared."""

import re

import numpy as np
import pandas as pd
import pytest
from disclosure import attacks
from disclosure.cohorts import CONFIG, SECRETS, draw_cohorts
from disclosure.reader import Reader, number
from scipy.optimize import linprog

from ipd_tmle.config.load import parse_settings
from ipd_tmle.disclosure.declared.table import Table
from ipd_tmle.disclosure.files import table_files
from ipd_tmle.disclosure.protect import protect
from ipd_tmle.disclosure.roles import Count, Label, Rounded, Share
from ipd_tmle.disclosure.tables import TABLES
from ipd_tmle.report.page import page, sections
from ipd_tmle.report.view import View

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells", "error:Part of")

COHORTS, WITH_A_REPORT = 16, 2


@pytest.fixture(scope="module")
def cohorts():
    return draw_cohorts(COHORTS, seed=0)


@pytest.fixture(scope="module")
def unprotected(cohorts):
    return [Reader(one.shared(0, with_report=k == 0)) for k, one in enumerate(cohorts)]


@pytest.fixture(scope="module")
def protected(cohorts):
    return [Reader(one.shared(with_report=k < WITH_A_REPORT)) for k, one in enumerate(cohorts)]


@pytest.fixture(scope="module")
def secrets(cohorts):
    return [one.secrets for one in cohorts]


def test_no_formula_gives_a_small_count(unprotected, protected, secrets):
    found = attacks.recovered_counts(unprotected, secrets)
    assert found.keys() == set(SECRETS)

    def by(secret):
        return {tuple((table, how) for table, _, _, how in formulas) for formulas in found[secret]}

    assert (("regimen_balance", "standardised difference"),) in by("rare level")
    assert (("co_prescription", "itself"), ("regimens", "itself")) in by("rare regimen")
    assert (("regimens", "rest of patients, per 1"),) in by("failures on D")
    assert (("provenance.json", "itself"),) in by("tiny study")

    assert attacks.recovered_counts(protected, secrets) == {}


def test_an_adjusted_risk_that_would_give_a_small_count_is_in_no_shared_file(cohorts, protected, secrets):
    rows = [one.tables["regimens"].set_index("regimen").loc["D"] for one in cohorts]
    truth = np.array([one["failures on D"] for one in secrets])
    errors = np.round([(1 - row["own_estimate"]) * round(row["patients"], -1) for row in rows]) - truth
    assert (errors**2).mean() < truth.var() / 2
    for row, reader in zip(rows, protected, strict=True):
        withheld = {row[own + name] for own in ("", "own_") for name in ("estimate", "std_error", "ci_low")}
        assert not withheld & set(reader.cells.values())
        differences = reader.csvs["regimen_differences"].query("first == 'D' or second == 'D'")
        assert set(differences["estimate"]) == {""}


def test_no_count_is_exact(unprotected, protected):
    assert {("regimens", "observed"), ("co_prescription", "patients")} <= attacks.exact_counts(
        unprotected[0], unprotected[0]
    )
    assert list(map(attacks.exact_counts, protected, unprotected)) == [set()] * COHORTS


def test_no_measurement_of_a_patient_is_recovered(cohorts, unprotected, protected):
    for cohort, exact, shared in zip(cohorts, unprotected, protected, strict=True):
        alone = cohort.patients.query("study == 'Tiny'")["weight"].tolist() * (
            cohort.secrets["tiny study"] == 1
        )
        singled_out = [cohort.odd_one["weight"], *alone]
        assert attacks.recovered_measurements(exact, singled_out) == singled_out
        assert attacks.recovered_measurements(shared, singled_out) == []


def subtracted(reader):
    """What the users of C have that those of B lack: the age, sex and outcome of one patient."""
    rows = reader.csvs["characteristics_by_drug"].set_index(["drug", "variable", "level"])

    def gap(variable, level, *columns):
        first, second = (
            rows.loc[(drug, variable, level), list(columns)].astype(float).prod() for drug in "CB"
        )
        return first - second

    return (
        gap("age", "(measured)", "count", "mean"),
        gap("sex", "male", "count"),
        gap("outcome", "success", "count"),
    )


def test_subtracting_nested_drugs_does_worse_than_a_blind_guess(cohorts, unprotected, protected):
    truth = np.array([(c.odd_one["age"], c.odd_one["sex"] == "male", c.odd_one["cured"]) for c in cohorts])
    np.testing.assert_allclose(list(map(subtracted, unprotected)), truth, atol=1e-8)
    errors = np.array(list(map(subtracted, protected))) - truth
    assert ((errors**2).mean(axis=0) > truth.var(axis=0)).all()


def possible_values(reader):
    """The least and most patients with meningitis, by the rows and columns of the table of site by study.

    The reader also knows that a level which is listed has a patient.
    """
    rows = reader.csvs["characteristics_by_study"].query("variable == 'site'")
    totals = reader.csvs["characteristics"].query("variable == 'site'")
    sums = [(np.arange(len(rows)) == k, count) for k, count in enumerate(rows["count"])]
    sums += [
        (rows["study"] == study, size) for study, size in zip(rows["study"], rows["patients"], strict=True)
    ]
    sums += [
        (rows["level"] == level, size) for level, size in zip(totals["level"], totals["count"], strict=True)
    ]
    sums += [(np.ones(len(rows)), totals["patients"].iloc[0])]
    exact = "<5" not in rows["count"].tolist()
    bands = [(0, 4) if n == "<5" else (int(n),) * 2 if exact else (int(n) - 5, int(n) + 4) for _, n in sums]
    matrix, (low, high) = np.array([cells for cells, _ in sums], dtype=float), np.transpose(bands)
    wanted = (rows["level"] == "meninges").to_numpy(float)
    limits = np.vstack([matrix, -matrix, -wanted]), np.r_[high, -low, -1]
    return round(linprog(wanted, *limits).fun), round(-linprog(-wanted, *limits).fun)


def test_the_bands_of_rounded_counts_do_not_close_in_on_a_small_one(unprotected, protected, secrets):
    for exact, shared, secret in zip(unprotected, protected, secrets, strict=True):
        assert possible_values(exact) == (secret["rare level"],) * 2
        least, most = possible_values(shared)
        assert least <= secret["rare level"] <= most
        assert least < most


def test_the_workbook_holds_what_the_csvs_hold(protected):
    for reader in protected[:WITH_A_REPORT]:
        sheets = {name: sheet for name, sheet in reader.sheets.items() if name in reader.csvs}
        assert reader.sheets.keys() - sheets.keys() == {"About", "Summary of findings", "detectable_effects"}
        assert sheets.keys() == reader.csvs.keys()
        for name, sheet in sheets.items():
            assert list(sheet) == list(reader.csvs[name])
            for ours, theirs in zip(
                sheet.astype(str).to_numpy().flat, reader.csvs[name].to_numpy().flat, strict=True
            ):
                assert ours == theirs or number(ours) == pytest.approx(float(theirs), rel=1e-14), name


def test_no_figure_draws_more_than_the_tables_hold(unprotected, protected):
    drawn = attacks.drawn_but_not_tabled(unprotected[0], unprotected[0], protected[0])
    assert {"crude_difference", "observed"} <= {column for _, _, column in drawn}
    assert any(count % 10 for count in unprotected[0].bars())
    for exact, shared in zip(unprotected, protected[:WITH_A_REPORT], strict=False):
        assert attacks.drawn_but_not_tabled(shared, exact, shared) == set()
        assert shared.bars()
        assert not any(count % 10 for count in shared.bars())


def test_the_page_shows_nothing_that_the_shared_tables_lack(cohorts):
    """Its plots are too coarse to measure, so it is rebuilt from tables that differ in what is hidden."""
    settings, tables = parse_settings(CONFIG), cohorts[0].tables
    rough = {"balance": "before", "propensity_summary": "median", "imputation_trace": "mean"}
    nudged = tables | {k: tables[k].assign(**{x: tables[k][x] + 2e-3}) for k, x in rough.items()}
    for name, column in rough.items():  # undo any nudge that crosses a step of the rounding
        before, after = (protect({name: one[name]}, 5)[name][column] for one in (tables, nudged))
        nudged[name].loc[before != after, column] = tables[name][column]

    def pages(small_count):
        views = (
            View.of(one, settings.model_copy(update={"small_count": small_count})) for one in (tables, nudged)
        )
        return {page(view, sections(view, {})) for view in views}

    assert (len(pages(0)), len(pages(5))) == (2, 1)


def test_no_small_count_is_printed(unprotected, protected):
    def printed(reader):
        about_the_few = [row for row in reader.page_rows if re.search("Tiny|meninges", " ".join(row))]
        cells = [cell for row in about_the_few for cell in row if re.fullmatch(r"[0-4]( \(.*%\))?", cell)]
        return cells, re.findall(r"(?<![\d<,])[1-4] (?:patient|user)", reader.text)

    assert all(printed(unprotected[0]))
    assert [printed(reader) for reader in protected] == [([], [])] * COHORTS


@pytest.mark.parametrize(
    ("role", "leaks"), [(Label(), True), (Rounded(digits=2), True), (Share(of="patients"), False)]
)
def test_a_new_table_is_attacked_without_being_named(cohorts, secrets, monkeypatch, role, leaks):
    monkeypatch.setitem(TABLES, "sites", Table(["site"], {"patients": Count(), "share": role}))
    readers = []
    for cohort in cohorts:
        shares = cohort.patients["site"].value_counts(normalize=True)
        table = pd.DataFrame(
            {"site": shares.index, "patients": len(cohort.patients), "share": shares.to_numpy()}
        )
        readers.append(Reader({"sites.csv": table_files({"sites": table}, 5)["tables/sites.csv"]}))
    assert ("rare level" in attacks.recovered_counts(readers, secrets)) == leaks
