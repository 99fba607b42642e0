"""The checked cohort that every analysis starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix

Kind = Literal["binary", "continuous", "categorical"]
# The position of a patient to whom a covariate does not apply, who is at none of its levels.
NO_LEVEL = -1.0


@dataclass(frozen=True)
class Variable:
    """One covariate, with a value for each patient.

    `values` are measurements or, for the other kinds, positions in `levels`, whose first is the reference.
    They are NaN where `missing` until imputed; `missing` outlasts imputation.

    A patient to whom the covariate does not apply is neither `missing` nor `recorded`, and has 0 in each of
    its columns. Their value is `NO_LEVEL`, or the mean of a measurement, so describe `observed` instead.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...]
    values: Floats
    missing: Bools
    # It applies only to patients who have one of these values of each of these other covariates.
    only_if: Mapping[str, Floats] = field(default_factory=dict)
    # The next two are empty without `only_if`. A patient whose deciding covariate is missing may be `missing`
    # here despite a record, which is then `provisional`: it holds in the imputed sets in which it applies.
    not_applicable: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))
    provisional: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def applies(self) -> Bools:
        return ~self.not_applicable if self.only_if else np.ones(len(self.values), dtype=bool)

    @property
    def recorded(self) -> Bools:
        return ~self.missing & self.applies

    @property
    def observed(self) -> Floats:
        """The recorded values, with NaN for every other patient."""
        return np.where(self.recorded, self.values, np.nan)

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
        observed = self.values[self.recorded]
        centre = observed.mean() if len(observed) else 0.0
        spread = observed.std(ddof=1) if len(observed) > 1 else 0.0
        return np.where(self.applies, (self.values - centre) / (spread or 1.0), 0.0)[:, None]

    def at(self, position: int) -> Bools:
        """Patients observed, not imputed, at one level."""
        return (self.values == position) & ~self.missing

    def varies_within(self, study: Ints) -> Bools:
        """Whether the observed values differ within each study. Shape: (J,)."""
        observed = self.observed
        starts = np.flatnonzero(np.diff(study, prepend=-1))
        return np.fmax.reduceat(observed, starts) > np.fmin.reduceat(observed, starts)

    def may_be(self, allowed: Floats) -> Bools:
        """Patients who have one of these values, or whose value is yet to be imputed."""
        return self.applies & (np.isin(self.values, allowed) | np.isnan(self.values))

    def applying_to(self, applies: Bools) -> Self:
        """The covariate with the other patients' values set aside."""
        observed = self.values[applies & ~self.missing]
        neutral = observed.mean() if self.kind == "continuous" and len(observed) else NO_LEVEL
        return replace(self, values=np.where(applies, self.values, neutral), not_applicable=~applies)

    def filled(self, draws: Floats) -> Self:
        """With a value for each patient for whom it is `missing`."""
        values = self.values.copy()
        values[self.missing] = draws
        if self.only_if:
            values = np.where(np.isnan(self.provisional), values, self.provisional)
        return replace(self, values=values)

    def rows(self, keep: Bools | Ints) -> Self:
        some = replace(self, values=self.values[keep], missing=self.missing[keep])
        if not self.only_if:
            return some
        return replace(some, not_applicable=self.not_applicable[keep], provisional=self.provisional[keep])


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
        return self._taken_by_drug[self.drugs.index(drug)]

    @cached_property
    def _taken_by_drug(self) -> Bools:
        """Each drug's column is contiguous here, which makes every later operation on it faster."""
        return np.ascontiguousarray(self.taken.T)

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
        known = {variable.name: variable for variable in self.variables}

        def fill(variable: Variable) -> Variable:
            if variable.name in draws:
                variable = variable.filled(draws[variable.name])
            if not variable.only_if:
                return variable
            holds = [fill(known[other]).may_be(allowed) for other, allowed in variable.only_if.items()]
            return variable.applying_to(np.all(holds, axis=0) | variable.recorded)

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
