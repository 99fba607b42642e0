"""Targeted means of the regimens, and their variance."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ipd_tmle.arrays import Floats, Matrix
from ipd_tmle.inference.linearised import Linearised, stack
from ipd_tmle.inference.targeting import Arm, project, target_arm
from ipd_tmle.inference.variance import Estimates, Rule, with_variance
from ipd_tmle.inference.weights import effective_size
from ipd_tmle.regimens.problem import Problem

FEW_EVENTS = 5


def target_means(problem: Problem, initial: Matrix, weights: Sequence[Floats]) -> Linearised:
    """TMLE of each regimen's mean (Algorithm 4). From constant predictions it is IPTW (Algorithm 2)."""
    means = []
    for regimen, predictions, weight in zip(problem.regimens, initial.T, weights, strict=True):
        members = problem.members(regimen)[:, None].astype(float)
        targeted = target_arm(Arm(predictions, weight), problem.outcome, members, problem.cohort.study)
        means.append(project(targeted, members))
    return stack(means)


def estimate_contrasts(
    problem: Problem, initial: Matrix, weights: Sequence[Floats], matrix: Matrix
) -> Estimates:
    """`matrix` (q, R) times the targeted means, with its variance, on the outcome's own scale."""
    means = target_means(problem, initial, weights)
    rule: Rule = "unclustered" if problem.few_studies else problem.options.variance
    if problem.options.method == "published" and rule == "unclustered":
        rule = "influence"
    estimates = with_variance(means.contrast(matrix), rule, problem.width)
    covariance = estimates.covariance
    if (least := _least_variance(problem, weights)).any():
        shortfall = np.maximum(least - with_variance(means, rule).covariance.diagonal(), 0)
        covariance = covariance + matrix * shortfall @ matrix.T
    estimate = estimates.estimate + problem.origin * matrix.sum(axis=1)
    return replace(estimates, estimate=estimate, covariance=covariance)


def means_and_differences(count: int) -> Matrix:
    """Rows for each mean, then for each pair's first less its second, in the order of `combinations`."""
    first, second = np.triu_indices(count, 1)
    identity = np.eye(count)
    return np.vstack([identity, identity[first] - identity[second]])


def _least_variance(problem: Problem, weights: Sequence[Floats]) -> Floats:
    """Agresti and Coull's variance for a regimen with hardly any successes or failures, and otherwise 0."""
    least = np.zeros(len(weights))
    for position, regimen in enumerate(() if problem.cohort.continuous_outcome else problem.regimens):
        successes, patients = problem.outcome[regimen.users].sum(), regimen.users.sum()
        if min(successes, patients - successes) < FEW_EVENTS:
            rate = (successes + 2) / (patients + 4)
            least[position] = rate * (1 - rate) / effective_size(weights[position])
    return least
