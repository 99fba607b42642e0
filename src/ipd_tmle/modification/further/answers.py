"""The further questions about one drug in one imputed set."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.estimation.comparison import Contrast, compare
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.modification.effects import modifiers_of
from ipd_tmle.modification.further.studies import study_effects
from ipd_tmle.modification.further.subgroups import Subgroups, subgroups
from ipd_tmle.modification.further.within import WithinStudy, within_study
from ipd_tmle.modification.support import modifier_variables


@dataclass(frozen=True)
class FurtherAnswers:
    notes: tuple[str, ...]
    studies: tuple[str, ...]
    within: WithinStudy | NotEstimable
    subgroups: Subgroups
    by_study: dict[str, Contrast | NotEstimable]


def further_answers(fitted: FittedQuestion) -> FurtherAnswers:
    members, population, propensity = fitted.members, fitted.population, fitted.propensity
    names = [name for name in fitted.options.modifiers if name not in population.barred]
    variables = modifier_variables(members, names)
    use = propensity.chance[:, 0] / propensity.availability
    where_available = replace(
        propensity, chance=np.column_stack([use, 1 - use]), availability=np.ones_like(use)
    )
    local = compare(
        members, population, where_available, fitted.outcome.predictions, fitted.question, fitted.options
    )
    return FurtherAnswers(
        notes=population.notes,
        studies=members.studies,
        within=within_study(fitted, modifiers_of(fitted), local, variables),
        subgroups=subgroups(fitted, variables),
        by_study=study_effects(members, local, members.takes(fitted.question.drug)),
    )
