"""The regimens that the model of all regimens can speak for, and the pairs that differ by one drug."""

from itertools import permutations

import numpy as np

from ipd_tmle.arrays import connected, group_sums
from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort, decided_once
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.regimens.selection import (
    FEWEST_PATIENTS,
    Regimen,
    commonest,
    drug_names,
    estimable,
    regimen_of,
)
from ipd_tmle.regimens.notes import FEWEST_STUDIES_FOR_INTERVAL

MOST_CONSIDERED, MOST_SUPPORTED = 100, 40


@decided_once
def well_supported(cohort: Cohort, question: Question) -> tuple[Regimen, ...]:
    """The commonest of those that enough studies gave beside another, and connect to the ranked regimens."""
    ranked = [one for one in estimable(cohort, question) if one.in_main_group]
    common = [regimen_of(cohort, drugs) for drugs in commonest(cohort, MOST_CONSIDERED, FEWEST_PATIENTS)]
    common = [one for one in common if one.estimable]
    if not ranked:
        return ()
    joined = connected(np.array([one.given for one in (*common, *ranked)]).T)[-1, : len(common)]
    fewest = 1 if has_few_studies(cohort) else FEWEST_STUDIES_FOR_INTERVAL

    def comparing_studies(regimen: Regimen) -> int:
        others = group_sums((cohort.observed & ~regimen.users) * 1.0, cohort.study, len(cohort.studies))
        return int(np.count_nonzero(others * regimen.given))

    supported = (one for one, linked in zip(common, joined, strict=True) if linked)
    return tuple(one for one in supported if comparing_studies(one) >= fewest)[:MOST_SUPPORTED]


def one_drug_changes(cohort: Cohort, regimens: tuple[Regimen, ...]) -> dict[tuple[int, int], tuple[str, str]]:
    """By the positions of the regimen after and before, the drug that is added and any that it replaces.

    A swap is listed once, away from the commoner regimen.
    """
    changes = {}
    for (b, before), (a, after) in permutations(enumerate(regimens), 2):
        added, dropped = after.drugs & ~before.drugs, before.drugs & ~after.drugs
        if added.sum() == 1 and dropped.sum() <= (b < a):
            changes[a, b] = drug_names(cohort, added)[0], "".join(drug_names(cohort, dropped))
    return changes
