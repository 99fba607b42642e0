"""The checked cohort that every analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix

Kind = Literal["binary", "continuous", "categorical"]


@dataclass(frozen=True)
class Variable:
    """One covariate, with a value for each patient.

    `values` are measurements or, for the other kinds, positions in `levels`, whose first is the reference.
    They are NaN where `missing` until imputed; `missing` outlasts imputation.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...]
    values: Floats
    missing: Bools

    @property
    def terms(self) -> tuple[str, ...]:
        if self.kind == "categorical":
            return tuple(f"{self.name}={level}" for level in self.levels[1:])
        return (self.name,)

    def columns(self) -> Matrix:
        """A column for each term: indicators, or the value in standard deviations of what was observed."""
        if self.kind != "continuous":
            indicators = self.values[:, None] == np.arange(1, len(self.terms) + 1)
            return np.where(np.isnan(self.values)[:, None], np.nan, indicators)
        observed = self.values[~self.missing]
        spread = observed.std(ddof=1) if len(observed) > 1 else 0.0
        return ((self.values - observed.mean()) / (spread or 1.0))[:, None]

    def at(self, position: int) -> Bools:
        """Patients observed, not imputed, at one level."""
        return (self.values == position) & ~self.missing

    def varies_within(self, study: Ints) -> Bools:
        """Whether the observed values differ within each study. Shape: (J,)."""
        observed = np.where(self.missing, np.nan, self.values)
        starts = np.flatnonzero(np.diff(study, prepend=-1))
        return np.fmax.reduceat(observed, starts) > np.fmin.reduceat(observed, starts)

    def rows(self, keep: Bools | Ints) -> Self:
        return replace(self, values=self.values[keep], missing=self.missing[keep])


@dataclass(frozen=True)
class Cohort:
    """n patients with an outcome, from J studies, on K drugs. It holds no label and no trace of its files.

    Patients are sorted by study and then by their values, so the order of a file's rows changes nothing.
    Every study has a patient.
    """

    studies: tuple[str, ...]
    study: Ints  # (n,) positions in `studies`, ascending
    outcome: Floats  # (n,) 1 for success and 0 for failure, or a measurement
    continuous_outcome: bool
    drugs: tuple[str, ...]
    taken: Bools  # (n, K)
    available: Bools  # (J, K) anyone in the study took the drug, before any exclusion
    resistance: Mapping[str, Floats]  # by drug: 1 resistant, 0 susceptible, NaN untested
    study_covariates: tuple[Variable, ...]  # constant within a study
    covariates: tuple[Variable, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.study_covariates + self.covariates

    @property
    def study_sizes(self) -> Ints:
        return np.bincount(self.study, minlength=len(self.studies))

    def takes(self, drug: str) -> Bools:
        return self.taken[:, self.drugs.index(drug)]

    def has(self, drug: str) -> Bools:
        """Which studies had the drug. Shape: (J,)."""
        return self.available[:, self.drugs.index(drug)]

    def given(self, treatment: Mapping[str, bool]) -> Self:
        """The same patients, had they all taken, or gone without, the named drugs."""
        taken = self.taken.copy()
        taken[:, [self.drugs.index(drug) for drug in treatment]] = list(treatment.values())
        return replace(self, taken=taken)

    def completed(self, draws: Mapping[str, Floats]) -> Self:
        """One imputed set. `draws` holds, for each incomplete variable, a value for each missing cell."""

        def fill(variable: Variable) -> Variable:
            if variable.name not in draws:
                return variable
            values = variable.values.copy()
            values[variable.missing] = draws[variable.name]
            return replace(variable, values=values)

        return replace(
            self,
            study_covariates=tuple(map(fill, self.study_covariates)),
            covariates=tuple(map(fill, self.covariates)),
        )

    def rows(self, keep: Bools | Ints) -> Self:
        """Some of the patients, in the same order. Studies left empty go; availability stays as it was."""
        kept, study = np.unique(self.study[keep], return_inverse=True)
        return replace(
            self,
            studies=tuple(self.studies[j] for j in kept),
            study=study,
            outcome=self.outcome[keep],
            taken=self.taken[keep],
            available=self.available[kept],
            resistance={drug: values[keep] for drug, values in self.resistance.items()},
            study_covariates=tuple(variable.rows(keep) for variable in self.study_covariates),
            covariates=tuple(variable.rows(keep) for variable in self.covariates),
        )
