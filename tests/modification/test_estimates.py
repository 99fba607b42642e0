import numpy as np
import pandas as pd
import pytest

PAPER = ["lasso", "forward", "stepwise"]


def terms(results, drug="A"):
    return results.effect_modification.set_index(["drug", "term"]).loc[drug]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"learners": PAPER},
        {"learners": PAPER, "method": "published"},
        {"estimator": "aiptw"},
        {"learners": ["mean"]},
    ],
    ids=["default", "named learners", "published", "aiptw", "only g is right"],
)
def test_known_effects_come_back_from_confounded_data(patients, run, settings):
    results = run(patients(20, 600), **settings)
    rows, average = terms(results), results.average_effects.iloc[0]
    truth = pd.Series({"intercept": 0.1, "age": 0, "male": 0.25, "smoker": 0, "B": 0})
    assert (abs(rows["estimate"] - truth) < 3.5 * rows["std_error"]).all()
    assert rows["std_error"].max() < 0.03
    assert rows.loc["male", "significant"]
    assert np.isnan(rows.loc["intercept", "p_adjusted"])
    assert average["estimate"] == pytest.approx(0.225, abs=0.03)
    assert abs(average["crude_difference"] - 0.225) > 3.5 * average["std_error"]
    assert average["risk_treated"] - average["risk_untreated"] == pytest.approx(average["estimate"])


def test_a_continuous_outcome_keeps_its_units(patients, run):
    table = patients()
    table["cured"] += np.random.default_rng(1).normal(0, 0.2, len(table))
    outcome = {"column": "cured", "type": "continuous"}
    one = run(table, outcome=outcome, learners=PAPER)
    other = run(table.assign(cured=50 + 10 * table["cured"]), outcome=outcome, learners=PAPER)
    columns = ["estimate", "std_error", "ci_low"]
    np.testing.assert_allclose(10 * terms(one)[columns], terms(other)[columns], atol=1e-6)
    np.testing.assert_allclose(
        50 + 10 * one.average_effects["risk_treated"], other.average_effects["risk_treated"]
    )
    assert abs(terms(one).loc["male", "estimate"] - 0.25) < 3 * terms(one).loc["male", "std_error"]


def test_swapping_success_and_failure_flips_every_sign(patients, run):
    table = patients()
    one, other = terms(run(table)), terms(run(table.assign(cured=1 - table["cured"])))
    np.testing.assert_allclose(one["estimate"], -other["estimate"], atol=1e-5)
    np.testing.assert_allclose(one["std_error"], other["std_error"], atol=1e-5)


@pytest.mark.parametrize("method", ["calibrated", "published"])
def test_the_order_of_rows_columns_and_config_entries_changes_nothing(patients, run, method):
    table = patients(8, 100)
    table.loc[::7, "smoker"] = np.nan
    table["C"] = (table.index % 3 == 0) * (table["study"] < "s05") * 1.0
    table.loc[table["study"] >= "s05", "B"] = 0  # B and C now have aliased availability
    one = run(table, method=method, imputations=2)
    shuffled = table.sample(frac=1, random_state=0).iloc[:, ::-1]
    other = run(shuffled, method=method, imputations=2, covariates=["smoker", "male", "age"])
    for drug in "ABC":
        columns = ["estimate", "std_error", "p_adjusted"]
        pd.testing.assert_frame_equal(
            terms(one, drug)[columns], terms(other, drug)[columns], check_like=True, atol=1e-6
        )


def test_with_nothing_missing_there_is_one_fit_and_with_gaps_each_term_has_its_own_share(patients, run):
    table = patients()
    complete = terms(run(table, imputations=20))
    assert (complete["mc_error"] == 0).all()
    assert np.isfinite(complete[["ci_low", "ci_high", "df"]]).all(axis=None)
    table.loc[table.index % 2 == 0, "male"] = np.nan
    gaps = terms(run(table, imputations=10))
    assert gaps.loc["male", "fmi"] > 0.2 > gaps.loc["B", "fmi"]
    assert gaps.loc["male", "df"] < gaps.loc["B", "df"]


def test_the_study_that_moves_an_estimate_most_is_named(patients, run):
    table = patients()
    odd = table["study"] == "s03"
    table.loc[odd, "cured"] = 1 - table.loc[odd, "A"]
    results, without = run(table), run(table[~odd]).average_effects.iloc[0]
    average = results.average_effects.iloc[0]
    assert average["influential_study"] == "s03"
    assert average["estimate"] + average["influential_shift"] == pytest.approx(without["estimate"], abs=0.01)
    listed = results.leave_one_out.set_index(["drug", "term", "study"])["estimate"]
    assert listed["A", "average", "s03"] == pytest.approx(average["estimate"] + average["influential_shift"])


def test_weights_balance_the_confounders_and_a_bound_reaches_them(patients, run):
    results, bounded = run(patients()), run(patients(), propensity_bound=0.3)
    age = results.balance.set_index(["drug", "variable"]).loc[("A", "age")]
    assert abs(age["after"]) < 0.1 < 0.5 < age["before"]
    summary = results.propensity_summary.iloc[0]
    assert summary["mean"] == pytest.approx(summary["share_treated"], abs=1e-3)
    assert summary["share_truncated"] < 0.01 < 0.2 < bounded.propensity_summary.iloc[0]["share_truncated"]


def test_published_counts_no_truncation_where_every_study_has_the_drug(patients, run):
    results = run(patients(), method="published")
    assert results.propensity_summary[["bound", "share_truncated"]].to_numpy().tolist() == [[0.001, 0]] * 2
    assert (results.average_effects["note"] == "").all()
