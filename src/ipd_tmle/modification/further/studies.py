"""Do studies agree? A drug's effect in each study that has both users and non-users."""

import numpy as np

from ipd_tmle.arrays import Bools, group_sums
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.comparison import Comparison, Contrast
from ipd_tmle.estimation.population import NotEstimable

FEWEST_IN_AN_ARM = 5


def study_effects(members: Cohort, local: Comparison, treated: Bools) -> dict[str, Contrast | NotEstimable]:
    """Each study is targeted by itself, from the fits to all studies."""
    sizes = members.study_sizes
    users = group_sums(treated * 1.0, members.study, len(sizes))
    local = local.within_studies(np.ones(len(sizes), dtype=bool))
    effects: dict[str, Contrast | NotEstimable] = {}
    for study, stop, size, smaller_arm in zip(
        members.studies, sizes.cumsum(), sizes, np.minimum(users, sizes - users), strict=True
    ):
        if smaller_arm >= FEWEST_IN_AN_ARM:
            comparison, everyone = local.in_one_study(slice(stop - size, stop)), np.ones((size, 1))
            effects[study] = comparison.means(comparison.target(everyone), everyone)
        elif smaller_arm:
            effects[study] = NotEstimable(
                f"It has fewer than {FEWEST_IN_AN_ARM} users, or fewer than that of non-users."
            )
    return effects
