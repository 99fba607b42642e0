"""Which regimens are compared, and what the data can say of each. It needs no imputation."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Ints
from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import RegimenOptions

FEWEST_PATIENTS = 10


@dataclass(frozen=True)
class Regimen:
    name: str
    drugs: Bools  # (K,)
    users: Bools  # (n,) took these drugs and no others
    given: Bools  # (J,) the study has a user
    available: Bools  # (J,) the study has all its drugs
    population: Bools  # (J,) the studies whose patients its mean is over
    obstacle: str | None  # why it is not estimable

    @property
    def estimable(self) -> bool:
        return self.obstacle is None


def select(cohort: Cohort, options: RegimenOptions) -> tuple[Regimen, ...]:
    """The regimens that the user lists, in their order, or else the commonest."""
    if options.compare is None:
        patterns = _commonest(cohort, options.top)
    else:
        patterns = np.array([[drug in listed for drug in cohort.drugs] for listed in options.compare])
    return tuple(_regimen(cohort, drugs) for drugs in patterns)


def estimable(cohort: Cohort, options: RegimenOptions) -> tuple[Regimen, ...]:
    return tuple(regimen for regimen in select(cohort, options) if regimen.estimable)


def drug_names(cohort: Cohort, drugs: Bools) -> tuple[str, ...]:
    return tuple(name for name, taken in zip(cohort.drugs, drugs, strict=True) if taken)


def number_regimens(taken: Bools) -> Ints:
    """A number for each patient's regimen, from 0."""
    packed = np.ascontiguousarray(np.packbits(taken, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]


def _commonest(cohort: Cohort, top: int) -> Bools:
    """Ties go by the drugs' names, so the order of the config does not decide them."""
    by_name = cohort.taken[:, np.argsort(cohort.drugs)]
    _, first, patients = np.unique(number_regimens(by_name), return_index=True, return_counts=True)
    return cohort.taken[first[np.argsort(-patients, kind="stable")[:top]]]


def _regimen(cohort: Cohort, drugs: Bools) -> Regimen:
    users = (cohort.taken == drugs).all(axis=1)
    given = np.bincount(cohort.study[users], minlength=len(cohort.studies)) > 0
    few = has_few_studies(cohort)
    return Regimen(
        name="+".join(drug_names(cohort, drugs)) or "none",
        drugs=drugs,
        users=users,
        given=given,
        available=np.asarray(cohort.available[:, drugs].all(axis=1)),
        population=given if few else np.ones_like(given),
        obstacle=_obstacle(cohort, users),
    )


def _obstacle(cohort: Cohort, users: Bools) -> str | None:
    if users.sum() < FEWEST_PATIENTS:
        return f"Fewer than {FEWEST_PATIENTS} patients took this regimen."
    if cohort.continuous_outcome and np.ptp(cohort.outcome[users]) == 0:
        return "Everyone who took this regimen has the same outcome."
    return None
