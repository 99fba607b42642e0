"""The regression with shrunken terms, against plain least squares and against its own loadings."""

import numpy as np
import pytest

from ipd_tmle.inference.sparse_regression import fit_sparse

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
GROUPS = ["drug"] * 3 + ["pair"] * 30


def draw(*, between=0.0, large=0.0):
    """Thirty studies of unequal size, three treatments, and thirty other terms of which the first matters."""
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(30), np.tile([40, 60, 500], 10))
    terms = (rng.random((len(study), 33)) < 0.5) * 1.0
    effects = np.array([0.1, 0, -0.1]) + between * rng.normal(size=(30, 3))
    effects[2::3, 0] += large
    outcome = rng.normal(size=30)[study] + (effects[study] * terms[:, :3]).sum(axis=1) + 0.1 * terms[:, 3]
    return terms, outcome + rng.normal(0, 0.2, len(study)), rng.uniform(0.5, 1.5, len(study)), study


def test_with_nothing_to_shrink_it_is_weighted_least_squares_with_study_intercepts():
    terms, outcome, weight, study = draw(between=0.1)
    fit = fit_sparse([terms[:, :3]], GROUPS[:3], outcome, weight, study, studies_vary=True)
    solver = np.linalg.pinv(np.hstack([terms[:, :3], np.eye(30)[study]]) * np.sqrt(weight)[:, None])
    loadings = solver[:3] * np.sqrt(weight)
    np.testing.assert_allclose(fit.coefficients, loadings @ outcome, atol=1e-6)
    np.testing.assert_allclose(fit.contrasts(np.eye(3)).loadings.T, loadings, atol=1e-8)


def test_idle_terms_are_shrunk_away_and_one_that_matters_is_not():
    terms, outcome, weight, study = draw()
    shrunk = fit_sparse([terms], GROUPS, outcome, weight, study, studies_vary=True).coefficients
    plain = np.linalg.lstsq(np.hstack([terms, np.eye(30)[study]]), outcome)[0][:33]
    assert np.linalg.norm(shrunk[4:]) < 0.4 * np.linalg.norm(plain[4:])
    assert shrunk[3] == pytest.approx(plain[3], rel=0.05)


@pytest.mark.parametrize("between", [0.0, 0.1])
def test_the_spread_between_studies_is_recovered(between):
    terms, *rest = draw(between=between)
    fit = fit_sparse([terms], GROUPS, *rest, studies_vary=True)
    assert fit.spread_posterior @ fit.spreads == pytest.approx(between, abs=0.02)
    assert fit.noise == pytest.approx(0.2**2, rel=0.06)


def test_a_large_study_counts_by_its_patients_however_much_studies_differ():
    terms, *rest = draw(large=0.3)
    fit = fit_sparse([terms], GROUPS, *rest, studies_vary=True)
    assert fit.coefficients[0] == pytest.approx(0.1 + 0.3 * 500 / 600, abs=0.02)
    shares = np.tile([40, 60, 500], 10) / 6000
    by_study = fit.contrasts(np.eye(33)[:1]).study_loadings
    assert np.sum(by_study**2) == pytest.approx(shares @ shares, rel=0.05)
