"""Pool each question's imputed sets into the result tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ipd_tmle.answers.estimate import Answer
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.comparisons.tables import comparison_tables
from ipd_tmle.config.options import Part, Question
from ipd_tmle.inference.table import Tabulator
from ipd_tmle.modification.family import family_tables
from ipd_tmle.modification.further.curve_table import curve_table
from ipd_tmle.modification.further.tables import further_tables, pair_table
from ipd_tmle.modification.support import modifier_terms
from ipd_tmle.modification.tables import modification_tables
from ipd_tmle.regimens.tables import regimen_tables
from ipd_tmle.regimens.tailoring.tables import rule_tables

Tables = dict[str, pd.DataFrame]


def pool(part: Part, cohort: Cohort, answers: Mapping[Question, Sequence[Answer]]) -> Tables:
    """`answers` holds, for each of the part's questions, its answer in each imputed set."""
    results: dict[Question, list[Any]] = {
        asked: [one.result for one in sets] for asked, sets in answers.items()
    }
    if part == "comparisons":
        return comparison_tables(cohort, results)
    if part == "regimens":
        [(question, sets)] = answers.items()
        return regimen_tables(cohort, question, sets[0].options, results[question])
    if part == "tailoring":
        [(question, values)] = results.items()
        return rule_tables(cohort, question, values)
    drugs = [question for question in answers if question.kind == "drug"]
    terms = {one.drug: modifier_terms(cohort, answers[one][0].options.modifiers) for one in drugs}
    by_drug = {one.drug: results[one] for one in drugs}
    tabulator = Tabulator.of(cohort, drugs[0])
    if part == "modification":
        tables = modification_tables(by_drug, terms, tabulator)
        return tables | family_tables(tables["effect_modification"], tabulator)
    pairs = {question: sets for question, sets in results.items() if question.kind == "pair"}
    return further_tables(by_drug, terms, tabulator) | {
        "pair_effects": pair_table(pairs, tabulator),
        "effect_curves": curve_table(by_drug, tabulator),
    }
