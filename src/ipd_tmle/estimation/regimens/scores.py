"""The generalized propensity score (g) of each regimen."""

import numpy as np

from ipd_tmle.arrays import Bools, Ints, Matrix, generator
from ipd_tmle.cohort.design import study_columns
from ipd_tmle.config.options import Score
from ipd_tmle.estimation.regimens.choices import Choices, drop_rare, merge_rest
from ipd_tmle.estimation.regimens.data import RegimenData, patient_columns, standardise
from ipd_tmle.estimation.regimens.selection import drug_names, number_regimens
from ipd_tmle.estimation.regimens.softmax import softmax_scores
from ipd_tmle.learners.probability import fit_availability

FEWEST_PATIENTS_FOR_CLASS = 3
RIDGE = 10.0  # on standardised columns
# The paper's softmax stops after 100 iterations, where this penalty keeps the coefficients finite.
PUBLISHED_RIDGE = 0.1
# Studies inform these columns, not patients. Narrowing them penalises them more, so that the score does not
# learn each study's habits by heart.
STUDY_LEVEL_SCALE, AVAILABILITY_SCALE = 0.3, 0.05


def fit_scores(data: RegimenData, score: Score, choices: Choices | None = None) -> Matrix:
    """P(R = r | available, X) x P(available | study level), for every patient and regimen. Shape: (n, R)."""
    choices, question = choices or regimen_choices(data), data.question
    if score == "softmax":
        given = softmax_scores(choices, RIDGE if question.method == "calibrated" else PUBLISHED_RIDGE)
    elif score == "svm":
        from ipd_tmle.estimation.regimens.svm import svm_scores  # scikit-learn is slow to import

        given = svm_scores(choices, generator(question.seed, "regimens", "svm"))
    else:
        from ipd_tmle.estimation.regimens.boosting import boosting_scores  # and LightGBM needs OpenMP

        given = boosting_scores(choices, question.regimens.balance)
    return given * availability(data)


def regimen_classes(data: RegimenData) -> Ints:
    """A number for each patient's regimen, in which the R wanted regimens come first."""
    numbers = number_regimens(data.cohort.taken[:, np.argsort(data.cohort.drugs)])
    numbers += len(data.regimens)
    for position, regimen in enumerate(data.regimens):
        numbers[regimen.users] = position
    return np.unique(numbers, return_inverse=True)[1]


def regimen_choices(data: RegimenData, rare: Bools | None = None) -> Choices:
    """When published, the `rare` classes leave the fit: by default, those of one or two patients."""
    cohort, classes, wanted = data.cohort, regimen_classes(data), len(data.regimens)
    if data.question.method == "calibrated":
        chosen = merge_rest(classes, wanted)
    else:
        rare = np.bincount(classes) < FEWEST_PATIENTS_FOR_CLASS if rare is None else rare
        chosen = drop_rare(classes, wanted, rare)
    if not data.models_availability:
        return Choices(data.x, chosen, np.column_stack([data.members(one) for one in data.regimens]))
    # A regimen's own drugs are available to everyone from whom its score is learnt, so they play no part.
    x = np.hstack(
        [
            patient_columns(cohort),
            STUDY_LEVEL_SCALE * standardise(study_columns(cohort, ())[cohort.study]),
            AVAILABILITY_SCALE * standardise(cohort.available[cohort.study].astype(float)),
        ]
    )
    return Choices(x, chosen, np.column_stack([one.available[cohort.study] for one in data.regimens]))


def availability(data: RegimenData) -> Matrix:
    """The probability that each patient's study has all of each regimen's drugs (g2). Shape: (n, R)."""
    cohort = data.cohort
    by_study = np.ones((len(cohort.studies), len(data.regimens)))
    for position, regimen in enumerate(data.regimens if data.models_availability else ()):
        by_study[:, position] = fit_availability(
            study_columns(cohort, drug_names(cohort, ~regimen.drugs)),
            cohort.study_sizes.astype(float),
            regimen.available,
            penalised=True,
            rng=generator(data.question.seed, "regimens", "availability"),
        ).values
    return by_study[cohort.study]
