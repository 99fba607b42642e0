"""How large is the effect in my patients? Average effects by level of a modifier, and by resistance."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.cohort.model import Cohort, Variable
from ipd_tmle.estimation.comparison import Contrast
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import FOR_AN_ARM, users_and_non_users
from ipd_tmle.inference.targeting import project
from ipd_tmle.modification.support import aliased, modifier_variables

RESISTANCE, RESISTANT = "resistance", "resistant"

Level = tuple[str, str]  # a variable and one of its levels


@dataclass(frozen=True)
class Subgroups:
    levels: dict[Level, str | None]  # with the reason for any that is not estimable
    effects: Contrast | None  # for the rest, in order


def subgroups(fitted: FittedQuestion) -> Subgroups:
    """One tilt on every supported subgroup's indicator targets all of their means at once."""
    members, drug = fitted.members, fitted.question.drug
    treated, barred = members.takes(drug), fitted.population.barred
    variables = modifier_variables(members, [name for name in fitted.options.modifiers if name not in barred])
    levels: dict[Level, str | None] = {}
    groups = []
    for variable in (*variables, *_resistance(members, drug)):
        for position, level in enumerate(variable.levels):
            group = variable.at(position) & fitted.compared
            why = fitted.population.shortfall_in_group(members, treated, group, " in this group", FOR_AN_ARM)
            levels[variable.name, level] = why
            if why is None:
                groups.append((variable.values == position) * 1.0)
    if not groups:
        return Subgroups(levels, None)

    names = [repr(level) for level, why in levels.items() if why is None]
    indicators = dict(sorted(zip(names, groups, strict=True), key=lambda item: item[0]))
    redundant = aliased(indicators, users_and_non_users(treated, fitted.compared))
    basis = [np.ones(len(treated)), *(column for name, column in indicators.items() if name not in redundant)]
    targeted = fitted.comparison.target(np.array(basis).T)
    means = (project(arm, np.array(groups).T, separately=True) for arm in targeted)
    return Subgroups(levels, fitted.comparison.contrast(*means))


def _resistance(members: Cohort, drug: str) -> list[Variable]:
    if drug not in members.resistance:
        return []
    status = np.nan_to_num(members.resistance[drug], nan=2)
    levels = ("susceptible", RESISTANT, "untested")
    return [Variable(RESISTANCE, "categorical", levels, status, np.zeros(len(status), dtype=bool))]
