"""Is it the patient or the study? Each coefficient within studies, against that over all patients."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.arrays import Bools, group_sums
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.comparison import Comparison
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import FOR_AN_ARM, NotEstimable, users_and_non_users
from ipd_tmle.inference.linearised import stack
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.inference.weights import BOUND_SHARE
from ipd_tmle.modification.effects import Coefficients, coefficients_of, project_effect
from ipd_tmle.modification.modifiers import centred_within_studies, modifiers_of
from ipd_tmle.modification.support import (
    in_studies_where_it_varies,
    modifier_variables,
    thin_terms,
    where_it_varies,
)


@dataclass(frozen=True)
class WithinStudy:
    coefficients: Coefficients  # the intercept is the average effect within studies
    difference: Estimates  # each of them less the same over all patients, for which studies' means count too


def within_study(fitted: FittedQuestion, local: Comparison) -> WithinStudy | NotEstimable:
    """`local` is weighted to compare the patients of a study with each other.

    Studies that cannot do that stay in the arrays with no weight, so that one jackknife serves the
    difference.
    """
    members, modifiers, compared = fitted.members, modifiers_of(fitted), fitted.compared
    treated, supported = members.takes(fitted.question.drug), modifiers
    if fitted.population.within_studies:
        local = fitted.comparison
    else:
        compared = _compares(members, treated)[members.study]
        arms = users_and_non_users(treated, compared, " in studies that compare both")
        if lack := fitted.population.shortfall(members, arms, FOR_AN_ARM):
            return NotEstimable(lack, fitted.population.notes)
        for variable in modifier_variables(members, fitted.options.modifiers):
            informative = in_studies_where_it_varies(variable, members.study, compared)
            thin = thin_terms(members, fitted.population, variable, treated, informative)
            supported = supported.without(where_it_varies(thin))
        local = replace(
            local,
            arms=tuple(
                replace(arm, weight=arm.weight * compared, counted=compared * 1.0) for arm in local.arms
            ),
        )

    centred = centred_within_studies(supported, fitted, local.arms[0].counted, compared)
    within, pooled = project_effect(local, centred).coefficients, project_effect(fitted.comparison, modifiers)
    positions = [1 + list(modifiers.reported).index(term) for term in centred.reported]
    gap = within - stack([pooled.average, pooled.coefficients.take(positions)])
    return WithinStudy(
        coefficients_of(local, centred, within),
        local.estimates(gap, slopes=centred.slopes, across_studies=True),
    )


def _compares(members: Cohort, treated: Bools) -> Bools:
    """Studies in which neither arm is so rare that a handful of patients would stand for the whole study."""
    users = group_sums(treated * 1.0, members.study, len(members.studies))
    both = (users > 0) & (users < members.study_sizes)
    usual, share = users @ both / (members.study_sizes @ both or 1), users / members.study_sizes
    return np.asarray(both & (share >= BOUND_SHARE * usual) & (1 - share >= BOUND_SHARE * (1 - usual)))
