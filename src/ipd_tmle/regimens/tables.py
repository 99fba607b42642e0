"""The default comparison's tables, pooled over the imputed sets."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ipd_tmle.arrays import generator
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.estimation.regimens.selection import Regimen, select
from ipd_tmle.inference.multiplicity import adjust_p_values
from ipd_tmle.inference.pooling import Pooled, pool
from ipd_tmle.inference.table import Row, not_estimable
from ipd_tmle.regimens.characteristics import characteristics
from ipd_tmle.regimens.diagnostics import Diagnostics
from ipd_tmle.regimens.means import RegimenMeans
from ipd_tmle.regimens.notes import LASSO, design_notes, has_interval, overlap_notes, support_notes
from ipd_tmle.regimens.ranking import probability_best, rank_ranges, ranks

FAMILYWISE_ERROR = 0.05
INTERVAL = ["std_error", "df", "ci_low", "ci_high"]
WEIGHTS = ["effective_patients", "largest_study_share", "share_truncated", "largest_imbalance"]
COLUMNS = {
    "regimens": [
        *("regimen", "patients", "studies", "observed", "estimate", *INTERVAL, "fmi", "share_unavailable"),
        *(*WEIGHTS, "status", "note"),
    ],
    "regimen_differences": [
        *("first", "second", "estimate", *INTERVAL, "p_value", "p_adjusted", "significant", "status", "note")
    ],
    "regimen_ranking": ["regimen", "estimate", "rank", "rank_low", "rank_high", "probability_best", "note"],
    "regimen_balance": ["regimen", "variable", "before", "after"],
}


def support_table(cohort: Cohort, question: Question, options: EstimateOptions) -> pd.DataFrame:
    """The regimens to be compared, and what will be estimable."""
    return pd.DataFrame([_support(cohort, regimen, options) for regimen in select(cohort, question.regimens)])


def regimen_tables(
    cohort: Cohort, question: Question, options: EstimateOptions, sets: Sequence[RegimenMeans | NotEstimable]
) -> dict[str, pd.DataFrame]:
    listed = select(cohort, question.regimens)
    regimens = [regimen for regimen in listed if regimen.estimable]
    means = {regimen.name: _support(cohort, regimen, options) for regimen in listed}
    pairs = {
        (first.name, second.name): {"first": first.name, "second": second.name, "significant": False}
        | not_estimable("One of the two regimens is not estimable.")
        for first, second in combinations(listed, 2)
    }
    ranking: list[Row] = []
    balance: list[Row] = []
    if fits := [one for one in sets if isinstance(one, RegimenMeans)]:
        intervals = [has_interval(cohort, regimen, options) for regimen in regimens]
        pooled = pool([one.estimates for one in fits])
        diagnostics = Diagnostics.mean([one.diagnostics for one in fits])
        for k, regimen in enumerate(regimens):
            notes = support_notes(cohort, regimen, options)
            notes += overlap_notes(diagnostics, k, options)
            notes += [LASSO] if any(regimen.name in one.overfitted for one in fits) else []
            means[regimen.name] |= mean_row(cohort, pooled, k, interval=intervals[k]) | {
                **{name: getattr(diagnostics, name)[k] for name in WEIGHTS},
                "observed": cohort.outcome[regimen.users].mean(),
                "note": " ".join(notes),
            }
            balance += [
                {"regimen": regimen.name, "variable": variable, "before": before, "after": after}
                for variable, before, after in zip(
                    diagnostics.variables, diagnostics.before[k], diagnostics.after[k], strict=True
                )
            ]
        differences = _differences(regimens, intervals, pooled, design_notes(cohort, options))
        pairs |= differences
        ranking = _ranking(
            regimens, intervals, pooled, differences, design_notes(cohort, options), question.seed
        )
    rows = (means.values(), pairs.values(), ranking, balance)
    tables = {
        name: pd.DataFrame(list(content), columns=columns)
        for (name, columns), content in zip(COLUMNS.items(), rows, strict=True)
    }
    return tables | {"regimen_characteristics": characteristics(cohort, listed)}


def mean_row(cohort: Cohort, pooled: Pooled, position: int, *, interval: bool) -> Row:
    row = _numbers(pooled, position, interval=interval)
    return row | possible_range(cohort, row["ci_low"], row["ci_high"]) if interval else row


def possible_range(cohort: Cohort, low: float, high: float) -> Row:
    """A probability's interval stops at 0 and 1."""
    if cohort.continuous_outcome:
        return {"ci_low": low, "ci_high": high}
    return {"ci_low": max(low, 0.0), "ci_high": min(high, 1.0)}


def _numbers(pooled: Pooled, position: int, *, interval: bool) -> Row:
    names = ("estimate", *INTERVAL, "p_value", "fmi") if interval else ("estimate",)
    return {name: getattr(pooled, name)[position] for name in names}


def _support(cohort: Cohort, regimen: Regimen, options: EstimateOptions) -> Row:
    return {
        "regimen": regimen.name,
        "patients": int(regimen.users.sum()),
        "studies": int(regimen.given.sum()),
        "share_unavailable": float(np.mean(~regimen.available[cohort.study])),
        "status": "ok" if regimen.estimable else "not_estimable",
        "note": " ".join(support_notes(cohort, regimen, options)),
    }


def _differences(
    regimens: Sequence[Regimen], intervals: Sequence[bool], pooled: Pooled, notes: list[str]
) -> dict[tuple[str, str], Row]:
    """First less second, with Holm's adjustment over the pairs that have an interval."""
    rows = {}
    for position, (a, b) in enumerate(combinations(range(len(regimens)), 2), start=len(regimens)):
        first, second = regimens[a], regimens[b]
        if (first.population != second.population).any():
            row = not_estimable("The two regimens were not given in the same studies.", notes)
        else:
            interval = intervals[a] and intervals[b]
            why = [] if interval else ["Too few studies gave one of the two for a between-study interval."]
            row = _numbers(pooled, position, interval=interval) | {
                "status": "ok",
                "note": " ".join(notes + why),
            }
        rows[first.name, second.name] = {"first": first.name, "second": second.name} | row
    adjusted = adjust_p_values(np.array([row.get("p_value", np.nan) for row in rows.values()]), "holm")
    for row, p_value in zip(rows.values(), adjusted, strict=True):
        row |= {"p_adjusted": p_value, "significant": bool(p_value <= FAMILYWISE_ERROR)}
    return rows


def _ranking(
    regimens: Sequence[Regimen],
    intervals: Sequence[bool],
    pooled: Pooled,
    differences: dict[tuple[str, str], Row],
    notes: list[str],
    seed: int,
) -> list[Row]:
    """Regimens are ranked if they have an interval and their means are over the whole cohort."""
    ranked = [k for k, one in enumerate(regimens) if intervals[k] and one.population.all()]
    why = " ".join([*notes, "Too few studies gave this regimen to rank it."])
    unranked = [
        {"regimen": one.name, "estimate": pooled.estimate[k], "note": why}
        for k, one in enumerate(regimens)
        if k not in ranked
    ]
    if not ranked:
        return unranked
    names, estimate = [regimens[k].name for k in ranked], pooled.estimate[ranked]
    beats = np.zeros((len(ranked), len(ranked)), dtype=bool)
    for a, b in combinations(range(len(ranked)), 2):
        winner, loser = (a, b) if estimate[a] > estimate[b] else (b, a)
        beats[winner, loser] = differences[names[a], names[b]]["significant"]
    covariance = pooled.covariance[np.ix_(ranked, ranked)]
    best = probability_best(estimate, covariance, pooled.df[ranked], generator(seed, "regimens", "ranking"))
    columns = (names, estimate, ranks(estimate), *rank_ranges(beats), best, [" ".join(notes)] * len(names))
    rows = [dict(zip(COLUMNS["regimen_ranking"], row, strict=True)) for row in zip(*columns, strict=True)]
    return sorted(rows, key=lambda row: row["rank"]) + unranked
