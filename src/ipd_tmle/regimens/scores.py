"""The generalized propensity score (g) of each regimen, and the weights made from it."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, generator
from ipd_tmle.cohort.design import study_columns
from ipd_tmle.inference.weights import default_bound, inverse_weight
from ipd_tmle.learners.probability import fit_availability
from ipd_tmle.regimens.choices import Choices, drop_rare, merge_rest
from ipd_tmle.regimens.options import Score
from ipd_tmle.regimens.problem import Problem, patient_columns, standardise
from ipd_tmle.regimens.selection import Regimen, drug_names, number_regimens
from ipd_tmle.regimens.softmax import softmax_scores

FEWEST_PATIENTS_FOR_CLASS = 3
RIDGE = 10.0  # on standardised columns
# The paper's softmax stops after 100 iterations, where this penalty keeps the coefficients finite.
PUBLISHED_RIDGE = 0.1
SMALLEST_SCORE = 1e-12
# Studies inform these columns, not patients. Narrowing them penalises them more, so that the score does not
# learn each study's habits by heart.
STUDY_LEVEL_SCALE, AVAILABILITY_SCALE = 0.3, 0.05


@dataclass(frozen=True)
class Weighting:
    score: Floats  # (n,) after truncation
    weight: Floats  # (n,) zero for non-users
    share_truncated: float  # of that population


def fit_scores(problem: Problem, score: Score, choices: Choices | None = None) -> Matrix:
    """P(R = r | available, X) x P(available | study level), for every patient and regimen. Shape: (n, R)."""
    choices, options = choices or regimen_choices(problem), problem.options
    if score == "softmax":
        given = softmax_scores(choices, RIDGE if options.method == "calibrated" else PUBLISHED_RIDGE)
    elif score == "svm":
        from ipd_tmle.regimens.svm import svm_scores  # scikit-learn is slow to import

        given = svm_scores(choices, generator(options.seed, "regimens", "svm"))
    else:
        from ipd_tmle.regimens.boosting import boosting_scores  # and LightGBM needs OpenMP

        given = boosting_scores(choices, options.balance)
    return given * availability(problem)


def regimen_classes(problem: Problem) -> Ints:
    """A number for each patient's regimen, in which the R wanted regimens come first."""
    numbers = number_regimens(problem.cohort.taken[:, np.argsort(problem.cohort.drugs)])
    numbers += len(problem.regimens)
    for position, regimen in enumerate(problem.regimens):
        numbers[regimen.users] = position
    return np.unique(numbers, return_inverse=True)[1]


def regimen_choices(problem: Problem, rare: Bools | None = None) -> Choices:
    """When published, the `rare` classes leave the fit: by default, those of one or two patients."""
    cohort, classes, wanted = problem.cohort, regimen_classes(problem), len(problem.regimens)
    if problem.options.method == "calibrated":
        chosen = merge_rest(classes, wanted)
    else:
        rare = np.bincount(classes) < FEWEST_PATIENTS_FOR_CLASS if rare is None else rare
        chosen = drop_rare(classes, wanted, rare)
    if not problem.models_availability:
        return Choices(problem.x, chosen, np.column_stack([problem.members(one) for one in problem.regimens]))
    # A regimen's own drugs are available to everyone from whom its score is learnt, so they play no part.
    x = np.hstack(
        [
            patient_columns(cohort),
            STUDY_LEVEL_SCALE * standardise(study_columns(cohort, ())[cohort.study]),
            AVAILABILITY_SCALE * standardise(cohort.available[cohort.study].astype(float)),
        ]
    )
    return Choices(x, chosen, np.column_stack([one.available[cohort.study] for one in problem.regimens]))


def availability(problem: Problem) -> Matrix:
    """The probability that each patient's study has all of each regimen's drugs (g2). Shape: (n, R)."""
    cohort = problem.cohort
    by_study = np.ones((len(cohort.studies), len(problem.regimens)))
    for position, regimen in enumerate(problem.regimens if problem.models_availability else ()):
        by_study[:, position] = fit_availability(
            study_columns(cohort, drug_names(cohort, ~regimen.drugs)),
            cohort.study_sizes.astype(float),
            regimen.available,
            penalised=True,
            rng=generator(problem.options.seed, "regimens", "availability"),
        ).values
    return by_study[cohort.study]


def weigh(problem: Problem, scores: Matrix, truncation: float) -> list[Weighting]:
    """Weights I(R = r) / g, with g raised to the method's bound and to its `truncation` quantile.

    When calibrated they are scaled to sum to n, which moves no estimate. It keeps the variance right for a
    score that flatters the patients it was fitted to, whose weights otherwise sum to far less.
    """
    pairs = zip(problem.regimens, scores.T, strict=True)
    return [_weighting(problem, regimen, score, truncation) for regimen, score in pairs]


def _weighting(problem: Problem, regimen: Regimen, score: Floats, truncation: float) -> Weighting:
    members = problem.members(regimen)
    bound = (
        default_bound(regimen.users[members]) if problem.options.method == "calibrated" else SMALLEST_SCORE
    )
    bound = max(bound, float(np.quantile(score[members], truncation)))
    weight = inverse_weight(regimen.users, score, bound)
    truncated = float(np.mean(score[members] < bound))
    if problem.options.method == "calibrated":
        weight = weight * members.sum() / weight.sum()
    return Weighting(np.maximum(score, bound), weight, truncated)
