"""The variance between studies, from study-level estimates alone."""

import numpy as np
import pytest
from scipy import stats

from ipd_tmle.inference.pooling import pool_family
from ipd_tmle.inference.random_effects import StudyEvidence
from ipd_tmle.inference.t_interval import as_t_distribution
from ipd_tmle.inference.variance import Estimates

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SIZES = np.array([2576, 1214, 580, 368, 284, 214, 166, 130, 100, 74])
SHARES, VARIANCES = SIZES / SIZES.sum(), 1 / SIZES  # of a difference in risks near a half
OUTCOME_SD = 0.5
SPREADS = np.array([0.001, 0.03, 0.1, 0.5])


def by_matrices(values, design, covariance):
    """The restricted log likelihood of a linear model, as textbooks write it."""
    precision = np.linalg.inv(covariance)
    information = design.T @ precision @ design
    residual = values - design @ np.linalg.solve(information, design.T @ precision @ values)
    sizes = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
    return -(sizes + residual @ precision @ residual) / 2


def assert_same_but_for_a_constant(ours, expected):
    np.testing.assert_allclose(ours - ours[0], np.subtract(expected, expected[0]), atol=1e-8)


def test_the_restricted_likelihood_is_the_matrix_formula_over_the_studies_with_an_estimate():
    estimates = np.random.default_rng(0).normal(0.2, 0.1, 10)
    variances = np.where(np.arange(10) < 8, VARIANCES, np.inf)
    [ours] = StudyEvidence(estimates[:, None], variances[:, None], np.ones(1)).log_likelihoods(SPREADS)
    assert_same_but_for_a_constant(
        ours,
        [by_matrices(estimates[:8], np.ones((8, 1)), np.diag(variances[:8] + tau**2)) for tau in SPREADS],
    )


def test_so_is_a_networks_with_unconnected_arms_and_studies_of_one_arm_or_none():
    gave = [(0, 1), (0, 1, 2), (1, 2), (0, 2), (3, 4), (3, 4), (2,), ()]
    given = np.array([[arm in arms for arm in range(5)] for arms in gave])
    rng = np.random.default_rng(0)
    cells = rng.normal(0, 0.2, given.shape) * given
    variances = np.where(given, rng.uniform(0.001, 0.02, given.shape), np.inf)
    drugs = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 0], [1, 1, 1.0]])
    [ours] = StudyEvidence(cells, variances, np.ones(1), drugs @ drugs.T).log_likelihoods(SPREADS)
    study, arm = np.nonzero(given)
    design = np.hstack([np.eye(7)[study], np.eye(5)[arm][:, [1, 2, 4]]])  # arms 0 and 3 are references
    between = (study[:, None] == study) * (drugs[arm] @ drugs[arm].T)
    assert_same_but_for_a_constant(
        ours,
        [by_matrices(cells[given], design, np.diag(variances[given]) + tau**2 * between) for tau in SPREADS],
    )


@pytest.mark.parametrize("df", [2, 5, 30])
def test_normal_errors_with_an_inverse_chi_squared_variance_are_recognised_as_t(df):
    variances = np.geomspace(1e-4, 1e7, 2000)
    mass = stats.invgamma.pdf(variances, df / 2, scale=df * 0.3**2 / 2) * variances
    found = as_t_distribution(variances[None], mass[None] / mass.sum())
    assert np.ravel(found) == pytest.approx([0.3, df], rel=0.002)


def test_a_known_variance_gives_a_normal_interval():
    scale, df = as_t_distribution(np.full((1, 3), 0.04), np.full((1, 3), 1 / 3))
    assert scale[0] == pytest.approx(0.2, rel=1e-5)
    assert df[0] > 1e5


def draw_family(spreads, rng):
    """An estimate of zero for each spread, which weights the ten studies by their patients."""
    own = rng.normal(0, np.sqrt(VARIANCES[:, None] + spreads**2))
    count, within = len(spreads), np.full(len(spreads), SHARES**2 @ VARIANCES)
    evidence = StudyEvidence(own, np.tile(VARIANCES[:, None], count), np.full(count, SHARES @ SHARES))
    df, shifts = np.full(count, np.inf), np.zeros_like(own)
    return Estimates(SHARES @ own, np.diag(within), df, within, within, shifts, evidence)


def coverage_and_margin(spreads, families):
    """For each member. The margin is a multiple of the one that knowing its spread would give."""
    rng = np.random.default_rng(0)
    pooled = [pool_family([[draw_family(spreads, rng)]], OUTCOME_SD)[0] for _ in range(families)]
    known = 1.96 * np.sqrt(SHARES**2 @ (VARIANCES[:, None] + spreads**2))
    covered = np.mean([abs(one.estimate) < one.margin for one in pooled], axis=0)
    return covered, np.median([one.margin for one in pooled], axis=0) / known


@pytest.mark.parametrize("spread", [0, 0.04, 0.15])
@pytest.mark.parametrize(("members", "families", "widest"), [(1, 400, 1.6), (40, 30, 1.15)])
def test_intervals_cover_alone_and_in_a_family_where_they_are_hardly_wider_than_need_be(
    spread, members, families, widest
):
    covered, margin = coverage_and_margin(np.full(members, spread), families)
    print(f"Coverage {covered.mean():.3f}, relative margin {margin.mean():.2f}")
    assert covered.mean() > 0.95 - 3 * np.sqrt(0.95 * 0.05 / (members * families))
    assert margin.mean() < widest


def test_a_few_members_that_vary_much_are_not_drawn_down_to_the_rest():
    covered, margin = coverage_and_margin(np.repeat([0.15, 0], [4, 16]), 80)
    print(f"Coverage {covered[:4].mean():.3f} and {covered[4:].mean():.3f}, margin {margin[4:].mean():.2f}")
    assert covered[:4].mean() > 0.95 - 3 * np.sqrt(0.95 * 0.05 / 320)
    assert margin[4:].mean() < 1.6


def test_repeats_of_the_same_patients_lend_no_more_than_one_of_them():
    rng = np.random.default_rng(0)
    one, other = (draw_family(np.array([0.05]), rng) for _ in range(2))
    once, repeated = (
        pool_family([[one], [other.take([0] * count)]], OUTCOME_SD, same_patients=True)[0] for count in (1, 9)
    )
    assert repeated.margin == pytest.approx(once.margin)


def test_an_effect_that_varies_more_than_its_family_is_still_covered():
    """Borrowing alone would take the odd drug's spread for that of the fourteen others."""
    rng = np.random.default_rng(0)
    spreads, covered = np.r_[0.06, np.full(14, 0.02)], []
    for _ in range(150):
        family = [[draw_family(spreads, rng)]]
        both = (pool_family(family, OUTCOME_SD, of_effects=choice)[0] for choice in (False, True))
        covered.append([abs(one.estimate[0]) < one.margin[0] for one in both])
    borrowing, hedged = np.mean(covered, axis=0)
    assert hedged > max(borrowing, 0.88)


def test_two_modifiers_that_vary_between_ten_studies_are_covered_with_little_to_borrow():
    rng = np.random.default_rng(0)
    families = [[[draw_family(np.full(2, 0.05), rng)]] for _ in range(600)]
    usual, screened = (
        np.mean(
            [
                abs(one.estimate) < one.margin
                for family in families
                for one in pool_family(family, OUTCOME_SD, screened=choice)
            ]
        )
        for choice in (False, True)
    )
    assert screened > max(usual, 0.95 - 2 * np.sqrt(0.95 * 0.05 / 1200))
