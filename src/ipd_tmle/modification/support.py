"""Which modifiers the data can support. No imputed value has a say, so every set gets the same."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix
from ipd_tmle.cohort.model import Cohort, Variable, decided_once
from ipd_tmle.config.options import RESISTANCE_TO, EstimateOptions
from ipd_tmle.estimation.population import Minimum, Population, users_and_non_users

INTERCEPT, RESISTANT = "intercept", "resistant"
FOR_A_CELL = Minimum(patients=10, events=2, studies=3)


def modifier_variables(cohort: Cohort, names: Sequence[str]) -> list[Variable]:
    """The named covariates, drugs and resistances, as variables. A measurement with `cut` is in bands."""
    known = {variable.name: variable for variable in cohort.variables}
    complete = np.zeros(len(cohort.study), dtype=bool)

    def variable(name: str) -> Variable:
        if name in known:
            return known[name].in_bands()
        if name in cohort.drugs:
            return Variable(name, "binary", ("no", "yes"), cohort.takes(name).astype(float), complete)
        return resistance_variable(cohort, name.removeprefix(RESISTANCE_TO), name)

    for name in names:
        if ("modifier", name) not in cohort.memory:
            cohort.memory["modifier", name] = variable(name)
    return [cohort.memory["modifier", name] for name in names]


def resistance_variable(cohort: Cohort, drug: str, name: str) -> Variable:
    status = np.nan_to_num(cohort.resistance[drug], nan=2)
    return Variable(name, "categorical", ("susceptible", RESISTANT, "untested"), status, np.isnan(status))


def modifier_terms(cohort: Cohort, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(term for variable in modifier_variables(cohort, names) for term in variable.terms)


@decided_once
def unsupported_terms(
    cohort: Cohort, population: Population, drug: str, options: EstimateOptions
) -> dict[str, str]:
    """The modifier terms that leave V, and why."""
    variables = modifier_variables(cohort, options.modifiers)
    treated, unsupported, compared = (
        cohort.takes(drug),
        dict(population.barred),
        population.compared & cohort.observed,
    )
    for variable in variables:
        informative = in_studies_where_it_varies(variable, cohort.study, compared)
        varies = informative.any()
        rows = informative if varies and population.within_studies else compared
        if thin := thin_terms(cohort, population, variable, treated, rows):  # the plainer reason comes first
            thin = where_it_varies(thin) | thin_terms(cohort, population, variable, treated, compared)
        unsupported = {
            term: why for term, why in thin.items() if term not in options.keep_terms
        } | unsupported
        if population.these_studies_only and not varies:
            unsupported |= dict.fromkeys(
                variable.terms, "It differs only between studies, and they are too few."
            )
    observed = {
        term: np.where(variable.missing, np.nan, column)
        for variable in sorted(variables, key=lambda variable: (variable.missing.sum(), variable.name))
        for term, column in zip(variable.terms, variable.columns().T, strict=True)
        if term not in unsupported
    }
    unsupported |= _copies(observed)
    complete = {term: column for term, column in observed.items() if not np.isnan(column).any()}
    return aliased(complete, users_and_non_users(treated, compared)) | unsupported


def thin_terms(
    cohort: Cohort, population: Population, variable: Variable, treated: Bools, rows: Bools
) -> dict[str, str]:
    """Terms whose level, or whose reference level, has too few observed patients among `rows` in an arm."""
    thin: dict[str, str] = {}
    for position, term in enumerate(variable.terms, start=1):
        groups = {"recorded": variable.recorded}
        if len(variable.levels) > 1:
            reference = " (the reference)" if variable.kind == "categorical" else ""
            groups = {
                f"= {variable.levels[position]}": variable.at(position),
                f"= {variable.levels[0]}{reference}": variable.at(0),
            }
        for label, group in groups.items():
            where = f" with {variable.name} {label}"
            if lack := population.shortfall_in_group(cohort, treated, rows & group, where, FOR_A_CELL):
                thin.setdefault(term, lack)
    return thin


def where_it_varies(thin: dict[str, str]) -> dict[str, str]:
    return {term: f"Counting only studies where it varies: {why}" for term, why in thin.items()}


def in_studies_where_it_varies(variable: Variable, study: Ints, rows: Bools) -> Bools:
    """Those of `rows` in whose study the variable's observed values differ among `rows`."""
    return rows & variable.varies_within(study, rows)[study]


def unreported_levels(
    variables: Sequence[Variable], columns: Mapping[str, Floats], reported: Collection[str], rows: Bools
) -> dict[str, Floats]:
    """Columns for a category's unsupported levels, which would otherwise join its reference level."""
    siblings = [
        term for variable in variables if set(variable.terms) & set(reported) for term in variable.terms
    ]
    extra = sorted(term for term in siblings if term in columns and term not in reported)
    if not extra:
        return {}
    redundant = aliased({term: columns[term] for term in (*reported, *extra)}, {"all": rows})
    return {term: columns[term] for term in extra if term not in redundant}


def aliased(columns: Mapping[str, Floats], by_arm: Mapping[str, Bools]) -> dict[str, str]:
    """Terms that, within an arm, a constant and the terms before them determine."""
    found: dict[str, str] = {}
    if not columns:
        return found
    matrix = np.array(list(columns.values()))
    remaining = {name: _covariance(matrix.compress(arm, axis=1)) for name, arm in by_arm.items()}
    for k, term in enumerate(columns):
        if stuck := [name for name, covariance in remaining.items() if covariance[k, k] < 1e-9]:
            found[term] = f"Among {stuck[0]} it is constant, or the other modifiers determine it."
            continue
        for covariance in remaining.values():
            covariance -= covariance[k, :, None] * (covariance[k] / covariance[k, k])
    return found


def _covariance(rows: Matrix) -> Matrix:
    rows -= rows.mean(axis=1, keepdims=True)
    return rows @ rows.T / (rows.shape[1] - 1)


def _copies(columns: Mapping[str, Floats]) -> dict[str, str]:
    """Terms that repeat an earlier one wherever both were recorded."""
    if not columns:
        return {}
    matrix: Matrix = np.array(list(columns.values()))
    seen, values = (~np.isnan(matrix)).astype(float), np.nan_to_num(matrix)
    count, total = seen @ seen.T, values @ seen.T
    spread = count * (values**2 @ seen.T) - total**2
    together = count * (values @ values.T) - total * total.T
    same = (together**2 > (1 - 1e-9) * spread * spread.T) & (np.minimum(spread, spread.T) > 1e-6 * count**2)
    names = list(columns)
    pairs = np.argwhere(np.tril(same & (count >= FOR_A_CELL.patients), -1))
    return {names[later]: f"It repeats {names[earlier]}." for later, earlier in pairs[::-1]}
