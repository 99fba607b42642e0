"""One question in one imputed set, with everything that its estimates are made from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ipd_tmle.arrays import Bools
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question, Target
from ipd_tmle.estimation.comparison import Comparison, compare
from ipd_tmle.estimation.outcome import OutcomeFit
from ipd_tmle.estimation.population import Population
from ipd_tmle.estimation.propensity import Propensity
from ipd_tmle.inference.scope import ONLY, Scope

OVERLAP = (
    "Patients who could have had {} in their own study. The more even their chances, the more they count."
)
EVERYONE = "All patients, including those whose study never gave {}."
IN_COMPARING_STUDIES = "All patients in the studies that gave {}."
_IN_WORDS = {
    "drug": ("the drug or gone without it", "the drug to only some", "the drug"),
    "pair": ("both drugs, either or neither", "both drugs, either and neither", "these drugs"),
    "comparison": ("the treatment of every arm", "the treatment of every arm", "one of the treatments"),
}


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
    def informative(self) -> Bools:
        """Those of them whose outcome is known."""
        return self.compared & self.members.observed

    @cached_property
    def in_arms(self) -> Bools:
        """Which members are compared, and had each treatment. Shape: (n, arms)."""
        return self.population.received(self.members) & self.compared[:, None]

    @cached_property
    def comparison(self) -> Comparison:
        return compare(
            self.members, self.population, self.propensity, self.outcome, self.question, self.options
        )

    def with_options(self, **changes: Any) -> "FittedQuestion":
        options = replace(self.options, **changes)
        return self if options == self.options else replace(self, options=options)

    def for_population(self, target: Target) -> "FittedQuestion":
        return self.with_options(population=target)

    def without_idle_patients(self) -> "FittedQuestion":
        """Those who are not compared count for nothing in the overlap population, and only cost time."""
        if self.options.population != "overlap" or self.compared.all():
            return self
        population = self.population.only_compared
        propensity, outcome = (
            _of_patients(fit, self.compared, population.rows) for fit in (self.propensity, self.outcome)
        )
        return replace(self, population=population, propensity=propensity, outcome=outcome)

    @property
    def scope(self) -> Scope:
        """Not for regimens, each of which has a population of its own."""
        choice, to_some, drugs = _IN_WORDS[self.question.kind]
        if self.options.population == "overlap":
            who = OVERLAP.format(choice)
        elif self.population.these_studies_only:
            who = IN_COMPARING_STUDIES.format(to_some)
        else:
            who = (IN_COMPARING_STUDIES if self.question.where_available else EVERYONE).format(drugs)
        if self.question.comparison and self.options.population == "everyone":
            who = who.replace("All patients", "All patients who fit an arm")
        if confined_to := self.population.confined_to:
            who += f"{ONLY}{' who are also '.join(confined_to)}."
        return Scope(self.members.studies, who, self.population.notes)


def _of_patients(fit: Any, keep: Bools, rows: Bools) -> Any:
    """Every array of a fit but its `rows` has a row for each member."""
    arrays = {name: one for name, one in vars(fit).items() if isinstance(one, np.ndarray) and name != "rows"}
    return replace(fit, rows=rows, **{name: one[keep] for name, one in arrays.items()})
