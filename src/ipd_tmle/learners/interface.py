"""What a learner is: it takes a regression task, and returns something that predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from ipd_tmle.arrays import Floats, Ints
from ipd_tmle.cohort.design import Design
from ipd_tmle.learners.glm import LOGISTIC, Family
from ipd_tmle.learners.training import Training, prepare


@dataclass(frozen=True, eq=False)
class Task:
    design: Design
    outcome: Floats  # in [0, 1]
    folds: Ints  # a number for each row, from 0
    family: Family = LOGISTIC

    @cached_property
    def standardised(self) -> Training:
        """The layout that the built-in regressions share."""
        return prepare(self.design.columns, self.outcome, self.family, self.folds)


class Predictor(Protocol):
    def predict(self, design: Design) -> Floats:
        """The expected outcome of any patients, from the fit to all of the task's rows."""

    def held_out(self, design: Design) -> Floats:
        """The same for the task's own patients, each from a fit that did not see their outcome.

        `design` has the task's rows, perhaps with other treatments.
        """


Learner = Callable[[Task], Predictor]
