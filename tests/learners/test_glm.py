import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from ipd_tmle.arrays import expit
from ipd_tmle.learners.glm import LINEAR, LOGISTIC, fit_glm, invert


def problem(seed, rows=300, columns=6):
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(rows), rng.normal(size=(rows, columns))])
    outcome = (rng.random(rows) < expit(design @ rng.normal(0, 0.6, columns + 1))).astype(float)
    return design, outcome, rng.uniform(0.2, 3, rows), rng.normal(0, 0.5, rows)


@pytest.mark.parametrize(
    ("family", "reference"), [(LOGISTIC, sm.families.Binomial), (LINEAR, sm.families.Gaussian)]
)
def test_weights_and_offsets_agree_with_statsmodels(family, reference):
    design, outcome, weight, offset = problem(1)
    fit = fit_glm(design, outcome, family=family, weight=weight, offset=offset, tolerance=1e-18)
    expected = sm.GLM(outcome, design, reference(), offset=offset, var_weights=weight).fit(tol=1e-12)
    assert fit.converged
    np.testing.assert_allclose(fit.coefficients, expected.params, atol=1e-7)
    assert 2 * fit.loss == pytest.approx(expected.deviance)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 10**6), st.floats(0.1, 40), st.floats(0, 10))
def test_a_penalised_fit_meets_its_optimality_conditions(seed, lasso, ridge):
    design, outcome, weight, offset = problem(seed)
    fit = fit_glm(design, outcome, weight=weight, offset=offset, lasso=lasso, ridge=ridge, tolerance=1e-15)
    residual = outcome - expit(design @ fit.coefficients + offset)
    score, active = design.T @ (weight * residual) - ridge * fit.coefficients, abs(fit.coefficients) > 1e-12
    np.testing.assert_allclose(score[active], lasso * np.sign(fit.coefficients[active]), atol=1e-3)
    assert np.all(abs(score[~active]) <= lasso + 1e-3)


def test_a_bad_start_and_a_wrong_hessian_change_nothing():
    design, outcome, *_ = problem(2)
    for scale in (1e-2, 1e4):
        misled = fit_glm(design, outcome, start=np.full(7, 4.0), hessian=scale * np.eye(7))
        np.testing.assert_allclose(misled.coefficients, fit_glm(design, outcome).coefficients, atol=1e-3)


def test_aliased_columns_share_their_coefficient():
    design, outcome, *_ = problem(3)
    once, twice = fit_glm(design, outcome), fit_glm(np.column_stack([design, design[:, 1]]), outcome)
    np.testing.assert_allclose(twice.coefficients[[1, -1]], once.coefficients[1] / 2, atol=1e-4)


@pytest.mark.parametrize("size", [1, 65, 301])
def test_the_inverse_by_halves_is_numpys_even_where_columns_are_aliased(size):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, size))
    x[:, -1] = x[:, 0]
    matrix = x.T @ x + 0.04 * np.eye(size)
    np.testing.assert_allclose(invert(matrix), np.linalg.inv(matrix), rtol=1e-6, atol=1e-10)
