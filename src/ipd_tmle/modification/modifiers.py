"""The columns (V) on which a drug's effect is projected, in one imputed set."""

from dataclasses import dataclass, field, replace

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.cohort.design import variable_terms
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import users_and_non_users
from ipd_tmle.modification.support import (
    aliased,
    in_studies_where_it_varies,
    modifier_variables,
    unreported_levels,
    unsupported_terms,
)

NOT_VARYING = "Within studies it is constant, or the other modifiers determine it."


@dataclass(frozen=True)
class Modifiers:
    """The columns of V for each member of a drug's population, less the intercept."""

    reported: dict[str, Floats]
    unreported: dict[str, Floats]  # further columns, whose coefficients are not wanted
    unsupported: dict[str, str]  # terms that were asked for and are left out, and why
    study: Ints
    means: dict[str, float] = field(default_factory=dict)  # of centred columns, before centring
    between_studies: tuple[str, ...] = ()  # terms that could not be centred within studies

    @property
    def design(self) -> Matrix:
        return np.array([np.ones(len(self.study)), *self.reported.values(), *self.unreported.values()]).T

    @property
    def slopes(self) -> Bools:
        """Which of the intercept and the modifiers vary within some study."""
        same_study = np.diff(self.study) == 0
        varies = (
            term not in self.between_studies and np.diff(column)[same_study].any()
            for term, column in self.reported.items()
        )
        return np.array([False, *varies])

    def without(self, reasons: dict[str, str]) -> "Modifiers":
        reported = {term: column for term, column in self.reported.items() if term not in reasons}
        dropped = {term: column for term, column in self.reported.items() if term in reasons}
        return replace(
            self,
            reported=reported,
            unreported=self.unreported | dropped,
            unsupported=reasons | self.unsupported,
        )


def modifiers_of(fitted: FittedQuestion) -> Modifiers:
    """The supported terms, as they are."""
    cohort, drug = fitted.cohort, fitted.question.drug
    unsupported = unsupported_terms(cohort, fitted.population, drug, fitted.options)
    variables = modifier_variables(cohort, fitted.options.modifiers)
    columns = {term: column[fitted.population.rows] for term, column in variable_terms(variables).items()}
    reported = {term: column for term, column in columns.items() if term not in unsupported}
    for term in aliased(
        dict(sorted(reported.items())), users_and_non_users(fitted.members.takes(drug), fitted.informative)
    ):
        del reported[term]
    unreported = unreported_levels(variables, columns, reported, fitted.informative)
    return Modifiers(reported, unreported, unsupported, fitted.members.study)


def centred_within_studies(
    modifiers: Modifiers, fitted: FittedQuestion, counted: Floats, compared: Bools
) -> Modifiers:
    """Take each study's mean out of each column, so that a slope compares patients of one study.

    Means are weighted by `counted`. A study in which a variable's observed values do not vary adds nothing to
    its terms. A variable that varies within no study that is `compared` loses only its overall mean.
    """
    members, compared = fitted.members, compared & fitted.members.observed
    study, columns = modifiers.study, modifiers.reported | modifiers.unreported
    variables = modifier_variables(members, fitted.options.modifiers)
    totals, centred, means = members.study_totals(counted).clip(1e-300), {}, {}
    between = []
    for variable in variables:
        varies = in_studies_where_it_varies(variable, study, counted > 0)
        for term in (term for term in variable.terms if term in columns):
            sums = members.study_totals(counted * columns[term])
            means[term] = float(sums.sum() / totals.sum())
            if (varies & compared).any():
                centred[term] = (columns[term] - members.to_patients(sums / totals)) * varies
            else:
                centred[term] = columns[term] - means[term]
                between.append(term)
    arms = users_and_non_users(members.takes(fitted.question.drug), compared)
    redundant = aliased({term: centred[term] for term in sorted(modifiers.reported)}, arms)
    reported = {term: centred[term] for term in modifiers.reported if term not in redundant}
    unsupported = dict.fromkeys(redundant, NOT_VARYING) | modifiers.unsupported
    unreported = unreported_levels(variables, centred, reported, compared)
    return Modifiers(reported, unreported, unsupported, study, means, tuple(between))
