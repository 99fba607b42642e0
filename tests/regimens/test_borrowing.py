"""Regimens borrow from one model of them all, and follow the outcome's direction."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from estimation_support import settings_for

from ipd_tmle.analysis import analyse_cohort
from ipd_tmle.estimation.calibrated.design import flexible_design
from ipd_tmle.estimation.regimens.selection import number_regimens
from ipd_tmle.regimens.model import RegimenModel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
EFFECTS = np.array([0.1, 0.05, 0, -0.05, 0, 0])


def tables(cohort, **changes):
    return analyse_cohort(cohort, settings_for(cohort, **changes), ["regimens"])


def six_drugs(make_cohort, *, departure=0.0, noise=0.3):
    """Each drug is given at random, so each of 64 regimens has about 60 patients. A+B alone may depart."""
    rng = np.random.default_rng(0)
    study, taken = np.repeat(np.arange(10), 400), rng.random((4000, 6)) < 0.5
    outcome = taken @ EFFECTS + departure * (taken == [1, 1, 0, 0, 0, 0]).all(axis=1)
    return make_cohort(study, taken, outcome + rng.normal(size=10)[study] + rng.normal(0, noise, 4000))


def true_effect(regimens):
    return regimens.map(lambda name: EFFECTS @ [drug in name for drug in "ABCDEF"])


def test_borrowing_cuts_the_error_of_rare_regimens_by_a_quarter_and_covers_the_truth(make_cohort):
    rows = tables(six_drugs(make_cohort), top=16).regimen_differences
    truth = true_effect(rows["first"]) - true_effect(rows["second"])
    assert np.linalg.norm(rows["estimate"] - truth) < 0.75 * np.linalg.norm(rows["own_estimate"] - truth)
    assert truth.between(rows["ci_low"], rows["ci_high"]).mean() > 0.9
    assert (rows["std_error"] < rows["own_std_error"]).all()


def test_a_regimen_that_plainly_departs_from_its_drugs_keeps_its_own_estimate(make_cohort):
    cohort = six_drugs(make_cohort, departure=-0.5, noise=0.1)
    row = tables(cohort, compare=[["A", "B"], ["A"]]).regimen_differences.iloc[0]
    assert row["estimate"] == pytest.approx(0.05 - 0.5, abs=0.04)
    assert row["own_ci_low"] < row["estimate"] < row["own_ci_high"]


def test_death_and_survival_give_the_same_ranks(confounded):
    survival = confounded(each=100)[0]
    death = replace(survival, outcome=1 - survival.outcome, better="lower")
    one, other = tables(survival), tables(death)
    ranking = one.regimen_ranking
    assert ranking.loc[0, "regimen"] == "A+B"
    pd.testing.assert_frame_equal(
        ranking.assign(estimate=1 - ranking["estimate"]), other.regimen_ranking, atol=1e-3
    )
    np.testing.assert_allclose(
        one.regimen_differences["estimate"], -other.regimen_differences["estimate"], atol=1e-6
    )


def test_outcomes_missing_at_random_leave_the_means_right(confounded):
    cohort, truth = confounded()
    severe = cohort.covariates[0].values > 0
    lost = np.random.default_rng(1).random(3000) < 0.6 * (severe & cohort.takes("A"))
    rows = tables(replace(cohort, outcome=np.where(lost, np.nan, cohort.outcome))).regimens
    assert (abs(rows["estimate"] - rows["regimen"].map(truth)) < 3 * rows["std_error"]).all()
    assert rows["std_error"].max() < 0.04


@pytest.mark.parametrize(("effect", "failures_lost", "fragile"), [(0.0, 0.55, True), (0.3, 0.03, False)])
def test_a_difference_that_unrecorded_failures_could_make_is_fragile(
    make_cohort, effect, failures_lost, fragile
):
    rng = np.random.default_rng(0)
    study, taken = np.repeat(np.arange(12), 250), rng.random(3000) < 0.5
    success = rng.random(3000) < 0.5 + effect * taken
    lost = taken & ~success & (rng.random(3000) < failures_lost)
    cohort = replace(make_cohort(study, taken[:, None], success), outcome=np.where(lost, np.nan, success))
    row = tables(cohort).regimen_differences.iloc[0]
    assert row["significant"]
    assert row["fragile"] == fragile == ("fragile" in row["note"])


def test_adding_or_swapping_one_drug_is_the_difference_of_two_supported_regimens(make_cohort):
    results = tables(six_drugs(make_cohort))
    means, changes = results.supported_regimens.set_index("regimen"), results.regimen_changes
    listed = results.regimens.set_index("regimen")
    pd.testing.assert_frame_equal(
        means.loc[listed.index, ["estimate", "ci_low"]], listed[["estimate", "ci_low"]]
    )
    np.testing.assert_allclose(
        changes["estimate"],
        changes["becomes"].map(means["estimate"]) - changes["regimen"].map(means["estimate"]),
    )
    truth = true_effect(changes["added"]) - true_effect(changes["dropped"])
    np.testing.assert_allclose(
        truth, true_effect(changes["becomes"]) - true_effect(changes["regimen"]), atol=1e-9
    )
    assert truth.between(changes["ci_low"], changes["ci_high"]).mean() > 0.9
    assert not changes[["regimen", "becomes"]].apply(frozenset, axis=1).duplicated().any()
    assert set(changes["dropped"] == "") == {True, False}


def test_a_regimen_that_few_studies_gave_or_that_none_connects_is_not_supported(make_cohort):
    """Eight studies give A or B, and two of them also A+B. Five others give C or D."""
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(13), 100)
    taken = np.eye(4)[2 * (study >= 8) + rng.integers(2, size=1300)]
    taken[:200:3, :2] = 1
    results = tables(make_cohort(study, taken, rng.random(1300) < 0.5))
    assert set(results.supported_regimens["regimen"]) == {"A", "B"}


def test_a_patients_gain_is_the_difference_of_the_models_terms_on_the_two_regimens(confounded):
    cohort = confounded(each=50)[0]
    design = flexible_design(cohort, cohort.drugs, cohort.outcome, with_effects=True)
    regimens = np.unique(cohort.taken, axis=0)
    coefficients = np.random.default_rng(0).normal(size=len(design.groups) + 4)
    model = RegimenModel(cohort, design, regimens, SimpleNamespace(coefficients=coefficients))
    for patient in range(5):
        terms = model.mean_terms(np.vstack([regimens, cohort.taken[patient]]), np.arange(600) == patient)
        np.testing.assert_allclose(
            model.gains(regimens)[patient], (terms[:-1] - terms[-1]) @ coefficients, atol=1e-9
        )


def test_a_new_drug_is_not_credited_with_the_better_outcomes_of_its_time(make_cohort):
    """B does nothing. It came halfway through each study, when every patient began to do 0.3 better."""
    rng = np.random.default_rng(0)
    study, late = np.repeat(np.arange(10), 400), np.arange(4000) % 2 == 0
    taken = np.column_stack([rng.random(4000) < 0.5, late & (rng.random(4000) < 0.5)])
    cohort = make_cohort(study, taken, rng.random(4000) < 0.4 + 0.3 * late)
    results = tables(replace(cohort, too_early=np.outer(~late, [False, True])), compare=[["A", "B"], ["A"]])
    row = results.regimen_differences.iloc[0]
    assert abs(row["estimate"]) < 2.5 * row["std_error"] < 0.1
    assert abs(row["own_estimate"]) < 2.5 * row["own_std_error"] < 0.1
    assert results.regimens["share_unavailable"].tolist() == [0.5, 0]


def test_the_contrasts_are_the_same_however_they_are_batched(make_cohort, monkeypatch):
    cohort = six_drugs(make_cohort)
    whole = tables(cohort).regimen_differences
    monkeypatch.setattr("ipd_tmle.regimens.borrowed.CONTRASTS_AT_ONCE", 7)
    pd.testing.assert_frame_equal(tables(cohort).regimen_differences, whole)


def test_regimens_are_numbered_in_the_order_of_their_drugs_however_many_there_are():
    rng = np.random.default_rng(0)
    taken = (rng.random((50, 100)) < 0.5)[rng.integers(50, size=400)]
    taken[::2, :90] = False  # these differ only in the last drugs
    np.testing.assert_array_equal(number_regimens(taken), np.unique(taken, axis=0, return_inverse=True)[1])
