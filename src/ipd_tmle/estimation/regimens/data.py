"""One imputed set, laid out for the models of who gets each regimen and of the outcome."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.cohort.design import adjustment_set, has_few_studies, unit_outcome, variable_columns
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.regimens.published import as_published
from ipd_tmle.estimation.regimens.selection import Regimen, estimable


@dataclass(frozen=True)
class RegimenData:
    cohort: Cohort
    question: Question
    regimens: tuple[Regimen, ...]  # the R estimable ones
    outcome: Floats  # in [0, 1]
    origin: float  # with `width`, maps [0, 1] back to the outcome's scale
    width: float
    x: Matrix  # the confounders, standardised; availability is not among them

    @property
    def few_studies(self) -> bool:
        return has_few_studies(self.cohort)

    @property
    def models_availability(self) -> bool:
        return self.question.method == "calibrated" and not self.few_studies

    def members(self, regimen: Regimen) -> Bools:
        """The patients whom the regimen's mean is over."""
        return regimen.population[self.cohort.study]


def regimen_data(completed: Cohort, question: Question) -> RegimenData:
    return lay_out(as_published(completed) if question.method == "published" else completed, question)


def lay_out(cohort: Cohort, question: Question) -> RegimenData:
    """Take the covariates as they are coded."""
    x = adjustment_set(cohort, use_of=(), availability_of=(), study_intercepts=has_few_studies(cohort))
    return RegimenData(
        cohort, question, estimable(cohort, question.regimens), *unit_outcome(cohort), standardise(x.columns)
    )


def standardise(x: Matrix) -> Matrix:
    """Give each column mean 0 and variance 1; a constant one becomes 0."""
    spread = x.std(axis=0)
    return (x - x.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)


def patient_columns(cohort: Cohort) -> Matrix:
    """The patient covariates and known resistance, standardised."""
    resistant = [values == 1 for values in cohort.resistance.values()]
    return standardise(np.column_stack([variable_columns(cohort, cohort.covariates), *resistant]))


def named_covariates(cohort: Cohort) -> tuple[tuple[str, ...], Matrix]:
    """The columns whose balance is reported."""
    names = [term for variable in cohort.variables for term in variable.terms]
    names += [f"resistance to {drug}" for drug in cohort.resistance]
    resistant = [values == 1 for values in cohort.resistance.values()]
    return tuple(names), np.column_stack([variable_columns(cohort, cohort.variables), *resistant])
