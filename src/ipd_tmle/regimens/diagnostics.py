"""What a score's weights achieve, for each regimen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ipd_tmle.arrays import Floats, Matrix
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.regimens.data import named_covariates
from ipd_tmle.estimation.weights import Weights
from ipd_tmle.inference.weights import BOUND_SHARE, effective_size, standardised_difference


@dataclass(frozen=True)
class Diagnostics:
    """R regimens and p covariate columns."""

    variables: tuple[str, ...]
    before: Matrix  # (R, p) standardised differences between users and the population
    after: Matrix  # (R, p) the same, with users weighted
    scores: Matrix  # (R, 3) the least, median and greatest score, before truncation
    effective_patients: Floats
    largest_study_share: Floats  # of the weight
    share_truncated: Floats
    share_unlikely: Floats  # of the patients whose study gave it, those with a far lower score than its usual

    @property
    def largest_imbalance(self) -> Floats:
        return abs(self.after).max(axis=1, initial=0)

    @classmethod
    def mean(cls, sets: Sequence[Self]) -> Self:
        """The average over imputed sets."""
        numeric = [name for name in vars(sets[0]) if name != "variables"]
        return cls(
            sets[0].variables, *(np.mean([vars(one)[name] for one in sets], axis=0) for name in numeric)
        )


def diagnose(cohort: Cohort, scores: Matrix, weights: Weights) -> Diagnostics:
    variables, columns = named_covariates(cohort)
    rows = []
    arms = zip(scores.T, weights.in_arm.T, weights.stands_for.T, weights.truncated.T, strict=True)
    for score, weight, counted, truncated in arms:
        among = counted > 0
        usual = np.bincount(cohort.study, score * among) / np.bincount(cohort.study, among).clip(1)
        rows.append(
            (
                standardised_difference(columns, (weight > 0) * 1.0, among * 1.0),
                standardised_difference(columns, weight, counted),
                np.quantile(score[among], [0, 0.5, 1]),
                effective_size(weight),
                np.bincount(cohort.study, weight).max() / weight.sum(),
                truncated[among].mean(),
                (score < BOUND_SHARE * usual[cohort.study])[among].mean(),
            )
        )
    return Diagnostics(variables, *map(np.array, zip(*rows, strict=True)))
