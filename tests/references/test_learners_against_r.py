"""The learners against glmnet, step, stepAIC and SuperLearner, on the same folds."""

from types import SimpleNamespace

import numpy as np
import pytest
from estimation_support import design_of
from numpy.testing import assert_allclose, assert_array_equal

from ipd_tmle.learners.ensemble import super_learner
from ipd_tmle.learners.glm import Family
from ipd_tmle.learners.interface import Task
from ipd_tmle.learners.lasso import lasso_at
from ipd_tmle.learners.library import library

PAPERS_LEARNERS = ["lasso", "forward", "stepwise"]
# A learner's fit stops once a step would gain 1e-8 of its deviance. That leaves a coefficient within 1e-3,
# a hundredth of its standard error here, and a prediction within a tenth of that.
COEFFICIENTS, PREDICTIONS = 1e-3, 1e-4


@pytest.fixture(scope="module", params=["binary", "continuous"])
def case(request, r, patients):
    x, outcome = patients.filter(regex="^x").to_numpy(), patients[request.param].to_numpy()
    folds, family = patients["fold"].to_numpy(int) - 1, Family(logistic=request.param == "binary")
    task, shown = Task(design_of(x), outcome, folds, family), design_of(x[r["shown"]])

    def ensemble(names):
        fit = super_learner(task, library(names))
        return SimpleNamespace(predictions=fit.predict(shown), **vars(fit.summary))

    return SimpleNamespace(
        r=r["learners"][request.param],
        data=task.standardised,
        coefficients=lambda name: library([name])[name](task).coefficients[-1],
        fit=lambda name: library([name])[name](task).predict(shown),
        ensemble=ensemble,
    )


def test_the_lasso_at_a_given_penalty_is_glmnets(case):
    for penalty, expected in zip(case.r["penalties"], case.r["lasso"], strict=True):
        fit = lasso_at(case.data, penalty, tolerance=1e-14)
        assert_allclose(case.data.transform @ fit.coefficients, expected, atol=1e-6, rtol=0)


def test_the_chosen_penalty_is_within_three_of_cv_glmnets_hundred(case):
    """The path visits every fourth penalty and interpolates, so it may land on a near neighbour."""
    one_step = abs(np.array(case.r["cv_lasso_neighbours"]) - case.r["cv_lasso"]).max()
    assert_allclose(case.fit("lasso"), case.r["cv_lasso"], atol=3 * one_step, rtol=0)


@pytest.mark.parametrize("learner", ["forward", "stepwise"])
def test_stepwise_learners_pick_the_columns_that_r_picks(case, learner):
    coefficients = case.data.transform @ case.coefficients(learner)
    assert_array_equal(coefficients != 0, np.array(case.r[learner]) != 0)
    assert_allclose(coefficients, case.r[learner], atol=COEFFICIENTS, rtol=0)


def test_the_super_learner_of_the_stepwise_learners_is_rs(case):
    ensemble, expected = case.ensemble(["forward", "stepwise"]), case.r["ensemble_stepwise"]
    assert_allclose(list(ensemble.risks.values()), expected["risks"], rtol=PREDICTIONS)
    assert_allclose(list(ensemble.weights.values()), expected["weights"], atol=COEFFICIENTS, rtol=0)
    assert_allclose(ensemble.predictions, expected["predictions"], atol=PREDICTIONS, rtol=0)


def test_the_papers_super_learner_is_as_near_to_r_as_r_is_to_itself(case):
    """R draws the lasso's inner folds at random, so its runs differ even on fixed outer folds."""
    ensemble = case.ensemble(PAPERS_LEARNERS)
    for name, ours in (("predictions", ensemble.predictions), ("risks", list(ensemble.risks.values()))):
        runs = np.array([run[name] for run in case.r["ensemble_runs"]])
        tolerance = np.ptp(runs, axis=0).max() + PREDICTIONS
        assert_allclose(ours, runs.mean(axis=0), atol=tolerance, rtol=0)


def test_the_papers_super_learner_is_rs_when_r_reuses_the_outer_folds(case):
    """Only the approximate choice of penalty then differs. It may move a prediction by one step's worth."""
    ensemble, expected = case.ensemble(PAPERS_LEARNERS), case.r["ensemble_reused_folds"]
    one_step = abs(np.array(case.r["cv_lasso_neighbours"]) - case.r["cv_lasso"]).max()
    assert_allclose(ensemble.predictions, expected["predictions"], atol=one_step, rtol=0)
    assert_allclose(list(ensemble.risks.values()), expected["risks"], rtol=1e-3)
