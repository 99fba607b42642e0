"""One model of the outcome, fitted to all patients, which predicts it under any treatment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ipd_tmle.arrays import Floats, generator
from ipd_tmle.cohort.design import Design, unit_outcome
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.calibrated.design import flexible_design
from ipd_tmle.estimation.population import Treatment
from ipd_tmle.learners.ensemble import Ensemble, super_learner
from ipd_tmle.learners.folds import assign_folds
from ipd_tmle.learners.glm import Family
from ipd_tmle.learners.interface import Task
from ipd_tmle.learners.library import library
from ipd_tmle.learners.mixed import fit_mixed


@dataclass(frozen=True)
class OutcomeModel:
    cohort: Cohort
    design: Design
    ensemble: Ensemble

    def under(self, treatment: Treatment) -> Floats:
        """Each patient's expected outcome, in [0, 1], from a fit that did not see their own."""
        columns = self.design.columns.copy(order="F")
        for k, (name, group) in enumerate(zip(self.design.names, self.design.groups, strict=False)):
            if group == "drug" and name in treatment.takes:
                columns[:, k] += float(treatment.takes[name]) - self.cohort.takes(name)
        return self.ensemble.held_out(replace(self.design, columns=columns))


def fit_outcome_model(
    cohort: Cohort, drugs: Sequence[str], learners: Sequence[str], seed: int
) -> OutcomeModel:
    """Every imputed set has the same folds, which so add nothing to the spread between sets."""
    outcome, family = unit_outcome(cohort)[0], Family(logistic=not cohort.continuous_outcome)
    design = flexible_design(cohort, drugs, outcome, with_effects=True)
    if set(learners) != {"mixed"}:
        design = design.with_column("study effect", study_effects(cohort))
    task = Task(design, outcome, assign_folds(outcome, generator(seed, "folds")), family)
    return OutcomeModel(cohort, design, super_learner(task, library(learners)))


def study_effects(cohort: Cohort) -> Floats:
    """Each patient's study's shrunken intercept: one column that stands for the study in any learner."""
    outcome, family = unit_outcome(cohort)[0], Family(logistic=not cohort.continuous_outcome)
    design = flexible_design(cohort, cohort.drugs, outcome, with_effects=False)
    return fit_mixed(design, outcome, family).intercepts[cohort.study]
