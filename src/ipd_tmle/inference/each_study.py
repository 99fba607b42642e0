"""Targeting every study by itself, all at once: with only an intercept, each step is a sum by study."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Floats, Ints, expit
from ipd_tmle.config.options import Estimator
from ipd_tmle.inference.targeting import TILT_RIDGE, Arm, working_deviation

MOST_STEPS, LONGEST_STEP = 60, 1.5  # in log odds
TINY = 1e-100  # keeps a study that lacks an arm from dividing by zero


@dataclass(frozen=True)
class InEachStudy:
    """Two arms' means in each of J studies, and the variance of their difference for independent patients."""

    treated: Floats
    untreated: Floats
    variance: Floats
    df: Floats


def in_each_study(first: Arm, second: Arm, outcome: Floats, study: Ints, estimator: Estimator) -> InEachStudy:
    """What `target_arm`, `project` and the `unclustered` variance give for one study's patients alone."""
    (treated, influence, noise), (untreated, other_influence, other_noise) = (
        _means(arm, outcome, study, estimator) for arm in (first, second)
    )
    expected = (noise - other_noise) ** 2 + TINY
    floor, observed = np.bincount(study, expected), np.bincount(study, (influence - other_influence) ** 2)
    return InEachStudy(
        treated, untreated, np.maximum(floor, observed), floor**2 / np.bincount(study, expected**2)
    )


def _means(arm: Arm, outcome: Floats, study: Ints, estimator: Estimator) -> tuple[Floats, Floats, Floats]:
    """Each study's mean, then each patient's `influence` on it and `noise`, as in `Linearised`."""

    def sums(values: Floats) -> Floats:
        return np.bincount(study, values).astype(float)

    values, size = arm.initial, sums(arm.counted)
    size[size == 0] = 1  # such a study has no estimate
    response = 1 / size
    if estimator == "tmle":
        offset = arm.log_odds
        values = expit(offset + _tilts(offset, arm.weight, outcome, study)[study])
        slope = values * (1 - values)
        response = response * sums(arm.counted * slope) / (sums(arm.weight * slope) + TILT_RIDGE)
    residual = outcome - values
    means = sums(arm.counted * values + (estimator == "aiptw") * arm.weight * residual) / size
    influence = (arm.counted * (values - means[study]) + arm.weight * residual) / size[study]
    return means, influence, arm.weight * response[study] * working_deviation(arm, outcome, residual, study)


def _tilts(offset: Floats, weight: Floats, outcome: Floats, study: Ints) -> Floats:
    """The shift in each study's log odds that makes its weighted residuals sum to zero."""
    tilts, inside = np.zeros(study[-1] + 1), weight > 0
    offset, weight, outcome, study = offset[inside], weight[inside], outcome[inside], study[inside]
    for _ in range(MOST_STEPS):
        mean = expit(offset + tilts[study])
        score = np.bincount(study, weight * (outcome - mean), len(tilts)) - TILT_RIDGE * tilts
        step = score / (np.bincount(study, weight * mean * (1 - mean), len(tilts)) + TILT_RIDGE)
        tilts += step.clip(-LONGEST_STEP, LONGEST_STEP)
        if abs(step).max() < 1e-7:
            break
    return tilts
