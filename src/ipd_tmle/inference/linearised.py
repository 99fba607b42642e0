"""Estimates that know how each patient and each study moves them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ipd_tmle.arrays import Floats, Ints, Matrix, group_sums

# Leaving a study out keeps this much of it, so that a term which it alone informs stays defined.
REMNANT = 1e-4


@dataclass(frozen=True)
class Linearised:
    """p estimates from n patients in J studies. The `parts` are linear in them, along the last axis."""

    study: Ints  # (n,) ascending
    fewest_studies: Ints  # (p,) the studies with patients in the thinnest arm behind each estimate
    shares: Matrix  # (J, p) each study's weight in each estimate; a column sums to 1
    estimate: Floats  # (p,)
    influence: Matrix  # (n, p) the papers' efficient influence function, over n
    moves: Matrix  # (n, p) what each patient adds to the estimate: the same, but exact for the tilt in hand
    noise: Matrix  # (n, p) the move when a patient's outcome rises by one standard deviation
    shifts: Matrix  # (J, p) the move when a study is left out
    case_mix: (
        Matrix  # (J, p) the part of each study's `moves` that the outcome model predicts from its patients
    )

    @property
    def parts(self) -> tuple[Matrix, ...]:
        return self.estimate, self.influence, self.moves, self.noise, self.shifts, self.case_mix

    def by_study(self, values: Matrix) -> Matrix:
        return group_sums(values, self.study, len(self.shifts))

    def contrast(self, matrix: Matrix) -> Self:
        """The estimates `matrix @ estimate`. Shape: (q, p)."""
        fewest = np.where(matrix != 0, self.fewest_studies, len(self.shifts)).min(axis=1)
        shares = self.shares @ abs(matrix).T / abs(matrix).sum(axis=1)
        return type(self)(self.study, fewest, shares, *(matrix.dot(part.T).T for part in self.parts))

    def transformed(self, values: Floats, slopes: Floats) -> Self:
        """A function of each estimate, given its values and its slopes there (the delta method)."""
        moved = (part * slopes for part in self.parts[1:])
        return type(self)(self.study, self.fewest_studies, self.shares, values, *moved)

    def take(self, positions: Iterable[int]) -> Self:
        chosen = list(positions)
        return type(self)(
            self.study,
            self.fewest_studies[chosen],
            *(part.T[chosen].T for part in (self.shares, *self.parts)),
        )

    def __sub__(self, other: Self) -> Self:
        fewest, shares = (
            np.minimum(self.fewest_studies, other.fewest_studies),
            (self.shares + other.shares) / 2,
        )
        return type(self)(self.study, fewest, shares, *map(np.subtract, self.parts, other.parts))


def stack(arms: Sequence[Linearised]) -> Linearised:
    """The estimates of several arms of one cohort, end to end."""
    fields = zip(*((arm.fewest_studies, arm.shares, *arm.parts) for arm in arms), strict=True)
    return Linearised(arms[0].study, *(np.concatenate([one.T for one in field]).T for field in fields))
