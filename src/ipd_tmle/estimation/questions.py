"""Each kind of question as a population and its arms. No imputed value has a say, so all sets agree."""

from dataclasses import replace

import numpy as np

from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Question, StudiedDrug
from ipd_tmle.estimation import positivity
from ipd_tmle.estimation.population import (
    FOR_AN_ARM,
    NotEstimable,
    Population,
    Treatment,
    studies_with_every_arm,
    users_and_non_users,
)
from ipd_tmle.estimation.regimens.selection import estimable

PAIR_CELLS = {
    "neither": (False, False),
    "first": (True, False),
    "second": (False, True),
    "both": (True, True),
}

FEW_STUDIES_NOTE = "Too few studies to generalise: the result describes these studies only."
BETWEEN_STUDIES_NOTE = "Few studies or none have both users and non-users, so this compares whole studies."


def population_of(cohort: Cohort, question: Question) -> Population | NotEstimable:
    if question.kind == "regimens":
        return _regimens(cohort, question)
    if question.kind == "pair":
        return _pair(cohort, question)
    return _drug(cohort, question, question.drugs[0])


def _drug(cohort: Cohort, question: Question, studied: StudiedDrug) -> Population | NotEstimable:
    drug, few = studied.name, has_few_studies(cohort)
    population = Population(
        rows=cohort.has(drug)[cohort.study] | (not question.where_available),
        treatments=(Treatment("treated", {drug: True}), Treatment("untreated", {drug: False})),
        confounders=tuple(other for other in sorted(cohort.drugs) if other not in (drug, *studied.leave_out)),
        these_studies_only=few,
        barred=dict.fromkeys(studied.leave_out, "The config leaves it out of this drug's analysis."),
        notes=(FEW_STUDIES_NOTE,) if few else (),
    )
    if why := positivity.why_inseparable(cohort, drug, population.confounders):
        return NotEstimable(why, population.notes)
    if studied.within is not None:
        for other, taken in studied.within:
            population = positivity.confined(
                population, positivity.on_drug(cohort, other, taken), "as the config asks"
            )
    elif question.method == "published":
        population = positivity.without_nested_drugs(population, cohort, drug)
    else:
        population = positivity.without_positivity_violations(population, cohort, drug)

    comparing = studies_with_every_arm(cohort, population.received(cohort), population.rows)
    if few:
        population = replace(population, rows=population.rows & comparing[cohort.study])
        if not comparing.any():
            return NotEstimable("No study has both users and non-users.", population.notes)
    if lack := population.shortfall(
        cohort, users_and_non_users(cohort.takes(drug), population.rows), FOR_AN_ARM
    ):
        return NotEstimable(lack, population.notes)
    if not few and comparing.sum() < FOR_AN_ARM.studies:
        return replace(population, held_out=True, notes=(*population.notes, BETWEEN_STUDIES_NOTE))
    return population


def _pair(cohort: Cohort, question: Question) -> Population | NotEstimable:
    """The patients in whom each drug's effect can be estimated without adjusting for the other."""
    first, second = question.drugs
    one, other = (
        _drug(cohort, question, replace(studied, leave_out=(*studied.leave_out, partner.name)))
        for studied, partner in ((first, second), (second, first))
    )
    notes = tuple(dict.fromkeys(one.notes + other.notes))
    if isinstance(one, NotEstimable):
        return replace(one, notes=notes)
    if isinstance(other, NotEstimable):
        return replace(other, notes=notes)
    population = Population(
        rows=one.rows & other.rows,
        treatments=tuple(
            Treatment(name, {first.name: a, second.name: b}) for name, (a, b) in PAIR_CELLS.items()
        ),
        confounders=tuple(drug for drug in one.confounders if drug in other.confounders),
        these_studies_only=one.these_studies_only,
        notes=notes,
        held_out=True,
    )
    received, rows = population.received(cohort), population.rows
    if population.these_studies_only:
        rows = rows & studies_with_every_arm(cohort, received, rows)[cohort.study]
    cells = {
        f"patients {'on' if a else 'off'} {first.name} and {'on' if b else 'off'} {second.name}": rows & cell
        for (a, b), cell in zip(PAIR_CELLS.values(), received.T, strict=True)
    }
    lack = population.shortfall(cohort, cells, FOR_AN_ARM)
    return NotEstimable(lack, notes) if lack else replace(population, rows=rows)


def _regimens(cohort: Cohort, question: Question) -> Population | NotEstimable:
    treatments = tuple(
        Treatment(regimen.name, dict(zip(cohort.drugs, regimen.drugs, strict=True)), regimen.population)
        for regimen in estimable(cohort, question.regimens)
    )
    if not treatments:
        return NotEstimable("No regimen is estimable.")
    return Population(np.ones(len(cohort.study), dtype=bool), treatments, (), has_few_studies(cohort))
