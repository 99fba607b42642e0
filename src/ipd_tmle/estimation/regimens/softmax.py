"""The generalized propensity score by softmax (multinomial logistic) regression."""

import numpy as np
from scipy.optimize import minimize

from ipd_tmle.arrays import Floats, Ints, Matrix, expit
from ipd_tmle.estimation.regimens.choices import Choices

EXCLUDED = -1e3  # added to the log odds of a regimen that was not available


def softmax_scores(choices: Choices, ridge: float) -> Matrix:
    """P(R = r | r available, X) for each wanted regimen. Shape: (n, R).

    Each patient chooses among the regimens that their study had. `ridge` applies to the slopes, and is
    positive so that they stay finite when a regimen is confined to one study.
    """
    fitted, wanted = choices.chosen >= 0, choices.wanted
    centred = choices.x - choices.x[fitted].mean(axis=0)
    # The penalty is the same on any orthogonal axes, and on these the search is well conditioned.
    axes = np.linalg.eigh(centred[fitted].T @ centred[fitted])[1]
    design = np.vstack([np.ones(len(centred)), axes.T @ centred.T])
    closed = EXCLUDED * ~choices.offered.T
    coefficients = _fit(design[:, fitted], choices.chosen[fitted], closed[:, fitted], ridge)

    log_odds = coefficients @ design
    own = log_odds[:wanted].copy()
    log_odds[:wanted] += closed
    log_total = _normalise(log_odds)
    # Where the regimen was not available, it joins the alternatives that were.
    return np.where(choices.offered, log_odds[:wanted].T, expit(own - log_total).T)


def _normalise(log_odds: Matrix) -> Floats:
    """Turn each column into probabilities, in place, and return the log of its former total odds."""
    largest = log_odds.max(axis=0)
    log_odds -= largest
    np.exp(np.maximum(log_odds, -300, out=log_odds), out=log_odds)  # exp is slow where it underflows
    total = log_odds.sum(axis=0)
    log_odds /= total
    return largest + np.log(total)


def _fit(design: Matrix, chosen: Ints, closed: Matrix, ridge: float) -> Matrix:
    """Penalised maximum likelihood by L-BFGS. Shapes: (p, n), (n,), (R, n); the result is (C, p)."""
    patients = np.arange(len(chosen))
    share = (np.bincount(chosen, minlength=len(closed)) + 0.5) / (len(chosen) + 1)
    penalty = np.where(np.arange(len(design)) > 0, ridge, 0.0)
    scale = (np.outer(share * (1 - share), (design**2).sum(axis=1)) + penalty) ** -0.5

    def objective(scaled: Floats) -> tuple[float, Floats]:
        coefficients = scaled.reshape(scale.shape) * scale
        work = coefficients @ design
        work[: len(closed)] += closed
        observed = work[chosen, patients].sum()
        loss = _normalise(work).sum() - observed + (coefficients**2 @ penalty).sum() / 2
        work[chosen, patients] -= 1
        return loss, ((work @ design.T + coefficients * penalty) * scale).ravel()

    start = np.zeros(scale.shape)
    start[:, 0] = np.log(share) / scale[:, 0]
    # In these units a coefficient's standard error is about 1, so `gtol` is a share of a standard error.
    search = {"gtol": 1e-3, "ftol": 1e-12, "maxiter": 500}
    solution = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=search)
    return solution.x.reshape(scale.shape) * scale
