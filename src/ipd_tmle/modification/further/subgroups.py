"""How large is the effect in my patients? Average effects by level of a modifier, and by resistance."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.cohort.model import Cohort, Variable, decided_once
from ipd_tmle.cohort.round_values import round_cuts
from ipd_tmle.config.options import RESISTANCE_TO
from ipd_tmle.estimation.comparison import Contrast
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import FOR_AN_ARM, Population, users_and_non_users
from ipd_tmle.modification.support import aliased, modifier_variables, resistance_variable

RESISTANCE = "resistance"

Level = tuple[str, str]  # a variable and one of its levels


@dataclass(frozen=True)
class Subgroups:
    levels: dict[Level, str | None]  # with the reason for any that is not estimable
    effects: Contrast | None  # for the rest, in order


def subgroups(fitted: FittedQuestion) -> Subgroups:
    """One tilt on every supported subgroup's indicator targets all of their means at once."""
    members, drug, population = fitted.members, fitted.question.drug, fitted.population
    treated, asked = members.takes(drug), (population, drug, fitted.options.modifiers)
    levels = _support(fitted.cohort, *asked)
    groups = [
        (variable.values[population.rows] == position) * 1.0
        for variable in _variables(fitted.cohort, *asked)
        for position, level in enumerate(variable.levels)
        if levels[variable.name, level] is None
    ]
    if not groups:
        return Subgroups(levels, None)

    names = [repr(level) for level, why in levels.items() if why is None]
    indicators = dict(sorted(zip(names, groups, strict=True), key=lambda item: item[0]))
    redundant = aliased(indicators, users_and_non_users(treated, fitted.informative))
    basis = [np.ones(len(treated)), *(column for name, column in indicators.items() if name not in redundant)]
    with_drug, without = fitted.comparison.target(np.array(basis).T)
    return Subgroups(levels, fitted.comparison.contrast(with_drug, without, np.array(groups).T))


@decided_once
def _support(
    cohort: Cohort, population: Population, drug: str, modifiers: tuple[str, ...]
) -> dict[Level, str | None]:
    return {
        (variable.name, level): population.shortfall_in_group(
            cohort,
            cohort.takes(drug),
            variable.at(position) & population.compared,
            " in this group",
            FOR_AN_ARM,
        )
        for variable in _variables(cohort, population, drug, modifiers)
        for position, level in enumerate(variable.levels)
    }


def _variables(
    cohort: Cohort, population: Population, drug: str, modifiers: tuple[str, ...]
) -> list[Variable]:
    """The modifiers, then resistance to the drug itself."""
    names = [name for name in modifiers if name not in (*population.barred, RESISTANCE_TO + drug)]
    variables = modifier_variables(cohort, names)
    if population.within_studies:
        variables = list(map(_in_thirds, variables))
    return variables + ([resistance_variable(cohort, drug, RESISTANCE)] if drug in cohort.resistance else [])


def _in_thirds(variable: Variable) -> Variable:
    """A measurement in bands that each hold about a third of the cohort; any other variable as it is."""
    if variable.kind != "continuous":
        return variable
    return replace(variable, cuts=round_cuts(variable, 3)).in_bands()
