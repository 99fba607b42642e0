"""Is it the patient or the study? Effect modification from contrasts within studies alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, group_sums
from ipd_tmle.cohort.model import Cohort, Variable
from ipd_tmle.estimation.comparison import Comparison
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import FOR_AN_ARM, NotEstimable, users_and_non_users
from ipd_tmle.inference.linearised import stack
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.inference.weights import BOUND_SHARE
from ipd_tmle.modification.effects import Modifiers, targeted_effects
from ipd_tmle.modification.support import INTERCEPT, aliased, thin_terms, unreported_levels

NOT_VARYING = "Within studies it is constant, or the other modifiers determine it."


@dataclass(frozen=True)
class WithinStudy:
    terms: tuple[str, ...]  # the intercept first
    coefficients: Estimates
    difference: Estimates  # within-study minus pooled; for the intercept, minus the average effect
    unsupported: dict[str, str]


def within_study(
    fitted: FittedQuestion, modifiers: Modifiers, local: Comparison, variables: Sequence[Variable]
) -> WithinStudy | NotEstimable:
    """Target and project on modifiers centred within study, or say why that cannot be done.

    Studies that cannot compare users with non-users stay in the arrays with no weight, so that one jackknife
    serves the difference from the pooled estimate. `local` is weighted for studies that have the drug.
    """
    members, chosen = fitted.members, fitted.population
    treated = members.takes(fitted.question.drug)
    comparing = _compares(members, treated)
    eligible = comparing[members.study]
    if lack := chosen.shortfall(
        members, users_and_non_users(treated, eligible, " in studies that compare both"), FOR_AN_ARM
    ):
        return NotEstimable(lack, chosen.notes)

    columns, centred = modifiers.reported | modifiers.unreported, {}
    unsupported: dict[str, str] = {}
    for variable in variables:
        informative = eligible & variable.varies_within(members.study)[members.study]
        for term, why in thin_terms(members, chosen, variable, treated, informative):
            unsupported.setdefault(term, f"Counting only studies where it varies: {why}")
        for term in columns.keys() & variable.terms:
            means = group_sums(columns[term], members.study, len(members.studies)) / members.study_sizes
            centred[term] = (columns[term] - means[members.study]) * informative
    terms = [term for term in modifiers.reported if term not in unsupported]
    redundant = aliased(
        {term: centred[term] for term in sorted(terms)}, users_and_non_users(treated, eligible)
    )
    terms = [term for term in terms if term not in redundant]
    unreported = unreported_levels(variables, centred, terms)

    design = np.array([eligible * 1.0, *(centred[term] for term in terms), *unreported.values()]).T
    within = local.within_studies(comparing).coefficients(design).take(range(1 + len(terms)))
    coefficients, (with_drug, without), _ = targeted_effects(fitted.comparison, modifiers)
    positions = [1 + list(modifiers.reported).index(term) for term in terms]
    pooled = stack([with_drug - without, coefficients.take(positions)])
    slopes = np.arange(1 + len(terms)) > 0
    return WithinStudy(
        (INTERCEPT, *terms),
        local.estimates(within, slopes=slopes),
        local.estimates(within - pooled, slopes=slopes),
        unsupported | dict.fromkeys(redundant, NOT_VARYING) | modifiers.unsupported,
    )


def _compares(members: Cohort, treated: Bools) -> Bools:
    """Studies in which neither arm is so rare that a handful of patients would stand for the whole study."""
    users = group_sums(treated * 1.0, members.study, len(members.studies))
    both = (users > 0) & (users < members.study_sizes)
    usual, share = users @ both / (members.study_sizes @ both or 1), users / members.study_sizes
    return both & (share >= BOUND_SHARE * usual) & (1 - share >= BOUND_SHARE * (1 - usual))
