"""Covariates that apply to only some patients, from the table to the estimates."""

import numpy as np
import pandas as pd
import pytest
from intake_support import DRAWN, assert_same_cohort, drawn, findings, read, refusal, variable

import ipd_tmle
from ipd_tmle.config.load import parse_settings
from ipd_tmle.describe.tables import describe
from ipd_tmle.imputation.draw import imputed_sets, sets_needed
from ipd_tmle.intake.build import from_table

ART = {"age": {}, "hiv": {}, "art": {"only_if": {"hiv": ["yes"]}}}
CD4 = {"cd4": {"only_if": {"hiv": True}}}


@pytest.fixture
def table():
    table, rng = drawn(2000), np.random.default_rng(1)
    positive = table.hiv == "yes"
    art = pd.Series(rng.choice(["no", "yes"], len(table), p=[0.3, 0.7])).where(positive)
    return table.assign(
        art=art,
        cd4=pd.Series(rng.lognormal(5.5, 0.5, len(table)).round()).where(positive),
        line=pd.Series(rng.choice(["first", "second", "third"], len(table))).where(art == "yes"),
    )


def by_name(cohort):
    return {one.name: one for one in cohort.covariates}


@pytest.mark.parametrize("name", ["art", "cd4", "line"])
@pytest.mark.parametrize("strays", [0, 3])
def test_a_covariate_that_is_blank_throughout_a_level_names_only_if(table, name, strays):
    table.loc[table.index[table.hiv == "no"][:strays], name] = table[name].dropna().iloc[0]
    message = refusal(table, DRAWN, covariates=["age", "sex", "hiv", name])
    assert f'{{"hiv": ["yes"]}} under covariates.{name}.only_if' in message
    everyone = read(table, DRAWN, covariates={"hiv": {}, name: {"only_if": {}}})
    assert variable(everyone, name).missing.sum() == table[name].isna().sum()


def test_blanks_that_follow_the_studies_or_chance_raise_no_stop():
    table = drawn(2000)
    table["born"] = np.where(table.study <= "S2", "abroad", "here")
    table.loc[:1, "born"] = "at sea"
    table["hiv"] = table.hiv.where((table.study > "S2") & ((table.sex == "male") | (table.index % 2 == 0)))
    assert (
        variable(read(table, DRAWN, covariates=["born", "sex", "hiv"]), "hiv").missing.sum()
        == table.hiv.isna().sum()
    )


def test_blanks_at_one_end_of_a_measurement_are_pointed_out_and_a_range_settles_them():
    table = drawn(2000)
    table["hiv"] = table.hiv.where(table.age >= 30)
    assert findings(read(table, DRAWN), "blank_group").variable.tolist() == ["hiv"]
    intake = read(table, DRAWN, covariates={"age": {}, "hiv": {"only_if": {"age": {"min": 30}}}})
    assert findings(intake, "blank_group").empty
    assert variable(intake, "hiv").applies.sum() == (table.age >= 30).sum()


def test_the_rest_are_neither_blank_nor_imputed_nor_described(table):
    intake = read(table, DRAWN, covariates=ART | CD4)
    assert sets_needed(intake.cohort, 20) == 1
    missingness = intake.findings["missingness"].query("variable == 'art'")
    assert (missingness.patients.sum(), missingness.missing.sum()) == (table.art.count(), 0)
    rows = describe(intake.cohort)["characteristics"].set_index("variable")
    assert rows.loc["art", "level"].tolist() == ["no", "yes"]
    assert rows.loc["art", "percent"].tolist() == pytest.approx(
        100 * table.art.value_counts(normalize=True).sort_index()
    )
    assert rows.loc["cd4", ["count", "percent", "mean", "sd"]].tolist() == pytest.approx(
        [table.cd4.count(), 100, table.cd4.mean(), table.cd4.std()]
    )
    cd4 = variable(intake, "cd4")
    assert not cd4.columns()[~cd4.applies].any()
    assert cd4.columns()[cd4.applies].std(ddof=1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("entered", "noted"), [("no", False), (0, False), ("not applicable", False), ("yes", True), (99, True)]
)
def test_what_is_entered_where_it_does_not_apply_is_not_read(table, entered, noted):
    intake = read(table.assign(art=table.art.astype(object).fillna(entered)), DRAWN, covariates=ART)
    assert_same_cohort(intake, read(table, DRAWN, covariates=ART))
    assert findings(intake, "not_applicable").patients.tolist() == [table.art.isna().sum()] * noted


def test_the_estimates_are_those_of_entering_no_by_hand(table):
    settings = DRAWN | {"learners": ["ridge"], "analyse": ["A"]}
    declared = ipd_tmle.analyse(table, settings | {"covariates": ART})
    by_hand = ipd_tmle.analyse(table.fillna({"art": "no"}), settings | {"covariates": list(ART)})
    assert (declared.effect_modification.status == "ok").all()
    columns = ["estimate", "std_error"]
    np.testing.assert_allclose(declared.effect_modification[columns], by_hand.effect_modification[columns])


@pytest.mark.parametrize("imputer", ["chained", "forest"])
def test_where_the_deciding_covariate_is_imputed_the_others_follow_it(table, imputer):
    table.loc[table.study == "S1", ["hiv", "art", "cd4", "line"]] = None  # none of it was collected
    table.loc[table.study == "S2", "hiv"] = None  # but the treatment was
    table.loc[table.study == "S2", "art"] = table.art.fillna("no")
    table.loc[::9, ["cd4", "age"]] = None
    covariates = {"line": {"only_if": {"art": "yes"}}} | CD4 | ART
    settings = parse_settings(DRAWN | {"covariates": covariates, "imputer": imputer})
    cohort = from_table(table, settings.for_cleaning()).cohort
    for completed in imputed_sets(cohort, settings.imputation_options(), 3):
        hiv, art, cd4, line = (by_name(completed)[name] for name in ("hiv", "art", "cd4", "line"))
        assert all(np.isfinite(one.columns()).all() for one in (hiv, art, cd4, line))
        np.testing.assert_equal(art.applies, hiv.values == 1)
        np.testing.assert_equal(cd4.applies, hiv.values == 1)
        np.testing.assert_equal(line.applies, art.values == 1)
        assert 0.1 < hiv.values[cohort.study == 0].mean() < 0.5
        assert 0.45 < art.values[(cohort.study == 0) & art.applies].mean() < 0.9
        assert (art.values[cohort.study == 1] == 1).sum() == (table.art[table.study == "S2"] == "yes").sum()


@pytest.mark.parametrize(
    ("covariates", "said"),
    [
        ({"art": {"only_if": {"hiv": "yes"}}}, "must itself be under `covariates`"),
        (ART | {"hiv": {"only_if": {"art": "yes"}}}, "depend on one another"),
        (ART | {"art": {"only_if": {"hiv": "yess"}}}, 'Did you mean "yes"?'),
        (ART | {"art": {"only_if": {"hiv": {"min": 1}}}}, "List the levels"),
        (ART | {"art": {"only_if": {"hiv": "no"}}}, "who meets its `only_if`"),
        (ART | {"art": {"only_if": {"age": {"min": 200}}}}, "applies to no patient"),
        (ART | {"art": {"only_if": {"age": {"min": 20}}}}, 'whose hiv is "no"'),
    ],
)
def test_a_mistaken_only_if_is_refused(table, covariates, said):
    assert said in refusal(table, DRAWN, covariates=covariates)
