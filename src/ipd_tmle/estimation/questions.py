"""Each kind of question as a population and its arms. No imputed value has a say, so all sets agree."""

from dataclasses import replace

import numpy as np

from ipd_tmle.arrays import Bools
from ipd_tmle.cohort.arms import could_reach, eligible, in_arms
from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort, decided_once
from ipd_tmle.config.options import NamedComparison, Question, StudiedDrug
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
NO_OUTCOMES_NOTE = "Studies that do not know this outcome for any of these patients are not compared."
BETWEEN_STUDIES_NOTE = "Few studies or none have both users and non-users, so this compares whole studies."


@decided_once
def population_of(cohort: Cohort, question: Question) -> Population | NotEstimable:
    """For the outcome that `cohort` has under analysis."""
    if question.kind == "regimens":
        return _regimens(cohort, question)
    if question.comparison:
        return _named(cohort, question.name, question.comparison)
    if question.kind == "pair":
        return _pair(cohort, question)
    return _drug(cohort, question, question.drugs[0])


@decided_once
def population_for_any_outcome(cohort: Cohort, question: Question) -> Population | NotEstimable:
    """As if the outcome were known for everyone and never too rare, so that one propensity serves them all.

    Its `rows` are those of each outcome's population, and its `compared` include theirs.
    """
    if question.kind != "regimens":
        cohort = replace(cohort, outcome=np.arange(len(cohort.study), dtype=float), continuous_outcome=True)
    return population_of(cohort, question)


def _drug(cohort: Cohort, question: Question, studied: StudiedDrug) -> Population | NotEstimable:
    drug, few = studied.name, has_few_studies(cohort)
    rows = cohort.open_to(drug) | (not question.where_available)
    population = Population(
        rows=rows,
        compared=cohort.open_to(drug) | (not question.within_studies),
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
    """Find the studies that gave every treatment, and check that each of `cells` has enough patients.

    So far `population.compared` holds the patients who could have had every treatment.
    """
    rows, few, received = population.rows, population.these_studies_only, population.received(cohort)
    could = rows & population.compared
    sure = could & cohort.settled_on(set(cohort.drugs) - set(population.confounders))
    with_choice = could & studies_with_every_arm(cohort, received, sure)[cohort.study]
    comparing = studies_with_every_arm(cohort, received, sure & cohort.observed)
    has_outcomes = np.bincount(cohort.study, with_choice & cohort.observed) > 0
    compared = with_choice & has_outcomes[cohort.study] if few or population.within_studies else rows
    if population.within_studies and (with_choice & ~compared).any():
        population = replace(population, notes=(*population.notes, NO_OUTCOMES_NOTE))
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
    return replace(population, rows=with_choice if few else rows, compared=compared)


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
        compared=cohort.open_to(first.name) & cohort.open_to(second.name) | (not one.within_studies),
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


def _named(cohort: Cohort, name: str, rules: NamedComparison) -> Population | NotEstimable:
    """The patients who meet the comparison's criteria and fit one of its arms."""
    few, fits = has_few_studies(cohort), in_arms(cohort, rules)
    could = np.all([could_reach(cohort, rules, arm) for arm in rules.arms], axis=0)
    may_fit = fits.any(axis=1) | ~cohort.settled_on(rules.defining)
    rows = eligible(cohort, name, rules) & may_fit & (could | (not rules.counted))
    takes = [dict.fromkeys(arm.takes, True) | dict.fromkeys(arm.without, False) for arm in rules.arms]
    fixes_drugs = not rules.counted and all(
        one.keys() == rules.defining and not arm.takes_any for one, arm in zip(takes, rules.arms, strict=True)
    )
    restrictions = {
        "patients who meet its criteria": name in cohort.among,
        f"patients known to be susceptible to {' and '.join(rules.susceptible)}": rules.susceptible,
        "patients with a test of each counted drug": rules.counted and rules.untested == "exclude",
        "patients whose study and isolate allowed every arm": rules.counted,
    }
    population = Population(
        rows=rows,
        compared=could,
        treatments=tuple(
            Treatment(arm.name, one if fixes_drugs else {f"in the arm {arm.name}": True})
            for one, arm in zip(takes, rules.arms, strict=True)
        ),
        confounders=tuple(sorted(set(cohort.drugs) - rules.defining)),
        these_studies_only=few,
        within_studies=True,
        notes=(FEW_STUDIES_NOTE,) if few else (),
        confined_to=tuple(who for who, applies in restrictions.items() if applies),
        rules=None if fixes_drugs else rules,
    )
    cells = {f"patients in the arm {arm.name}": cell for arm, cell in zip(rules.arms, fits.T, strict=True)}
    return _where_compared(population, cohort, cells, "patients in every arm")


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
        compared=np.any([regimen.population for regimen in regimens], axis=0)
        | ~cohort.settled_on(cohort.drugs),
        treatments=treatments,
        confounders=(),
        these_studies_only=has_few_studies(cohort),
        within_studies=question.within_studies,
        is_network=question.within_studies,
    )
