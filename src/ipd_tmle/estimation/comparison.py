"""A question's arms in one imputed set, fitted and weighted: what every estimate is made from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.cohort.design import unit_outcome
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Estimator, Question
from ipd_tmle.estimation.population import FOR_AN_ARM, Population
from ipd_tmle.estimation.propensity import Propensity
from ipd_tmle.estimation.weights import Weights, weigh
from ipd_tmle.inference.linearised import Linearised, stack
from ipd_tmle.inference.targeting import Arm, Targeted, project, target_arm
from ipd_tmle.inference.variance import Estimates, Rule, with_variance
from ipd_tmle.inference.weights import effective_size


@dataclass(frozen=True)
class Contrast:
    """Differences between two arms, and each arm's own level, on the outcome's scale."""

    difference: Estimates
    treated: Floats
    untreated: Floats


@dataclass(frozen=True)
class Comparison:
    arms: tuple[Arm, ...]
    weights: Weights
    outcome: Floats  # in [0, 1]
    origin: float
    width: float
    study: Ints
    estimator: Estimator
    variance: Rule

    def target(self, modifiers: Matrix) -> list[Targeted]:
        return [target_arm(arm, self.outcome, modifiers, self.study, self.estimator) for arm in self.arms]

    def estimates(self, linearised: Linearised, *, slopes: Bools | bool = False) -> Estimates:
        return with_variance(linearised, self.variance, self.width, slopes=slopes)

    def means(self, targeted: list[Targeted], groups: Matrix) -> Contrast:
        """Each arm's mean within groups of patients. `groups` (n, q) holds their indicators."""
        return self.contrast(*(project(arm, groups, separately=True) for arm in targeted))

    def contrast(self, treated: Linearised, untreated: Linearised) -> Contrast:
        levels = (self.origin + self.width * arm.estimate for arm in (treated, untreated))
        return Contrast(self.estimates(treated - untreated), *levels)

    def coefficients(self, design: Matrix) -> Linearised:
        """Target both arms on `design`, and project their difference on it."""
        treated, untreated = (project(arm, design) for arm in self.target(design))
        return treated - untreated

    def contrasts_of_means(self, matrix: Matrix) -> Estimates:
        """`matrix` (q, arms) times the arms' targeted means, on the outcome's own scale."""
        columns = self.weights.in_population.T[:, :, None]
        means = stack(
            [
                project(target_arm(arm, self.outcome, counted, self.study, self.estimator), counted)
                for arm, counted in zip(self.arms, columns, strict=True)
            ]
        )
        estimates = self.estimates(means.contrast(matrix))
        covariance = estimates.covariance
        if (least := np.array([_least_variance(arm, self.outcome) for arm in self.arms])).any():
            shortfall = np.maximum(least * self.width**2 - self.estimates(means).covariance.diagonal(), 0)
            covariance = covariance + matrix * shortfall @ matrix.T
        return replace(
            estimates, estimate=estimates.estimate + self.origin * matrix.sum(axis=1), covariance=covariance
        )

    def within_studies(self, counted: Bools) -> Self:
        """Scale each arm's weights to stand for the whole of each counted study, and for none of the rest.

        Both arms then have the same mix of studies, whatever share of each study took the drug.
        """
        sizes = np.bincount(self.study) * counted
        scales = (sizes / np.maximum(np.bincount(self.study, arm.weight), 1e-12) for arm in self.arms)
        arms = (
            Arm(arm.initial, arm.weight * scale[self.study])
            for arm, scale in zip(self.arms, scales, strict=True)
        )
        return replace(self, arms=tuple(arms))

    def in_one_study(self, rows: slice) -> Self:
        """Its patients are independent."""
        return replace(
            self,
            arms=tuple(Arm(arm.initial[rows], arm.weight[rows]) for arm in self.arms),
            outcome=self.outcome[rows],
            study=np.zeros_like(self.study[rows]),
            variance="unclustered",
        )


def compare(
    members: Cohort,
    population: Population,
    propensity: Propensity,
    predictions: Matrix,
    question: Question,
    options: EstimateOptions,
) -> Comparison:
    weights = weigh(members, population, propensity, question, options)
    variance: Rule = "unclustered" if population.these_studies_only else options.variance
    if (question.kind, question.method, variance) == ("regimens", "published", "unclustered"):
        variance = "influence"
    arms = tuple(map(Arm, predictions.T, weights.in_arm.T))
    return Comparison(arms, weights, *unit_outcome(members), members.study, options.estimator, variance)


def _least_variance(arm: Arm, outcome: Floats) -> float:
    """Agresti and Coull's variance for an arm with hardly any successes or failures, and otherwise 0."""
    own = outcome[arm.weight > 0]
    successes = own.sum()
    if not np.isin(outcome, (0, 1)).all() or min(successes, len(own) - successes) >= FOR_AN_ARM.events:
        return 0.0
    rate = (successes + 2) / (len(own) + 4)
    return rate * (1 - rate) / effective_size(arm.weight)
