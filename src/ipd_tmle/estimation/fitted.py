"""One question in one imputed set, with everything that its estimates are made from."""

from dataclasses import dataclass

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question
from ipd_tmle.estimation.comparison import Comparison
from ipd_tmle.estimation.outcome import OutcomeFit
from ipd_tmle.estimation.population import Population
from ipd_tmle.estimation.propensity import Propensity


@dataclass(frozen=True)
class FittedQuestion:
    question: Question
    options: EstimateOptions
    cohort: Cohort
    population: Population
    members: Cohort  # the cohort's patients who are in the population
    propensity: Propensity
    outcome: OutcomeFit
    comparison: Comparison
