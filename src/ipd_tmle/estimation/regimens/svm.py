"""The generalized propensity score by radial support vector machines, one for each pair of classes."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.svm import SVC

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.estimation.regimens.choices import Choices
from ipd_tmle.learners.glm import fit_glm

FOLDS = 5
ROWS_AT_ONCE = 256
# A call to scikit-learn costs more than a small machine does, so small classes go in batches of about this
# many patients, each class counting for a few more.
BATCH, CLASS_COST = 300, 15


def svm_scores(choices: Choices, rng: np.random.Generator) -> Matrix:
    """P(R = r | r available, X) for each wanted regimen. Shape: (n, R).

    Each machine has cost 1 and, for p standardised columns, gamma 1 / p. Platt's scaling on held-out margins
    turns it into the odds of another class against r. The score is 1 / (1 + the sum of those odds): the
    coupling of Price et al. (1995), which needs only the pairs that hold a wanted regimen.
    """
    if not (variance := choices.x[choices.chosen >= 0].var(axis=0).sum()):
        return np.column_stack([_share(choices, regimen) for regimen in range(choices.wanted)])
    x = np.ascontiguousarray(choices.x / np.sqrt(variance))
    odds = np.zeros((choices.wanted, len(x)))
    owners, intercepts, weights = [], [], []
    for regimen in range(choices.wanted):
        chosen = np.where(choices.offered[:, regimen], choices.chosen, -1)
        sizes = np.bincount(chosen[chosen >= 0])
        odds[regimen] = (sizes == 1).sum() / sizes[regimen]  # a class of one has nobody to hold out
        for batch in _batches(sizes, regimen):
            rows = np.flatnonzero(np.isin(chosen, [regimen, *batch]))
            label = np.where(chosen[rows] == regimen, 0, 1 + np.searchsorted(batch, chosen[rows]))
            intercept, weight = _calibrated(x[rows], label, rng)
            pair, row = np.nonzero(weight)
            owners += [regimen] * len(batch)
            intercepts += list(intercept)
            weights.append(csr_array((weight[pair, row], (pair, rows[row])), shape=(len(batch), len(x))))
    if owners:
        stacked = vstack(weights, format="csr")
        used = np.unique(stacked.indices)
        stacked, vectors, owned = stacked[:, used], x[used], np.eye(choices.wanted)[:, owners]
        for start in range(0, len(x), ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            log_odds = stacked @ _kernel(vectors, x[block]) + np.array(intercepts)[:, None]
            odds[:, block] += owned @ np.exp(np.minimum(log_odds, 30))
    return 1 / (1 + odds.T)


def _share(choices: Choices, regimen: int) -> Floats:
    return np.full(len(choices.x), np.mean(choices.chosen[choices.eligible(regimen)] == regimen))


def _batches(sizes: Ints, regimen: int) -> Iterator[Ints]:
    """The other classes of two or more patients, in ascending order within each batch."""
    others = np.array(
        [c for c in np.argsort(sizes, kind="stable") if sizes[c] > 1 and c != regimen], dtype=int
    )
    batch = np.cumsum(sizes[others] + CLASS_COST) // BATCH
    return (np.sort(others[batch == number]) for number in np.unique(batch))


def _kernel(left: Matrix, right: Matrix) -> Matrix:
    exponent = left @ (2 * right.T)
    exponent -= (left**2).sum(axis=1)[:, None]
    exponent -= (right**2).sum(axis=1)
    return np.exp(exponent, out=exponent)


def _calibrated(x: Matrix, label: Ints, rng: np.random.Generator) -> tuple[Floats, Matrix]:
    """The log odds of classes 1 to m against class 0: intercepts (m,) and weights on kernels (m, n)."""
    folds = np.lexsort((rng.random(len(x)), label)).argsort() % FOLDS  # every training set has every class
    margins = np.empty((label.max(), len(x)))
    for fold in range(FOLDS):
        held_out = folds == fold
        intercepts, weights = machines(x[~held_out], label[~held_out])
        used = weights.any(axis=0)
        margins[:, held_out] = intercepts[:, None] + weights[:, used] @ _kernel(
            x[~held_out][used], x[held_out]
        )
    pairs = [(label == 0) | (label == other) for other in range(1, len(margins) + 1)]
    level, slope = np.transpose(
        [_platt(margin[rows], label[rows] > 0) for margin, rows in zip(margins, pairs, strict=True)]
    )
    intercepts, weights = machines(x, label)
    return level + slope * intercepts, slope[:, None] * weights


def machines(x: Matrix, label: Ints) -> tuple[Floats, Matrix]:
    """The margins of class 0 against each other class: intercepts (m,) and weights on kernels (m, n)."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # many small classes are expected
        fit, others = SVC(gamma=1.0, random_state=0).fit(x, label), label.max()
    weights, own = np.zeros((others, len(x))), label[fit.support_] == 0
    weights[:, fit.support_[own]] = fit.dual_coef_[:, own]
    weights[label[fit.support_[~own]] - 1, fit.support_[~own]] = fit.dual_coef_[0, ~own]
    sign = -1 if others == 1 else 1  # scikit-learn turns a lone pair about
    return sign * fit.intercept_[:others], sign * weights


def _platt(margin: Floats, other: Bools) -> Floats:
    others, own = other.sum(), (~other).sum()
    target = np.where(other, (others + 1) / (others + 2), 1 / (own + 2))
    design = np.column_stack([np.ones(len(margin)), margin])
    start = np.array([np.log((others + 1) / (own + 1)), 0])
    return fit_glm(design, target, ridge=np.array([0, 1e-6]), start=start, tolerance=1e-7).coefficients
