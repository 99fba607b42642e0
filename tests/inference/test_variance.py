import numpy as np
import pytest
from estimation_support import arm_of
from scipy import stats

from ipd_tmle.inference.heterogeneity import heterogeneity
from ipd_tmle.inference.multiplicity import adjust_p_values
from ipd_tmle.inference.pooling import pool
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.targeting import target_arm
from ipd_tmle.inference.variance import Estimates, with_variance
from ipd_tmle.inference.weights import effective_size, gruber_bound
from ipd_tmle.modification.effects import Coefficients
from ipd_tmle.modification.tables import shared_terms


def mean_of(outcome, study):
    ones = np.ones((len(outcome), 1))
    return project(target_arm(arm_of(ones[:, 0] / 2, ones[:, 0]), outcome, ones, study, "aiptw"), ones)


def test_with_equal_studies_a_mean_gets_the_t_test_of_the_study_means():
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(8), 200)
    outcome = 0.5 + rng.normal(0, 0.1, 8)[study] + rng.normal(0, 0.05, 1600)
    estimates = with_variance(mean_of(outcome, study), "jackknife")
    assert estimates.df[0] == pytest.approx(7)
    assert np.sqrt(estimates.covariance[0, 0]) == pytest.approx(
        stats.sem(outcome.reshape(8, -1).mean(1)), rel=1e-3
    )


def test_the_jackknife_covers_with_unequal_studies_where_the_sandwich_does_not():
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(15), np.geomspace(10, 400, 15).astype(int))
    covered = {"jackknife": [], "sandwich": []}
    for _ in range(600):
        linearised = mean_of((rng.random(len(study)) < 0.5 + rng.normal(0, 0.06, 15)[study]) * 1.0, study)
        for rule, hits in covered.items():
            pooled = pool([with_variance(linearised, rule)])
            hits.append(pooled.ci_low[0] < 0.5 < pooled.ci_high[0])
    assert 0.93 < np.mean(covered["jackknife"]) < 0.985
    assert np.mean(covered["sandwich"]) < 0.88


def test_a_slope_loses_degrees_of_freedom_as_studies_disagree():
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(20), np.geomspace(20, 1500, 20).astype(int))
    noise, by_study = rng.normal(0, 0.05, len(study)), rng.normal(size=20)[study]
    agree, disagree = (
        with_variance(mean_of(0.5 + noise + spread * by_study, study), "jackknife", slopes=True)
        for spread in (0, 0.1)
    )
    assert agree.df[0] == 19
    assert disagree.df[0] < 7


def one_set(estimate, df=12.0):
    count = len(estimate)
    return Estimates(
        np.array(estimate),
        np.eye(count),
        np.full(count, df),
        np.ones(count),
        np.ones(count),
        np.zeros((3, count)),
    )


def test_each_term_has_its_own_degrees_of_freedom_and_its_p_value_agrees_with_its_interval():
    rng = np.random.default_rng(0)
    pooled = pool([one_set(2 + rng.normal(size=2) * [0.01, 2]) for _ in range(20)])
    assert pooled.fmi[0] < 0.01 < 0.6 < pooled.fmi[1]
    assert pooled.df[1] < pooled.df[0] / 2
    np.testing.assert_allclose(
        pooled.ci_low, stats.t.ppf(0.025, pooled.df, pooled.estimate, pooled.std_error)
    )
    np.testing.assert_allclose(
        pooled.p_value, 2 * stats.t.cdf(0, pooled.df, pooled.estimate, pooled.std_error)
    )


@pytest.mark.parametrize("df", [12.0, np.inf])
def test_one_set_passes_through(df):
    pooled = pool([one_set([1.0], df)])
    assert (pooled.std_error[0], pooled.df[0], pooled.fmi[0]) == (1, df, 0)
    assert pooled.ci_high[0] == pytest.approx(1 + stats.t.ppf(0.975, df))


def test_terms_are_pooled_by_name_and_never_over_some_of_the_sets():
    sets = [
        Coefficients(("a", "b", "c"), one_set([0, 1.0, 5, 10]), {}),
        Coefficients(("c", "a"), one_set([0, 20.0, 2]), {}),
    ]
    names, positions = shared_terms(sets)
    assert names == ["a", "c"]
    pooled = pool([one.estimates.take(at) for one, at in zip(sets, positions, strict=True)])
    assert list(pooled.estimate) == [1.5, 15]


def test_a_missing_p_value_is_not_in_the_family():
    np.testing.assert_allclose(adjust_p_values(np.array([0.001, np.nan, 0.04])), [0.002, np.nan, 0.04])
    assert np.isnan(adjust_p_values(np.array([np.nan]))).all()


def test_grubers_bound_and_kishs_effective_size():
    assert gruber_bound(9030) == pytest.approx(0.0058, abs=5e-5)
    assert effective_size(np.array([0.0, 3, 3])) == 2


def test_with_precise_studies_the_prediction_interval_is_a_t_interval():
    """With a flat prior on the deviation, a new draw is t with k - 2 degrees of freedom."""
    effects = np.random.default_rng(0).normal(0.1, 0.05, 12)
    result = heterogeneity(effects, np.full(12, 1e-6))
    scale = np.sqrt(effects.var() * 12 / 10 * (1 + 1 / 12))
    assert result.between_study_sd == pytest.approx(effects.std(ddof=1), rel=0.01)
    expected = stats.t.interval(0.95, 10, effects.mean(), scale)
    assert (result.prediction_low, result.prediction_high) == pytest.approx(expected, abs=1e-4)
