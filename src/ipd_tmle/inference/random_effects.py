"""What differences between studies add to the variance, with a family of estimates borrowing from each other.

An estimate is a weighted mean of the studies' own, with shares s. If their true values have standard
deviation tau, its variance is W + tau^2 sum(s^2), where W is the variance that patients and case mix give.
W is known well and tau poorly, so the taus of a family get one prior, as limma gives the variances of genes
(Smyth 2004).

The families are the drugs' modifiers, average effects, intercepts and subgroups, and the pairs. In the
comparisons' tables, each outcome and scale has one of drugs and one of named comparisons.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from ipd_tmle.arrays import Floats, Matrix

# The values of tau, in standard deviations of the outcome. An effect that varied more would vary the outcome
# more.
SPREADS = np.geomspace(2e-4, 2, 81)
# The prior's degrees of freedom, from one that lets each tau go its own way to one that makes them all alike.
PRIOR_DF = 2.0 ** np.arange(7)
LEAST_LOG_WEIGHT = -300


@dataclass(frozen=True)
class StudyEvidence:
    """What J studies say of the spread between them, for p estimates."""

    estimates: Matrix  # (J, p) each study's own, less a constant; in a network (J, R), a column for each arm
    variances: Matrix  # their sampling variances; infinite where a study has no estimate
    squared_shares: Floats  # (p,) the multiple of tau^2 in each variance; zero if it is already allowed for
    arm_covariance: Matrix | None = None  # (R, R) in a network, that of a study's true values, over tau^2

    @property
    def is_network(self) -> bool:
        return self.arm_covariance is not None

    def take(self, positions: list[int]) -> Self:
        columns = slice(None) if self.is_network else positions
        return type(self)(
            self.estimates[:, columns],
            self.variances[:, columns],
            self.squared_shares[positions],
            self.arm_covariance,
        )

    def log_likelihoods(self, spreads: Floats) -> Matrix:
        """A row for each estimate, or one for a whole network."""
        if self.arm_covariance is not None:
            return _network_likelihood(self.estimates, self.variances, self.arm_covariance, spreads)[None]
        pairs = zip(self.estimates.T, self.variances.T, strict=True)
        return np.array([restricted_likelihood(*pair, spreads)[0] for pair in pairs]).reshape(
            -1, len(spreads)
        )


def restricted_likelihood(
    estimates: Floats, variances: Floats, spreads: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each spread: the random-effects model's log likelihood, its mean and that mean's precision."""
    known = np.isfinite(variances)
    estimates, precision = estimates[known], 1 / (variances[known] + spreads[:, None] ** 2)
    total = precision.sum(axis=1).clip(1e-300)
    mean = precision @ estimates / total
    misfit = (precision * (estimates - mean[:, None]) ** 2).sum(axis=1)
    return (np.log(precision).sum(axis=1) - np.log(total) - misfit) / 2, mean, total


def _network_likelihood(cells: Matrix, variances: Matrix, arm_covariance: Matrix, spreads: Floats) -> Floats:
    """The same with a mean for each study and each arm."""
    used = np.isfinite(variances).sum(axis=1) > 1
    cells, roots = cells[used], variances[used] ** -0.5
    # On these axes a study's cells are independent, whatever the spread.
    sizes, axes = np.linalg.eigh(roots[:, :, None] * arm_covariance * roots[:, None, :])
    axes, log_likelihood = axes * roots[:, :, None], []
    for spread in spreads:
        inflation = 1 + spread**2 * sizes.clip(0)
        precision = axes / inflation[:, None, :] @ axes.transpose(0, 2, 1)
        to_level = precision.sum(axis=2)
        total = to_level.sum(axis=1)
        within = precision - to_level[:, :, None] * to_level[:, None, :] / total[:, None, None]
        pull = np.einsum("jab,jb->ja", within, cells)
        information, directions = np.linalg.eigh(within.sum(axis=0))
        contrasts = information > 1e-9 * total.sum()
        explained = (pull.sum(axis=0) @ directions[:, contrasts]) ** 2 @ (1 / information[contrasts])
        size = np.log(inflation).sum() + np.log(total).sum() + np.log(information[contrasts]).sum()
        log_likelihood.append((explained - np.sum(pull * cells) - size) / 2)
    return np.array(log_likelihood)


def spread_posteriors(log_likelihoods: Matrix, weights: Floats, *, flat: bool = False) -> Matrix:
    """The posterior of each tau on the grid. Shapes: (K, G) and (K,) give (K, G).

    Each tau^2 is a draw from one scaled inverse chi-squared distribution. Its degrees of freedom are equally
    likely to be any of `PRIOR_DF`, the square root of its scale (as a standard deviation) has a flat prior,
    and both are averaged over, not estimated. A family of one so has little more than that prior, and borrows
    nothing. `weights` is what each member counts for in the family. With `flat`, the scale itself has the
    flat prior (Gelman 2006), which expects larger taus where the studies say little.
    """
    priors = _priors()
    likelihoods = _normalised(log_likelihoods)
    log_weights = np.log(np.tile(SPREADS, len(PRIOR_DF))) * (1 if flat else 0.5)  # of each of `priors`
    if weights.any():
        evidence = np.log(likelihoods @ priors.T)  # (K, priors)
        log_weights = log_weights + weights @ evidence - weights[:, None] * evidence  # each without its own
    posteriors = _normalised(log_weights) @ priors * likelihoods
    return posteriors / posteriors.sum(axis=1, keepdims=True)


@cache
def _priors() -> Matrix:
    """A row for each degrees of freedom and scale, and a column for each tau."""
    ratio = (SPREADS[:, None] / SPREADS) ** 2
    return _normalised(PRIOR_DF[:, None, None] / 2 * (np.log(ratio) - ratio)).reshape(-1, len(SPREADS))


def _normalised(log_weights: Matrix) -> Matrix:
    # The floor keeps out numbers so small that the processor slows down on them.
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=-1, keepdims=True), LEAST_LOG_WEIGHT))
    return weights / weights.sum(axis=-1, keepdims=True)
