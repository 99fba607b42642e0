"""In whom a question is answered, which treatments it compares, and whether there are enough patients."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.cohort.arms import in_arms, within_reach
from ipd_tmle.cohort.design import Design, adjustment_set
from ipd_tmle.cohort.model import Cohort, Variable
from ipd_tmle.config.options import NamedComparison


@dataclass(frozen=True)
class NotEstimable:
    """Stands in for a fit or an estimate that the data cannot give."""

    reason: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Minimum:
    patients: int
    events: int  # of each outcome
    studies: int


FOR_AN_ARM = Minimum(patients=20, events=5, studies=4)
ONLY_BETWEEN_STUDIES = (
    "Only a comparison between studies is possible, which cannot tell the drug from the study."
)


@dataclass(frozen=True)
class Treatment:
    """What one arm of a comparison is given. A drug that it does not name stays as it was."""

    name: str
    takes: Mapping[str, bool]
    patients: Bools | None = None  # those of the cohort whom its mean is over, if not the whole population
    for_everyone: bool = True  # its mean may be carried over to the whole cohort

    def received(self, cohort: Cohort) -> Bools:
        return np.all([cohort.takes(drug) == taken for drug, taken in self.takes.items()], axis=0)


@dataclass(frozen=True, eq=False)
class Population:
    rows: Bools  # the patients of the cohort whom the question is about
    compared: Bools  # those of them whose outcomes the arms are compared on
    treatments: tuple[Treatment, ...]
    confounders: tuple[str, ...]  # the other drugs in X
    these_studies_only: bool
    within_studies: bool  # a patient is compared only with others of their own study
    is_network: bool = False  # a study need not have given every treatment
    barred: dict[str, str] = field(default_factory=dict)  # drugs that cannot be modifiers, and why
    notes: tuple[str, ...] = ()
    confined_to: tuple[str, ...] = ()  # the kinds of patient that `rows` keeps, in words
    rules: NamedComparison | None = None  # who is in each arm, if the treatments do not fix the same drugs

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(treatment.name for treatment in self.treatments)

    @cached_property
    def only_compared(self) -> "Population":
        return replace(self, rows=self.rows & self.compared)

    def of(self, cohort: Cohort) -> Cohort:
        return cohort.rows(self.rows)

    def received(self, cohort: Cohort) -> Bools:
        """Who had each treatment. Shape: (n, arms)."""
        if self.rules:
            fits = in_arms(cohort, self.rules)
            return fits & (fits.sum(axis=1, keepdims=True) == 1)  # only imputed drugs can fit two
        return np.array([treatment.received(cohort) for treatment in self.treatments]).T

    def as_modelled(self, members: Cohort) -> Cohort:
        """What the models see. With `rules`, each arm is a drug there, in place of those that define it."""
        if not self.rules:
            return members
        drugs = (*self.confounders, *(drug for one in self.treatments for drug in one.takes))
        taken = np.column_stack([*map(members.takes, self.confounders), self.received(members)])
        covariates = members.covariates
        if self.rules.counted:
            reach = within_reach(members, self.rules)
            covariates += (Variable("drugs within reach", "continuous", (), reach, np.isnan(reach)),)
        available = np.ones((len(members.studies), len(drugs)), dtype=bool)
        return replace(
            members,
            drugs=drugs,
            taken=taken,
            available=available,
            covariates=covariates,
            timing=None,
            too_early=None,
        )

    def counted(self, *, everyone: bool) -> Matrix:
        """1 where a member is among those whom an arm's mean is over. Shape: (members, arms)."""
        over = (
            self.rows if one.patients is None or (everyone and one.for_everyone) else one.patients
            for one in self.treatments
        )
        return np.array([patients[self.rows] for patients in over], dtype=float).T

    def shortfall(self, cohort: Cohort, cells: Mapping[str, Bools], minimum: Minimum) -> str | None:
        """What the first named group of patients to fall short lacks, in words that reveal no count."""
        minimum = replace(minimum, studies=1) if self.these_studies_only else minimum
        lacks = ((name, _lack(cohort, cell, minimum)) for name, cell in cells.items())
        return next((f"Among {name} there are {lack}." for name, lack in lacks if lack), None)

    def shortfall_in_group(
        self, cohort: Cohort, treated: Bools, group: Bools, where: str, minimum: Minimum
    ) -> str | None:
        """The same for a group's users and non-users, who may also have to meet in the same studies."""
        lack = self.shortfall(cohort, users_and_non_users(treated, group, where), minimum)
        if lack or not self.within_studies:
            return lack
        comparing = studies_with_every_arm(
            cohort, np.column_stack([treated, ~treated]), group & cohort.observed
        )
        fewest = 1 if self.these_studies_only else minimum.studies
        return too_few_studies(comparing, fewest, f"both users and non-users{where}")

    def adjustment_set(self, members: Cohort) -> Design:
        drugs, intercepts = self.confounders, self.these_studies_only
        return adjustment_set(members, use_of=drugs, availability_of=drugs, study_intercepts=intercepts)


def users_and_non_users(treated: Bools, rows: Bools, where: str = "") -> dict[str, Bools]:
    return {f"users{where}": treated & rows, f"non-users{where}": ~treated & rows}


def studies_with_every_arm(cohort: Cohort, received: Bools, rows: Bools) -> Bools:
    """Which studies gave each treatment to someone among `rows`. Shapes: (n, arms) and (n,) give (J,)."""
    counts = [np.bincount(cohort.study[arm & rows], minlength=len(cohort.studies)) for arm in received.T]
    return np.min(counts, axis=0) > 0


def too_few_studies(comparing: Bools, fewest: int, every_arm: str) -> str | None:
    """Why no comparison within studies is made, if too few of them are `comparing`."""
    if comparing.sum() >= fewest:
        return None
    how_many = f"Fewer than {fewest} studies have" if comparing.any() else "No study has"
    return f"{how_many} {every_arm}. {ONLY_BETWEEN_STUDIES}"


def by_patient(rows: Bools, columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """Give a population's columns a row for every patient of the cohort, blank for those outside it."""
    position = np.where(rows, np.cumsum(rows) - 1, -1)
    return {name: np.append(values, np.nan)[position] for name, values in columns.items()}


def _lack(cohort: Cohort, cell: Bools, minimum: Minimum) -> str | None:
    rows = np.flatnonzero(cell & cohort.observed)
    if len(rows) < minimum.patients:
        known = " with a known outcome" if cell.sum() >= minimum.patients else ""
        return f"fewer than {minimum.patients} patients{known}"
    outcome = cohort.outcome[rows]
    if cohort.continuous_outcome:
        if np.ptp(outcome) == 0:
            return "no differences in the outcome"
    elif (ones := outcome.sum()) < minimum.events or len(rows) - ones < minimum.events:
        names = (
            ("events", "patients without the event")
            if cohort.better == "lower"
            else ("successes", "failures")
        )
        return f"too few {names[0] if ones < minimum.events else names[1]}"
    if np.count_nonzero(np.bincount(cohort.study[rows])) < minimum.studies:
        return f"patients from fewer than {minimum.studies} studies"
    return None
