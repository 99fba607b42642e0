"""Each patient's chance of each treatment (g)."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix, generator
from ipd_tmle.cohort.design import study_columns
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.population import NotEstimable, Population, by_patient
from ipd_tmle.estimation.questions import population_of
from ipd_tmle.estimation.regimens.data import regimen_data
from ipd_tmle.learners.probability import USE_RIDGE, fit_availability, fit_probability


@dataclass(frozen=True)
class Propensity:
    """Untruncated chances, for each patient in the question's population."""

    rows: Bools  # which patients of the cohort those are
    treatments: tuple[str, ...]
    chance: Matrix  # (n, arms)
    availability: (
        Floats  # (n,) for a drug, the chance that the study had it (g2), which is a factor of `chance`
    )
    fallbacks: tuple[str, ...] = ()

    def columns(self) -> dict[str, Floats]:
        chances = {f"chance of {name}": one for name, one in zip(self.treatments, self.chance.T, strict=True)}
        return by_patient(self.rows, chances | {"chance of availability": self.availability})


def fit_propensity(completed: Cohort, question: Question) -> Propensity | NotEstimable:
    population = population_of(completed, question)
    if isinstance(population, NotEstimable):
        return population
    members = population.of(completed)
    fallbacks: list[str] = []
    availability: Floats = np.ones(len(members.study))
    if question.kind == "regimens":
        from ipd_tmle.estimation.regimens.scores import fit_scores  # its optimiser is slow to import

        chance = fit_scores(regimen_data(members, question), question.regimens.score)
    elif question.kind == "pair":
        chance = _joint_chances(members, population, question)
    else:
        use, availability, fallbacks = _use_and_availability(members, population, question, question.drug)
        chance = np.column_stack([use * availability, 1 - use * availability])
    names = tuple(treatment.name for treatment in population.treatments)
    return Propensity(population.rows, names, chance, availability, tuple(fallbacks))


def _use_and_availability(
    members: Cohort,
    population: Population,
    question: Question,
    drug: str,
    predict_for: list[Cohort] | None = None,
) -> tuple[Floats, Floats, list[str]]:
    """The chance of use where the drug was available (g1), that of availability (g2), and any fallbacks."""
    calibrated, has = question.method == "calibrated", members.has(drug)
    x, could_take = population.adjustment_set(members).columns, has[members.study]
    new_x = np.vstack([population.adjustment_set(one).columns for one in predict_for]) if predict_for else x
    rng = generator(question.seed, "propensity", drug)
    use = fit_probability(
        x[could_take], members.takes(drug)[could_take], new_x, ridge=USE_RIDGE * calibrated, rng=rng
    )
    study_level = study_columns(members, population.confounders if calibrated else ())
    availability = fit_availability(
        study_level, members.study_sizes * 1.0, has, penalised=calibrated, rng=rng
    )
    fallbacks = [f"use: {why}" for why in use.fallbacks]
    fallbacks += [f"availability: {why}" for why in availability.fallbacks]
    return use.values, availability.values[members.study], fallbacks


def _joint_chances(members: Cohort, population: Population, question: Question) -> Matrix:
    """P(first | X) times P(second | first, X), where X holds neither drug."""
    first, second = (drug.name for drug in question.drugs)
    use, availability, _ = _use_and_availability(members, population, question, first)
    on_first = use * availability
    given_first = replace(population, confounders=(*population.confounders, first))
    either_way = [members.given({first: taken}) for taken in (False, True)]
    use, availability, _ = _use_and_availability(members, given_first, question, second, either_way)
    on_second = use.reshape(2, -1) * availability
    cells = []
    for treatment in population.treatments:
        a, b = treatment.takes[first], treatment.takes[second]
        cells.append((on_first if a else 1 - on_first) * (on_second[int(a)] if b else 1 - on_second[int(a)]))
    return np.column_stack(cells)
