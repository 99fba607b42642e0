"""From each patient's chance of their treatment to their weight."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question
from ipd_tmle.estimation.population import Population
from ipd_tmle.estimation.propensity import Propensity
from ipd_tmle.inference.weights import default_bound

PUBLISHED_BOUND = 0.001
SMALLEST_SCORE = 1e-12


@dataclass(frozen=True)
class Weights:
    """Each matrix has a row for each patient and a column for each arm."""

    in_arm: Matrix  # what an arm's own patients weigh, and zero for the rest
    in_population: Matrix  # what each patient counts for in the arm's mean
    chance: Matrix  # as the weights use it
    truncated: Bools  # the chance was below the bound
    bounds: Floats  # (arms,)


def weigh(
    members: Cohort,
    population: Population,
    propensity: Propensity,
    question: Question,
    options: EstimateOptions,
) -> Weights:
    """One over the chance of the treatment received, with that chance bounded from below."""
    received, calibrated = population.received(members), question.method == "calibrated"
    everyone = np.ones(len(members.studies), dtype=bool)
    counted = np.array([everyone if one.studies is None else one.studies for one in population.treatments])
    counted = counted[:, members.study]
    usual = None if calibrated else {"drug": PUBLISHED_BOUND, "regimens": SMALLEST_SCORE}.get(question.kind)
    bounds = np.array(
        [
            max(
                options.propensity_bound or usual or default_bound(arm[rows]),
                np.quantile(chance[rows], options.truncation) if options.truncation else 0,
            )
            for arm, rows, chance in zip(received.T, counted, propensity.chance.T, strict=True)
        ]
    )
    chance = np.maximum(propensity.chance, bounds)
    if question.kind == "drug" and not calibrated:  # Liu et al. bound each factor
        factors = (propensity.chance[:, 0] / propensity.availability, propensity.availability)
        taking = np.clip(factors, bounds[0], 1 - bounds[0]).prod(axis=0)
        chance = np.column_stack([taking, 1 - taking])
    in_arm = received / chance
    if question.kind == "regimens" and calibrated:
        in_arm *= counted.sum(axis=1) / in_arm.sum(axis=0)
    return Weights(in_arm, counted.T * 1.0, chance, propensity.chance < bounds, bounds)
