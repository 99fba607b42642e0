import numpy as np
import pandas as pd
import pytest

BOTH = ("modification", "further")
PUBLISHED = {"method": "published", "learners": ["logistic"]}


def redraw(table, risk, seed=1):
    return table.assign(cured=(np.random.default_rng(seed).random(len(table)) < risk) * 1.0)


def by_prevalence(patients):
    table = patients(30, 400)
    prevalence = np.repeat(np.linspace(0.05, 0.95, 30), 400)
    return table.assign(male=(np.random.default_rng(2).random(len(table)) < prevalence) * 1.0), prevalence


def of_men(results):
    return (t.set_index("term").loc["male"] for t in (results.effect_modification, results.within_study))


def test_an_effect_that_follows_the_study_misleads_only_the_published_coefficient(patients, run):
    table, prevalence = by_prevalence(patients)
    table = redraw(table, 0.2 + 0.6 * table["A"] * prevalence)
    default, default_within = of_men(run(table, BOTH, analyse=["A"]))
    published, published_within = of_men(run(table, BOTH, analyse=["A"], **PUBLISHED))
    assert published["ci_low"] > 0
    assert published_within["pooled_estimate"] == pytest.approx(published["estimate"])
    assert default_within["estimate"] == pytest.approx(default["estimate"])
    for within in (default_within, published_within):
        assert within["ci_low"] < 0 < within["ci_high"]
        assert within["pooled_estimate"] > 0.1
        assert within["difference_p_value"] < 0.01


def test_an_effect_that_follows_the_patient_is_found_by_both(patients, run):
    table, _ = by_prevalence(patients)
    results = run(redraw(table, 0.2 + 0.3 * table["A"] * table["male"]), BOTH, analyse=["A"])
    within = results.within_study.set_index("term").loc["male"]
    assert within["significant"]
    assert within[["estimate", "pooled_estimate"]].tolist() == pytest.approx([0.3, 0.3], abs=0.06)


def test_studies_that_differ_in_both_use_and_risk_confound_only_the_published_main_table(patients, run):
    table, kind = patients(20, 300), np.repeat(np.linspace(-1, 1, 20), 300)
    table["A"] = (np.random.default_rng(3).random(6000) < 0.5 + 0.35 * kind) * 1.0
    table = redraw(table, 0.5 + kind * (0.1 + 0.3 * table["male"]))
    default = run(table, analyse=["A"]).effect_modification
    assert (abs(default["estimate"]) < 3 * default["std_error"]).all()
    results = run(table, BOTH, analyse=["A"], **PUBLISHED)
    within = results.within_study.set_index("term").loc[["intercept", "male"]]
    assert (abs(within["estimate"]) < 3 * within["std_error"]).all()
    assert (within["difference_p_value"] < 0.01).all()
    assert within["pooled_estimate"].iloc[0] == pytest.approx(results.average_effects.loc[0, "estimate"])


def test_a_study_where_the_modifier_was_wholly_imputed_adds_nothing_to_it(patients, run):
    table = patients()
    table.loc[table["study"] > "s01", "male"] = np.nan
    for row in of_men(run(table, BOTH, analyse=["A"], imputations=2)):
        assert row["status"] == "not_estimable"
    table = patients()
    table.loc[table["study"] > "s05", "male"] = np.nan
    pooled, within = of_men(run(table, BOTH, analyse=["A"], imputations=10, **PUBLISHED))
    default, _ = of_men(run(table, BOTH, analyse=["A"]))
    assert max(default["fmi"], within["fmi"]) < 0.02 < 0.2 < pooled["fmi"]


def test_subgroup_effects_average_to_the_whole_and_benefit_despite_resistance_is_flagged(patients, run):
    table = patients(20, 500)
    table["dst"] = np.resize([1, 0, np.nan], len(table))
    results = run(table, BOTH, drugs={"A": {"resistance": "dst"}, "B": {"resistance": "dst"}})
    rows = results.subgroup_effects
    by_sex = rows[(rows["drug"] == "A") & (rows["variable"] == "male")]
    assert by_sex["estimate"].tolist() == pytest.approx([0.1, 0.35], abs=0.045)
    whole = by_sex["estimate"] @ [1 - table["male"].mean(), table["male"].mean()]
    assert whole == pytest.approx(results.average_effects.loc[0, "estimate"], abs=0.002)
    assert set(rows.loc[rows["variable"] == "resistance", "level"]) == {
        "susceptible",
        "resistant",
        "untested",
    }
    assert rows.loc[rows["warning"] != "", ["drug", "level"]].to_numpy().tolist() == [["A", "resistant"]]


def test_study_effects_and_their_spread_are_recovered(patients, run):
    table, effects = patients(15, 800), np.linspace(-0.2, 0.4, 15)
    table.loc[table["study"] == "s07", "A"] = 0
    results = run(redraw(table, 0.5 - 0.2 * table["smoker"] + table["A"] * np.repeat(effects, 800)), BOTH)
    rows, effects = results.study_effects.query("drug == 'A'"), np.delete(effects, 7)
    assert "s07" not in set(rows["study"])
    assert (abs(rows["estimate"] - effects) < 3.5 * rows["std_error"]).all()
    varied, constant = (row for _, row in results.heterogeneity.iterrows())
    assert varied["between_study_sd"] == pytest.approx(effects.std(ddof=1), rel=0.15)
    assert varied["prediction_low"] < -0.2 < 0.4 < varied["prediction_high"]
    assert constant["between_study_sd"] < 0.04


@pytest.mark.parametrize("studies", [3, 20])
def test_a_pairs_four_risks_and_interaction_are_recovered(patients, run, studies):
    table = patients(studies, 16000 // studies)
    risk = 0.4 - 0.3 * (table["smoker"] - 0.4) + 0.1 * table["A"] + 0.2 * table["A"] * table["B"]
    rows = run(redraw(table, risk), ["further"], pairs=[["A", "B"]], analyse=["A"]).pair_effects
    assert (abs(rows["estimate"] - [0.4, 0.5, 0.4, 0.7, 0.2]) < 3.5 * rows["std_error"]).all()
    assert rows["std_error"].max() < 0.025


def test_a_pair_with_an_empty_cell_is_not_estimable(patients, run):
    table = patients()
    rows = run(table.assign(B=table["B"] * table["A"]), ["further"], pairs=[["A", "B"]]).pair_effects
    assert (rows["status"] == "not_estimable").all()
    assert "off A and on B" in rows.loc[0, "note"]


def test_aspirin_and_heparin_do_not_interact(real_data, run):
    heparin = {"column": "RXHEP", "taken": ["L", "M", "H"], "not_taken": ["N"]}
    rows = run(
        pd.read_csv(real_data("ist/ist.csv"), encoding="latin-1", low_memory=False),
        ["further"],
        study="COUNTRY",
        outcome={"column": "OCCODE", "success": [3, 4], "failure": [1, 2], "missing": [0, 9]},
        drugs={"aspirin": {"column": "RXASP"}, "heparin": heparin},
        covariates=["AGE", "SEX", "RCONSC"],
        pairs=[["aspirin", "heparin"]],
    ).pair_effects.set_index("quantity")
    assert rows.loc["interaction", "ci_low"] < 0 < rows.loc["interaction", "ci_high"]
    assert rows.loc["interaction", "std_error"] < 0.02
