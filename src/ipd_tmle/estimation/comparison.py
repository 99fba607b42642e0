"""A question's arms in one imputed set, fitted and weighted: what every estimate is made from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Estimator, Question
from ipd_tmle.estimation.outcome import OutcomeFit
from ipd_tmle.estimation.population import FOR_AN_ARM, Population
from ipd_tmle.estimation.propensity import Propensity
from ipd_tmle.estimation.weights import Weights, for_observed, weigh
from ipd_tmle.inference.linearised import Linearised, stack
from ipd_tmle.inference.network import target_network
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.random_effects import StudyEvidence
from ipd_tmle.inference.targeting import PREDICTION_BOUND, Arm, Targeted, Unobserved, target_arm
from ipd_tmle.inference.unobserved import moves_of_mean
from ipd_tmle.inference.variance import Estimates, Rule, with_variance
from ipd_tmle.inference.weights import effective_size


@dataclass(frozen=True)
class Contrast:
    """Differences between two arms, and each arm's own level, on the outcome's scale."""

    difference: Estimates
    treated: Floats
    untreated: Floats
    if_unobserved: Matrix  # (p, 2 arms, 2, shifts) see `inference.unobserved`


@dataclass(frozen=True)
class Comparison:
    arms: tuple[Arm, ...]
    weights: Weights
    outcome: Floats  # in [0, 1]; zero where it is unobserved, and there no arm has any weight
    origin: float
    width: float
    study: Ints
    estimator: Estimator
    variance: Rule
    shared_drugs: Matrix | None  # (arms, arms) in a network, how many drugs two arms have in common
    outcome_sd: float | None = None  # of a continuous outcome, in [0, 1]

    def target(self, modifiers: Matrix) -> list[Targeted]:
        return [target_arm(arm, self.outcome, modifiers, self.study, self.estimator) for arm in self.arms]

    def estimates(
        self, linearised: Linearised, *, slopes: Bools | bool = False, across_studies: Bools | bool = False
    ) -> Estimates:
        return with_variance(
            linearised, self.variance, self.width, slopes=slopes, across_studies=across_studies
        )

    @cached_property
    def everyone(self) -> Matrix:
        """The whole population as one group."""
        return np.ones((len(self.study), 1))

    @cached_property
    def for_means(self) -> list[Targeted]:
        """Each arm, targeted for its mean alone."""
        return self.target(self.everyone)

    def means(self) -> list[Linearised]:
        return [project(arm, self.everyone) for arm in self.for_means]

    def if_unobserved(self, targeted: Targeted, groups: Matrix) -> Matrix:
        """`moves_of_mean`, on the outcome's own scale."""
        return self.width * moves_of_mean(targeted.arm, targeted.values, groups, self.outcome_sd)

    def difference(self, treated: Targeted, untreated: Targeted, groups: Matrix | None = None) -> Estimates:
        """Between two arms' means in each of `groups`, which the tilt must span, or else overall."""
        groups = self.everyone if groups is None else groups
        return self.estimates(project(treated, groups, less=untreated, separately=True))

    def contrast(self, treated: Targeted, untreated: Targeted, groups: Matrix | None = None) -> Contrast:
        groups = self.everyone if groups is None else groups
        first, second = (self.origin + self.width * arm.means_in(groups) for arm in (treated, untreated))
        moves = np.stack([self.if_unobserved(arm, groups) for arm in (treated, untreated)], axis=1)
        return Contrast(self.difference(treated, untreated, groups), first, second, moves)

    def average(self) -> Contrast:
        """The first of two arms against the second."""
        treated, untreated = self.for_means
        return self.contrast(treated, untreated)

    def contrasts_of_means(self, matrix: Matrix) -> Estimates:
        """`matrix` (q, arms) times the arms' targeted means, on the outcome's own scale."""
        network = (
            target_network(self.arms, self.outcome, self.study) if self.shared_drugs is not None else None
        )
        means, is_mean = network.means if network else stack(self.means()), matrix.sum(axis=1) != 0
        estimates = self.estimates(means.contrast(matrix), across_studies=is_mean)
        covariance, evidence = estimates.covariance, estimates.evidence
        if (least := np.array([_least_variance(arm, self.outcome) for arm in self.arms])).any():
            found = self.estimates(means, across_studies=True).covariance.diagonal()
            covariance = covariance + matrix * np.maximum(least - found, 0) @ matrix.T
        if network and evidence and self.shared_drugs is not None:
            # Each drug's effect varies by tau between studies, so regimens vary together as they share drugs.
            loadings = (network.loadings @ matrix.T).reshape(-1, len(self.arms), len(matrix))
            squared_shares = (loadings * (self.shared_drugs @ loadings)).sum(axis=(0, 1)).clip(0) * ~is_mean
            by_study, variances = network.by_study * self.width, network.variances * self.width**2
            evidence = StudyEvidence(by_study, variances, squared_shares, self.shared_drugs)
        estimate = estimates.estimate + self.origin * matrix.sum(axis=1)
        return replace(estimates, estimate=estimate, covariance=covariance, evidence=evidence)


def compare(
    members: Cohort,
    population: Population,
    propensity: Propensity,
    outcome: OutcomeFit,
    question: Question,
    options: EstimateOptions,
) -> Comparison:
    weights = weigh(members, population, propensity, question, options)
    weights = for_observed(weights, members, population, outcome.chance_observed)
    variance: Rule = "unclustered" if population.these_studies_only else options.variance
    if question.kind == "regimens" and variance == "unclustered" and not population.within_studies:
        variance = "influence"
    arms = list(map(Arm, outcome.predictions.T, weights.in_arm.T, weights.in_population.T))
    if population.within_studies and not members.continuous_outcome:
        risks = np.clip(outcome.predictions.T, PREDICTION_BOUND, 1 - PREDICTION_BOUND)
        arms = [
            replace(arm, deviation=np.sqrt(risk * (1 - risk))) for arm, risk in zip(arms, risks, strict=True)
        ]
    if weights.if_all_observed is not None:
        arms = [
            replace(arm, unobserved=Unobserved(~members.observed, one))
            for arm, one in zip(arms, weights.if_all_observed.T, strict=True)
        ]
    drugs = np.array([list(treatment.takes.values()) for treatment in population.treatments], dtype=float)
    scaled = (members.outcome - outcome.origin) / outcome.width
    return Comparison(
        tuple(arms),
        weights,
        np.nan_to_num(scaled),
        outcome.origin,
        outcome.width,
        members.study,
        options.estimator,
        variance,
        drugs @ drugs.T if population.is_network else None,
        float(np.nanstd(scaled)) if members.continuous_outcome else None,
    )


def _least_variance(arm: Arm, outcome: Floats) -> float:
    """Agresti and Coull's variance for an arm with hardly any successes or failures, and otherwise 0."""
    own = outcome[arm.weight > 0]
    successes = own.sum()
    if not np.isin(outcome, (0, 1)).all() or min(successes, len(own) - successes) >= FOR_AN_ARM.events:
        return 0.0
    rate = (successes + 2) / (len(own) + 4)
    return rate * (1 - rate) / effective_size(arm.weight)
