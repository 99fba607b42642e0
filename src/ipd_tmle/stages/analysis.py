"""One analysis, the main one or a sensitivity variant, and how its work is divided into jobs."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import MAIN_OUTCOME, ImputationOptions, Part, Question, sets_used
from ipd_tmle.config.settings import Settings
from ipd_tmle.imputation.draw import sets_needed
from ipd_tmle.stages.codec import fingerprint

SETS_IN_A_BATCH = 5


def label(value: object) -> str:
    """A wildcard that is safe in a path. Users' names that differ keep different labels."""
    if isinstance(value, range):
        return f"{value.start + 1}-{value.stop}"
    if isinstance(value, tuple):
        return label(value[0]) if len(value) == 1 else f"shared-{fingerprint(value)[:6]}"
    text = value.name if isinstance(value, Question) else str(value)
    if isinstance(value, Question) and value.outcome != MAIN_OUTCOME:
        text += f", {value.outcome}"
    plain = re.sub(r"\W+", "-", text, flags=re.ASCII).strip("-")[:40]
    return plain if plain.replace("-", " ") == text else f"{plain}--{fingerprint(text)[:6]}".lstrip("-")


def span(wildcard: str) -> range:
    first, last = wildcard.split("-")
    return range(int(first) - 1, int(last))


def batches(whole: range, size: int) -> list[range]:
    """Boundaries do not move when the range grows, so every full batch is kept."""
    return [whole[start : start + size] for start in range(0, len(whole), size)]


@dataclass(frozen=True)
class Analysis:
    settings: Settings
    cohort: Cohort
    only_where_available: bool = False

    @cached_property
    def sets(self) -> range:
        return range(sets_needed(self.cohort, self.settings.imputations))

    @property
    def imputation_options(self) -> ImputationOptions:
        """With nothing missing, every imputer gives the same set."""
        options = self.settings.imputation_options()
        return options if len(self.sets) > 1 else replace(options, imputer="chained")

    def questions(self, *parts: Part) -> list[Question]:
        """Of these parts, or of all. A drug that every study had is the same question where available."""
        asked = dict.fromkeys(
            one for part in parts or get_args(Part) for one in self.settings.questions(part)
        )
        lacked = {drug for drug in self.cohort.drugs if not self.cohort.has(drug).all()}
        restricted = lacked if self.only_where_available else ()
        return [replace(one, where_available=True) if one.name in restricted else one for one in asked]

    @cached_property
    def question(self) -> dict[str, Question]:
        return {label(question): question for question in self.questions()}

    @cached_property
    def sharing_outcome(self) -> dict[str, tuple[Question, ...]]:
        asked = self.questions()
        asked += [
            about
            for one in self.questions("comparisons")
            for about in self.settings.with_outcomes("comparisons", one)
        ]
        return {label(group): group for group in map(self.settings.sharing_outcome, asked)}

    def blocks(self, question: Question, part: Part | None = None) -> list[range]:
        """The sets of each job that fits or estimates for one question. Regimens' fits take much memory."""
        sets = range(sets_used(question, len(self.sets), part))
        if question.kind == "regimens":
            return [sets[batch.start : batch.stop] for batch in self.imputation_batches(sets)]
        return batches(sets, self.settings.imputations_per_job)

    def imputation_batches(self, sets: range) -> list[range]:
        """The batches in which these sets are drawn. None straddles two blocks."""
        blocks = batches(self.sets, self.settings.imputations_per_job)
        drawn = [batch for block in blocks for batch in batches(block, SETS_IN_A_BATCH)]
        return [batch for batch in drawn if batch.start < sets.stop and sets.start < batch.stop]

    def outcome_jobs(self, question: Question, block: range) -> list[tuple[tuple[Question, ...], range]]:
        """A fit that serves several questions is slow, so it takes fewer sets at a time."""
        group = self.settings.sharing_outcome(question)
        return [(group, sets) for sets in batches(block, SETS_IN_A_BATCH if len(group) > 1 else len(block))]

    @property
    def cells(self) -> int:
        """About the size of the matrix of confounders."""
        terms = sum(len(variable.terms) for variable in self.cohort.variables)
        return len(self.cohort.study) * (terms + len(self.cohort.resistance) + 2 * len(self.cohort.drugs))
