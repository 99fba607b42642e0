"""Inverse probability weights, and what they achieve."""

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix

BOUND_SHARE = 0.1


def default_bound(in_arm: Bools) -> float:
    """5 / (sqrt(n) ln n), from Gruber et al. (2022), or a tenth of the arm's share if that is less."""
    patients = len(in_arm)
    return float(min(5 / (np.sqrt(patients) * np.log(patients)), in_arm.mean() * BOUND_SHARE))


def effective_size(weight: Floats) -> float:
    """Kish's number of equally weighted patients that would be as informative."""
    return float(weight.sum() ** 2 / (weight @ weight))


def standardised_difference(columns: Matrix, weight: Floats, other_weight: Floats) -> Floats:
    """The gap between two weighted means of each column, in standard deviations over all patients."""
    spread = columns.std(axis=0)
    gap = (weight / weight.sum() - other_weight / other_weight.sum()) @ columns
    return gap / np.where(spread > 1e-12, spread, np.inf)
