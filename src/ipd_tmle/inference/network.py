"""Targeting several arms at once, where each study gave only some of them.

The predictions are moved by a weighted regression of their residuals on the arm and the study. Two arms are
so compared only through studies that gave both, or through a chain of such studies, as in a network
meta-analysis.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Floats, Ints, Matrix, connected, group_sums
from ipd_tmle.inference.linearised import REMNANT, Linearised
from ipd_tmle.inference.targeting import Arm, working_deviation


@dataclass(frozen=True)
class Network:
    means: Linearised  # of each of R arms
    by_study: Matrix  # (J, R) each study's own estimate of each arm's mean
    variances: Matrix  # (J, R) its variance; infinite where the study did not give the arm
    loadings: Matrix  # (J x R, R) how far each mean moves when one study's patients in one arm do better by 1


def target_network(arms: Sequence[Arm], outcome: Floats, study: Ints) -> Network:
    """Each arm's mean, with a linear fluctuation, which has a solution even if an arm has no failure."""
    studies, count = int(study[-1]) + 1, len(arms)

    def by_study(values: Matrix) -> Matrix:
        return group_sums(values, study, studies)

    initial, weight, counted = (
        np.array([getattr(arm, part) for arm in arms]).T for part in ("initial", "weight", "counted")
    )
    cells = by_study(weight)
    joined, overall = connected(cells > 0), cells.sum(axis=0)
    # A cell enters the equations less its study's mean. Each network's mean is added back, to fix its level.
    study_shares = cells / cells.sum(axis=1, keepdims=True).clip(1e-300)
    equations = np.eye(count) - study_shares[:, :, None] + joined * (overall / (joined @ overall))[:, None]
    jacobians = equations * cells[:, None, :]
    solvers = np.linalg.solve(jacobians.sum(axis=0), equations)  # (J, mean, cell)
    tilt = np.einsum("jmc,jc->m", solvers, by_study(weight * (outcome[:, None] - initial)))

    values = initial + tilt
    residual, population = outcome[:, None] - values, counted / counted.sum(axis=0)
    estimate = (population * values).sum(axis=0)
    plug_in, sums = population * (values - estimate), by_study(weight * residual)
    deviation = np.array(
        [working_deviation(arm, outcome, own) for arm, own in zip(arms, residual.T, strict=True)]
    ).T
    own_arm = np.arange(len(study)), weight.argmax(axis=1)
    to_outcome = solvers[study, :, own_arm[1]] * weight[own_arm][:, None]
    moves = plug_in + to_outcome * residual[own_arm][:, None]

    without = jacobians.sum(axis=0) - (1 - REMNANT) * jacobians
    shifts = -np.linalg.solve(without, equations @ sums[..., None])[..., 0]
    shifts -= by_study(plug_in) / (1 - (1 - REMNANT) * by_study(population))
    noise = to_outcome * deviation[own_arm][:, None]
    means = Linearised(
        study,
        (cells > 0).sum(axis=0),
        by_study(population),
        estimate,
        moves,
        moves,
        noise,
        shifts,
        by_study(plug_in),
    )
    size = np.where(cells > 0, cells, 1)
    variances = np.where(cells > 0, by_study((weight * deviation) ** 2) / size**2, np.inf)
    loadings = (solvers * cells[:, None, :]).transpose(0, 2, 1).reshape(-1, count)
    own = by_study(population * values) / by_study(population).clip(1e-300) + sums / size
    return Network(means, own * (cells > 0), variances, loadings)
