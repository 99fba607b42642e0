"""Imputing a covariate that decides whether another applies, as HIV status does for antiretrovirals."""

import numpy as np

from ipd_tmle.arrays import Bools, Floats
from ipd_tmle.cohort.model import Cohort, Variable


def depth(cohort: Cohort, variable: Variable) -> int:
    """The length of the longest chain of `only_if` that leads to this covariate."""
    deciding = (other for other in cohort.variables if other.name in variable.only_if)
    return max((1 + depth(cohort, other) for other in deciding), default=0)


def dependants(cohort: Cohort, variable: Variable) -> list[Variable]:
    """The covariates whose `only_if` names this one, directly or through others."""
    direct = [other for other in cohort.covariates if variable.name in other.only_if]
    return [*direct, *(further for other in direct for further in dependants(cohort, other))]


def consistent(cohort: Cohort, variable: Variable, draws: Floats, rng: np.random.Generator) -> Floats:
    """The draws, changed where they contradict a record: a patient on antiretrovirals has HIV.

    The replacement is an observed value that agrees with the record. A study covariate gets one a study.
    """
    draws, observed = draws.copy(), variable.values[variable.recorded]
    study = cohort.study[variable.missing]
    of_study = any(variable is other for other in cohort.study_covariates)
    for other in cohort.covariates:
        if (allowed := other.only_if.get(variable.name)) is None:
            continue
        wrong = _known_to_apply(cohort, other)[variable.missing] & ~np.isin(draws, allowed)
        donors = observed[np.isin(observed, allowed)]
        if not (wrong.any() and len(donors)):
            continue
        if of_study:
            wrong = np.isin(study, study[wrong])
            draws[wrong] = rng.choice(donors, len(cohort.studies))[study[wrong]]
        else:
            draws[wrong] = rng.choice(donors, int(wrong.sum()))
    return draws


def _known_to_apply(cohort: Cohort, variable: Variable) -> Bools:
    return np.any([one.recorded for one in (variable, *dependants(cohort, variable))], axis=0)
