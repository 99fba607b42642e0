"""The whole analysis of a cohort in memory, on the functions that the workflow's rules call."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ipd_tmle.answers.adjust import adjust
from ipd_tmle.answers.estimate import Answer, estimate
from ipd_tmle.answers.pool import Tables, pool
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import Method, Part, Question, sets_used
from ipd_tmle.config.settings import Settings
from ipd_tmle.describe.tables import describe
from ipd_tmle.estimation.outcome import fit_outcomes
from ipd_tmle.estimation.propensity import fit_propensity
from ipd_tmle.imputation.diagnostics import imputation_tables
from ipd_tmle.imputation.draw import impute, sets_needed
from ipd_tmle.imputation.model import Imputation

Wanted = Literal["description"] | Part
EVERYTHING: tuple[Wanted, ...] = ("description", *get_args(Part))
Map = Callable[[Callable[[int], Any], range], Iterable[Any]]  # `map`, or one that uses several cores


class NamedTables:
    """Every table, in `tables` and as an attribute of the same name. No count in them is masked."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "tables" or name not in self.tables:
            raise AttributeError(f"There is no table named {name!r}; the `tables` attribute lists them.")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]


@dataclass(frozen=True)
class Request:
    """The questions of one part of the results, and the settings to answer them with."""

    part: Part
    questions: Sequence[Question]
    settings: Settings


def requests_for(settings: Settings, parts: Collection[Wanted]) -> list[Request]:
    return [Request(part, settings.questions(part), settings) for part in get_args(Part) if part in parts]


def description(cohort: Cohort, imputations: Sequence[Imputation]) -> Tables:
    return describe(cohort) | imputation_tables(cohort, imputations)


def analyse_cohort(cohort: Cohort, settings: Settings, parts: Collection[Wanted] = EVERYTHING) -> NamedTables:
    imputations, pooled = answer_requests(cohort, settings, requests_for(settings, parts))
    pooled += [description(cohort, imputations)] if "description" in parts else []
    tables = {name: table for one in pooled for name, table in one.items()}
    return NamedTables(adjust(tables, settings.false_discovery_rate))


def answer_requests(
    cohort: Cohort, settings: Settings, requests: Sequence[Request], each: Map = map
) -> tuple[list[Imputation], list[Tables]]:
    """The imputed sets, and each request's pooled tables. All use the imputer and learners of `settings`."""
    imputations = []
    answers: list[dict[Question, list[Answer]]] = [defaultdict(list) for _ in requests]
    sets = range(sets_needed(cohort, settings.imputations))
    for imputation, in_set in each(partial(_one_set, cohort, settings, requests), sets):
        imputations.append(imputation)
        for position, question, answer in in_set:
            answers[position][question].append(answer)
    with threadpool_limits(1):
        return imputations, [pool(one.part, cohort, own) for one, own in zip(requests, answers, strict=True)]


def _one_set(
    cohort: Cohort, settings: Settings, requests: Sequence[Request], number: int
) -> tuple[Imputation, list[tuple[int, Question, Answer]]]:
    np.empty(
        30_000_000, np.uint8
    )  # once it has freed this much, glibc keeps smaller arrays' memory for reuse
    with threadpool_limits(1):  # the matrices are too small to gain from threads
        imputation = impute(cohort, settings.imputation_options(), number)
        return imputation, list(_answers(cohort.completed(imputation.draws), number, settings, requests))


def _answers(
    completed: Cohort, number: int, settings: Settings, requests: Sequence[Request]
) -> Iterator[tuple[int, Question, Answer]]:
    """Every answer in imputed set `number`, by its request's position. Each model is fitted once."""
    asked = [
        (position, question, about)
        for position, request in enumerate(requests)
        for question in request.questions
        if number < sets_used(question, number + 1, request.part)
        for about in settings.with_outcomes(request.part, question)
    ]
    fitted_together: dict[tuple[str, Method, bool], dict[Question, None]] = defaultdict(dict)
    for _, _, about in asked:
        fitted_together[about.outcome, about.method, about.where_available][about] = None
    outcomes: dict[Question, Any] = {}
    for (_, method, _), questions in fitted_together.items():
        fits = fit_outcomes(completed, list(questions), settings.learners_under(method))
        outcomes |= {one: fits[one.name] for one in questions}
    propensity = cache(partial(fit_propensity, completed))
    for position, question, about in asked:
        part = requests[position].part
        options = requests[position].settings.estimate_options(question, part)
        yield (
            position,
            about,
            estimate(part, completed, about, propensity(question), outcomes[about], options),
        )
