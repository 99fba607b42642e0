"""From each patient's chance of their treatment to their weight."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question
from ipd_tmle.estimation.population import Population
from ipd_tmle.estimation.propensity import Propensity
from ipd_tmle.inference.weights import BOUND_SHARE, gruber_bound

PUBLISHED_BOUND = 0.001
SMALLEST_CHANCE = 1e-12
LEAST_OBSERVED = 0.05  # so a patient with an outcome stands for at most about 20 without one


@dataclass(frozen=True)
class Weights:
    """Each matrix has a row for each patient and a column for each arm. Column-major ones are much faster."""

    in_arm: Matrix  # what an arm's own patients weigh, and zero for the rest
    stands_for: Matrix  # the patients whom the weighted arm should resemble
    in_population: Matrix  # what each patient counts for in the arm's mean
    chance: Matrix  # as the weights use it
    truncated: Bools  # the bound changed this weight
    bound: float
    if_all_observed: Matrix | None = None  # `in_arm`, had no outcome been missing; None if none is


def weigh(
    members: Cohort,
    population: Population,
    propensity: Propensity,
    question: Question,
    options: EstimateOptions,
) -> Weights:
    if population.within_studies:
        return _overlap_weights(members, population, propensity, options)
    return _inverse_weights(members, population, propensity, question, options)


def for_observed(weights: Weights, members: Cohort, population: Population, chance: Floats | None) -> Weights:
    """Pass the weight of patients with no outcome to like patients of their arm who have one.

    Within studies each arm keeps its total in each study. A study that knows under a twentieth of an arm's
    outcomes weighs less in every arm, down to nothing, so that no one stands for a whole arm. It stays in the
    population, and the outcome model speaks for it.
    """
    if chance is None:
        return weights
    known = members.observed[:, None]
    in_arm = weights.in_arm * (known / np.maximum(chance, LEAST_OBSERVED)[:, None])
    if population.within_studies:
        whole = members.study_totals(weights.in_arm)
        share_known = members.study_totals(weights.in_arm * known) / whole.clip(SMALLEST_CHANCE)
        kept = np.minimum(share_known / LEAST_OBSERVED, 1)
        kept = kept if population.is_network else kept.min(axis=1, keepdims=True)
        in_arm *= members.to_patients(kept * whole / members.study_totals(in_arm).clip(SMALLEST_CHANCE))
    return replace(weights, in_arm=in_arm, if_all_observed=weights.in_arm)


def _overlap_weights(
    members: Cohort, population: Population, propensity: Propensity, options: EstimateOptions
) -> Weights:
    """Weights under which a study's arms stand for the same patients (Li and Li 2019).

    A patient counts for h = 1 / sum(1 / g), which is g(1 - g) with two arms, and weighs h / g, which is at
    most 1. A study may give only some of the regimens, and those unequally. There g is taken relative to the
    arm's share of the study, and each arm's weights sum to its number of patients.
    """
    fits = np.asfortranarray(population.received(members))
    compared = population.compared[population.rows] & fits.any(axis=1)
    counts = members.study_totals(fits & compared[:, None])
    if not population.is_network:  # imputing the drugs of those who ended early can empty a study's arm
        compared = compared & members.to_patients(counts.min(axis=1) > 0)
    received, given = fits & compared[:, None], members.to_patients(counts > 0) & compared[:, None]
    share = given * (
        members.to_patients(counts / counts.sum(axis=1, keepdims=True).clip(1))
        if population.is_network
        else 1.0
    )
    to_everyone = options.population == "everyone" and not population.is_network
    bound = options.propensity_bound or (gruber_bound(len(fits)) if to_everyone else 0.0)
    least = np.maximum(
        _quantiles(propensity.chance, given, options.truncation), 0.0 if to_everyone else bound
    )
    chance = np.maximum(propensity.chance, np.maximum(least, SMALLEST_CHANCE), order="F")
    overlap = compared / (share / chance).sum(axis=1).clip(SMALLEST_CHANCE)
    truncated = given & np.less(propensity.chance, least, order="F")
    if to_everyone:
        # The weight becomes 1 / (g1 g2). Where that could pass the bound, the patient counts for less in
        # every arm, which keeps the arms alike, and the outcome model speaks for them.
        truncated = given & (overlap * propensity.availability < bound)[:, None]
        overlap = np.minimum(1 / propensity.availability, overlap / bound)

    stands_for = overlap[:, None] * share
    in_arm = received * stands_for / chance
    # Fix each arm's total in each study, so that nothing that a study has of its own can remain.
    each = counts if population.is_network else members.study_totals(in_arm).mean(axis=1, keepdims=True)
    for one in (in_arm, stands_for):
        one *= members.to_patients(each / members.study_totals(one).clip(SMALLEST_CHANCE))
    if population.is_network:
        in_population = population.counted(everyone=options.population == "everyone")
    elif to_everyone:
        in_population = np.ones_like(stands_for) * fits.any(axis=1, keepdims=True)
    else:
        in_population = stands_for * (
            1 if propensity.choice_left is None else propensity.choice_left[:, None]
        )
        in_population *= stands_for.sum() / in_population.sum()  # the influence function needs equal totals
    return Weights(
        in_arm, in_population if to_everyone else stands_for, in_population, chance, truncated, bound
    )


def _inverse_weights(
    members: Cohort,
    population: Population,
    propensity: Propensity,
    question: Question,
    options: EstimateOptions,
) -> Weights:
    """The papers' weights: one over the chance of the treatment received."""
    received, counted = population.received(members), population.counted(everyone=False)
    least: Floats
    if question.kind == "drug":  # Liu et al. bound each factor
        bound = options.propensity_bound or PUBLISHED_BOUND
        factors = (propensity.chance[:, 0] / propensity.availability, propensity.availability)
        taking = np.clip(factors, bound, 1 - bound).prod(axis=0)
        least, chance = np.full(2, bound), np.column_stack([taking, 1 - taking])
    else:
        if question.kind == "pair":
            usual = np.minimum(gruber_bound(len(received)), BOUND_SHARE * received.mean(axis=0))
            least = np.full(4, options.propensity_bound) if options.propensity_bound else usual
        else:
            least = np.maximum(
                _quantiles(propensity.chance, counted > 0, options.truncation), SMALLEST_CHANCE
            )
        chance = np.maximum(propensity.chance, least)
    return Weights(received / chance, counted, counted, chance, propensity.chance < least, float(least.min()))


def _quantiles(chance: Matrix, among: Bools, level: float) -> Floats:
    return np.array(
        [np.quantile(one[rows], level) if level else 0.0 for one, rows in zip(chance.T, among.T, strict=True)]
    )
