"""Targeting (Liu et al., section 3.3), one arm at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, expit, logit
from ipd_tmle.config.options import Estimator
from ipd_tmle.learners.glm import fit_glm

PREDICTION_BOUND = 0.001
# Keeps the tilt finite when every patient in some cell has the same outcome.
TILT_RIDGE = 1e-6


@dataclass(frozen=True)
class Unobserved:
    patients: Bools  # (n,) who have no outcome
    weight: Floats  # (n,) everyone's in the arm, had no outcome been missing


@dataclass(frozen=True)
class Arm:
    initial: Floats  # (n,) everyone's predicted outcome under this arm's treatment (Q)
    weight: Floats  # (n,) `counted` over the probability of that treatment (g), and zero outside the arm
    counted: Floats  # (n,) what each patient counts for in the estimate (h)
    deviation: Floats | None = None  # (n,) the outcome's standard deviation; by default one for the whole arm
    unobserved: Unobserved | None = None

    @cached_property
    def inside(self) -> Ints:
        """The positions of the arm's own patients."""
        return np.flatnonzero(self.weight > 0)

    @cached_property
    def log_odds(self) -> Floats:
        return logit(np.clip(self.initial, PREDICTION_BOUND, 1 - PREDICTION_BOUND))


@dataclass(frozen=True)
class Targeted:
    arm: Arm
    study: Ints
    values: Floats  # (n,) Q* for TMLE, and Q for A-IPTW
    residual: Floats
    deviation: Floats  # (n,) a working standard deviation of the outcome
    modifiers: Matrix | None  # what the tilt was fitted on; None for A-IPTW, which has none
    solved: bool  # the weighted residuals are orthogonal to the modifiers

    def means_in(self, groups: Matrix) -> Floats:
        """The arm's mean in each group, as `project` gives it, without its errors."""
        correction = self.arm.weight * self.residual if self.modifiers is None else 0
        return (self.arm.counted * self.values + correction) @ groups / (self.arm.counted @ groups)


def target_arm(
    arm: Arm, outcome: Floats, modifiers: Matrix, study: Ints, estimator: Estimator = "tmle"
) -> Targeted:
    """Tilt one arm's predictions until their weighted residuals are orthogonal to the modifiers (V).

    `outcome` lies in [0, 1], `modifiers` (n, p) holds its own intercept, and `study` ascends from 0.
    """
    if estimator == "aiptw":
        residual = outcome - arm.initial
        return Targeted(
            arm, study, arm.initial, residual, working_deviation(arm, outcome, residual), None, True
        )
    tilt = fit_glm(
        modifiers.T.take(arm.inside, axis=1).T,
        outcome[arm.inside],
        weight=arm.weight[arm.inside],
        offset=arm.log_odds[arm.inside],
        ridge=TILT_RIDGE,
        tolerance=1e-17,
    )
    updated = expit(arm.log_odds + modifiers.dot(tilt.coefficients))
    residual = outcome - updated
    solved = bool(abs((arm.weight * residual) @ modifiers).max() < 1e-5 * len(outcome))
    return Targeted(
        arm, study, updated, residual, working_deviation(arm, outcome, residual), modifiers, solved
    )


def working_deviation(arm: Arm, outcome: Floats, residual: Floats, group: Ints | None = None) -> Floats:
    """By default the arm's root mean squared residual, overall or in each patient's `group`.

    Two coin tosses keep a yes/no outcome's above 0.
    """
    if arm.deviation is not None:
        return arm.deviation
    inside, group = arm.weight > 0, np.zeros(len(outcome), dtype=np.int64) if group is None else group
    tosses = 2 if np.isin(outcome[inside], (0, 1)).all() else 0
    squares, patients = np.bincount(group, inside * residual**2), np.bincount(group, inside)
    return np.sqrt((squares + tosses / 4) / (patients + tosses).clip(1))[group]
