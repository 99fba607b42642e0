"""One model of the outcome over all regimens, on the outcome's own scale and within studies.

It has the terms of the default outcome model: each drug, each pair of drugs, and each drug's products with
the covariates and with resistance. Each regimen that enough patients took also has a term of its own, for how
far it departs from what its drugs and pairs predict. All but the drugs are shrunk.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.cohort.design import Design
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.calibrated.design import LARGEST_GROUP, flexible_design
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.regimens.selection import FEWEST_PATIENTS, commonest, estimable, number_regimens
from ipd_tmle.inference.sparse_regression import REGIMEN, TREATMENT, SparseFit, fit_sparse


@dataclass(frozen=True)
class RegimenModel:
    """A regimen is a row of K flags, one for each of the cohort's drugs. Outcomes are in [0, 1]."""

    cohort: Cohort
    design: Design
    departing: Bools  # (D, K) the regimens with a term of their own, which follow the design's terms
    fit: SparseFit

    def mean_terms(self, regimens: Bools, patients: Bools) -> Matrix:
        """The terms of the average patient on each regimen. Only differences of rows mean anything.

        `patients` is (n,), or (regimens, n) if each has its own.
        """
        means = patients @ self.design.columns / patients.sum(axis=-1, keepdims=True)
        return self._terms(np.broadcast_to(means, (len(regimens), means.shape[-1])), regimens)

    def gains(self, regimens: Bools) -> Matrix:
        """How much higher each patient's outcome is on each regimen than on their own. Shape: (n, R)."""
        design, coefficients = self.design, self.fit.coefficients
        # A prediction is that for a patient with every other column at zero, plus a slope on each of those.
        others, slopes = design.columns.copy(), np.zeros((len(design.names),) * 2)
        others[:, self._drug_columns] = 0
        for (first, second), coefficient in zip(
            design.products, coefficients[len(design.names) :], strict=False
        ):
            slopes[first, second] = slopes[second, first] = coefficient
        by_drug = others @ slopes[:, self._drug_columns]
        at_zero = self._terms(np.zeros((len(regimens), len(design.names))), regimens) @ coefficients
        of_design, departures = np.split(coefficients, [len(design.groups)])
        own = replace(design, columns=design.columns - others).combined(of_design)
        own += np.einsum("id,d->i", matches(self.cohort.taken, self.departing), departures)
        own += (by_drug * self.cohort.taken).sum(axis=1)
        return at_zero + by_drug @ regimens.T - own[:, None]

    @cached_property
    def _drug_columns(self) -> list[int]:
        """Where the design has each of the cohort's drugs."""
        named = list(zip(self.design.names, self.design.groups, strict=False))
        return [named.index((drug, TREATMENT)) for drug in self.cohort.drugs]

    def _terms(self, columns: Matrix, regimens: Bools) -> Matrix:
        columns = columns.copy()
        columns[:, self._drug_columns] = regimens - self.cohort.taken.mean(axis=0)
        return np.hstack([replace(self.design, columns=columns).terms(), matches(regimens, self.departing)])


def fit_regimen_model(fitted: FittedQuestion, response: Floats, patients: Bools) -> RegimenModel:
    """Only the `response` of `patients` is seen.

    The compared regimens' users keep their propensity weights, scaled to their effective number, so that what
    a regimen's own patients say of it is doubly robust.
    """
    cohort, in_arm = fitted.members, fitted.comparison.weights.in_arm
    in_arm = (in_arm * in_arm.sum(axis=0) / (in_arm**2).sum(axis=0)).sum(axis=1)
    patients = patients & cohort.observed
    weight = np.where(in_arm > 0, in_arm, 1.0) * patients
    response = np.where(patients, response, response[patients].mean())
    design = flexible_design(cohort, cohort.drugs, response, with_effects=True)
    if cohort.too_early is not None:  # a study's outcomes may have changed by the time that it had a drug
        for drug, early in sorted(zip(cohort.drugs, cohort.too_early.T, strict=True)):
            design = design.with_column(f"before {drug}", early * 1.0) if early.any() else design
    listed = np.array([regimen.drugs for regimen in estimable(cohort, fitted.question)])
    departing = np.unique(
        np.vstack([listed, commonest(cohort.as_recorded, LARGEST_GROUP, FEWEST_PATIENTS)]), axis=0
    )
    fit = fit_sparse(
        (np.hstack([terms.T, matches(cohort.taken[rows], departing)]) for rows, terms in design.in_pieces()),
        (*design.groups, *[REGIMEN] * len(departing)),
        response,
        weight,
        cohort.study,
        studies_vary=fitted.comparison.variance != "unclustered",
        tosses=0 if cohort.continuous_outcome else 2,
    )
    return RegimenModel(cohort, design, departing, fit)


def matches(taken: Bools, regimens: Bools) -> Bools:
    """Who took exactly each regimen. Shapes: (n, K) and (D, K) give (n, D)."""
    number = number_regimens(np.vstack([taken, regimens]))
    return np.asarray(number[: len(taken), None] == number[len(taken) :])
