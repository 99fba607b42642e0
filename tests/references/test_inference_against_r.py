"""Closed forms against glm, sandwich, tmle, mice::pool and p.adjust, all to 1e-6."""

import numpy as np
import pytest
from estimation_support import arm_of
from numpy.testing import assert_allclose

from ipd_tmle.inference.linearised import REMNANT
from ipd_tmle.inference.multiplicity import adjust_p_values
from ipd_tmle.inference.pooling import pool
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.targeting import target_arm
from ipd_tmle.inference.variance import Estimates, with_variance


def assert_agrees(ours, expected):
    """To a millionth of the largest value."""
    assert_allclose(ours, expected, atol=1e-6 * abs(np.array(expected)).max(), rtol=0)


def effect(patients, outcome, modifiers, estimator="tmle"):
    design = np.column_stack([np.ones(len(patients)), patients[modifiers]])
    treated, g, study = (patients[name].to_numpy() for name in ("treated", "g", "study"))
    arms = (
        arm_of(patients["q1"].to_numpy(), treated / g),
        arm_of(patients["q0"].to_numpy(), (1 - treated) / (1 - g)),
    )
    first, second = (
        project(target_arm(arm, outcome.to_numpy(), design, study.astype(int) - 1, estimator), design)
        for arm in arms
    )
    return first - second


@pytest.mark.parametrize("estimator", ["tmle", "aiptw"])
def test_coefficients_and_both_sandwiches(r, patients, estimator):
    linearised = effect(patients, patients["binary"], ["x1", "x6", "x7"], estimator)
    ours, expected = with_variance(linearised, "sandwich"), r["effects"][estimator]
    assert_agrees(ours.estimate, expected["estimate"])
    assert_agrees(ours.covariance, expected["clustered"])
    assert_agrees(ours.unclustered, np.diagonal(expected["unclustered"]))


def test_leaving_out_each_study_gives_sandwichs_jackknife(r, patients, monkeypatch):
    """A study that is left out keeps a trace of its weight, which R's does not."""
    expected = np.array(r["effects"]["aiptw"]["jackknife"])

    def jackknife():
        shifts = effect(patients, patients["binary"], ["x1", "x6", "x7"], "aiptw").shifts
        return shifts.T @ shifts * (len(shifts) - 1) / len(shifts)

    assert_allclose(jackknife().diagonal(), expected.diagonal(), rtol=2 * REMNANT)
    monkeypatch.setattr("ipd_tmle.inference.projection.REMNANT", 0)
    assert_agrees(jackknife(), expected)


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_the_average_effect_is_tmles_given_the_same_q_and_g(r, patients, kind):
    outcome, rows = patients[kind], len(patients)
    width = np.ptp(outcome)
    ours = with_variance(effect(patients, (outcome - outcome.min()) / width, []), "sandwich", width)
    assert_agrees(ours.estimate, r["average"][kind]["estimate"])
    assert_agrees(ours.unclustered * rows / (rows - 1), r["average"][kind]["variance"])


@pytest.mark.parametrize("position", range(3), ids=["7 df", "30 df", "infinite df"])
def test_pooling_is_mices(r, position):
    fits, expected = r["pooling"], r["pooling"]["rules"][position]
    df, unused = np.full(4, float(expected["complete_df"])), np.ones(4)
    pooled = pool(
        [
            Estimates(np.array(estimate), np.array(covariance), df, unused, unused, np.zeros((2, 4)))
            for estimate, covariance in zip(fits["estimates"], fits["covariances"], strict=True)
        ]
    )
    for ours, name in [(pooled.std_error**2, "t"), (pooled.fmi, "lambda")]:
        assert_allclose(ours, expected[name], rtol=1e-6)
    for name in ("estimate", "df", "ci_low", "ci_high", "p_value"):
        assert_allclose(getattr(pooled, name), expected[name], rtol=1e-6)


def test_benjamini_hochberg_with_ties_and_missing_values_is_p_adjusts(r):
    p_values, expected = (
        np.array([np.nan if value == "NA" else value for value in r["adjustment"][name]])
        for name in ("p_values", "adjusted")
    )
    assert np.isnan(expected).sum() == 2
    assert_allclose(adjust_p_values(p_values), expected, rtol=1e-6)
