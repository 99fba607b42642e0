"""Each kind of question as a population and its arms. No imputed value has a say, so all sets agree."""

from dataclasses import replace

import numpy as np

from ipd_tmle.arrays import Bools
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
    too_few_studies,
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
    rows = cohort.has(drug)[cohort.study] | (not question.where_available)
    population = Population(
        rows=rows,
        compared=rows,
        treatments=(Treatment("treated", {drug: True}), Treatment("untreated", {drug: False})),
        confounders=tuple(other for other in sorted(cohort.drugs) if other not in (drug, *studied.leave_out)),
        these_studies_only=few,
        within_studies=question.within_studies,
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
    elif not question.within_studies:
        population = positivity.without_nested_drugs(population, cohort, drug)
    else:
        population = positivity.without_positivity_violations(population, cohort, drug)

    cells = users_and_non_users(cohort.takes(drug), np.ones_like(rows))
    return _where_compared(population, cohort, cells, "both users and non-users")


def _where_compared(
    population: Population, cohort: Cohort, cells: dict[str, Bools], every_arm: str
) -> Population | NotEstimable:
    """Find the studies that gave every treatment, and check that each of `cells` has enough patients."""
    rows, few = population.rows, population.these_studies_only
    comparing = studies_with_every_arm(cohort, population.received(cohort), rows)
    compared = rows & comparing[cohort.study] if few or population.within_studies else rows
    if lack := population.shortfall(cohort, {name: cell & rows for name, cell in cells.items()}, FOR_AN_ARM):
        return NotEstimable(lack, population.notes)
    if why := too_few_studies(comparing, 1 if few else FOR_AN_ARM.studies, every_arm):
        if few or population.within_studies:
            return NotEstimable(why, population.notes)
        if len(cells) == 2:
            population = replace(population, notes=(*population.notes, BETWEEN_STUDIES_NOTE))
    where = {f"{name} in studies with {every_arm}": cell & compared for name, cell in cells.items()}
    if lack := population.shortfall(cohort, where, FOR_AN_ARM):
        return NotEstimable(lack, population.notes)
    return replace(population, rows=compared if few else rows, compared=compared)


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
        compared=one.compared & other.compared,
        treatments=tuple(
            Treatment(name, {first.name: a, second.name: b}) for name, (a, b) in PAIR_CELLS.items()
        ),
        confounders=tuple(drug for drug in one.confounders if drug in other.confounders),
        these_studies_only=one.these_studies_only,
        notes=notes,
        within_studies=one.within_studies,
        confined_to=tuple(dict.fromkeys(one.confined_to + other.confined_to)),
    )
    received = population.received(cohort)
    cells = {
        f"patients {'on' if a else 'off'} {first.name} and {'on' if b else 'off'} {second.name}": cell
        for (a, b), cell in zip(PAIR_CELLS.values(), received.T, strict=True)
    }
    return _where_compared(population, cohort, cells, "all four uses of the two drugs")


def _regimens(cohort: Cohort, question: Question) -> Population | NotEstimable:
    regimens = estimable(cohort, question)
    if not regimens:
        return NotEstimable("No regimen is estimable.")
    treatments = tuple(
        Treatment(
            one.name, dict(zip(cohort.drugs, one.drugs, strict=True)), one.population, one.in_main_group
        )
        for one in regimens
    )
    return Population(
        rows=np.ones(len(cohort.study), dtype=bool),
        compared=np.any([regimen.population for regimen in regimens], axis=0),
        treatments=treatments,
        confounders=(),
        these_studies_only=has_few_studies(cohort),
        within_studies=question.within_studies,
        is_network=question.within_studies,
    )
