"""Design matrices that the analyses share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.cohort.model import Cohort, Variable

# With fewer studies than this, nothing can be said about other studies.
FEWEST_STUDIES = 5
# A study with fewer patients counts in proportion, so that a few mistyped names do not make five studies.
PATIENTS_FOR_A_STUDY = 10
CELLS_AT_ONCE = 400_000


@dataclass(frozen=True, eq=False)
class Design:
    """What a model sees: named columns, products of pairs of them, and each patient's study.

    The columns and the products together are its terms. Products are worked out when they are needed, so a
    changed column changes its products too.
    """

    names: tuple[str, ...]
    columns: Matrix  # (n, p), fastest when column-major
    study: Ints  # (n,) ascending
    groups: tuple[str, ...]  # the kind of each term; a penalty may differ between kinds
    products: tuple[tuple[int, int], ...] = ()

    def rows(self, keep: Bools | Ints) -> Self:
        positions = np.arange(len(self.study))[keep]
        return replace(self, columns=self.columns.T.take(positions, axis=1).T, study=self.study[keep])

    def with_column(self, name: str, values: Floats) -> Self:
        groups = (*self.groups[: len(self.names)], name, *self.groups[len(self.names) :])
        columns = _side_by_side(len(values), [self.columns, values])
        return replace(self, names=(*self.names, name), columns=columns, groups=groups)

    def terms(self, rows: slice = slice(None), *, intercept: bool = False) -> Matrix:
        """The columns, then the products, after a column of ones if one is asked for."""
        columns = self.columns[rows].T
        terms = np.empty((intercept + len(self.groups), columns.shape[1]))
        terms[: int(intercept)], terms[intercept : intercept + len(columns)] = 1, columns
        for term, (first, second) in zip(terms[intercept + len(columns) :], self.products, strict=True):
            np.multiply(columns[first], columns[second], out=term)
        return terms.T

    def in_pieces(self, *, intercept: bool = False) -> Iterator[tuple[slice, Matrix]]:
        """`terms().T`, for a few patients at a time so that memory stays small."""
        step = CELLS_AT_ONCE // (1 + len(self.groups))
        for start in range(0, len(self.study), step):
            rows = slice(start, start + step)
            yield rows, self.terms(rows, intercept=intercept).T

    def combined(self, coefficients: Floats) -> Floats:
        """`terms() @ coefficients`, without forming the products."""
        count = len(self.names)
        total = self.columns @ coefficients[:count]
        if not self.products:
            return total
        first, position, second = self._pairs
        of_pairs = np.zeros((len(first), count))
        of_pairs[position, second] = coefficients[count:]
        return total + np.einsum("ki,ki->i", of_pairs @ self.columns.T, self.columns.T[first])

    def totals(self, weight: Floats) -> Floats:
        """`weight @ terms()`, without forming the products."""
        if not self.products:
            return weight @ self.columns
        first, position, second = self._pairs
        return np.r_[weight @ self.columns, (self.columns.T[first] * weight @ self.columns)[position, second]]

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints, Ints]:
        """The columns that come first in some product; each product's place among them, and its second."""
        first, second = np.transpose(self.products)
        return *np.unique(first, return_inverse=True), second


def has_few_studies(cohort: Cohort) -> bool:
    return bool(
        np.minimum(cohort.study_sizes, PATIENTS_FOR_A_STUDY).sum() < FEWEST_STUDIES * PATIENTS_FOR_A_STUDY
    )


def _side_by_side(rows: int, blocks: Iterable[Matrix]) -> Matrix:
    return np.vstack([np.empty((0, rows)), *(block.T for block in blocks)]).T


def variable_columns(cohort: Cohort, variables: Sequence[Variable]) -> Matrix:
    return _side_by_side(len(cohort.study), (variable.columns() for variable in variables))


def variable_terms(variables: Iterable[Variable]) -> dict[str, Floats]:
    return {
        term: column
        for variable in variables
        for term, column in zip(variable.terms, variable.columns().T, strict=True)
    }


def patient_columns(cohort: Cohort, use_of: Sequence[str]) -> dict[str, Floats]:
    """Patient covariates (W), known resistance (R) and the named drugs' use (A), by name."""
    resistance = {f"resistant to {drug}": (values == 1) * 1.0 for drug, values in cohort.resistance.items()}
    return (
        variable_terms(cohort.covariates) | resistance | {drug: cohort.takes(drug) * 1.0 for drug in use_of}
    )


def adjustment_set(
    cohort: Cohort, *, use_of: Sequence[str], availability_of: Sequence[str], study_intercepts: bool
) -> Design:
    """The confounders (X): covariates, known resistance, and the named drugs' use and availability.

    Study intercepts, when asked for, replace the study-level columns, which they span.
    """
    patient = patient_columns(cohort, use_of)
    by_study: Matrix
    if study_intercepts:
        names, by_study = [f"study {name}" for name in cohort.studies], np.eye(len(cohort.studies))
    else:
        names = [term for variable in cohort.study_covariates for term in variable.terms]
        names += [f"{drug} available" for drug in availability_of]
        by_study = study_columns(cohort, availability_of)
    spread_out = cohort.to_patients(by_study)
    columns = _side_by_side(len(cohort.study), [*patient.values(), spread_out])
    return Design((*patient, *names), columns, cohort.study, groups=("main term",) * columns.shape[1])


def study_columns(cohort: Cohort, availability_of: Sequence[str]) -> Matrix:
    """Study covariates (S) and the named drugs' availability (D), one row a study. Shape: (J, p)."""
    first_patient = np.searchsorted(cohort.study, np.arange(len(cohort.studies)))
    blocks = [variable_columns(cohort, cohort.study_covariates)[first_patient]]
    blocks += [cohort.has(drug).astype(float) for drug in availability_of]
    return _side_by_side(len(cohort.studies), blocks)


def unit_outcome(cohort: Cohort) -> tuple[Floats, float, float]:
    """The outcome mapped into [0, 1], then the origin and the width that map it back."""
    if not cohort.continuous_outcome:
        return cohort.outcome, 0.0, 1.0
    origin, width = float(np.nanmin(cohort.outcome)), float(np.ptp(cohort.outcome[cohort.observed])) or 1.0
    return (cohort.outcome - origin) / width, origin, width
