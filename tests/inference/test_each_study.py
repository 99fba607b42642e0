"""Targeting all studies at once gives what the general functions give for each alone."""

import numpy as np
import pytest

from ipd_tmle.inference.each_study import in_each_study
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.targeting import Arm, target_arm
from ipd_tmle.inference.variance import with_variance


@pytest.mark.parametrize("estimator", ["tmle", "aiptw"])
@pytest.mark.parametrize("continuous", [False, True])
def test_each_study_has_the_estimate_that_it_would_have_alone(estimator, continuous):
    rng = np.random.default_rng(0)
    study, treated = np.repeat(np.arange(4), [14, 40, 200, 30]), rng.random(284) < 0.4
    outcome = rng.random(284) if continuous else (rng.random(284) < 0.6) | (treated & (study == 3))
    outcome, counted = outcome * 1.0, rng.random(284)
    arms = [
        Arm(rng.uniform(0.1, 0.9, 284), arm * rng.uniform(0.5, 3, 284), counted)
        for arm in (treated, ~treated)
    ]
    together = in_each_study(*arms, outcome, study, estimator)
    for j in range(4):
        rows = study == j
        ones, alone = np.ones((rows.sum(), 1)), np.zeros(rows.sum(), dtype=int)
        own = (Arm(arm.initial[rows], arm.weight[rows], counted[rows]) for arm in arms)
        first, second = (project(target_arm(arm, outcome[rows], ones, alone, estimator), ones) for arm in own)
        expected = with_variance(first - second, "unclustered")
        np.testing.assert_allclose(
            [together.treated[j], together.untreated[j], together.variance[j], together.df[j]],
            [*first.estimate, *second.estimate, *expected.covariance[0], *expected.df],
            rtol=1e-5,
        )
