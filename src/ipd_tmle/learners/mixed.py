"""Regression with an intercept for each study, and ridge penalties that are estimated from the data.

The terms of a group have independent normal priors with one variance, which is estimated by penalised
quasi-likelihood (Breslow and Clayton 1993). A group that explains nothing is so shrunk away, and curves and
products cost little where they are not needed. The intercepts are eliminated as one diagonal block, so 2,000
studies cost little more than 20.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ipd_tmle.arrays import Floats, Matrix, group_sums, logit
from ipd_tmle.cohort.design import Design
from ipd_tmle.learners.glm import Family, invert
from ipd_tmle.learners.interface import Task

# A prior variance starts here and stays within these limits, in squared log odds or in outcome variances.
FIRST_VARIANCE, LEAST_VARIANCE, MOST_VARIANCE = 0.1, 1e-7, 25.0
FREE_VARIANCE = 1e6  # of an intercept that is not to be shrunk
MOST_STEPS, UPDATES_A_STEP = 30, 4
LONGEST_STEP = 5.0  # in any patient's log odds
SMALLEST_GAIN = 0.05  # in log likelihood: a step that gains less is the last
# The curvature is most of the cost. It is worked out again once some patient's log odds have moved this far.
STALE = 0.5


@dataclass(frozen=True, eq=False)
class MixedFit:
    design: Design  # the patients that it was fitted to
    outcome: Floats
    family: Family
    coefficients: Floats  # the overall intercept, then one for each term
    intercepts: Floats  # (J,)
    covariance: Matrix  # of the coefficients, for a dispersion of 1
    centres: Matrix  # (J, 1 + terms) how far each intercept falls as each coefficient rises
    intercept_variances: Floats  # (J,) given the coefficients

    def intercepts_of(self, design: Design) -> Floats:
        """A study that the fit did not see has an intercept of zero."""
        return np.append(self.intercepts, 0).take(design.study, mode="clip")

    def linear_predictor(self, design: Design) -> Floats:
        return self.coefficients[0] + design.combined(self.coefficients[1:]) + self.intercepts_of(design)

    def predict(self, design: Design) -> Floats:
        return self.family.mean(self.linear_predictor(design))

    def held_out(self, design: Design) -> Floats:
        return self.family.mean(self.linear_predictor(design) - self._own_pull)

    @cached_property
    def _own_pull(self) -> Floats:
        """How far each patient's own outcome moved their linear predictor, by one Newton step without it."""
        study, mean = self.design.study, self.predict(self.design)
        spread = self.intercept_variances[study]
        for rows, terms in self.design.in_pieces(intercept=True):
            terms -= self.centres[study[rows]].T
            spread[rows] += np.einsum("ki,ki->i", self.covariance @ terms, terms)
        leverage = np.minimum(spread * self.family.variance(mean), 0.99)
        return (self.outcome - mean) * spread / (1 - leverage)


def mixed_learner(task: Task) -> MixedFit:
    return fit_mixed(task.design, task.outcome, task.family)


def fit_mixed(design: Design, outcome: Floats, family: Family, *, shrink_intercepts: bool = True) -> MixedFit:
    """Unshrunk intercepts make each study's fitted total equal its observed one, however small the study."""
    study, studies = design.study, int(design.study[-1]) + 1
    groups, group = np.unique(design.groups, return_inverse=True)
    in_group = np.eye(len(groups))[group]
    unit = 1.0 if family.logistic else float(outcome.var()) or 1.0
    dispersion, variances = unit, np.full(len(groups), FIRST_VARIANCE * unit)
    between = (FIRST_VARIANCE if shrink_intercepts else FREE_VARIANCE) * unit

    means = (np.bincount(study, outcome, studies) + outcome.mean()) / (
        np.bincount(study, minlength=studies) + 1
    )
    levels = logit(np.clip(means, 1e-4, 1 - 1e-4)) if family.logistic else means
    coefficients = np.r_[levels[study].mean(), np.zeros(len(group))]
    intercepts = levels - coefficients[0]
    predictor = levels[study]
    mean, curved_at = family.mean(predictor), None
    for _ in range(MOST_STEPS):
        residual, variance = outcome - mean, family.variance(mean)
        if curved_at is None or (family.logistic and abs(predictor - curved_at).max() > STALE):
            curved_at, (hessian, cross) = predictor, _curvature(design, variance, studies)
        information = cross[:, 0]
        # The normal equations of the working linear model, for the coefficients and for the intercepts.
        right = np.r_[residual.sum(), design.totals(residual)] + hessian @ coefficients + intercepts @ cross
        right_by_study = (
            np.bincount(study, residual, studies) + cross @ coefficients + information * intercepts
        )
        for _ in range(UPDATES_A_STEP):
            penalty = dispersion / np.r_[FREE_VARIANCE * unit, variances[group]]
            shrink = 1 / (information + dispersion / between)
            centres = cross * shrink[:, None]
            covariance = invert(hessian + np.diag(penalty) - cross.T @ centres)
            new_coefficients = covariance @ (right - right_by_study @ centres)
            new_intercepts = shrink * right_by_study - centres @ new_coefficients
            # Each variance is a sum of squared effects over the degrees of freedom that they use.
            used = 1 - penalty * covariance.diagonal()
            variances = _variance(new_coefficients[1:] ** 2 @ in_group, used[1:] @ in_group, unit)
            uncertainty = shrink + np.einsum("jk,jk->j", centres @ covariance, centres)
            used_by_studies = np.sum(1 - dispersion / between * uncertainty)
            if shrink_intercepts:
                between = float(_variance(new_intercepts @ new_intercepts, used_by_studies, unit))
        move = new_coefficients[0] + design.combined(new_coefficients[1:]) + new_intercepts[study] - predictor
        share = LONGEST_STEP / max(LONGEST_STEP, abs(move).max()) if family.logistic else 1.0
        coefficients = coefficients + share * (new_coefficients - coefficients)
        intercepts, predictor = intercepts + share * (new_intercepts - intercepts), predictor + share * move
        if not family.logistic:
            left = max(len(outcome) - used.sum() - used_by_studies, 1)
            dispersion = max(float(np.sum((outcome - predictor) ** 2) / left), LEAST_VARIANCE * unit)
        if variance @ move**2 / 2 < SMALLEST_GAIN * dispersion:
            break
        mean = family.mean(predictor)
    return MixedFit(design, outcome, family, coefficients, intercepts, covariance, centres, shrink)


def _variance(squares: Floats, degrees_of_freedom: Floats, unit: float) -> Floats:
    return np.clip(
        squares / np.maximum(degrees_of_freedom, 1e-6), LEAST_VARIANCE * unit, MOST_VARIANCE * unit
    )


def _curvature(design: Design, weight: Floats, studies: int) -> tuple[Matrix, Matrix]:
    """X'WX, and each study's weighted sum of each column of X."""
    size, root = 1 + len(design.groups), np.sqrt(weight)
    hessian, cross = np.zeros((size, size)), np.zeros((studies, size))
    for rows, terms in design.in_pieces(intercept=True):
        terms *= root[rows]
        hessian += terms @ terms.T
        study = design.study[rows]
        first, stop = study[0], study[-1] + 1
        terms *= root[rows]
        cross[first:stop] += group_sums(terms.T, study - first, stop - first)
    return hessian, cross
