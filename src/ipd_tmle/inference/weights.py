"""Inverse probability weights, and what they achieve."""

import numpy as np

from ipd_tmle.arrays import Floats, Matrix

BOUND_SHARE = 0.1


def gruber_bound(patients: int) -> float:
    """5 / (sqrt(n) ln n), from Gruber et al. (2022)."""
    return float(5 / (np.sqrt(patients) * np.log(patients)))


def effective_size(weight: Floats) -> float:
    """Kish's number of equally weighted patients that would be as informative."""
    return float(weight.sum() ** 2 / (weight @ weight))


def standardised_difference(columns: Matrix, weight: Floats, other_weight: Floats) -> Floats:
    """The gap between two weighted means of each column, in standard deviations over all patients.

    A weight may have a row for each of several weightings, and the result then has too.
    """
    centred = columns - columns.mean(axis=0)
    spread = np.sqrt(np.einsum("ik,ik->k", centred, centred) / len(columns))
    gap = (
        weight / weight.sum(-1, keepdims=True) - other_weight / other_weight.sum(-1, keepdims=True)
    ) @ centred
    return gap / np.where(spread > 1e-12, spread, np.inf)
