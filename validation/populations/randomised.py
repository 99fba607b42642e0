"""Studies that each allocate regimens at random, with chances that go with the study's baseline risk.

Within a study nothing is confounded. Any bias comes from comparing patients of different studies.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, expit, generator, group_sums
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.simulation.cohorts import complete_variable
from ipd_tmle.simulation.population import choose
from validation.populations.model import Reference

REFERENCE_PATIENTS = 100_000


@dataclass(frozen=True)
class Studies:
    """J studies that allocate R regimens of K drugs."""

    sizes: Ints
    baseline: Floats  # (J,) risk
    regimens: Bools  # (R, K)
    allocation: Matrix  # (J, R) probabilities


# Draws a number of studies of a number of drugs.
DrawStudies = Callable[[int, int, np.random.Generator], Studies]


def _factorial(sizes: Ints, baseline: Floats, chance: Floats, drugs: int) -> Studies:
    """Each drug is allocated by itself, with the study's `chance`."""
    regimens = np.array(list(product((False, True), repeat=drugs)))
    given = regimens.sum(axis=1)
    return Studies(
        sizes, baseline, regimens, chance[:, None] ** given * (1 - chance[:, None]) ** (drugs - given)
    )


def trials(count: int, drugs: int, rng: np.random.Generator) -> Studies:
    """Trials of 150 to 900 patients. The half with the better outlook allocate 2:1, and the rest 1:1."""
    better = np.arange(count) % 2 == 0
    baseline = np.where(better, 0.68, 0.42) + rng.normal(0, 0.03, count)
    return _factorial(rng.integers(150, 901, count), baseline, np.where(better, 2 / 3, 1 / 2), drugs)


def centres(count: int, drugs: int, rng: np.random.Generator) -> Studies:
    """Centres of 10 to 20 patients, where the chance of a drug rises from 0.27 to 0.73 with the outlook."""
    baseline = rng.uniform(0.25, 0.75, count)
    return _factorial(rng.integers(10, 21, count), baseline, expit(4 * (baseline - 0.5)), drugs)


def small_cohort(count: int, drugs: int, rng: np.random.Generator) -> Studies:
    """300 patients in equal studies that allocate 1:1."""
    return _factorial(np.full(count, 300 // count), rng.normal(0.55, 0.03, count), np.full(count, 0.5), drugs)


@dataclass(frozen=True)
class IncomeGroups:
    """Half the studies add B, C or both to drug A, and half add them to D. The first half do 0.15 better."""

    crossing: float
    """The share of studies that also give the other half's regimens, a fifth as often as their own."""

    def __call__(self, count: int, drugs: int, rng: np.random.Generator) -> Studies:
        names = ("AB", "AC", "ABC", "DB", "DC", "DBC")
        regimens = np.array([[drug in name for drug in "ABCD"] for name in names])
        high_income = np.arange(count) % 2 == 0
        own = high_income[:, None] == regimens[:, 0]
        crosses = rng.random((count, 1)) < self.crossing
        favour = rng.gamma(3, size=own.shape) * np.where(own, 1, 0.2 * crosses)
        baseline = np.where(high_income, 0.62, 0.47) + rng.normal(0, 0.04, count)
        allocation = favour / favour.sum(axis=1, keepdims=True)
        return Studies(rng.integers(60, 541, count), baseline, regimens, allocation)


@dataclass(frozen=True)
class Randomised:
    draw_studies: DrawStudies
    studies: int
    effects: tuple[float, ...]
    """The risk differences of drugs A, B and so on."""
    noise: int = 0
    """Covariates that have no effect, beside age and sex."""

    def draw(self, rng: np.random.Generator) -> Cohort:
        return self._sample(self.studies, 1, rng).cohort

    def reference(self) -> Reference:
        """The design is repeated up to REFERENCE_PATIENTS, or fewer if they have many covariates."""
        rng = generator(0, "reference population")
        repeats = REFERENCE_PATIENTS // len(self.draw(rng).study) // (1 + self.noise // 10)
        return self._sample(self.studies, repeats, rng)

    def _sample(self, count: int, repeats: int, rng: np.random.Generator) -> Reference:
        drawn = [self.draw_studies(count, len(self.effects), rng) for _ in range(repeats)]
        regimens, sizes = drawn[0].regimens, np.concatenate([one.sizes for one in drawn])
        study = np.repeat(np.arange(len(sizes)), sizes)
        allocation = np.vstack([one.allocation for one in drawn])[study]
        age, male = rng.normal(40, 12, len(study)).clip(16, 80).round(1), rng.random(len(study)) < 0.6
        baseline = np.concatenate([one.baseline for one in drawn])[study]
        baseline += -0.04 * (age - 40) / 12 - 0.04 * (male - 0.6)

        def risk(taken: Bools) -> Floats:
            return baseline + (taken - 0.5) @ self.effects

        def chance(taken: Bools) -> Floats:
            return (allocation * (taken[:, None] == regimens).all(axis=2)).sum(axis=1)

        taken = regimens[choose(allocation, rng)]
        noise = rng.normal(size=(self.noise, len(study)))
        cohort = Cohort(
            studies=tuple(f"S{j + 1:03}" for j in range(len(sizes))),
            study=study,
            outcome=(rng.random(len(study)) < risk(taken)).astype(float),
            continuous_outcome=False,
            drugs=tuple("ABCD"[: len(self.effects)]),
            taken=taken,
            available=group_sums(taken * 1.0, study, len(sizes)) > 0,
            resistance={},
            study_covariates=(),
            covariates=(
                complete_variable("age", "continuous", age),
                complete_variable("male", "binary", male * 1.0),
                *(complete_variable(f"noise{k + 1}", "continuous", one) for k, one in enumerate(noise)),
            ),
        )
        return Reference(cohort, risk, chance)
