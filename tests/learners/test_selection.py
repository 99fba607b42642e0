"""The shortcuts of the lasso and of stepwise selection, against the long way round."""

import warnings

import numpy as np
import pytest
from scipy.special import expit, xlogy

from ipd_tmle.learners.folds import assign_folds
from ipd_tmle.learners.glm import LINEAR, LOGISTIC
from ipd_tmle.learners.lasso import lasso_at
from ipd_tmle.learners.library import lasso_predictions
from ipd_tmle.learners.stepwise import Search
from ipd_tmle.learners.training import prepare


def problem(seed, rows, family=LOGISTIC):
    """Correlated, rare and near-copied columns, with a rare outcome for odd seeds."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(rows, 12)) + rng.normal(size=(rows, 1))
    x = np.column_stack([latent[:, :4], latent[:, 4:] > rng.uniform(-1, 2.8, 8)])
    x = np.column_stack([x, x[:, 0] + x[:, 1] + rng.normal(0, 0.6, rows)])
    predictor = x[:, :-1] @ (rng.normal(0, 0.6, 12) * (rng.random(12) < 0.6)) - 1.5 * (seed % 2)
    outcome = rng.random(rows) < expit(predictor) if family.logistic else predictor + rng.normal(0, 2, rows)
    return x, outcome.astype(float), rng


def minus_twice_log_likelihood(design, outcome, family):
    if not family.logistic:
        residual = outcome - design @ np.linalg.lstsq(design, outcome)[0]
        return len(outcome) * np.log(residual @ residual)
    predictor = np.zeros(len(outcome))
    for _ in range(18):
        mean = np.clip(expit(predictor), 1e-12, 1 - 1e-12)
        root = np.sqrt(mean * (1 - mean))
        predictor = (
            design @ np.linalg.lstsq(design * root[:, None], root * predictor + (outcome - mean) / root)[0]
        )
    return -2 * (xlogy(outcome, expit(predictor)) + xlogy(1 - outcome, expit(-predictor))).sum()


def exhaustive(data, penalty, *, may_drop):
    def criterion(model):
        return minus_twice_log_likelihood(
            data.design[:, sorted(model)], data.outcome, data.family
        ) + penalty * len(model)

    model = {0}
    while True:
        moves = [
            model ^ {column} for column in range(1, data.design.shape[1]) if may_drop or column not in model
        ]
        best = min([model, *moves], key=criterion)
        if best == model:
            return model
        model = best


@pytest.mark.parametrize("family", [LOGISTIC, LINEAR])
@pytest.mark.parametrize("seed", range(12))
def test_stepwise_learners_pick_what_refitting_every_candidate_picks(seed, family):
    x, outcome, _ = problem(seed, (120, 300, 600)[seed % 3], family)
    data = prepare(x, outcome, family)
    search = Search(data, None)
    assert set(np.flatnonzero(search.forward())) == exhaustive(data, 2, may_drop=False)
    assert set(np.flatnonzero(search.both_ways())) == exhaustive(data, np.log(len(x)), may_drop=True)


def test_stepwise_drops_a_proxy_once_what_it_stood_for_is_in():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(3000, 2))
    x = np.column_stack([causes, causes.sum(axis=1) + rng.normal(0, 0.7, 3000)])
    data = prepare(x, (rng.random(3000) < expit(causes.sum(axis=1))).astype(float), LOGISTIC)
    search = Search(data, None)
    assert np.all(data.transform @ search.forward() != 0)
    assert list((data.transform @ search.both_ways())[1:] != 0) == [True, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_lasso_predictions_agree_with_glmnet(seed):
    glmnet = pytest.importorskip("glmnet")
    x, outcome, rng = problem(seed, 2000)
    with warnings.catch_warnings(action="ignore"):
        path = glmnet.LogitNet(n_splits=0, tol=1e-12).fit(x, outcome)
    data = prepare(x, outcome, LOGISTIC)
    for penalty in path.lambda_path_[5::10]:
        ours = data.predict(lasso_at(data, penalty, tolerance=1e-14).coefficients, x)
        np.testing.assert_allclose(ours, path.predict_proba(x, lamb=penalty)[:, 1], atol=1e-4)

    folds, penalties = assign_folds(outcome, rng), path.lambda_path_
    deviance = np.zeros(len(penalties))
    for fold in range(10):
        inside = folds == fold
        with warnings.catch_warnings(action="ignore"):
            fit = glmnet.LogitNet(n_splits=0, lambda_path=penalties).fit(x[~inside], outcome[~inside])
            probability = fit.predict_proba(x[inside], lamb=penalties)[:, 1]
        deviance -= np.log(np.where(outcome[inside, None] == 1, probability, 1 - probability)).sum(axis=0)
    expected = path.predict_proba(x, lamb=penalties[deviance.argmin()])[:, 1]
    # One step on the grid of penalties moves a prediction by about 0.002.
    assert np.sqrt(np.mean((lasso_predictions(x, outcome, x, folds) - expected) ** 2)) < 0.003
