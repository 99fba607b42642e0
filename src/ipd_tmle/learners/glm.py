"""The one solver: weighted, offset and penalised regression by Newton's method."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import LOWEST_LOG_ODDS, Floats, Matrix, expit

MOST_ITERATIONS = 80
# Added to the Hessian's diagonal, in proportion, so that aliased columns share a step equally.
JITTER = 1e-9
LARGEST_DIRECT_INVERSE = 64


@dataclass(frozen=True)
class Family:
    """Logistic regression, for any outcome in [0, 1], or least squares."""

    logistic: bool

    def mean(self, predictor: Floats) -> Floats:
        return expit(predictor) if self.logistic else predictor

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean) if self.logistic else np.ones_like(mean)

    def loss(self, outcome: Floats, predictor: Floats, mean: Floats) -> Floats:
        """Half of each row's deviance, up to a term that no fit changes."""
        if self.logistic:
            return (1 - outcome) * np.maximum(predictor, LOWEST_LOG_ODDS) - np.log(mean)
        return (outcome - mean) ** 2 / 2


LOGISTIC = Family(logistic=True)
LINEAR = Family(logistic=False)


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    hessian: Matrix  # ridge included; taken at or near the solution
    converged: bool
    mean: Floats  # the fitted value of each row
    loss: float  # half the weighted deviance, without penalties


def gram(design: Matrix, weight: Floats) -> Matrix:
    """X'WX, for weights that are not negative."""
    scaled = design * np.sqrt(weight)[:, None]
    return scaled.T @ scaled


def solve(hessian: Matrix, right: Matrix) -> Matrix:
    """Solve one positive semi-definite system, or a stack of them."""
    steadied = hessian.copy()
    diagonal = np.einsum("...ii->...i", steadied)
    diagonal *= 1 + JITTER
    diagonal += 1e-12
    return np.linalg.solve(steadied, right)


def invert(matrix: Matrix) -> Matrix:
    """A positive definite matrix, by halves, which is twice as fast as numpy for a large one."""
    if len(matrix) <= LARGEST_DIRECT_INVERSE:
        return np.linalg.inv(matrix)
    half, inverse = len(matrix) // 2, np.empty_like(matrix)
    first = invert(matrix[:half, :half])
    slopes = first @ matrix[:half, half:]
    inverse[half:, half:] = invert(matrix[half:, half:] - matrix[half:, :half] @ slopes)
    inverse[:half, half:] = -slopes @ inverse[half:, half:]
    inverse[half:, :half] = inverse[:half, half:].T
    inverse[:half, :half] = first - inverse[:half, half:] @ slopes.T
    return inverse


def newton_steps(hessians: Matrix, scores: Matrix, start: Floats, lasso: Matrix | None) -> Matrix:
    """Minimise each of m quadratic models about `start`. Shapes: (m, p, p), (m, p), (p,), (m, p)."""
    if lasso is None:
        return solve(hessians, scores[..., None])[..., 0]
    from ipd_tmle.learners.descent import descend  # numba is slow to import, and only the lasso needs it

    return descend(hessians, scores, start, lasso)


def fit_glm(
    design: Matrix,
    outcome: Floats,
    *,
    family: Family = LOGISTIC,
    weight: Floats | None = None,
    offset: Floats | None = None,
    ridge: Floats | float = 0.0,
    lasso: Floats | float = 0.0,
    start: Floats | None = None,
    hessian: Matrix | None = None,
    tolerance: float = 1e-10,
) -> Fit:
    """Minimise sum(weight * loss) + sum(ridge * b^2) / 2 + sum(lasso * |b|).

    `design` (n, p) holds its own intercept. A Hessian, the caller's included, is reused for as long as it
    gives fast progress. The fit has converged once a step would gain less than `tolerance` times the loss.
    """
    rows, columns = design.shape
    weight = np.ones(rows) if weight is None else weight
    ridge = np.zeros(columns) + ridge
    absolute = np.zeros((1, columns)) + lasso if np.count_nonzero(lasso) else None

    def evaluate(coefficients: Floats) -> tuple[Floats, float, float]:
        predictor = design.dot(coefficients) if offset is None else design.dot(coefficients) + offset
        mean = family.mean(predictor)
        loss = float(weight @ family.loss(outcome, predictor, mean))
        penalty = ridge @ coefficients**2 / 2 + (0 if absolute is None else absolute[0] @ abs(coefficients))
        return mean, loss, loss + float(penalty)

    coefficients = np.zeros(columns) if start is None else np.array(start, dtype=float)
    mean, loss, objective = evaluate(coefficients)
    last_gain, converged = np.inf, False
    for _ in range(MOST_ITERATIONS):
        score = (weight * (outcome - mean)) @ design - ridge * coefficients
        for stale in (hessian is not None, False):
            if hessian is None or not stale:
                hessian = gram(design, weight * family.variance(mean)) + np.diag(ridge)
            step = newton_steps(hessian[None], score[None], coefficients, absolute)[0]
            gain = float(step @ hessian @ step) / 2
            if not stale or gain < last_gain / 30:
                break
        if converged := gain <= tolerance * (abs(loss) + 0.05):
            break
        for _ in range(40):
            trial = evaluate(coefficients + step)
            if trial[2] <= objective + 1e-12 * abs(objective):
                break
            step = step / 2
        else:
            break
        coefficients, last_gain = coefficients + step, gain
        mean, loss, objective = trial
    assert hessian is not None
    return Fit(coefficients, hessian, converged, mean, loss)
