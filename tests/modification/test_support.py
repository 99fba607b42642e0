import numpy as np
import pandas as pd
import pytest

from ipd_tmle.answers.estimate import estimate
from ipd_tmle.answers.pool import pool
from ipd_tmle.config.load import parse_settings
from ipd_tmle.errors import InputError
from ipd_tmle.estimation.outcome import fit_outcomes
from ipd_tmle.estimation.propensity import fit_propensity
from ipd_tmle.intake.build import from_table

PAPER = ["lasso", "forward", "stepwise"]
BOTH_METHODS = pytest.mark.parametrize("method", ["calibrated", "published"])


def terms(results):
    return results.effect_modification.set_index(["drug", "term"]).sort_index()


def averages(results):
    return results.average_effects.set_index("drug")


def assert_same_patients(confined, alone, method):
    """Both analyses of A weight the same patients. Only the default's outcome model learns from the rest."""
    weighted = ["share_treated", "effective_treated", "effective_untreated"]
    pd.testing.assert_frame_equal(
        *(one.propensity_summary.loc[[0], weighted] for one in (confined, alone)), rtol=1e-3
    )
    ours, theirs = (one.average_effects.loc[0] for one in (confined, alone))
    assert ours["crude_difference"] == pytest.approx(theirs["crude_difference"])
    if method == "published":
        columns = ["estimate", "std_error"]
        assert ours[columns].tolist() == pytest.approx(theirs[columns].tolist(), abs=1e-5)


@BOTH_METHODS
def test_a_rare_drug_says_why_and_a_drug_absent_from_one_study_finishes(patients, run, method):
    table = patients()
    users = table.index % 150 == 0
    table["RARE"] = users * 1.0
    table.loc[users, "cured"] = [0] + [1] * 11
    table.loc[table["study"] == "s04", "B"] = 0
    results = run(table, learners=PAPER, method=method)
    assert averages(results)["status"].to_dict() == {"A": "ok", "B": "ok", "RARE": "not_estimable"}
    assert "fewer than 20 patients" in averages(results).loc["RARE", "note"]
    rows = terms(results)
    assert rows.loc["RARE", "estimate"].isna().all()
    assert rows.loc[("A", "RARE"), "status"] == "not_estimable"
    assert "leaves out RARE" in rows.loc[("A", "male"), "note"]
    assert "only" not in averages(results).loc["A", "note"]


def test_too_few_events_or_studies_are_reasons(patients, run):
    table = patients(6, 11)
    assert "too few successes" in averages(run(table.assign(cured=(table.index < 2) * 1.0))).loc["B", "note"]
    table = patients()
    table.loc[table["study"] > "s02", "B"] = 0
    table.loc[table["A"] == 1, "cured"] = 1
    notes = averages(run(table))["note"]
    assert "too few failures" in notes["A"]
    assert "fewer than 4 studies" in notes["B"]


def test_a_modifier_with_three_users_all_cured_is_flagged_unless_the_config_keeps_it(patients, run):
    table = patients()
    cell = table.index[(table["A"] == 1) & (table["smoker"] == 1)]
    table = table.drop(cell[3:])
    table.loc[cell[:3], "cured"] = 1
    row = terms(run(table)).loc[("A", "smoker")]
    assert row["status"] == "not_estimable"
    assert "users with smoker" in row["note"]
    keep = {"drugs": {"A": {"keep_terms": ["smoker"]}, "B": {}}}
    kept = terms(run(table, **keep)).loc["A"]
    assert "leaves out" not in kept.loc["male", "note"]
    assert kept.loc["smoker", "status"] == "not_estimable"
    assert "wider than the whole range" in kept.loc["smoker", "note"]
    published = terms(run(table, method="published", learners=["logistic"], **keep)).loc[("A", "smoker")]
    assert published["status"] == "ok"


def test_one_of_two_identical_covariates_is_not_estimable(patients, run):
    table = patients()
    table["copy"] = table["male"]
    table.loc[5, "copy"] = np.nan
    rows = terms(run(table)).loc["A"]
    assert rows.loc[["male", "copy"], "status"].tolist() == ["ok", "not_estimable"]
    assert rows.loc["male", "significant"]


def test_an_unsupported_level_does_not_join_the_reference(patients, run):
    table = patients(12, 400)
    table["site"] = np.resize(["a", "b", "c"], len(table))
    table.loc[(table["site"] == "c") & (table["A"] == 1), "cured"] = 1
    results = run(table, ["modification", "further"], covariates={"age": {}, "site": {"reference": "a"}})
    for rows in (results.effect_modification, results.within_study):
        rows = rows.set_index(["drug", "term"])
        assert rows.loc[("A", "site=c"), "status"] == "not_estimable"
        assert abs(rows.loc[("A", "site=b"), "estimate"]) < 3 * np.sqrt(4 * 0.25 / 800)


@pytest.mark.parametrize("kind", ["covariate", "resistance"])
def test_a_contraindication_confines_the_population(patients, run, kind):
    table = patients(12, 400)
    table["B"] *= 1 - table["smoker"]
    as_resistance = {"covariates": ["age"], "drugs": {"A": {}, "B": {"resistance": "smoker"}}}
    row = averages(run(table, **(as_resistance if kind == "resistance" else {}))).loc["B"]
    assert "Estimated only in patients" in row["note"]
    assert abs(row["estimate"]) < 3 * row["std_error"] < 0.08


@pytest.mark.parametrize(
    ("method", "status", "note"),
    [
        ("calibrated", "not_estimable", "Only a comparison between studies"),
        ("published", "ok", "compares whole studies"),
    ],
)
def test_a_drug_given_to_whole_studies_says_so(patients, run, method, status, note):
    table = patients()
    rows = averages(run(table.assign(B=(table["study"] < "s06") * 1.0), method=method, learners=["ridge"]))
    assert rows.loc["B", "status"] == status
    assert note in rows.loc["B", "note"]
    assert not rows.loc["A", "note"]


def test_with_few_studies_a_study_covariate_is_no_modifier(patients, run):
    table = patients(2, 400)
    table["era"] = (table["study"] == "s00") * 1.0
    rows = terms(run(table, study_covariates=["era"], modifiers=["era", "male"])).loc["A"]
    assert rows.loc[["era", "male"], "status"].tolist() == ["not_estimable", "ok"]


def test_a_study_of_one_patient_runs(patients, run):
    table = patients()
    table.loc[0, "study"] = "alone"
    results = run(table, ["modification", "further"], learners=PAPER)
    assert (terms(results)["status"] == "ok").all()


def nested(patients):
    """Everyone on A, which works, also takes B, which does not."""
    table = patients(12, 600)
    return table.assign(B=np.maximum(table["A"], table["B"]))


def test_nested_drugs_are_estimated_within_a_level_of_each_other(patients, run):
    results = run(nested(patients))
    rows = averages(results)
    assert "only in patients on B" in rows.loc["A", "note"]
    assert "only in patients not on A" in rows.loc["B", "note"]
    assert abs(rows["estimate"] - [0.225, 0]).max() < 0.04
    assert terms(results).loc[[("A", "B"), ("B", "A")], "status"].eq("not_estimable").all()


@pytest.mark.parametrize(
    "settings", [{"method": "published"}, {"drugs": {"A": {}, "B": {"leave_out": ["A"]}}}]
)
def test_leaving_the_nested_drug_out_as_the_paper_did_credits_its_effect_to_the_other(
    patients, run, settings
):
    results = run(nested(patients), **settings)
    assert averages(results).loc["B", "estimate"] > 0.1
    assert terms(results).loc[[("A", "B"), ("B", "A")], "status"].eq("not_estimable").all()


@BOTH_METHODS
def test_the_config_can_name_the_population(patients, run, method):
    table = patients()
    settings = {"method": method, "learners": ["logistic"]}
    asked = run(table, drugs={"A": {"within": {"B": True}}, "B": {}}, **settings)
    assert_same_patients(asked, run(table[table["B"] == 1].drop(columns="B"), **settings), method)


@BOTH_METHODS
def test_drugs_with_the_same_users_are_both_not_estimable(patients, run, method):
    table = patients()
    rows = averages(run(table.assign(TWIN=table["A"]), method=method))
    assert rows["status"].to_dict() == {"A": "not_estimable", "B": "ok", "TWIN": "not_estimable"}


@BOTH_METHODS
def test_below_five_studies_only_studies_with_both_arms_count_and_every_row_says_so(patients, run, method):
    table = patients(4, 400)
    table.loc[table["study"] == "s00", ["A", "cured"]] = 0
    settings = {"method": method, "learners": ["logistic"]}
    results = run(table, ["modification", "further"], **settings)
    for name in ("effect_modification", "average_effects", "within_study", "subgroup_effects"):
        assert results.tables[name]["note"].str.contains("these studies only").all()
    assert_same_patients(results, run(table[table["study"] != "s00"], **settings), method)


def test_a_modifier_aliased_in_one_imputed_set_is_not_pooled_over_the_others(patients):
    table = patients()
    table["copy"] = table["male"].where(table.index % 2 == 0)
    table["male"] = table["male"].where(table.index % 2 == 1)
    config = {
        "study": "study",
        "outcome": {"column": "cured"},
        "drugs": ["A"],
        "covariates": ["male", "copy"],
        "method": "published",  # which prints an interval however far the two sets disagree
    }
    settings = parse_settings(config)
    cohort, question = from_table(table, settings).cohort, settings.question("A")
    male, copy = cohort.covariates
    same = {"male": copy.values[male.missing], "copy": male.values[copy.missing]}
    sets = []
    for draws in ({name: values[::-1] for name, values in same.items()}, same):
        completed = cohort.completed(draws)
        fits = fit_propensity(completed, question), fit_outcomes(completed, [question], ["logistic"])["A"]
        sets.append(estimate("modification", completed, question, *fits, settings.estimate_options(question)))
    statuses = [
        pool("modification", cohort, {question: some})["effect_modification"]["status"]
        for some in (sets[:1], sets)
    ]
    pd.testing.assert_series_equal(statuses[1], statuses[0].where(statuses[0].index != 1, "not_estimable"))
    assert (statuses[0] == "ok").all()


@BOTH_METHODS
@pytest.mark.parametrize("exceptions", [0, 3])
def test_when_everyone_takes_one_of_two_drugs_the_reason_says_so(patients, run, method, exceptions):
    table = patients()
    table["B"] = np.where(table.index < exceptions, table["A"], 1 - table["A"])
    results = run(table, ["modification", "regimens"], method=method)
    assert averages(results)["note"].str.contains("exactly one of").all()
    assert averages(results)["note"].str.contains("comparisons").all()
    assert results.regimen_differences.loc[0, "status"] == "ok"


@pytest.mark.parametrize("each", [1, 4])
def test_mistyped_study_names_leave_one_study_as_estimable_as_it_was(patients, run, each):
    table = patients(1, 400)
    mistyped = table.copy()
    mistyped.loc[: 4 * each - 1, "study"] = np.repeat(["s0O", "so0", "s000", "z00"], each)
    alone, rows = averages(run(table)), averages(run(mistyped))
    assert (rows["status"] == "ok").all()
    assert rows["note"].str.contains("these studies only").all()
    assert (abs(rows["estimate"] - alone["estimate"]) < 0.5 * alone["std_error"]).all()


def test_one_part_may_be_named_alone_and_a_misspelt_one_is_refused(patients, run):
    assert len(run(patients(), "modification").average_effects) == 2
    with pytest.raises(InputError, match='Did you mean "modification"'):
        run(patients(), ["modificaton"])


@pytest.mark.parametrize("population", ["overlap", "everyone"])
@pytest.mark.parametrize("elsewhere", ["imputed", "varies where nobody took the drug"])
def test_a_modifier_that_is_constant_in_every_comparing_study_is_no_finding(
    patients, run, elsewhere, population
):
    table = patients(12, 80)
    number = table["study"].str[1:].astype(int)
    table["male"] = np.where(number < 2, np.nan if elsewhere == "imputed" else table["male"], number % 2)
    if elsewhere != "imputed":
        table.loc[number < 2, "A"] = 0
    table["cured"] = (np.random.default_rng(1).random(len(table)) < 0.2 + 0.6 * table["A"] * (number % 2)) * 1
    results = run(table, ["modification", "further"], analyse=["A"], population=population)
    row = terms(results).loc[("A", "male")]
    assert row["estimate"] > 0.3
    assert "compares whole studies" in row["note"]
    assert np.isnan(row["p_value"]) and not row["significant"]
    assert results.within_study.set_index("term").loc["male", "status"] == "not_estimable"


def test_a_group_whose_users_and_non_users_share_no_study_has_no_estimate(patients, run):
    table = patients(12, 80)
    table["A"] = table["A"].where(table["male"] == 0, (table["study"] < "s06") * 1.0)
    results = run(table, ["modification", "further"], analyse=["A"])
    women, men = (row for _, row in results.subgroup_effects.query("variable == 'male'").iterrows())
    assert women["status"] == "ok"
    for row in (men, terms(results).loc[("A", "male")]):
        assert row["status"] == "not_estimable"
        assert "Only a comparison between studies" in row["note"]


def test_augmented_weighting_gives_no_risk_below_zero(patients, run):
    table = patients(20, 40)
    table["cured"] = (np.random.default_rng(1).random(len(table)) < 0.04) * 1
    rows = run(table, ["further"], estimator="aiptw").study_effects
    assert rows[["risk_treated", "risk_untreated"]].min(axis=None) == 0
