"""Each patient's expected outcome under each treatment (Q)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix, generator
from ipd_tmle.cohort.design import unit_outcome
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.population import NotEstimable, Population, by_patient
from ipd_tmle.estimation.questions import population_of
from ipd_tmle.estimation.regimens.data import regimen_data
from ipd_tmle.estimation.regimens.regressions import predict_by
from ipd_tmle.learners.ensemble import EnsembleSummary, super_learner
from ipd_tmle.learners.folds import assign_folds
from ipd_tmle.learners.glm import Family
from ipd_tmle.learners.interface import Task
from ipd_tmle.learners.library import library


@dataclass(frozen=True)
class OutcomeFit:
    """Predictions for each patient in the question's population."""

    rows: Bools  # which patients of the cohort those are
    treatments: tuple[str, ...]
    predictions: Matrix  # (n, arms), with the outcome mapped into [0, 1]
    origin: float  # with `width`, maps [0, 1] back to the outcome's scale
    width: float
    ensembles: dict[str, EnsembleSummary] = field(default_factory=dict)  # by the arm that each was fitted to
    overfitted: tuple[str, ...] = ()  # regimens whose regression gave way to the lasso

    def columns(self) -> dict[str, Floats]:
        values = self.origin + self.width * self.predictions.T
        return by_patient(
            self.rows, {f"outcome if {name}": one for name, one in zip(self.treatments, values, strict=True)}
        )


def fit_outcomes(
    completed: Cohort, questions: Sequence[Question], learners: Sequence[str]
) -> dict[str, OutcomeFit | NotEstimable]:
    """The predictions for each question, by its name."""
    return {question.name: _fit(completed, question, learners) for question in questions}


def _fit(cohort: Cohort, question: Question, learners: Sequence[str]) -> OutcomeFit | NotEstimable:
    population = population_of(cohort, question)
    if isinstance(population, NotEstimable):
        return population
    members, names = population.of(cohort), tuple(treatment.name for treatment in population.treatments)
    scale = unit_outcome(members)[1:]
    if question.kind == "regimens":
        predictions, lasso = predict_by(regimen_data(members, question), "regimen", adjusted=True)
        overfitted = tuple(name for name, used in zip(names, lasso, strict=True) if used)
        return OutcomeFit(population.rows, names, predictions, *scale, overfitted=overfitted)
    predictions, ensembles = _in_each_arm(members, population, question, learners)
    return OutcomeFit(population.rows, names, predictions, *scale, dict(zip(names, ensembles, strict=True)))


def _in_each_arm(
    members: Cohort, population: Population, question: Question, learners: Sequence[str]
) -> tuple[Matrix, list[EnsembleSummary]]:
    """A Super Learner in each arm. Every imputed set has the same folds, which so add no spread."""
    design, outcome = population.adjustment_set(members), unit_outcome(members)[0]
    family, calibrated = Family(logistic=not members.continuous_outcome), question.method == "calibrated"
    columns, summaries = [], []
    for arm in population.received(members).T:
        rng = generator(question.seed, "folds")
        folds = assign_folds(outcome[arm], rng, members.study[arm] if calibrated else None)
        task = Task(design.rows(arm), outcome[arm], folds, family)
        ensemble = super_learner(task, library(learners))
        columns.append(ensemble.predict(design))
        if population.held_out and calibrated:
            columns[-1][arm] = ensemble.held_out(task.design)
        summaries.append(ensemble.summary)
    return np.array(columns).T, summaries
