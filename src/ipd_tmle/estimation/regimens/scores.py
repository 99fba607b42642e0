"""The generalized propensity score (g) of each regimen."""

from dataclasses import replace

import numpy as np

from ipd_tmle.arrays import Bools, Ints, Matrix, generator
from ipd_tmle.config.options import Question, Score
from ipd_tmle.estimation.regimens.choices import Choices, drop_rare
from ipd_tmle.estimation.regimens.data import RegimenData
from ipd_tmle.estimation.regimens.selection import number_regimens
from ipd_tmle.estimation.regimens.softmax import softmax_scores

FEWEST_PATIENTS_FOR_CLASS = 3
# The paper's softmax stops after 100 iterations, where this penalty keeps the coefficients finite.
PUBLISHED_RIDGE = 0.1


def fit_scores(data: RegimenData, score: Score, choices: Choices | None = None) -> Matrix:
    """P(R = r | X), for every patient and regimen. Shape: (n, R)."""
    question = replace(data.question, regimens=replace(data.question.regimens, score=score))
    return fit_choices(choices or regimen_choices(data), question)


def fit_choices(choices: Choices, question: Question) -> Matrix:
    if question.regimens.score == "softmax":
        return softmax_scores(choices, PUBLISHED_RIDGE)
    if question.regimens.score == "svm":
        from ipd_tmle.estimation.regimens.svm import svm_scores  # scikit-learn is slow to import

        return svm_scores(choices, generator(question.seed, "regimens", "svm"))
    from ipd_tmle.estimation.regimens.boosting import boosting_scores  # and LightGBM needs OpenMP

    return boosting_scores(choices, question.regimens.balance)


def regimen_classes(data: RegimenData) -> Ints:
    """A number for each patient's regimen, in which the R wanted regimens come first."""
    numbers = number_regimens(data.cohort.taken[:, np.argsort(data.cohort.drugs)])
    numbers += len(data.regimens)
    for position, regimen in enumerate(data.regimens):
        numbers[regimen.users] = position
    return np.unique(numbers, return_inverse=True)[1]


def regimen_choices(data: RegimenData, rare: Bools | None = None) -> Choices:
    """The `rare` classes leave the fit: by default, those of one or two patients."""
    classes = regimen_classes(data)
    rare = np.bincount(classes) < FEWEST_PATIENTS_FOR_CLASS if rare is None else rare
    offered = np.column_stack([regimen.population for regimen in data.regimens])
    return Choices(data.x, drop_rare(classes, len(data.regimens), rare), offered)
