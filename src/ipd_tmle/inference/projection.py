"""Projection (Liu et al., section 3.3): least squares of a targeted arm, or of the difference between two."""

from itertools import pairwise

import numpy as np

from ipd_tmle.arrays import Ints, Matrix, group_sums
from ipd_tmle.inference.linearised import REMNANT, Linearised
from ipd_tmle.inference.targeting import TILT_RIDGE, Targeted
from ipd_tmle.learners.glm import solve

CELLS_AT_ONCE = 2_000_000


def project(
    targeted: Targeted, design: Matrix, *, less: Targeted | None = None, separately: bool = False
) -> Linearised:
    """Regress one arm, `less` another of the same population, on `design` (n, q), which the modifiers span.

    With `separately` each column has a regression of its own, so indicators give the means of groups, which
    may overlap. Leaving a study out redoes the tilt, by one Newton step, and the projection; the outcome and
    propensity models stay.
    """
    arms = [(1, targeted), *([(-1, less)] if less else [])]
    study, counted, studies = targeted.study, targeted.arm.counted, int(targeted.study[-1]) + 1
    values = targeted.values - less.values if less else targeted.values
    correction = np.sum([sign * one.arm.weight * one.residual for sign, one in arms], axis=0)

    # From here on a matrix has a row for each column of the design, which makes its sums over patients fast.
    columns = design.T
    weighted = columns * counted
    square = _Products(weighted, columns, study, studies, diagonal=separately)
    inverse = np.linalg.inv(square.total)
    is_tilted = targeted.modifiers is not None
    estimate = inverse @ (weighted @ values + (0 if is_tilted else columns @ correction))
    # How far each patient's value moves each estimate, and what their departure from the fit adds to it.
    leverage = inverse.diagonal()[:, None] * columns if separately else inverse.dot(columns)
    departure = values - (estimate[:, None] if separately else estimate.dot(columns))
    departure *= counted
    moves = leverage * departure
    departure += correction
    influence = leverage * departure
    case_mix = group_sums(moves.T, study, studies)
    pull = -(case_mix if is_tilted else group_sums(influence.T, study, studies)) @ square.total

    # The arms have no patient in common, so their own patients' parts are gathered in one matrix.
    to_outcomes, (residual, deviation), shares = np.zeros_like(moves), np.zeros((2, len(study))), []
    for sign, one in arms:
        inside = one.arm.inside
        own_leverage = leverage.take(inside, axis=1)
        to_outcome = own_leverage * one.arm.weight[inside]
        information = group_sums((to_outcome * own_leverage).T, study[inside], studies)
        shares.append(information / information.sum(axis=0))
        if one.modifiers is not None:
            to_outcome, retilted = _through_the_tilt(one, one.modifiers, weighted, inverse)
            pull -= sign * retilted
        for row, own in zip(to_outcomes, to_outcome, strict=True):
            row[inside] = own  # several times faster than indexing the whole matrix
        residual[inside], deviation[inside] = sign * one.residual[inside], sign * one.deviation[inside]
    moves += to_outcomes * residual
    to_outcomes *= deviation
    fewest_studies = min(np.count_nonzero(np.bincount(study[one.arm.inside])) for _, one in arms)
    return Linearised(
        study=study,
        fewest_studies=np.full(len(estimate), fewest_studies),
        shares=np.mean(shares, axis=0),
        estimate=estimate,
        influence=influence.T,
        moves=moves.T,
        noise=to_outcomes.T,
        shifts=np.vstack([square.solve_without(some, pull[some]) for some in _in_batches(studies, design)]),
        case_mix=case_mix,
    )


def _through_the_tilt(
    targeted: Targeted, modifiers: Matrix, weighted: Matrix, inverse: Matrix
) -> tuple[Matrix, Matrix]:
    """How each of the arm's outcomes moves the estimates, and each study's pull on their normal equations."""
    study, inside, studies = targeted.study, targeted.arm.inside, int(targeted.study[-1]) + 1
    slopes = modifiers.T * (targeted.values * (1 - targeted.values))
    own = modifiers.T.take(inside, axis=1) * targeted.arm.weight[inside]
    hessian = _Products(slopes.take(inside, axis=1), own, study[inside], studies)
    responses = _Products(weighted, slopes, study, studies)
    scores = group_sums((own * targeted.residual[inside]).T, study[inside], studies)[..., None]
    ridge = TILT_RIDGE * np.eye(len(own))
    pulls = [
        responses.without(some) @ solve(hessian.without(some) + ridge, scores[some])
        for some in _in_batches(studies, modifiers)
    ]
    return solve(hessian.total + ridge, responses.total.T @ inverse).T.dot(own), np.vstack(pulls)[..., 0]


class _Products:
    """left right', or only its `diagonal`, summed over all patients or over all but one study's."""

    def __init__(
        self, left: Matrix, right: Matrix, study: Ints, studies: int, *, diagonal: bool = False
    ) -> None:
        self.left, self.right, self.study, self.diagonal = left, right, study, diagonal
        self.own: Matrix | None = None  # each study's, unless they would take much memory
        if diagonal:
            self.own = group_sums((left * right).T, study, studies)
            self.total = np.diag(self.own.sum(axis=0))
        elif studies * len(left) * len(right) <= CELLS_AT_ONCE:
            self.own = self._of(slice(0, studies))
            self.total = self.own.sum(axis=0)
        else:
            self.total = left @ right.T

    def without(self, studies: slice) -> Matrix:
        own = self._of(studies) if self.own is None else self.own[studies]
        return (self.total.diagonal() if self.diagonal else self.total) - (1 - REMNANT) * own

    def solve_without(self, studies: slice, right: Matrix) -> Matrix:
        if self.diagonal:
            return right / self.without(studies)
        return solve(self.without(studies), right[..., None])[..., 0]

    def _of(self, studies: slice) -> Matrix:
        edges = np.searchsorted(self.study, np.arange(studies.start, studies.stop + 1)).tolist()
        if len(self.left) == 1:  # as for a mean, which needs no matrix product
            rows, count = slice(edges[0], edges[-1]), len(edges) - 1
            products = self.left[:, rows] * self.right[:, rows]
            return group_sums(products.T, self.study[rows] - studies.start, count)[:, None]
        return np.array([self.left[:, a:b] @ self.right[:, a:b].T for a, b in pairwise(edges)])


def _in_batches(studies: int, columns: Matrix) -> list[slice]:
    """Few enough studies at a time that a square matrix for each takes little memory."""
    size = max(CELLS_AT_ONCE // columns.shape[1] ** 2, 1)
    return [slice(start, min(start + size, studies)) for start in range(0, studies, size)]
