"""Coordinate descent on a quadratic model: the inner loop of the lasso."""

from contextlib import suppress

import numba
import numpy as np

from ipd_tmle.arrays import Floats, Matrix

MOST_SWEEPS = 2000
# Stop once a sweep gains this share of what the whole descent has gained.
PRECISION = 1e-5


@numba.njit(fastmath=True)
def descend(hessians: Matrix, scores: Matrix, start: Floats, lasso: Matrix) -> Matrix:
    """For each model, the step d that minimises d'Hd / 2 - score'd + sum(lasso * |start + d|)."""
    models, columns = scores.shape
    steps = np.zeros((models, columns))
    for model in range(models):
        hessian, score, step = hessians[model], scores[model].copy(), steps[model]
        gained = 0.0
        for _ in range(MOST_SWEEPS):
            gain = 0.0
            for j in range(columns):
                curvature = hessian[j, j] + 1e-10
                current = start[j] + step[j]
                pull = score[j] + curvature * current
                change = np.sign(pull) * max(abs(pull) - lasso[model, j], 0.0) / curvature - current
                if change != 0.0:
                    step[j] += change
                    gain += curvature * change * change
                    for k in range(columns):
                        score[k] -= change * hessian[j, k]
            gained += gain
            if gain <= PRECISION * gained:
                break
    return steps


with suppress(
    RuntimeError
):  # where the installation and the home are both read-only, each process compiles it
    descend.enable_caching()
