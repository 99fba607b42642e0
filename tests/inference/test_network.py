import numpy as np
import pytest
import statsmodels.api as sm

from ipd_tmle.arrays import connected
from ipd_tmle.inference.network import target_network
from ipd_tmle.inference.targeting import Arm

GAVE = [(0, 1), (0, 1, 2), (1, 2), (2, 3), (0, 3), (1, 2, 3), (0, 1), (2,)]
AGAINST_THE_FIRST = np.eye(4)[1:] - np.eye(4)[0]


def draw():
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(8), rng.integers(30, 90, 8))
    arm = np.array([rng.choice(GAVE[j]) for j in study])
    outcome = (rng.random(len(study)) < rng.uniform(0.1, 0.6, 8)[study] + 0.1 * arm) * 1.0
    return study, arm, outcome, rng.uniform(0.3, 0.7, (len(study), 4)), rng.uniform(0.2, 1, len(study))


def means(study, arm, outcome, initial, weight):
    arms = [Arm(initial[:, k], weight * (arm == k), np.ones(len(arm))) for k in range(4)]
    return target_network(arms, outcome, np.unique(study, return_inverse=True)[1]).means


def two_way_regression(study, arm, response, weight):
    design = np.hstack([np.eye(4)[arm][:, 1:], np.eye(8)[study]])
    return sm.WLS(response, design, weight).fit()


def test_differences_are_the_predicted_ones_plus_a_weighted_two_way_regression_of_the_residuals():
    study, arm, outcome, initial, weight = draw()
    fit = two_way_regression(study, arm, outcome - initial[np.arange(len(arm)), arm], weight)
    np.testing.assert_allclose(
        AGAINST_THE_FIRST @ means(*draw()).estimate,
        AGAINST_THE_FIRST @ initial.mean(axis=0) + fit.params[:3],
        atol=1e-12,
    )


def test_what_a_study_adds_to_all_its_outcomes_moves_no_difference():
    study, arm, outcome, initial, weight = draw()
    raised = means(study, arm, outcome + study**2, initial, weight)
    np.testing.assert_allclose(AGAINST_THE_FIRST @ (raised.estimate - means(*draw()).estimate), 0, atol=1e-12)


def test_shifts_are_what_refitting_without_each_study_gives():
    arrays, whole = draw(), means(*draw())
    refitted = [means(*(one[arrays[0] != j] for one in arrays)).estimate for j in range(8)]
    np.testing.assert_allclose(whole.shifts, refitted - whole.estimate, atol=1e-4)


def test_noise_gives_the_regressions_variance_when_the_weights_are_equal():
    study, arm, _, initial, weight = draw()
    outcome = np.random.default_rng(1).normal(0.5, 0.1, len(arm))
    noise = means(study, arm, outcome, initial * 0, weight**0).contrast(AGAINST_THE_FIRST).noise
    fit = two_way_regression(study, arm, outcome, weight**0)
    assert np.linalg.norm(noise, axis=0) == pytest.approx(fit.bse[:3], rel=0.1)


def test_a_long_chain_of_studies_connects_its_ends_until_one_link_goes():
    chain = np.eye(11, 12, dtype=bool) | np.eye(11, 12, 1, dtype=bool)
    assert connected(chain).all()
    assert connected(np.delete(chain, 4, axis=0))[0].tolist() == [True] * 5 + [False] * 7
