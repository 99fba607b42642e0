import numpy as np
import pytest
import statsmodels.api as sm
from estimation_support import arm_of
from scipy.special import expit, logit

from ipd_tmle.inference.projection import project
from ipd_tmle.inference.targeting import target_arm
from ipd_tmle.inference.variance import with_variance


def data(seed=0, studies=12):
    rng = np.random.default_rng(seed)
    study = np.repeat(np.arange(studies), rng.integers(40, 300, studies))
    n = len(study)
    v = np.column_stack([np.ones(n), rng.normal(size=n), rng.random(n) < 0.3])
    g = expit(0.5 * v[:, 1] - v[:, 2])
    a = rng.random(n) < g
    y = (rng.random(n) < expit(v[:, 1] + a * (0.5 - v[:, 2]) + rng.normal(0, 0.3, studies)[study])) * 1.0
    return study, v, g, a, y, expit(0.4 * v[:, 1] + 0.2), expit(rng.normal(0, 0.3, n))


def ours(study, v, g, a, y, q1, q0, estimator="tmle"):
    arms = arm_of(q1, a / g), arm_of(q0, ~a / (1 - g))
    treated, untreated = (project(target_arm(arm, y, v, study, estimator), v) for arm in arms)
    return treated - untreated


def plain(study, v, g, a, y, q1, q0, estimator="tmle"):
    """Sections 3.2 to 3.4 of the paper, written out with no shared code."""

    def update(q, weight):
        fit = sm.GLM(y, v, sm.families.Binomial(), offset=logit(q), var_weights=weight).fit(tol=1e-13)
        return expit(logit(q) + v @ fit.params)

    if estimator == "tmle":
        q1, q0 = update(q1, a / g), update(q0, ~a / (1 - g))
    correction = a / g * (y - q1) - ~a / (1 - g) * (y - q0)
    beta = np.linalg.lstsq(v, q1 - q0 + correction * (estimator == "aiptw"))[0]
    influence = (correction + q1 - q0 - v @ beta)[:, None] * v @ np.linalg.inv(v.T @ v / len(y))
    totals = np.array([influence[study == j].sum(axis=0) for j in set(study)])
    return beta, totals.T @ totals / len(y) ** 2, influence.T @ influence / len(y) ** 2


@pytest.mark.parametrize("estimator", ["tmle", "aiptw"])
@pytest.mark.parametrize("seed", range(3))
def test_a_plain_implementation_agrees_and_the_influence_function_has_mean_zero(seed, estimator):
    linearised = ours(*data(seed), estimator)
    beta, clustered, unclustered = plain(*data(seed), estimator)
    estimates = with_variance(linearised, "sandwich")
    np.testing.assert_allclose(estimates.estimate, beta, atol=1e-7)
    np.testing.assert_allclose(estimates.covariance, clustered, rtol=1e-6, atol=1e-11)
    np.testing.assert_allclose(estimates.unclustered, unclustered.diagonal(), rtol=1e-6)
    np.testing.assert_allclose(linearised.influence.sum(axis=0), 0, atol=1e-8)


@pytest.mark.parametrize(("estimator", "tolerance"), [("tmle", 0.03), ("aiptw", 1e-3)])
def test_shifts_are_what_refitting_without_each_study_gives(estimator, tolerance):
    arrays = data()
    linearised = ours(*arrays, estimator)
    refitted = np.array([plain(*(x[arrays[0] != j] for x in arrays), estimator)[0] for j in range(12)])
    exact = refitted - linearised.estimate
    assert abs(linearised.shifts - exact).max() < tolerance * abs(exact).max()


def test_noise_is_the_derivative_of_the_estimate_in_each_outcome():
    study, v, g, a, y, q1, _ = data()
    arm, patient = arm_of(q1, a / g), np.flatnonzero(a & (y == 0))[0]
    targeted = target_arm(arm, y, v, study)
    nudged = project(target_arm(arm, y + 0.01 * (np.arange(len(y)) == patient), v, study), v)
    before = project(targeted, v)
    np.testing.assert_allclose(
        (nudged.estimate - before.estimate) / 0.01,
        before.noise[patient] / targeted.deviation[patient],
        rtol=0.01,
    )


def test_overlapping_groups_have_the_means_that_each_has_alone():
    study, v, g, a, y, q1, _ = data()
    targeted, groups = target_arm(arm_of(q1, a / g), y, v, study), v[:, [0, 2]]
    together = project(targeted, groups, separately=True)
    for k in range(2):
        for joint, alone in zip(together.parts, project(targeted, groups[:, [k]]).parts, strict=True):
            np.testing.assert_allclose(joint[..., k], alone[..., 0], atol=1e-9)


def test_three_patients_all_cured_leave_the_tilt_bounded_and_the_interval_wide():
    study, v, g, a, y, q1, _ = data()
    cell = np.flatnonzero(a)[:3]
    v[:, 2], y[cell] = np.isin(np.arange(len(y)), [*cell, *np.flatnonzero(~a)[:200]]), 1
    targeted = target_arm(arm_of(q1, a / g), y, v, study)
    assert targeted.solved
    assert np.all(targeted.values < 1)
    assert with_variance(project(targeted, v), "jackknife").covariance[2, 2] > 0.1**2


@pytest.mark.parametrize("rule", ["jackknife", "unclustered"])
def test_fifteen_users_who_all_succeed_never_give_an_interval_of_zero_width(rule):
    study, ones, users = np.repeat(np.arange(5), 60), np.ones((300, 1)), np.arange(300) % 20 == 0
    targeted = target_arm(arm_of(np.full(300, 0.99), users * 20.0), users * 1.0, ones, study)
    assert np.sqrt(with_variance(project(targeted, ones), rule).covariance[0, 0]) > 0.04


@pytest.mark.parametrize("estimator", ["tmle", "aiptw"])
@pytest.mark.parametrize("separately", [False, True])
def test_projecting_a_difference_is_subtracting_the_arms_projections(estimator, separately):
    study, v, g, a, y, q1, q0 = data()
    arms = arm_of(q1, a / g), arm_of(q0, ~a / (1 - g))
    treated, untreated = (target_arm(arm, y, v, study, estimator) for arm in arms)
    design = v[:, [0, 2]] if separately else v
    first, second = (project(arm, design, separately=separately) for arm in (treated, untreated))
    together, apart = project(treated, design, less=untreated, separately=separately), first - second
    for one, other in zip((together.shares, *together.parts), (apart.shares, *apart.parts), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-12)
    if separately:
        np.testing.assert_allclose(treated.means_in(design), first.estimate)


def test_case_mix_adds_the_variance_of_the_mean_of_the_studies_predicted_effects():
    """Twenty equal studies, in which a tenth to nine tenths of patients have a trait that adds 0.4."""
    rng = np.random.default_rng(0)
    study, ones = np.repeat(np.arange(20), 500), np.ones((10_000, 1))
    trait = rng.random(10_000) < np.linspace(0.1, 0.9, 20)[study]
    a = rng.random(10_000) < 0.5
    y = (rng.random(10_000) < 0.3 + 0.4 * trait * a) * 1.0
    variances = []
    for order in (np.arange(10_000), rng.permutation(10_000)):  # the second gives all studies one case mix
        arms = arm_of(0.3 + 0.4 * trait[order], 2.0 * a[order]), arm_of(0.3 * ones[:, 0], 2.0 * ~a[order])
        treated, untreated = (target_arm(arm, y[order], ones, study) for arm in arms)
        variances.append(with_variance(project(treated, ones, less=untreated), "random_effects").covariance)
    expected = np.var(0.4 * np.bincount(study, trait) / 500, ddof=1) / 20
    assert (variances[0] - variances[1]).item() == pytest.approx(expected, rel=0.05)
