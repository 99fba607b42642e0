"""Least squares with study intercepts and drug x modifier products; and the crude difference."""

import numpy as np
import pandas as pd

from ipd_tmle.arrays import Floats, Ints, Matrix, group_sums
from ipd_tmle.cohort.model import Cohort
from validation.methods import Config
from validation.peers.terms import AVERAGE, columns, wald_rows

RIDGE = 1e-7  # only so that aliased columns can be solved for


def least_squares(cohort: Cohort, config: Config) -> pd.DataFrame:
    """Standard errors are the delete-one-study jackknife's, on J - 1 degrees of freedom."""
    fits = []
    for drug in cohort.drugs:
        confounders, modifiers = columns(cohort, drug, config)
        x = np.hstack([modifiers.to_numpy() * cohort.takes(drug)[:, None], confounders])
        estimate, std_error = (
            values[: modifiers.shape[1]] for values in _fit(x, cohort.outcome, cohort.study)
        )
        fits.append(
            pd.DataFrame(
                {"drug": drug, "term": modifiers.columns, "estimate": estimate, "std_error": std_error}
            )
        )
    return wald_rows(pd.concat(fits, ignore_index=True), len(cohort.studies) - 1)


def _fit(x: Matrix, outcome: Floats, study: Ints) -> tuple[Floats, Floats]:
    """Centring within study stands for the intercepts. A coefficient that is not identified is NaN."""
    sizes, both = np.bincount(study), np.column_stack([x, outcome])
    both -= (group_sums(both, study, len(sizes)) / sizes[:, None])[study]
    by_study = np.array([part.T @ part for part in np.split(both, sizes.cumsum()[:-1])])
    total = by_study.sum(axis=0) + RIDGE * np.eye(both.shape[1])
    inverse, without = np.linalg.inv(total[:-1, :-1]), total - by_study
    left_out = np.linalg.solve(without[:, :-1, :-1], without[:, :-1, -1:])[..., 0]
    estimate = np.where(RIDGE * inverse.diagonal() < 1e-3, inverse @ total[:-1, -1], np.nan)
    return estimate, np.sqrt((len(sizes) - 1) * left_out.var(axis=0))


def crude(cohort: Cohort, config: Config) -> pd.DataFrame:
    """Users' mean outcome less non-users', with independent patients."""
    fits = []
    for drug in cohort.drugs:
        arms = (
            pd.Series(cohort.outcome).groupby(cohort.takes(drug)).agg(["mean", "sem"]).reindex([False, True])
        )
        fits.append((drug, AVERAGE, np.diff(arms["mean"])[0], np.hypot(*arms["sem"])))
    return wald_rows(pd.DataFrame(fits, columns=["drug", "term", "estimate", "std_error"]))
