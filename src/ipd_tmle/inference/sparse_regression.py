"""Weighted least squares within studies, with free treatments and other terms that are shrunk by group.

    outcome = study + treatments (effect + the study's own departure from it) + terms x coefficients + noise

A study's departures are normal with one standard deviation, tau. Each group of terms has the heavy-tailed
prior of `shrinkage`. The fit is by expectation propagation (Minka 2001): each coefficient's prior is replaced
by a normal one that gives it the same posterior mean and variance. Given those, the fit is linear in the
outcomes, and the error of any contrast is the sum of three parts: from patients, from studies, and from
shrinking.

The model weights studies as a random-effects meta-analysis does, which is biased where large and small ones
differ. So a last, targeting step regresses its residuals on the treatments with each patient's own weight.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ipd_tmle.arrays import Floats, Ints, Matrix
from ipd_tmle.inference.random_effects import SPREADS
from ipd_tmle.inference.shrinkage import log_likelihoods, shrink
from ipd_tmle.learners.glm import invert

TREATMENT = "drug"  # the group whose coefficients are free, and vary between studies
REGIMEN = "regimen"  # the group of regimens' own terms, of which any one may be unlike the rest
# Prior standard deviations, in those of the outcome: of a free coefficient, and of the others at first.
FREE_SPREAD, FIRST_SPREAD = 100.0, 0.1
LEAST_DEVIATION = 1e-3
DAMPING, MOST_STEPS = 0.7, 30
SMALLEST_MOVE = 0.05  # in a coefficient's posterior standard deviations: a step that moves less is the last


@dataclass(frozen=True)
class Contrasts:
    """q linear combinations of the coefficients."""

    estimate: Floats
    loadings: Matrix  # (n, q) the move when a patient's outcome rises by 1
    study_loadings: Matrix  # (., q) the move when one of a study's independent departures rises by 1
    prior_loadings: Matrix  # (., q) the move for one standard deviation of each source of doubt in shrinking


@dataclass(frozen=True)
class _WithinStudies:
    """The data less each study's mean, times the root of the weights."""

    root: Floats  # (n,)
    data: Matrix  # (n, p + 1) the terms, then the outcome
    pieces: list[slice]  # each study's patients
    axes: Matrix  # (n, K) within each study, orthonormal columns that span its treatments, or zeros
    sizes: Floats  # (J K,) the treatments' sum of squares along each axis

    @classmethod
    def of(cls, data: Matrix, treatments: Ints, weight: Floats, study: Ints) -> "_WithinStudies":
        pieces = [slice(*ends) for ends in pairwise(np.searchsorted(study, np.arange(study[-1] + 2)))]
        root, shares = np.sqrt(weight), weight / np.bincount(study, weight).clip(1e-300)[study]
        for rows in pieces:
            data[rows] -= shares[rows] @ data[rows]
        data *= root[:, None]
        taken = data[:, treatments]
        sizes, directions = np.linalg.eigh(np.array([taken[rows].T @ taken[rows] for rows in pieces]))
        sizes *= sizes > 1e-8
        directions *= ((sizes > 0) / np.sqrt(sizes.clip(1e-8)))[:, None, :]
        axes = np.vstack([taken[rows] @ one for rows, one in zip(pieces, directions, strict=True)])
        return cls(root, data, pieces, axes, sizes.ravel())

    def along_axes(self, values: Matrix) -> Matrix:
        """Shapes: (n, q) gives (J K, q)."""
        return np.vstack([self.axes[rows].T @ values[rows] for rows in self.pieces])

    def from_axes(self, values: Matrix) -> Matrix:
        by_study = zip(self.pieces, np.split(values, len(self.pieces)), strict=True)
        return np.vstack([self.axes[rows] @ one for rows, one in by_study])


@dataclass(frozen=True)
class SparseFit:
    coefficients: Floats  # (p,) after targeting
    covariance: Matrix  # (p, p) their posterior, before it
    noise: float  # the variance of a patient's outcome
    spreads: Floats  # the values of tau
    spread_posterior: Floats
    prior_precisions: Floats  # (p,)
    # (p,) What a coefficient that may or may not be zero has beyond the variance of any normal prior.
    excess_variances: Floats
    absorbed: Floats  # (J K,) the share of a residual along each axis that is put down to its study
    targeting: Matrix  # (p, p) the inverse of the treatments' products, and zero for other terms
    within: _WithinStudies

    @property
    def residuals(self) -> Floats:
        """Zero for a patient with no weight."""
        return self.within.data @ np.r_[-self.coefficients, 1] / self.within.root.clip(1e-150)

    def contrasts(self, matrix: Matrix) -> Contrasts:
        """`matrix @ coefficients`. Shape: (q, p)."""
        within, terms = self.within, self.within.data[:, :-1]
        targeted = terms @ (self.targeting @ matrix.T)
        covariances = self.covariance @ (matrix.T - terms.T @ targeted)
        modelled = terms @ covariances / self.noise
        loadings = (
            targeted + modelled - within.from_axes(self.absorbed[:, None] * within.along_axes(modelled))
        )
        bias = (terms.T @ loadings - matrix.T) / np.sqrt(self.prior_precisions)[:, None]
        excess = covariances * (np.sqrt(self.excess_variances) / self.covariance.diagonal())[:, None]
        return Contrasts(
            matrix @ self.coefficients,
            loadings * within.root[:, None],
            within.along_axes(loadings) * np.sqrt(within.sizes)[:, None],
            np.vstack([bias, excess]),
        )


def fit_sparse(
    terms: Iterable[Matrix],
    groups: Sequence[str],
    outcome: Floats,
    weight: Floats,
    study: Ints,
    *,
    studies_vary: bool,
    tosses: int = 0,
) -> SparseFit:
    """`groups` names the group of each of the p terms. Weights are on the scale of one a patient.

    `terms` come a few patients at a time, so that the whole matrix is held only once.

    `outcome` has a range of about 1. Its noise counts `tosses` of a coin, to stay above 0 with few events.
    """
    members = {name: np.flatnonzero(np.array(groups) == name) for name in sorted(set(groups))}
    treatments = members.pop(TREATMENT)
    data, filled = np.empty((len(outcome), len(groups) + 1)), 0
    data[:, -1] = outcome
    for piece in terms:
        data[filled : filled + len(piece), :-1] = piece
        filled += len(piece)
    assert filled == len(outcome)
    within = _WithinStudies.of(data, treatments, weight, study)
    products, varies = within.data.T @ within.data, within.sizes > 0
    on_axes, sizes = within.along_axes(within.data)[varies], within.sizes[varies]
    patients, studies = np.count_nonzero(weight), np.count_nonzero(np.bincount(study, weight))
    unit = max(float(np.sqrt((products[-1, -1] + tosses / 4) / weight.sum())), LEAST_DEVIATION)
    spreads = unit * SPREADS * studies_vary

    precisions, scores = np.full(len(groups), (FIRST_SPREAD * unit) ** -2), np.zeros(len(groups))
    precisions[treatments] = free = (FREE_SPREAD * unit) ** -2
    excess = np.zeros(len(groups))
    noise, tau, last = unit**2, FIRST_SPREAD * unit * studies_vary, np.inf
    for step in range(MOST_STEPS):
        absorbed = sizes * tau**2 / (noise + sizes * tau**2)
        weighted = on_axes * np.sqrt(absorbed)[:, None]
        left = products - weighted.T @ weighted
        covariance = invert(left[:-1, :-1] / noise + np.diag(precisions))
        mean, variance = covariance @ (left[:-1, -1] / noise + scores), covariance.diagonal()
        to_residual = np.r_[-mean, 1]
        spread_posterior = _spread_posterior(on_axes, sizes, to_residual, covariance, noise, tau, unit)
        state = np.r_[mean / np.sqrt(variance), np.log(variance) / 2]
        if abs(state - last).max() < SMALLEST_MOVE or step == MOST_STEPS - 1:
            break
        last, tau = state, float(np.sqrt(spread_posterior @ spreads**2))
        used = studies + np.sum(1 - precisions * variance)
        squares = to_residual @ left @ to_residual + tosses / 4
        noise = max(squares / weight.sum() * patients / max(patients - used, 1), LEAST_DEVIATION**2 / 100)
        for name, group in members.items():
            # What the data and every other prior say of each coefficient.
            precision = (1 / variance[group] - precisions[group]).clip(0)
            score = mean[group] / variance[group] - scores[group]
            posterior = shrink(score, precision, unit, hedged=name == REGIMEN)
            matched = np.maximum(1 / posterior.variance - precision, unit**-2)
            excess[group] = (posterior.variance - 1 / (matched + precision)).clip(0)
            scores[group] += DAMPING * (posterior.mean * (matched + precision) - score - scores[group])
            precisions[group] += DAMPING * (matched - precisions[group])

    targeting, block = np.zeros_like(covariance), np.ix_(treatments, treatments)
    targeting[block] = np.linalg.inv(products[block] + noise * free * np.eye(len(treatments)))
    every_axis = np.zeros(len(varies))
    every_axis[varies] = absorbed
    coefficients = mean + targeting @ (products[:-1] @ to_residual)
    return SparseFit(
        coefficients,
        covariance,
        noise,
        spreads,
        spread_posterior,
        precisions,
        excess,
        every_axis,
        targeting,
        within,
    )


def _spread_posterior(
    on_axes: Matrix,
    sizes: Floats,
    to_residual: Floats,
    covariance: Matrix,
    noise: float,
    tau: float,
    unit: float,
) -> Floats:
    """The posterior of tau, with a flat prior on its root, from each axis's residual when it is left out."""
    total = noise + sizes * tau**2
    leverage = np.einsum("mp,mp->m", on_axes[:, :-1] @ covariance, on_axes[:, :-1]) / total
    kept = (1 - leverage).clip(1e-9)
    precisions = sizes / (noise + total * leverage / kept)
    estimates = on_axes @ to_residual / kept / np.sqrt(sizes)
    # Each residual counts for the share of a degree of freedom that the fit leaves it.
    log_posterior = kept @ log_likelihoods(estimates * precisions, precisions, unit) + np.log(SPREADS) / 2
    posterior = np.exp(log_posterior - log_posterior.max())
    return posterior / posterior.sum()
