"""What a reviewer needs to judge one drug's fits in one imputed set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Floats, Matrix
from ipd_tmle.cohort.design import patient_columns, variable_terms
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.inference.weights import effective_size, standardised_difference

BINS = 20
QUANTILES = {"minimum": 0, "p01": 0.01, "p25": 0.25, "median": 0.5, "p75": 0.75, "p99": 0.99, "maximum": 1}


@dataclass(frozen=True)
class Diagnostics:
    propensity: dict[str, float]
    overlap: Matrix  # (2, BINS) users, then non-users, by untruncated propensity score
    balance: dict[str, tuple[float, float]]  # standardised differences before and after weighting
    learners: dict[tuple[str, str], tuple[float, float]]  # weight and risk, by arm and learner
    fallbacks: tuple[tuple[str, str], ...]  # stage and message


def diagnose(fitted: FittedQuestion) -> Diagnostics:
    members, drug, weighed = fitted.members, fitted.question.drug, fitted.comparison.weights
    compared, weights = fitted.compared, weighed.in_arm.T
    treated, score = members.takes(drug)[compared], fitted.propensity.chance[compared, 0]
    summary = dict(zip(QUANTILES, np.quantile(score, list(QUANTILES.values())).tolist(), strict=True)) | {
        "mean": score.mean(),
        "share_treated": treated.mean(),
        "bound": weighed.bound,
        "share_truncated": weighed.truncated[compared].any(axis=1).mean(),
        "effective_treated": effective_size(weights[0]),
        "effective_untreated": effective_size(weights[1]),
    }
    position = np.minimum(score * BINS, BINS - 1).astype(int)
    overlap = np.array(
        [np.bincount(position[arm], minlength=BINS) for arm in (treated, ~treated)], dtype=float
    )

    balance = balance_between(members, [other for other in members.drugs if other != drug], *weights)
    fits = fitted.outcome.ensembles
    learners = {
        (arm, name): (fit.weights[name], fit.risks[name]) for arm, fit in fits.items() for name in fit.weights
    }
    fallbacks = [("propensity", why) for why in fitted.propensity.fallbacks]
    fallbacks += [("outcome", f"{arm}: {why}") for arm, fit in fits.items() for why in fit.fallbacks]
    return Diagnostics(summary, overlap, balance, learners, tuple(fallbacks))


def balance_between(
    members: Cohort, drugs: Sequence[str], weight: Floats, other_weight: Floats
) -> dict[str, tuple[float, float]]:
    """Each confounder's standardised difference between two arms, before and after weighting."""
    named = variable_terms(members.study_covariates) | patient_columns(members, drugs)
    columns = np.array(list(named.values())).reshape(len(named), len(weight)).T
    arms = np.array([weight, other_weight])
    before, after = standardised_difference(columns, *np.stack([arms > 0, arms], axis=1))
    return dict(zip(named, zip(before, after, strict=True), strict=True))
