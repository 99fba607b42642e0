"""One question in one imputed set, with everything that its estimates are made from."""

from dataclasses import dataclass, replace
from functools import cached_property

from ipd_tmle.arrays import Bools
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question, Target
from ipd_tmle.estimation.comparison import Comparison, compare
from ipd_tmle.estimation.outcome import OutcomeFit
from ipd_tmle.estimation.population import Population
from ipd_tmle.estimation.propensity import Propensity
from ipd_tmle.inference.table import ONLY, Scope

OVERLAP = (
    "Patients who could have had {} in their own study. The more even their chances, the more they count."
)
EVERYONE = "All patients, including those whose study never gave {}."
IN_COMPARING_STUDIES = "All patients in the studies that gave {}."


@dataclass(frozen=True)
class FittedQuestion:
    question: Question
    options: EstimateOptions
    cohort: Cohort
    population: Population
    propensity: Propensity
    outcome: OutcomeFit

    @cached_property
    def members(self) -> Cohort:
        """The cohort's patients who are in the population."""
        return self.population.of(self.cohort)

    @cached_property
    def compared(self) -> Bools:
        """Which members the arms are compared on."""
        return self.population.compared[self.population.rows]

    @cached_property
    def comparison(self) -> Comparison:
        return compare(
            self.members, self.population, self.propensity, self.outcome, self.question, self.options
        )

    def for_population(self, target: Target) -> "FittedQuestion":
        return (
            self
            if target == self.options.population
            else replace(self, options=replace(self.options, population=target))
        )

    @property
    def scope(self) -> Scope:
        """For a drug or a pair. Each regimen has a population of its own."""
        drug = self.question.kind == "drug"
        if self.options.population == "overlap":
            who = OVERLAP.format("the drug or gone without it" if drug else "both drugs, either or neither")
        elif self.population.these_studies_only:
            who = IN_COMPARING_STUDIES.format(
                "the drug to only some" if drug else "both drugs, either and neither"
            )
        else:
            who = (IN_COMPARING_STUDIES if self.question.where_available else EVERYONE).format(
                "the drug" if drug else "these drugs"
            )
        if confined_to := self.population.confined_to:
            who += f"{ONLY}{' who are also '.join(confined_to)}."
        return Scope(self.members.studies, who, self.population.notes)
