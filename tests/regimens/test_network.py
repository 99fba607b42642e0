"""Regimens are compared within studies, and through chains of studies."""

import numpy as np
import pytest
from estimation_support import settings_for

from ipd_tmle.analysis import analyse_cohort

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def tables(cohort, **changes):
    return analyse_cohort(cohort, settings_for(cohort, **changes), ["regimens"])


@pytest.mark.parametrize("learner", ["mixed", "mean"])
def test_trials_with_different_control_arms_give_no_false_difference(make_cohort, learner):
    """A and B are equal. Eight trials set A against C, eight B against the worse D, and four A against B."""
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(20), 400)
    arms = np.repeat([[0, 2], [1, 3], [0, 1]], [8, 8, 4], axis=0)
    arm = arms[study, rng.integers(2, size=len(study))]
    outcome = rng.random(len(study)) < rng.uniform(0.3, 0.7, 20)[study] + np.array([0, 0, 0.2, -0.2])[arm]
    cohort = make_cohort(study, np.eye(4)[arm], outcome)
    row = tables(cohort, compare=[["A"], ["B"]], learners=[learner]).regimen_differences.iloc[0]
    assert abs(row["estimate"]) < 3 * np.sqrt(4 * 0.25 / 1600)  # three standard errors of the four trials
