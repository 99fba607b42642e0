"""In whom a drug's effect can be estimated, and adjusting for what. No imputed value has a say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ipd_tmle.arrays import Bools, Matrix
from ipd_tmle.cohort.design import adjustment_set, has_few_studies
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Question

# A cell of a drug's table with another drug or a covariate is all but empty when it holds at most this share
# of what independence predicts, and independence predicts at least this many patients.
EMPTY_SHARE, EMPTY_EXPECTED = 0.02, 20


@dataclass(frozen=True)
class Minimum:
    patients: int
    events: int  # of each outcome
    studies: int


FOR_AN_ARM = Minimum(patients=20, events=5, studies=4)

FEW_STUDIES_NOTE = "Too few studies to generalise: the result describes these studies only."
BETWEEN_STUDIES_NOTE = "Few studies or none have both users and non-users, so this compares whole studies."


@dataclass(frozen=True)
class Population:
    rows: Bools
    confounders: tuple[str, ...]  # the other drugs in X
    these_studies_only: bool
    barred: dict[str, str] = field(default_factory=dict)  # drugs that cannot be modifiers, and why
    notes: tuple[str, ...] = ()
    obstacle: str | None = None  # why the drug is not estimable
    between_studies: bool = False

    def of(self, cohort: Cohort) -> Cohort:
        return cohort if self.rows.all() else cohort.rows(self.rows)

    def shortfall(self, cohort: Cohort, cells: Mapping[str, Bools], minimum: Minimum) -> str | None:
        """What the first named group of patients to fall short lacks, in words that reveal no count."""
        minimum = replace(minimum, studies=1) if self.these_studies_only else minimum
        lacks = ((name, _lack(cohort, cell, minimum)) for name, cell in cells.items())
        return next((f"Among {name} there are {lack}." for name, lack in lacks if lack), None)

    def adjustment_set(self, members: Cohort) -> Matrix:
        drugs, intercepts = self.confounders, self.these_studies_only
        return adjustment_set(members, use_of=drugs, availability_of=drugs, study_intercepts=intercepts)


def population(cohort: Cohort, question: Question) -> Population:
    drug = question.drug
    others = tuple(other for other in sorted(cohort.drugs) if other not in (drug, *question.leave_out))
    few = has_few_studies(cohort)
    chosen = Population(
        rows=np.ones(len(cohort.study), dtype=bool),
        confounders=others,
        these_studies_only=few,
        barred=dict.fromkeys(question.leave_out, "The config leaves it out of this drug's analysis."),
        notes=(FEW_STUDIES_NOTE,) if few else (),
    )
    treated = cohort.takes(drug)
    if why := _inseparable(cohort, drug, others):
        return replace(chosen, obstacle=why)

    if question.within is not None:
        for other, level in question.within:
            chosen = _confined(chosen, _on(cohort, other, level), "as the config asks")
    elif question.method == "published":
        chosen = _without_nested_drugs(chosen, cohort, drug)
    else:
        groups = list(_groups(cohort, others))
        while hole := _largest_hole(groups, treated, chosen.rows):
            rest, took = hole
            chosen = _confined(chosen, rest, f"because {took} of the rest took {drug}")
    if few:
        chosen = replace(chosen, rows=chosen.rows & has_both(cohort, treated, chosen.rows)[cohort.study])
        if not chosen.rows.any():
            return replace(chosen, obstacle="No study has both users and non-users.")
    if lack := chosen.shortfall(cohort, arms(treated, chosen.rows), FOR_AN_ARM):
        return replace(chosen, obstacle=lack)
    if not few and has_both(cohort, treated, chosen.rows).sum() < FOR_AN_ARM.studies:
        return replace(chosen, between_studies=True, notes=(*chosen.notes, BETWEEN_STUDIES_NOTE))
    return chosen


def _inseparable(cohort: Cohort, drug: str, others: Sequence[str]) -> str | None:
    """Why the drug's effect cannot be told from another's: all or nearly all take both, or exactly one."""
    treated = cohort.takes(drug)
    if min(treated.sum(), (~treated).sum()) < FOR_AN_ARM.patients:
        return None
    for other in others:
        same = np.count_nonzero(treated == cohort.takes(other))
        if len(treated) - same < FOR_AN_ARM.patients:
            return f"{other} has the same users, or nearly, so their effects cannot be told apart."
        if same < FOR_AN_ARM.patients:
            return (
                f"Everyone, or nearly so, takes exactly one of {drug} and {other}, so only head-to-head "
                "comparisons of the two are possible: see the regimens."
            )
    return None


def arms(treated: Bools, rows: Bools, where: str = "") -> dict[str, Bools]:
    return {f"users{where}": treated & rows, f"non-users{where}": ~treated & rows}


def has_both(cohort: Cohort, treated: Bools, rows: Bools) -> Bools:
    """Which studies have both users and non-users among `rows`. Shape: (J,)."""
    counts = [
        np.bincount(cohort.study[arm], minlength=len(cohort.studies)) for arm in arms(treated, rows).values()
    ]
    return np.minimum(*counts) > 0


def _lack(cohort: Cohort, cell: Bools, minimum: Minimum) -> str | None:
    rows = np.flatnonzero(cell)
    if len(rows) < minimum.patients:
        return f"fewer than {minimum.patients} patients"
    outcome = cohort.outcome[rows]
    if cohort.continuous_outcome:
        if np.ptp(outcome) == 0:
            return "no differences in the outcome"
    elif (successes := outcome.sum()) < minimum.events or len(rows) - successes < minimum.events:
        return f"too few {'successes' if successes < minimum.events else 'failures'}"
    if np.count_nonzero(np.bincount(cohort.study[rows])) < minimum.studies:
        return f"patients from fewer than {minimum.studies} studies"
    return None


@dataclass(frozen=True)
class _Group:
    """Patients to whom an analysis could be confined."""

    who: str
    rows: Bools
    defined_by: str | None = None  # a drug, which then cannot be a modifier


def _on(cohort: Cohort, other: str, level: bool) -> _Group:
    return _Group(f"patients {'on' if level else 'not on'} {other}", cohort.takes(other) == level, other)


def _groups(cohort: Cohort, others: Sequence[str]) -> Iterator[tuple[Bools, _Group]]:
    """Each group that might all take a drug, or all go without, and the patients who would then be left."""
    for other in others:
        for level in (True, False):
            yield cohort.takes(other) == level, _on(cohort, other, not level)
    for name, values in cohort.resistance.items():
        yield values == 1, _Group(f"patients not known to be resistant to {name}", values != 1)
    for variable in cohort.covariates:
        for position, label in enumerate(variable.levels):
            at_level = variable.at(position)
            who = f"patients whose {variable.name} is recorded and is not {label}"
            yield at_level, _Group(who, ~at_level & ~variable.missing)


def _largest_hole(
    groups: Sequence[tuple[Bools, _Group]], treated: Bools, rows: Bools
) -> tuple[_Group, str] | None:
    """Who is left without the group that most plainly lacks an arm, and if all or none of that took it."""
    holes = []
    for members, rest in groups:
        share = np.count_nonzero(members & rows) / (np.count_nonzero(rows) or 1)
        for took, arm in zip(("few or none", "all or nearly all"), arms(treated, rows).values(), strict=True):
            expected = share * np.count_nonzero(arm)
            if expected >= EMPTY_EXPECTED and np.count_nonzero(members & arm) <= EMPTY_SHARE * expected:
                holes.append(((expected, rest.who), (rest, took)))
    return max(holes, key=lambda hole: hole[0])[1] if holes else None


def _confined(chosen: Population, group: _Group, why: str) -> Population:
    barred = {group.defined_by: "It is the same for every patient analysed."} if group.defined_by else {}
    notes = (*chosen.notes, f"Estimated only in {group.who}, {why}.")
    return replace(chosen, rows=chosen.rows & group.rows, barred=chosen.barred | barred, notes=notes)


def _without_nested_drugs(chosen: Population, cohort: Cohort, drug: str) -> Population:
    """The paper's handling of amikacin and kanamycin, as a general rule."""
    treated = cohort.takes(drug)
    for other in chosen.confounders:
        on_other = cohort.takes(other)
        if on_other.any() and treated[on_other].all():
            why = f"Every user of {other} took {drug}, so {other} is neither a confounder nor a modifier."
            chosen = replace(
                chosen,
                confounders=tuple(name for name in chosen.confounders if name != other),
                barred=chosen.barred | {other: why},
                notes=(*chosen.notes, why),
            )
        elif on_other[treated].all():
            why = f"Every user of {drug} took {other}, so it is a confounder but not a modifier."
            chosen = replace(chosen, barred=chosen.barred | {other: why})
    return chosen
