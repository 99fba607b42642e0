"""The whole analysis in one process, on the functions that the workflow's rules call."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pandas as pd
from threadpoolctl import threadpool_limits

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.settings import Settings
from ipd_tmle.config.text import listing, quote, suggestion
from ipd_tmle.describe.tables import describe
from ipd_tmle.errors import InputError
from ipd_tmle.imputation.diagnostics import imputation_tables
from ipd_tmle.imputation.draw import impute, sets_needed
from ipd_tmle.modification.estimate import DrugEstimates, estimate_drug
from ipd_tmle.modification.further.answers import Answers, answer_further
from ipd_tmle.modification.further.pairs import estimate_pair
from ipd_tmle.modification.further.tables import further_tables, pair_table
from ipd_tmle.modification.outcome import fit_outcome
from ipd_tmle.modification.propensity import fit_propensity
from ipd_tmle.modification.tables import adjusted, pooled_tables

Part = Literal["description", "modification", "further", "regimens"]
EVERYTHING: tuple[Part, ...] = get_args(Part)

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Results:
    """Every table, in `tables` and as an attribute of the same name. No count in them is masked."""

    tables: Tables

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "tables" or name not in self.tables:
            raise AttributeError(f"There is no table named {name!r}; the `tables` attribute lists them.")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return ["tables", *self.tables]

    def __repr__(self) -> str:
        return f"Results({', '.join(self.tables)})"


def analyse(
    table: pd.DataFrame, settings: Mapping[str, Any], parts: Part | Collection[Part] = EVERYTHING
) -> Results:
    """Analyse one row for each patient, given a mapping like the config file, whose `data` is not needed.

    The numbers are the workflow's. A mistake in either argument raises `ipd_tmle.errors.InputError`.
    """
    from ipd_tmle.config.load import parse_settings
    from ipd_tmle.intake.build import from_table

    parts = (parts,) if isinstance(parts, str) else tuple(parts)
    if unknown := [part for part in parts if part not in EVERYTHING]:
        raise InputError(
            f"parts: {quote(str(unknown[0]))} is not a part. {suggestion(str(unknown[0]), EVERYTHING)}"
        )
    if not parts:
        raise InputError(f"parts: the list is empty. Choose from {listing(EVERYTHING)}.")
    parsed = parse_settings(settings)
    intake = from_table(table, parsed)
    return Results(intake.findings | analyse_cohort(intake.cohort, parsed, parts).tables)


def analyse_cohort(cohort: Cohort, settings: Settings, parts: Collection[Part] = EVERYTHING) -> Results:
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        options = settings.imputation_options()
        imputations = [impute(cohort, options, k) for k in range(sets_needed(cohort, settings.imputations))]
        sets = [cohort.completed(imputation.draws) for imputation in imputations]
        tables = _drug_tables(sets, settings, parts)
        if "regimens" in parts:
            tables |= _regimen_tables(cohort, sets, settings)
        if "description" in parts:
            tables |= describe(cohort) | imputation_tables(cohort, imputations)
    return Results(adjusted(tables, settings.false_discovery_rate))


def _drug_tables(sets: Sequence[Cohort], settings: Settings, parts: Collection[Part]) -> Tables:
    estimates: dict[str, list[DrugEstimates]] = {}
    answers: dict[str, list[Answers]] = {}
    for drug in settings.analysed_drugs if {"modification", "further"} & set(parts) else ():
        question, options = settings.question(drug), settings.estimate_options(drug)
        for completed in sets:
            fits = fit_propensity(completed, question), fit_outcome(completed, question, settings.learners)
            if "modification" in parts:
                estimates.setdefault(drug, []).append(estimate_drug(completed, question, *fits, options))
            if "further" in parts:
                answers.setdefault(drug, []).append(answer_further(completed, question, *fits, options))
    tables = pooled_tables(estimates) if "modification" in parts else {}
    if "further" in parts:
        tables |= further_tables(answers) | {"pair_effects": _pair_effects(sets, settings)}
    return tables


def _pair_effects(sets: Sequence[Cohort], settings: Settings) -> pd.DataFrame:
    options, pairs = settings.inference_options(), {}
    for first, second in settings.pairs:
        questions = settings.question(first), settings.question(second)
        pairs[first, second] = [estimate_pair(one, *questions, settings.learners, options) for one in sets]
    return pair_table(pairs)


def _regimen_tables(cohort: Cohort, sets: Sequence[Cohort], settings: Settings) -> Tables:
    from ipd_tmle.regimens.estimate import estimate_regimens
    from ipd_tmle.regimens.options import regimen_options, sets_used
    from ipd_tmle.regimens.tables import regimen_tables

    options = regimen_options(settings)
    used = sets[: sets_used(settings.method, len(sets))]
    return regimen_tables(cohort, [estimate_regimens(completed, options) for completed in used], options)
