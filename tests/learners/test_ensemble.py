from types import SimpleNamespace

import numpy as np
import pytest
from estimation_support import design_of
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from ipd_tmle.arrays import expit
from ipd_tmle.learners import library
from ipd_tmle.learners.ensemble import super_learner
from ipd_tmle.learners.folds import assign_folds
from ipd_tmle.learners.interface import Task
from ipd_tmle.learners.probability import fit_probability

PAPER = ("lasso", "forward", "stepwise")


def ensemble(x, outcome, new_x, folds, names):
    fit = super_learner(Task(design_of(x), outcome, folds), library.library(names))
    predictions, held_out = fit.predict(design_of(new_x)), fit.held_out(design_of(x))
    return SimpleNamespace(predictions=predictions, held_out=held_out, **vars(fit.summary))


def problem(seed=0, rows=500):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 6))
    risk = expit(x[:, 0] - 0.5 * x[:, 1])
    outcome = (rng.random(rows) < risk).astype(float)
    return x, outcome, assign_folds(outcome, rng), risk


def test_it_recovers_a_known_risk_and_holds_each_fold_out():
    x, outcome, folds, risk = problem(rows=4000)
    fit = ensemble(x, outcome, x, folds, PAPER)
    correct_model = LogisticRegression(C=np.inf).fit(x, outcome).predict_proba(x)[:, 1]
    assert np.mean((fit.predictions - risk) ** 2) < np.mean((correct_model - risk) ** 2)
    flipped = np.where(folds == 0, 1 - outcome, outcome)
    before, after = (ensemble(x, y, x, folds, ["forward"]).held_out for y in (outcome, flipped))
    np.testing.assert_allclose(before[folds == 0], after[folds == 0], atol=1e-6)
    assert abs(before - after)[folds != 0].max() > 0.02


@pytest.mark.parametrize("events", [1, 2, 3, 6])
def test_weights_sum_to_one_for_noise_and_a_rare_outcome(events):
    rng = np.random.default_rng(events)
    x, outcome = rng.normal(size=(66, 12)), (np.arange(66) < events).astype(float)
    fit = ensemble(x, outcome, x, assign_folds(outcome, rng), PAPER)
    assert sum(fit.weights.values()) == pytest.approx(1)
    assert np.all((fit.predictions >= 0) & (fit.predictions <= 1))
    assert bool(fit.fallbacks) == (events == 1)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(4, 200), st.integers(2, 100))
def test_every_training_set_has_both_outcomes(rows, events):
    rng = np.random.default_rng(rows)
    outcome = (np.arange(rows) < min(events, rows - 2)).astype(float)
    folds = assign_folds(outcome, rng)
    assert 3 <= len(set(folds)) == folds.max() + 1 <= 10
    assert all(len(set(outcome[folds != fold])) == 2 for fold in set(folds))


def test_folds_share_the_events_evenly():
    outcome = (np.arange(500) < 30) * 1.0
    assert np.bincount(assign_folds(outcome, np.random.default_rng(0)), outcome).tolist() == [3] * 10


def raises(data):
    raise np.linalg.LinAlgError


def gives_nan_in_one_fold(data):
    coefficients = np.zeros((len(data.folds) + 1, data.design.shape[1]))
    coefficients[2] = np.nan
    return coefficients


@pytest.mark.parametrize("broken", [raises, gives_nan_in_one_fold])
def test_a_failing_learner_is_dropped_and_the_weights_are_refitted(monkeypatch, broken):
    x, outcome, folds, _ = problem()
    monkeypatch.setattr(library, "fit_lasso", broken)
    fit, without = (ensemble(x, outcome, x, folds, names) for names in (PAPER, PAPER[1:]))
    assert fit.weights == without.weights
    assert "lasso" in fit.fallbacks[0]
    assert ensemble(x, outcome, x, folds, ["lasso"]).weights == {"mean": 1}


def test_columns_aliased_in_training_predict_the_same_in_either_order():
    x, outcome, folds, _ = problem()
    x, new_x = np.column_stack([x, 1 - 2 * x[:, 0]]), np.random.default_rng(1).normal(size=(50, 7))
    one, other = (ensemble(x[:, ::step], outcome, new_x[:, ::step], folds, PAPER) for step in (1, -1))
    np.testing.assert_allclose(one.predictions, other.predictions, atol=1e-9)


def test_the_lasso_takes_over_when_logistic_regression_separates():
    x, outcome, _, _ = problem(rows=40)
    rng = np.random.default_rng(0)
    assert not fit_probability(x[:, :2], outcome > 0, x[:, :2], ridge=0, rng=rng).fallbacks
    separated = fit_probability(x, x[:, 0] > 0, x, ridge=0, rng=rng)
    assert "lasso" in separated.fallbacks[0]
    assert np.array_equal(separated.values > 0.5, x[:, 0] > 0)


class Tree:
    """A learner with no coefficients, which picks its column by name."""

    def __init__(self, task):
        self.folds, x = task.folds, self.column(task.design)
        training = [task.folds != fold for fold in [*np.unique(task.folds), None]]
        self.trees = [
            DecisionTreeRegressor(max_depth=2).fit(x[rows], task.outcome[rows]) for rows in training
        ]

    def column(self, design):
        return design.columns[:, [design.names.index("x3")]]

    def predict(self, design):
        return self.trees[-1].predict(self.column(design))

    def held_out(self, design):
        return np.choose(self.folds, [tree.predict(self.column(design)) for tree in self.trees])


def test_a_learner_of_any_kind_joins_the_built_in_ones():
    x, _, folds, _ = problem(rows=2000)
    risk = np.where(abs(x[:, 3]) > 1, 0.8, 0.2)
    task = Task(design_of(x), (np.random.default_rng(1).random(2000) < risk) * 1.0, folds)
    fit = super_learner(task, library.library(["logistic"]) | {"tree": Tree})
    assert fit.summary.weights["tree"] > 0.9
    assert np.mean(abs(fit.predict(task.design) - risk)) < 0.04
