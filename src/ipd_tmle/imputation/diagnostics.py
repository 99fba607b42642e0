"""Tables for judging the imputations."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ipd_tmle.arrays import Floats
from ipd_tmle.cohort.model import Cohort, Variable
from ipd_tmle.imputation.model import Imputation

TRACE = ["variable", "imputation", "iteration", "mean", "sd"]
COMPARISON = [
    "variable",
    "level",
    "observed",
    "imputed",
    "observed_patients",
    "imputed_patients",
    "studies_wholly_missing",
]


def imputation_tables(cohort: Cohort, imputations: Sequence[Imputation]) -> dict[str, pd.DataFrame]:
    """The chains' traces, and imputed beside observed values: a level's share, or a measurement's mean.

    The trace of a category is that of its levels' positions. The counts of patients are the denominators.
    """
    incomplete = [variable for variable in cohort.variables if variable.missing.any()]
    trace = [
        (variable.name, number, iteration, mean, sd)
        for variable in incomplete
        for number, imputation in enumerate(imputations, 1)
        for iteration, (mean, sd) in enumerate(imputation.trace[variable.name], 1)
    ]
    comparison = [row for variable in incomplete for row in _compare(cohort, variable, imputations)]
    return {
        "imputation_trace": pd.DataFrame(trace, columns=TRACE),
        "imputation_comparison": pd.DataFrame(comparison, columns=COMPARISON),
    }


def _compare(
    cohort: Cohort, variable: Variable, imputations: Sequence[Imputation]
) -> Iterator[tuple[object, ...]]:
    observed = variable.values[variable.recorded]
    imputed = np.concatenate([_imputed(cohort, variable, imputation) for imputation in imputations])
    if not len(imputed):
        return
    without = len(np.setdiff1d(cohort.study[variable.missing], cohort.study[variable.recorded]))
    counts = len(observed), int(variable.missing.sum()), without
    if variable.kind == "continuous":
        yield variable.name, "", observed.mean(), imputed.mean(), *counts
        return
    for position, level in enumerate(variable.levels):
        if position or variable.kind == "categorical":
            yield variable.name, level, np.mean(observed == position), np.mean(imputed == position), *counts


def _imputed(cohort: Cohort, variable: Variable, imputation: Imputation) -> Floats:
    """The values of one set, for the patients to whom the covariate applies in it."""
    if not variable.only_if:
        return imputation.draws[variable.name]
    filled = next(one for one in cohort.completed(imputation.draws).covariates if one.name == variable.name)
    return filled.values[filled.missing & filled.applies]
