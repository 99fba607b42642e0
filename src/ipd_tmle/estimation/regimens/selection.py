"""Which regimens are compared, and what the data can say of each. It needs no imputation."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.arrays import Bools, Ints, connected
from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort, decided_once
from ipd_tmle.config.options import Question

FEWEST_PATIENTS = 10


@dataclass(frozen=True)
class Regimen:
    name: str
    drugs: Bools  # (K,)
    users: Bools  # (n,) took these drugs and no others
    given: Bools  # (J,) the study has a user
    population: Bools  # (n,) the patients whom its mean is over; only regimens with the same are compared
    in_main_group: bool  # it is among the regimens that are ranked
    obstacle: str | None  # why it is not estimable

    @property
    def estimable(self) -> bool:
        return self.obstacle is None


@decided_once
def select(cohort: Cohort, question: Question) -> tuple[Regimen, ...]:
    """The regimens that the user lists, in their order, or else the commonest."""
    options = question.regimens
    if options.compare is None:
        patterns = commonest(cohort, options.top)
    else:
        patterns = np.array([[drug in listed for drug in cohort.drugs] for listed in options.compare])
    regimens = [regimen_of(cohort, drugs) for drugs in patterns]
    return _in_networks(cohort, regimens) if question.within_studies else tuple(regimens)


def estimable(cohort: Cohort, question: Question) -> tuple[Regimen, ...]:
    return tuple(regimen for regimen in select(cohort, question) if regimen.estimable)


def _in_networks(cohort: Cohort, regimens: list[Regimen]) -> tuple[Regimen, ...]:
    """Group the regimens that shared studies connect. The group with the most patients is ranked.

    A group's means are over the patients who took one of its regimens. A tie goes by the drugs' names.
    """
    given = np.array([regimen.given & regimen.estimable for regimen in regimens]).T
    users, groups = np.array([regimen.users & regimen.estimable for regimen in regimens]).T, connected(given)
    by_name = sorted(range(len(regimens)), key=lambda k: sorted(drug_names(cohort, regimens[k].drugs)))
    main = max(groups[by_name], key=lambda group: (group.sum() > 1, users[:, group].sum()))
    return tuple(
        replace(regimen, population=users @ group, in_main_group=bool(ranked))
        for regimen, group, ranked in zip(regimens, groups, main, strict=True)
    )


def could_have_had(cohort: Cohort, regimens: Bools) -> Bools:
    """Whose study had all of each regimen's drugs, and had them in time. Shapes: (R, K) gives (n, R)."""
    return ~(np.array([~cohort.open_to(drug) for drug in cohort.drugs]).T @ regimens.T)


def drug_names(cohort: Cohort, drugs: Bools) -> tuple[str, ...]:
    return tuple(name for name, taken in zip(cohort.drugs, drugs, strict=True) if taken)


def number_regimens(taken: Bools) -> Ints:
    """A number for each patient's regimen, from 0."""
    number = np.zeros(len(taken), dtype=np.int64)
    for start in range(0, taken.shape[1], 40):  # as binary digits, few enough at a time not to overflow
        for digit in taken.T[start : start + 40]:
            number = 2 * number + digit
        number = np.unique(number, return_inverse=True)[1]
    return number


def commonest(cohort: Cohort, top: int, fewest_patients: int = 1) -> Bools:
    """Each regimen's drugs. Ties go by the drugs' names, so the order of the config does not decide them."""
    taken = cohort.taken[cohort.settled_on(cohort.drugs)]
    by_name = taken[:, np.argsort(cohort.drugs)]
    _, first, patients = np.unique(number_regimens(by_name), return_index=True, return_counts=True)
    order = np.argsort(-patients, kind="stable")[:top]
    return taken[first[order[patients[order] >= fewest_patients]]]


def regimen_of(cohort: Cohort, drugs: Bools) -> Regimen:
    users = (cohort.taken == drugs).all(axis=1)
    support = users & cohort.observed & cohort.settled_on(cohort.drugs)
    given = np.bincount(cohort.study[support], minlength=len(cohort.studies)) > 0
    population = given[cohort.study] | (not has_few_studies(cohort))
    return Regimen(
        name="+".join(drug_names(cohort, drugs)) or "none",
        drugs=drugs,
        users=users,
        given=given,
        population=population,
        in_main_group=bool(population.all()),
        obstacle=_obstacle(cohort, support),
    )


def _obstacle(cohort: Cohort, users: Bools) -> str | None:
    if users.sum() < FEWEST_PATIENTS:
        return f"Fewer than {FEWEST_PATIENTS} patients took this regimen."
    if cohort.continuous_outcome and np.ptp(cohort.outcome[users]) == 0:
        return "Everyone who took this regimen has the same outcome."
    return None
