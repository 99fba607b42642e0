"""The patients, events and unknown outcomes in each arm of a comparison, as they were recorded."""

import numpy as np

from ipd_tmle.arrays import Floats
from ipd_tmle.cohort.arms import eligible, in_arms
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.population import NotEstimable, studies_with_every_arm
from ipd_tmle.estimation.questions import population_of
from ipd_tmle.inference.table import Row
from ipd_tmle.modification.further.studies import arm_counts, named_counts
from ipd_tmle.modification.tables import DRUG_ARMS


def arm_names(question: Question) -> tuple[str, ...]:
    return tuple(arm.name for arm in question.comparison.arms) if question.comparison else DRUG_ARMS


def count_rows(cohort: Cohort, question: Question) -> list[Row]:
    """A row for each arm but the reference: of those compared or, if none can be, of all who fit the arm."""
    binary = {name: one.values for name, one in cohort.outcomes.items() if not one.continuous}
    so_far = [*binary.values()][: [*binary].index(question.outcome) + 1] if question.outcome in binary else []
    cohort = cohort.with_outcome(question.outcome)
    if rules := question.comparison:
        received, rows = in_arms(cohort, rules), eligible(cohort, question.name, rules)
    else:
        received, rows = cohort.takes(question.drug)[:, None] == [True, False], np.ones_like(cohort.observed)
    if not isinstance(population := population_of(cohort, question), NotEstimable):
        rows = population.compared
    studies = int(studies_with_every_arm(cohort, received, rows & cohort.observed).sum())
    *arms, reference = (received & rows[:, None]).T
    *names, reference_name = arm_names(question)
    found = []
    for name, arm in zip(names, arms, strict=True):
        missing = [int((one & ~cohort.observed).sum()) for one in (arm, reference)]
        row: Row = {
            "comparison": question.name,
            "outcome": question.outcome,
            "arm": name,
            "reference": reference_name,
            "studies": studies,
        }
        row |= named_counts(arm_counts(cohort, np.zeros_like(cohort.study), arm, reference)[0])
        if not cohort.complete_outcomes_only:
            row |= {"missing": missing[0], "reference_missing": missing[1]}
        row["fewest_missing"] = min(filter(None, missing), default=np.nan)
        if len(so_far) > 1:
            told = [_told_by_the_last([values[one] for values in so_far]) for one in (arm, reference)]
            row["fewest_events"] = np.fmin.reduce([row["fewest_events"], *told])
        found.append(row)
    return found


def _told_by_the_last(outcomes: list[Floats]) -> float:
    """How few patients set the last outcome apart from the rest, so that subtracting risks would count them.

    If all but two patients either succeed or die, the two risks give away those two. NaN if there are none.
    """
    known = np.column_stack([np.ones(len(outcomes[0])), *outcomes])
    patterns, patients = np.unique(known[~np.isnan(known).any(axis=1)], axis=0, return_counts=True)
    rarest_first = np.argsort(patients, kind="stable")
    for rare in range(len(patients)):
        rest = patterns[rarest_first[rare:]]
        if np.linalg.matrix_rank(rest) == np.linalg.matrix_rank(rest[:, :-1]):
            return float(patients[rarest_first[:rare]].sum()) or np.nan
    return np.nan
