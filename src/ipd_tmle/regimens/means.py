"""Each regimen's targeted mean, and every difference, in one imputed set."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Matrix
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.regimens.published import as_published
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.regimens.borrowed import Borrowed, borrow
from ipd_tmle.regimens.diagnostics import Diagnostics, diagnose


@dataclass(frozen=True)
class RegimenMeans:
    own: Estimates  # the R estimable regimens' means, then each pair's first less its second
    borrowed: Borrowed | None  # from the model of all regimens, which the papers do not have
    if_unobserved: Matrix  # (R, 2, shifts) how far each mean could move: see `inference.unobserved`
    diagnostics: Diagnostics
    overfitted: tuple[str, ...]  # regimens whose outcome model gave way to the lasso

    @property
    def estimates(self) -> Estimates:
        """Those that are reported, laid out as `own` is."""
        return self.borrowed.listed if self.borrowed else self.own


def regimen_means(fitted: FittedQuestion) -> RegimenMeans:
    comparison, identity = fitted.comparison, np.eye(len(fitted.population.treatments))
    first, second = np.triu_indices(len(identity), 1)
    own = comparison.contrasts_of_means(np.vstack([identity, identity[first] - identity[second]]))
    borrowed = borrow(fitted) if fitted.population.within_studies else None
    coded = fitted.members if fitted.population.within_studies else as_published(fitted.members)
    diagnostics = diagnose(coded, fitted.propensity.chance, comparison.weights)
    moves = np.vstack([comparison.if_unobserved(one, comparison.everyone) for one in comparison.for_means])
    return RegimenMeans(own, borrowed, moves, diagnostics, fitted.outcome.overfitted)
