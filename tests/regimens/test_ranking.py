import numpy as np
import pytest

from ipd_tmle.inference.pooling import pool
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.regimens.ranking import probability_best, rank_ranges, ranks
from ipd_tmle.regimens.tables import _variances_of_differences


def chances(estimate, std_error):
    """The estimates are independent."""
    variances = np.square(std_error)
    of_differences = (variances[:, None] + variances) * (1 - np.eye(len(variances)))
    return probability_best(np.array(estimate), of_differences, np.random.default_rng(0))


def test_ties_share_a_rank():
    assert ranks(np.array([0.2, 0.7, 0.7, 0.1])).tolist() == [3, 1, 1, 4]


def test_only_a_significant_difference_narrows_a_range():
    beats = np.zeros((3, 3), bool)
    beats[0, 2] = True
    assert np.transpose(rank_ranges(beats)).tolist() == [[1, 2], [1, 3], [2, 3]]


def test_equal_estimates_are_equally_likely_and_a_clear_winner_is_certain():
    assert chances([0.5] * 4, [0.05] * 4) == pytest.approx([0.25] * 4, abs=0.015)
    assert chances([0.5, 0.8, 0.4], [0.01] * 3).tolist() == [0, 1, 0]
    assert chances([0.5], [0.1]).tolist() == [1]


def test_an_imprecise_estimate_does_not_win_by_its_noise():
    """Drawn from their own errors alone, the last would be best 88% of the time."""
    assert chances([0.5, 0.52, 0.54, 0.51, 0.53, 0.75], [0.03] * 5 + [0.16])[-1] < 0.4


def test_few_degrees_of_freedom_make_the_winner_less_sure():
    def chance_of_first(df):
        estimate, variance = np.array([0.6, 0.5, 0.5, 0.1, 0.1, 0]), np.repeat([0.03**2, 2 * 0.03**2], 3)
        one = Estimates(estimate, np.diag(variance), np.full(6, df), variance, variance, np.zeros((1, 6)))
        variances = _variances_of_differences(pool([one]), 3)
        return probability_best(estimate[:3], variances, np.random.default_rng(0))[0]

    assert chance_of_first(np.inf) == pytest.approx(chances([0.6, 0.5, 0.5], [0.03] * 3)[0], abs=0.015)
    assert chance_of_first(2) < chance_of_first(np.inf) - 0.1
