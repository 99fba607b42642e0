"""Each regimen's mean, and the differences, from the model of all regimens in one imputed set.

The model says only how regimens differ. Their common level is that of the doubly robust means, weighted by
each regimen's patients.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, group_sums
from ipd_tmle.estimation.comparison import Comparison
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.regimens.selection import estimable
from ipd_tmle.inference.linearised import REMNANT, Linearised
from ipd_tmle.inference.sparse_regression import Contrasts, SparseFit
from ipd_tmle.inference.t_interval import as_t_distribution
from ipd_tmle.inference.variance import Estimates, satterthwaite
from ipd_tmle.regimens.model import RegimenModel, fit_regimen_model
from ipd_tmle.regimens.supported import one_drug_changes, well_supported

CONTRASTS_AT_ONCE = 24  # each takes several numbers for every patient


@dataclass(frozen=True)
class Borrowed:
    listed: Estimates  # the R estimable regimens' means, then each pair's first less its second
    supported: Estimates | None  # the well-supported regimens' means, then each change of one drug


def borrow(fitted: FittedQuestion) -> Borrowed:
    comparison, regimens = fitted.comparison, estimable(fitted.members, fitted.question)
    # What the outcome's learners make of a patient, whichever regimen they have, is taken out first.
    response = comparison.outcome - fitted.outcome.predictions.mean(axis=1)
    model = fit_regimen_model(fitted, response, fitted.members.observed)
    same_patients = np.array([[(a.population == b.population).all() for b in regimens] for a in regimens])
    users = same_patients * np.array([regimen.users.sum() for regimen in regimens])

    # The supported regimens follow the listed ones, and take the patients and the level of the ranked group.
    supported, count = well_supported(fitted.members, fitted.question), len(regimens)
    like = [*range(count), *[int(np.argmax([one.in_main_group for one in regimens]))] * len(supported)]
    pairs = list(combinations(range(count), 2))
    changes = [(count + a, count + b) for a, b in one_drug_changes(fitted.members, supported)]
    estimates = _means_and_differences(
        model,
        comparison,
        regimens=np.array([one.drugs for one in (*regimens, *supported)]),
        over=comparison.weights.in_population.T[like] > 0,
        levels=(users / users.sum(axis=1, keepdims=True))[like],
        pairs=np.array(pairs + changes, dtype=int).reshape(-1, 2),
    )
    is_listed = np.repeat([True, False, True, False], [count, len(supported), len(pairs), len(changes)])
    listed, others = (np.flatnonzero(rows).tolist() for rows in (is_listed, ~is_listed))
    return Borrowed(estimates.take(listed), estimates.take(others) if supported else None)


def _means_and_differences(
    model: RegimenModel, comparison: Comparison, regimens: Bools, over: Bools, levels: Matrix, pairs: Ints
) -> Estimates:
    """Each of M regimens' mean `over` (M, n) its patients, then the first less the second of `pairs` (q, 2).

    The compared regimens come first, and `levels` (M, R) weights those that give each mean its level.
    """
    count, identity = len(regimens), np.eye(len(regimens))
    from_level = identity - np.pad(levels, ((0, 0), (0, count - levels.shape[1])))
    matrix = np.vstack([from_level, identity[pairs[:, 0]] - identity[pairs[:, 1]]])
    contrasts = _contrasts(model, comparison, regimens, over, matrix)
    level = comparison.contrasts_of_means(levels)
    if comparison.variance in ("jackknife", "random_effects"):
        # A level rests on all its regimens' studies, and not only on those of the rarest.
        sizes = group_sums(comparison.weights.in_arm, comparison.study, len(level.shifts)) @ (levels > 0).T
        level = replace(level, df=np.maximum(satterthwaite(sizes) - 1, 1))

    def padded(values: Matrix) -> Matrix:
        return np.concatenate([values, np.zeros((*values.shape[:-1], len(pairs)))], axis=-1)

    parts = np.array([padded(level.covariance.diagonal()), contrasts.covariance.diagonal()])
    shifts = padded(level.shifts), contrasts.shifts
    # The two parts go together as they do when a study is left out.
    correlation = (shifts[0] * shifts[1]).sum(axis=0) / np.linalg.norm(shifts, axis=1).prod(axis=0).clip(
        1e-300
    )
    correlation *= comparison.variance != "unclustered"
    variance = parts.sum(axis=0) + 2 * correlation.clip(0) * np.sqrt(parts.prod(axis=0))
    shares = parts / parts.sum(axis=0)
    with np.errstate(divide="ignore"):
        df = 1 / (shares[0] ** 2 * padded(1 / level.df) + shares[1] ** 2 / contrasts.df)
    return Estimates(
        padded(level.estimate) + contrasts.estimate,
        np.diag(variance),
        df,
        padded(level.sandwich) + contrasts.sandwich,
        padded(level.unclustered) + contrasts.unclustered,
        shifts[0] + shifts[1],
    )


def _contrasts(
    model: RegimenModel, comparison: Comparison, regimens: Bools, over: Bools, matrix: Matrix
) -> Estimates:
    """`matrix` (q, M) times the regimens' means, with the error that shrinking and studies add."""
    found = model.fit.contrasts(model.mean_terms(regimens, over))
    case_mix = _case_mix(model, regimens, over, matrix, independent=comparison.variance == "unclustered")
    batches = (slice(start, start + CONTRASTS_AT_ONCE) for start in range(0, len(matrix), CONTRASTS_AT_ONCE))
    parts = [_with_errors(model.fit, found, comparison, matrix[rows], case_mix[rows]) for rows in batches]
    return Estimates.joined(parts)


def _with_errors(
    fit: SparseFit, found: Contrasts, comparison: Comparison, matrix: Matrix, case_mix: Floats
) -> Estimates:
    study, width = comparison.study, comparison.width
    loadings = (matrix @ found.loadings.T).T
    moves = loadings * fit.residuals[:, None]

    def by_study(values: Matrix) -> Matrix:
        return group_sums(values, study, int(study[-1]) + 1)

    information = by_study(loadings**2) + 1e-200
    shares = information / information.sum(axis=0)
    linearised = Linearised(
        study=study,
        fewest_studies=np.full(len(matrix), len(shares)),
        shares=shares,
        estimate=matrix @ found.estimate,
        influence=moves,
        moves=moves,
        noise=loadings * np.sqrt(fit.noise),
        shifts=-by_study(moves) / (1 - (1 - REMNANT) * shares),
        case_mix=np.zeros_like(shares),  # added below, under every rule
    )
    estimates = comparison.estimates(linearised)
    added = ((found.prior_loadings @ matrix.T) ** 2).sum(axis=0) + case_mix
    sampled = estimates.covariance.diagonal()
    variance, df = sampled + added * width**2 + 1e-100, np.full(len(matrix), np.inf)
    if comparison.variance == "random_effects":
        squared_shares = ((found.study_loadings @ matrix.T) ** 2).sum(axis=0)
        variances = variance[:, None] + np.outer(squared_shares, (width * fit.spreads) ** 2)
        scale, df = as_t_distribution(variances, fit.spread_posterior)
        variance = scale**2
    with np.errstate(divide="ignore"):
        df = 1 / (1 / df + (sampled / variance) ** 2 / estimates.df)  # Welch's formula
    return replace(estimates, covariance=np.diag(variance), df=df, evidence=None)


def _case_mix(
    model: RegimenModel, regimens: Bools, over: Bools, matrix: Matrix, *, independent: bool
) -> Floats:
    """The variance from having these studies' patients, and not others on whom the drugs act differently."""
    predictions = model.gains(regimens).T
    counted = over / over.sum(axis=1, keepdims=True)
    moves = (counted * (predictions - (counted * predictions).sum(axis=1, keepdims=True))).T
    if not independent:
        study, studies = model.cohort.study, len(model.cohort.studies)
        left = 1 - np.minimum(group_sums(counted.T, study, studies), 0.5)
        moves = group_sums(moves, study, studies) / np.sqrt(left)
    return np.einsum("qa,ab,qb->q", matrix, moves.T @ moves, matrix).clip(0)
