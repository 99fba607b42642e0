"""Who got which regimen, as every model of the generalized propensity score receives it."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Ints, Matrix


@dataclass(frozen=True)
class Choices:
    """n patients in C classes. The first R classes are the regimens whose scores are wanted."""

    x: Matrix  # (n, p)
    chosen: Ints  # (n,) each patient's class; -1 leaves the patient out of the fit
    offered: Bools  # (n, R) the regimen was available; the other classes always are

    @property
    def wanted(self) -> int:
        return self.offered.shape[1]

    def eligible(self, regimen: int) -> Bools:
        """The patients from whom this regimen's score is learnt."""
        return self.offered[:, regimen] & (self.chosen >= 0)


def drop_rare(regimen: Ints, wanted: int, rare: Bools) -> Ints:
    """A class for each regimen that is wanted or not `rare`, and -1 for the others' patients."""
    kept = ~rare | (np.arange(len(rare)) < wanted)
    return np.where(kept, np.cumsum(kept) - 1, -1)[regimen]
