"""Models of who gets a treatment and of where it is available."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.learners.folds import assign_folds
from ipd_tmle.learners.glm import LOGISTIC
from ipd_tmle.learners.library import fit_ridge, lasso_predictions
from ipd_tmle.learners.training import prepare

# The ridge penalty on standardised columns: one over the prior variance of a coefficient.
USE_RIDGE = 10.0
# The prior variance of a study's log odds of having a treatment, which its columns share equally.
AVAILABILITY_VARIANCE = 9.0


@dataclass(frozen=True)
class Probabilities:
    values: Floats
    fallbacks: tuple[str, ...] = ()


def fit_probability(
    x: Matrix, event: Bools, new_x: Matrix, *, ridge: float, rng: np.random.Generator
) -> Probabilities:
    """Logistic regression on main terms. Unpenalised, it gives way to the lasso if it does not converge."""
    outcome = event.astype(float)
    if event.all() or not event.any():
        return Probabilities(np.full(len(new_x), outcome[0]))
    data = prepare(x, outcome, LOGISTIC)
    fit = fit_ridge(data, ridge)
    separated = fit.loss < 1e-3
    if ridge > 0 or (fit.converged and not separated):
        return Probabilities(data.predict(fit.coefficients, new_x))
    values = lasso_predictions(x, outcome, new_x, assign_folds(outcome, rng))
    return Probabilities(values, ("logistic regression did not converge, so the lasso was used",))


def fit_availability(
    study_level: Matrix, sizes: Floats, available: Bools, *, penalised: bool, rng: np.random.Generator
) -> Probabilities:
    """Each study's probability of having a treatment (g2). Shapes: (J, p), (J,), (J,).

    The target counts patients and this model counts studies, so the penalised one also sees study size.
    """
    x = np.column_stack([study_level, np.log(sizes)]) if penalised else study_level
    return fit_probability(x, available, x, ridge=penalised * x.shape[1] / AVAILABILITY_VARIANCE, rng=rng)
