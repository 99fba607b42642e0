"""The covariates as Siddique et al. coded them."""

from dataclasses import replace

import numpy as np

from ipd_tmle.cohort.model import Cohort, Variable

BANDS = 6


def as_published(cohort: Cohort) -> Cohort:
    """Every covariate becomes a category with a level for missing values, and resistance is left out.

    Measurements (their age) are cut at the sextiles. A study-level whole number (their year) keeps a level
    for each value.
    """
    return replace(
        cohort,
        resistance={},
        study_covariates=tuple(_category(one, study_level=True) for one in cohort.study_covariates),
        covariates=tuple(_category(one, study_level=False) for one in cohort.covariates),
    )


def _category(variable: Variable, *, study_level: bool) -> Variable:
    values, levels = variable.values, variable.levels
    if variable.kind == "continuous":
        observed = values[variable.recorded]
        tops = np.unique(observed)
        if len(tops) > BANDS and not (study_level and np.all(tops == tops.round())):
            tops = np.unique(np.quantile(observed, np.arange(1, BANDS + 1) / BANDS, method="lower"))
        values = np.searchsorted(tops, values).astype(float)
        levels = tuple(f"band {band + 1}" for band in range(len(tops)))
    if variable.missing.any():
        values, levels = np.where(variable.missing, len(levels), values), (*levels, "(missing)")
    return Variable(variable.name, "categorical", levels, values, np.zeros_like(variable.missing))
