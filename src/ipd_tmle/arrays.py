"""Array types, and the few array operations that every layer uses."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Matrix = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

LOWEST_LOG_ODDS = -500.0  # exp overflows not far beyond


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Random numbers that depend on the seed and their purpose alone, never on what ran before."""
    key = "\0".join(map(str, (seed, *purpose))).encode()
    return np.random.default_rng(int.from_bytes(hashlib.sha256(key).digest()))


def expit(log_odds: Floats) -> Floats:
    """The logistic function. numpy's vectorised exp makes this several times faster than scipy's."""
    return 1 / (1 + np.exp(-np.maximum(log_odds, LOWEST_LOG_ODDS)))


def logit(probability: Floats) -> Floats:
    return np.log(probability / (1 - probability))


def group_sums(values: Matrix | Bools, group: Ints, groups: int) -> Matrix:
    """Sum the rows of `values` within each group. `group` ascends; an empty group sums to zero."""
    edges = np.searchsorted(group, np.arange(groups + 1))
    if (present := edges[1:] > edges[:-1]).all():
        return np.add.reduceat(values, edges[:-1], axis=0, dtype=float)
    sums = np.zeros((groups, *values.shape[1:]))
    if present.any():
        sums[present] = np.add.reduceat(values, edges[:-1][present], axis=0, dtype=float)
    return sums


def connected(given: Bools) -> Bools:
    """Which arms a chain of studies joins. `given` (J, R) says which arms each study gave. Shape: (R, R)."""
    joined = (given.T @ given) | np.eye(given.shape[1], dtype=bool)
    for _ in range(given.shape[1].bit_length()):
        joined = joined @ joined
    return joined
