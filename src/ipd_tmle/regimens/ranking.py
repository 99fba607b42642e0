"""The order of the regimens, and how sure it is."""

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix

DRAWS, SPREADS = 20_000, 50


def ranks(estimate: Floats) -> Ints:
    """1 for the highest; ties share the better rank."""
    return 1 + (estimate[None] > estimate[:, None] + 1e-9).sum(axis=1)


def rank_ranges(beats: Bools) -> tuple[Ints, Ints]:
    """The best and worst rank left open when `beats[a, b]` says that a is significantly above b.

    If the tests hold the familywise error at 5%, the ranges hold all the true ranks with probability 95%.
    """
    return 1 + beats.sum(axis=0), len(beats) - beats.sum(axis=1)


def probability_best(estimate: Floats, difference_variances: Matrix, rng: np.random.Generator) -> Floats:
    """The posterior probability that each mean is the highest.

    The true means are taken as normal about a common value, with a flat prior on their spread. Without that,
    the least precise estimate would often look the likeliest to be best. Errors are normal, and only
    the variances of their differences matter.
    """
    count = len(estimate)
    centring, typical = np.eye(count) - 1 / count, difference_variances.mean() or 1.0
    noise, axes = np.linalg.eigh(typical / count - centring @ difference_variances @ centring / 2)
    noise = np.maximum(noise, 1e-10 * noise.max())
    observed, ones = estimate @ axes, axes.sum(axis=0)  # on these axes the errors are independent

    widest = 2 * (np.ptp(estimate) + np.sqrt(np.median(noise)))
    spread = (np.arange(SPREADS)[:, None] + 0.5) / SPREADS * widest
    total = noise + spread**2
    precision = (ones**2 / total).sum(axis=1)
    centre = (ones * observed / total).sum(axis=1) / precision
    deviance = (np.log(total) + (observed - centre[:, None] * ones) ** 2 / total).sum(axis=1) + np.log(
        precision
    )
    likelihood = np.exp((deviance.min() - deviance) / 2)

    drawn = rng.choice(SPREADS, DRAWS, p=likelihood / likelihood.sum())
    common = rng.normal(centre[drawn], precision[drawn] ** -0.5)[:, None] * ones
    trust = (spread**2 / total)[drawn]
    means = rng.normal(common + trust * (observed - common), np.sqrt(trust * noise)) @ axes.T
    return np.bincount(means.argmax(axis=1), minlength=count) / DRAWS
