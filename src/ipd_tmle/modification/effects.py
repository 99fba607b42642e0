"""One drug's model of the conditional effect, and its average effect, in one imputed set."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.cohort.design import variable_terms
from ipd_tmle.estimation.comparison import Comparison, Contrast
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import users_and_non_users
from ipd_tmle.inference.linearised import Linearised
from ipd_tmle.inference.targeting import project
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.modification.diagnostics import Diagnostics, diagnose
from ipd_tmle.modification.support import (
    INTERCEPT,
    aliased,
    modifier_variables,
    unreported_levels,
    unsupported_terms,
)


@dataclass(frozen=True)
class DrugEffects:
    terms: tuple[str, ...]  # the intercept first
    coefficients: Estimates
    unsupported: dict[str, str]  # terms that were asked for and left out, and why
    average: Contrast
    crude_difference: float
    studies: tuple[str, ...]
    notes: tuple[str, ...]
    solved: bool
    diagnostics: Diagnostics


@dataclass(frozen=True)
class Modifiers:
    """The columns of V for a drug's population in one imputed set, less the intercept."""

    reported: dict[str, Floats]
    unreported: dict[str, Floats]  # further columns, whose coefficients are not wanted
    unsupported: dict[str, str]
    study: Ints

    @property
    def design(self) -> Matrix:
        return np.array([np.ones(len(self.study)), *self.reported.values(), *self.unreported.values()]).T

    @property
    def slopes(self) -> Bools:
        """Which of the intercept and the modifiers vary within some study."""
        same_study = np.diff(self.study) == 0
        return np.array([False, *(np.diff(column)[same_study].any() for column in self.reported.values())])


def modifiers_of(fitted: FittedQuestion) -> Modifiers:
    cohort, drug = fitted.cohort, fitted.question.drug
    unsupported = unsupported_terms(cohort, fitted.population, drug, fitted.options)
    variables, treated = modifier_variables(cohort, fitted.options.modifiers), fitted.members.takes(drug)
    columns = {term: column[fitted.population.rows] for term, column in variable_terms(variables).items()}
    reported = {term: column for term, column in columns.items() if term not in unsupported}
    for term in aliased(dict(sorted(reported.items())), users_and_non_users(treated, np.ones_like(treated))):
        del reported[term]
    return Modifiers(
        reported, unreported_levels(variables, columns, reported), unsupported, fitted.members.study
    )


def targeted_effects(
    comparison: Comparison, modifiers: Modifiers
) -> tuple[Linearised, list[Linearised], bool]:
    """The coefficients, each arm's mean, and whether targeting solved its equations."""
    design = modifiers.design
    targeted = comparison.target(design)
    treated, untreated = (project(arm, design) for arm in targeted)
    means = [project(arm, design[:, :1]) for arm in targeted]
    coefficients = (treated - untreated).take(range(1 + len(modifiers.reported)))
    return coefficients, means, all(arm.solved for arm in targeted)


def drug_effects(fitted: FittedQuestion) -> DrugEffects:
    """Project the drug's effect on the modifiers (V). Its average effect is the mean of Q1* - Q0*."""
    members, comparison, modifiers = fitted.members, fitted.comparison, modifiers_of(fitted)
    treated = members.takes(fitted.question.drug)
    coefficients, means, solved = targeted_effects(comparison, modifiers)
    return DrugEffects(
        terms=(INTERCEPT, *modifiers.reported),
        coefficients=comparison.estimates(coefficients, slopes=modifiers.slopes),
        unsupported=modifiers.unsupported,
        average=comparison.contrast(*means),
        crude_difference=float(members.outcome[treated].mean() - members.outcome[~treated].mean()),
        studies=members.studies,
        notes=fitted.population.notes,
        solved=solved,
        diagnostics=diagnose(fitted),
    )
