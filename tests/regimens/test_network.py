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


def two_islands(make_cohort):
    """Six studies give A or B, and six with a far better outlook give C or D. Only B and D add anything."""
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(12), 200)
    arm = 2 * (study >= 6) + rng.integers(2, size=2400)
    return make_cohort(study, np.eye(4)[arm], rng.random(2400) < np.array([0.2, 0.4, 0.7, 0.8])[arm])


@pytest.mark.parametrize("population", ["overlap", "everyone"])
def test_regimens_that_no_study_connects_are_neither_compared_nor_ranked_together(make_cohort, population):
    results = tables(two_islands(make_cohort), compare=[[drug] for drug in "ABCD"], population=population)
    pairs = results.regimen_differences.set_index(["first", "second"])
    within = pairs[pairs["status"] == "ok"]
    assert within.index.tolist() == [("A", "B"), ("C", "D")]
    assert (abs(within["estimate"] - [-0.2, -0.1]) < 3 * within["std_error"]).all()
    assert pairs.drop(within.index)["note"].str.contains("No chain of studies").all()
    assert not pairs.drop(within.index)["significant"].any()
    ranking = results.regimen_ranking.set_index("regimen")
    assert ranking["rank"].dropna().to_dict() == {"B": 1, "A": 2}
    assert ranking.loc[["C", "D"], "note"].str.contains("No study connects").all()
    assert ranking["population"].nunique() == 2


def test_which_of_two_equal_networks_is_ranked_does_not_depend_on_the_order_of_the_config(make_cohort):
    cohort = two_islands(make_cohort)
    for order in ("ABCD", "DCBA"):
        ranking = tables(cohort, compare=[[drug] for drug in order]).regimen_ranking
        assert ranking.dropna(subset="rank")["regimen"].tolist() == ["B", "A"]


def test_with_nothing_to_adjust_for_differences_are_a_regression_on_regimen_and_study(make_cohort):
    """No study gave both A and C, so they are compared through B. The studies' outlooks differ widely."""
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(10), rng.integers(50, 300, 10))
    arm = study // 5 + (rng.random(len(study)) < rng.uniform(0.2, 0.8, 10)[study])
    outcome = rng.random(len(study)) < 0.8 - 0.07 * study + 0.1 * arm
    cohort = make_cohort(study, np.eye(3)[arm], outcome)
    b, c = np.linalg.lstsq(np.hstack([cohort.taken[:, 1:], np.eye(10)[study]]), cohort.outcome)[0][:2]
    rows = tables(cohort, compare=[["A"], ["B"], ["C"]], learners=["mean"]).regimen_differences
    assert (abs(rows["estimate"] - [-b, -c, b - c]) < 0.01 * rows["std_error"]).all()
