"""Each regimen's targeted mean, and every difference, in one imputed set."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.regimens.published import as_published
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.regimens.diagnostics import Diagnostics, diagnose


@dataclass(frozen=True)
class RegimenMeans:
    estimates: Estimates  # the R estimable regimens' means, then each pair's first less its second
    diagnostics: Diagnostics
    overfitted: tuple[str, ...]  # regimens whose outcome model gave way to the lasso


def regimen_means(fitted: FittedQuestion) -> RegimenMeans:
    identity = np.eye(len(fitted.population.treatments))
    first, second = np.triu_indices(len(identity), 1)
    estimates = fitted.comparison.contrasts_of_means(
        np.vstack([identity, identity[first] - identity[second]])
    )
    coded = fitted.members if fitted.population.within_studies else as_published(fitted.members)
    diagnostics = diagnose(coded, fitted.propensity.chance, fitted.comparison.weights)
    return RegimenMeans(estimates, diagnostics, fitted.outcome.overfitted)
