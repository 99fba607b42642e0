"""The two generators of Siddique et al. (2019): one study, twelve uniform covariates, and concurrent drugs.

The four-drug one has the authors' coefficients. The eight-drug one is a reconstruction: it adds four drugs,
chosen so that, as in the paper, about 150 regimens occur among 500 patients.
"""

from functools import cache

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix, expit, generator
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question, RegimenOptions
from ipd_tmle.estimation.regimens.data import RegimenData, lay_out
from ipd_tmle.simulation.cohorts import complete_variable

COVARIATES = 12
# Each drug's log odds, as a coefficient for each covariate's number.
PRESCRIBING = (
    {1: 0.7, 2: 0.8, 3: -0.87, 4: -1.6, 5: 1.0, 7: 1.0},
    {1: 0.9, 3: -0.66, 5: 0.8, 6: -0.8, 7: 1.0},
    {1: 1.4, 3: -0.45, 5: 0.4, 7: -1.0, 8: -1.0},
    {1: 1.8, 3: -0.95, 5: -0.1, 7: -1.0, 12: -1.0},
    {1: 1.2, 2: 0.8, 9: 0.9, 10: -0.6},
    {3: 0.9, 4: 0.7, 7: 1.1, 11: -0.4},
    {1: -1.1, 6: -0.8, 8: 0.5, 10: -0.9},
    {2: -0.7, 7: -1.2, 9: 0.6, 12: -1.0},
)
CORRELATIONS = (0.15, 0.25, 0.15, 0.25)  # given the covariates, of drugs 1 and 2, 3 and 4, and so on
# The commonest two regimens of each generator.
REGIMENS = {
    4: (("A1", "A2"), ("A1", "A2", "A3", "A4")),
    8: (("A1", "A2", "A5", "A6"), ("A1", "A2", "A3", "A4", "A5", "A6")),
}
ESTIMATION = EstimateOptions("tmle", "unclustered")


def draw_data(drugs: int, patients: int, rng: np.random.Generator) -> RegimenData:
    """A cohort, laid out for the published analysis of its generator's two regimens."""
    x = rng.random((patients, COVARIATES))
    taken = prescribe(x, drugs, rng)
    cohort = Cohort(
        studies=("1",),
        study=np.zeros(patients, dtype=np.int64),
        outcome=(rng.random(patients) < risk(x, taken)).astype(float),
        continuous_outcome=False,
        drugs=tuple(f"A{k + 1}" for k in range(drugs)),
        taken=taken,
        available=np.ones((1, drugs), dtype=bool),
        resistance={},
        study_covariates=(),
        covariates=tuple(complete_variable(f"X{j + 1}", "continuous", x[:, j]) for j in range(COVARIATES)),
    )
    compared = RegimenOptions(compare=REGIMENS[drugs])
    return lay_out(cohort, Question("regimens", "the regimens", "published", seed=1, regimens=compared))


def chances(x: Matrix, drugs: int) -> Matrix:
    """Each drug's probability. Shape: (n, drugs)."""
    slopes = [[slope.get(j + 1, 0.0) for j in range(COVARIATES)] for slope in PRESCRIBING[:drugs]]
    return expit(x @ np.transpose(slopes))


def prescribe(x: Matrix, drugs: int, rng: np.random.Generator) -> Bools:
    chance = chances(x, drugs)
    first, second = chance[:, ::2], chance[:, 1::2]
    covariance = CORRELATIONS[: drugs // 2] * np.sqrt(first * (1 - first) * second * (1 - second))
    both = np.minimum(first * second + covariance, np.minimum(first, second))
    taken = rng.random(chance.shape) < chance
    given_first = np.where(taken[:, ::2], both / first, (second - both) / (1 - first))
    taken[:, 1::2] = rng.random(second.shape) < given_first
    return taken


def risk(covariates: Matrix, taken: Bools) -> Floats:
    x, a = dict(enumerate(covariates.T, 1)), dict(enumerate(taken.T.astype(float), 1))
    log_odds = (
        -1.8 + 1.2 * x[1] * a[3] + 2.15 * x[3] * a[1] - 0.5 * x[5] * x[9] + 3.89 * x[1] * x[7]
        + x[10] * a[2] - 1.5 * x[11] * a[4] + 4.2 * (1 - a[1]) * a[3] + 15 * (1 - a[2]) * a[4]
    )  # fmt: skip
    if len(a) == 8:
        log_odds += 0.8 * x[2] * a[5] - 0.9 * x[4] * a[6] + 1.5 * (1 - a[5]) * a[7] - x[12] * a[8]
    return expit(log_odds)


@cache
def true_means(drugs: int) -> dict[str, float]:
    """By a million draws of the covariates."""
    x = generator(0, "siddique", "truth").random((1_000_000, COVARIATES))
    return {
        "+".join(regimen): float(risk(x, np.array([[f"A{k + 1}" in regimen for k in range(drugs)]])).mean())
        for regimen in REGIMENS[drugs]
    }
