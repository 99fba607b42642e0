"""What every population of studies offers: cohorts to analyse, and a large sample in which all is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ipd_tmle.arrays import Bools, Floats
from ipd_tmle.cohort.model import Cohort


@dataclass(frozen=True)
class Reference:
    """n patients who stand for the population. Both functions take any prescriptions, of shape (n, K)."""

    cohort: Cohort
    risk: Callable[[Bools], Floats]  # each patient's mean outcome, with the studies' random effects at zero
    chance: Callable[[Bools], Floats]  # the probability of the prescription, given covariates and study
    weight: Floats | float = 1.0


class Population(Protocol):
    def draw(self, rng: np.random.Generator) -> Cohort: ...

    def reference(self) -> Reference: ...
