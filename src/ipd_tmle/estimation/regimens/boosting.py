"""The generalized propensity score by boosted trees, stopped at the best balance (McCaffrey et al. 2013)."""

from collections.abc import Callable

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix, expit, logit
from ipd_tmle.config.options import Balance
from ipd_tmle.errors import needing_openmp
from ipd_tmle.estimation.regimens.choices import Choices

with needing_openmp("The boosted score for regimens"):
    import lightgbm

# The paper tunes depth, node size and rate for balance. These are fixed: they follow the path of its authors'
# code, 10,000 trees at rate 0.01, in a fifth of the steps.
RATE, MOST_TREES = 0.05, 2000
TREES_BETWEEN_CHECKS = 10
# Boosting ends once it has gone this many trees past the best balance, and half as far again as to it.
PATIENCE = 200
TREES = {
    "objective": "binary",
    "learning_rate": RATE,
    "num_leaves": 3,  # two splits
    "min_data_in_leaf": 10,
    "lambda_l2": 1.0,  # a rare regimen's Newton steps are otherwise huge
    "max_bin": 63,
    "boost_from_average": False,
    "metric": "none",
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
    "verbosity": -1,
}


def boosting_scores(choices: Choices, balance: Balance) -> Matrix:
    """P(R = r | r available, X) for each wanted regimen, each against all others. Shape: (n, R)."""
    scores = np.empty(choices.offered.shape)
    for regimen in range(choices.wanted):
        rows = choices.eligible(regimen)
        scores[:, regimen] = _boost(choices.x[rows], choices.chosen[rows] == regimen, choices.x, balance)
    return scores


def imbalance(x: Matrix, users: Bools, balance: Balance) -> Callable[[Floats], float]:
    """How far the users, given their weights, are from all patients: the mean over the columns that vary."""
    x = x[:, np.ptp(x, axis=0) > 0]
    own = x[users]
    if balance == "standardised_bias":
        scaled = (own - x.mean(axis=0)) / x.std(axis=0)
        return lambda weight: float(abs(weight @ scaled).mean() / weight.sum())

    # The Kolmogorov-Smirnov gap is largest at one of the users' values, or just below one.
    steps = []
    for everyone, values in zip(np.sort(x.T), own.T, strict=True):
        levels, level = np.unique(values, return_inverse=True)
        below, up_to = (np.searchsorted(everyone, levels, side) / len(x) for side in ("left", "right"))
        steps.append((level, below, up_to))

    def mean_gap(weight: Floats) -> float:
        gaps = []
        for level, below, up_to in steps:
            mass = np.bincount(level, weight) / weight.sum()
            reached = mass.cumsum()
            gaps.append(max((reached - up_to).max(), (below - reached + mass).max(), 0))
        return float(np.mean(gaps))

    return mean_gap


def _boost(x: Matrix, users: Bools, new_x: Matrix, balance: Balance) -> Floats:
    if users.all() or not np.ptp(x, axis=0).any():
        return np.full(len(new_x), users.mean())
    start = logit(np.array(users.mean()))
    data = lightgbm.Dataset(x, users, init_score=np.full(len(x), start), params=TREES)
    booster = lightgbm.Booster(TREES, data)
    measure, own = imbalance(x, users, balance), np.ascontiguousarray(x[users])
    log_odds = np.full(len(own), start)
    best, best_trees = measure(np.ones(len(own))), 0
    for trees in range(TREES_BETWEEN_CHECKS, MOST_TREES + 1, TREES_BETWEEN_CHECKS):
        if any(booster.update() for _ in range(TREES_BETWEEN_CHECKS)):  # no split is left to make
            break
        log_odds += _log_odds(booster, own, trees - TREES_BETWEEN_CHECKS, TREES_BETWEEN_CHECKS)
        if (found := measure(1 / expit(log_odds))) < best:
            best, best_trees = found, trees
        elif trees >= best_trees + max(PATIENCE, best_trees / 2):
            break
    return expit(start + (_log_odds(booster, new_x, 0, best_trees) if best_trees else np.zeros(len(new_x))))


def _log_odds(booster: lightgbm.Booster, x: Matrix, first: int, trees: int) -> Floats:
    return booster.predict(x, raw_score=True, start_iteration=first, num_iteration=trees, num_threads=1)
