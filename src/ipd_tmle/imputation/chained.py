"""Imputation by chained regressions."""

import numpy as np

from ipd_tmle.arrays import Floats
from ipd_tmle.cohort.model import Cohort, Variable
from ipd_tmle.config.options import Method
from ipd_tmle.imputation.applicability import consistent, dependants, depth
from ipd_tmle.imputation.conditional import Models, draw_values
from ipd_tmle.imputation.model import SWEEPS, Imputation
from ipd_tmle.imputation.posterior import Predictors
from ipd_tmle.imputation.predictors import by_name, complete_predictors, study_predictors, widened


def impute_chained(
    cohort: Cohort, method: Method, rng: np.random.Generator, sweeps: int = SWEEPS
) -> Imputation:
    """Visit the incomplete variables from the fewest blanks to the most, `sweeps` times.

    No blank is filled at random to begin with: a variable predicts nothing until it has been visited. The
    first sweep is then already a proper draw where blanks are nested, and near one where they are not.
    A covariate with `only_if` comes after those that decide whether it applies.
    """
    incomplete = [variable for variable in by_name(cohort.variables) if variable.missing.any()]
    incomplete.sort(key=lambda variable: (depth(cohort, variable), variable.missing.sum()))
    of_study = {variable.name for variable in cohort.study_covariates}
    complete = complete_predictors(cohort, method, rng)
    edges = np.cumsum([complete.design.shape[1], *(len(variable.terms) for variable in incomplete)])
    place = {
        one.name: slice(start, stop) for one, start, stop in zip(incomplete, edges, edges[1:], strict=False)
    }
    predictors = widened(complete, np.zeros((len(cohort.study), edges[-1] - edges[0])))

    models: dict[str, Models] = {variable.name: () for variable in incomplete}
    history: dict[str, list[Floats]] = {variable.name: [] for variable in incomplete}
    draws: dict[str, Floats] = {}
    for _ in range(sweeps):
        for variable in incomplete:
            name = variable.name
            # A covariate that applies by this one's last draw would only confirm that draw.
            changing = [name, *(one.name for one in dependants(cohort, variable) if one.name in draws)]
            for other in changing:
                predictors.design[:, place[other]] = 0
            if name in of_study:
                values, models[name] = _draw_by_study(cohort, variable, predictors, models[name], rng)
            else:
                values, models[name] = draw_values(variable, predictors, models[name], rng)
            draws[name] = consistent(cohort, variable, values, rng)
            history[name].append(draws[name])
            needed = draws if variable.only_if or len(changing) > 1 else {name: draws[name]}
            for filled in cohort.completed(needed).variables:
                if filled.name in changing:
                    columns = filled.columns()
                    predictors.design[:, place[filled.name]] = columns - columns.mean(axis=0)
    return Imputation.from_sweeps(history)


def _draw_by_study(
    cohort: Cohort, variable: Variable, patients: Predictors, last: Models, rng: np.random.Generator
) -> tuple[Floats, Models]:
    """Draw one value a study, and give it to all of the study's patients."""
    by_study = variable.rows(np.searchsorted(cohort.study, np.arange(len(cohort.studies))))
    values = by_study.values.copy()
    values[by_study.missing], models = draw_values(by_study, study_predictors(cohort, patients), last, rng)
    return values[cohort.study[variable.missing]], models
