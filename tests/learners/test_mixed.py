from dataclasses import replace

import numpy as np
import pytest
from estimation_support import design_of
from scipy.special import expit

from ipd_tmle.learners.glm import LOGISTIC, Family
from ipd_tmle.learners.mixed import fit_mixed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def draw(studies, size, logistic=True):
    """Three columns matter, and ten do not."""
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(studies), size)
    x = rng.normal(size=(len(study), 13))
    signal = x[:, :3] @ [0.8, -0.6, 0.5] + rng.normal(0, 0.8, studies)[study]
    outcome = (rng.random(len(x)) < expit(signal)) * 1.0 if logistic else rng.normal(signal)
    return replace(design_of(x, study), groups=("signal",) * 3 + ("noise",) * 10), outcome


@pytest.mark.parametrize("logistic", [True, False])
def test_held_out_predictions_are_those_of_refits_without_the_patient(logistic):
    """A refit also estimates the variances again, which the shortcut does not."""
    (design, outcome), family = draw(20, 15, logistic), Family(logistic=logistic)
    fit, some = fit_mixed(design, outcome, family), np.arange(0, 300, 7)
    others = (np.arange(300) != patient for patient in some)
    refits = (fit_mixed(design.rows(rows), outcome[rows], family) for rows in others)
    exact = np.array([refit.predict(design)[patient] for refit, patient in zip(refits, some, strict=True)])
    held_out, own = (np.linalg.norm(one[some] - exact) for one in (fit.held_out(design), fit.predict(design)))
    print(f"The shortcut leaves {held_out / own:.1%} of the gap between the full fit and the refits")
    assert held_out < 0.2 * own


def test_a_group_that_explains_nothing_is_shrunk_and_one_that_does_is_kept():
    design, outcome = draw(20, 150)
    slopes = fit_mixed(design, outcome, LOGISTIC).coefficients[1:]
    unshrunk = fit_mixed(replace(design, groups=("all",) * 13), outcome, LOGISTIC).coefficients[1:]
    assert slopes[:3] == pytest.approx([0.8, -0.6, 0.5], abs=0.15)
    assert np.linalg.norm(slopes[3:]) < 0.5 * np.linalg.norm(unshrunk[3:])


def test_free_intercepts_give_each_small_study_its_own_total_and_shrunken_ones_do_not():
    design, outcome = draw(100, 8)
    totals = np.bincount(design.study, outcome)
    free, shrunken = (
        np.bincount(design.study, fit_mixed(design, outcome, LOGISTIC, shrink_intercepts=one).predict(design))
        for one in (False, True)
    )
    assert abs(free - totals).max() < 0.05 < 1 < abs(shrunken - totals).max()


def test_products_and_pieces_give_the_fit_of_the_matrix_written_out(monkeypatch):
    design, outcome = draw(6, 50)
    design = replace(design, groups=(*design.groups, "product", "product"), products=((0, 1), (2, 5)))
    x = np.column_stack([design.columns, design.columns[:, [0, 2]] * design.columns[:, [1, 5]]])
    written_out = replace(design_of(x, design.study), groups=design.groups)
    expected = fit_mixed(written_out, outcome, LOGISTIC).held_out(written_out)
    monkeypatch.setattr("ipd_tmle.cohort.design.CELLS_AT_ONCE", 16 * 37)  # pieces that cut through studies
    np.testing.assert_allclose(fit_mixed(design, outcome, LOGISTIC).held_out(design), expected, atol=1e-6)


def test_an_outcome_that_a_column_separates_gets_finite_coefficients():
    design, _ = draw(5, 40)
    outcome = (design.columns[:, 0] > 0) * 1.0
    fit = fit_mixed(design, outcome, LOGISTIC, shrink_intercepts=False)
    assert abs(fit.coefficients).max() < 50
    assert np.mean((fit.held_out(design) > 0.5) == outcome) > 0.9
