"""Pool each drug's imputed sets into the result tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ipd_tmle.estimation.comparison import Contrast
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.inference.pooling import pool, pool_by_name
from ipd_tmle.inference.table import ESTIMATE_COLUMNS, Row, estimate_rows, not_estimable
from ipd_tmle.modification.diagnostics import BINS, QUANTILES, Diagnostics
from ipd_tmle.modification.effects import DrugEffects
from ipd_tmle.modification.support import INTERCEPT

STATUS = ("status", "note")
RISKS = ("risk_treated", "risk_untreated")
COLUMNS = {
    "effect_modification": ("term", *ESTIMATE_COLUMNS, *STATUS),
    "average_effects": (*RISKS, "crude_difference", *ESTIMATE_COLUMNS, *STATUS),
    "leave_one_out": ("term", "study", "estimate"),
    "propensity_summary": (
        *QUANTILES,
        *("mean", "share_treated", "bound", "share_truncated", "effective_treated", "effective_untreated"),
    ),
    "propensity_overlap": ("arm", "bin_low", "bin_high", "patients"),
    "balance": ("variable", "before", "after"),
    "learner_weights": ("arm", "learner", "weight", "cv_risk"),
    "fallbacks": ("stage", "message", "sets"),
}
IN_SOME_SETS = "In some imputed sets it is constant, or the other modifiers determine it."
EXTRAPOLATED = "Over a fifth of patients had almost no chance of one arm; for them this is extrapolation."
UNSOLVED = "Targeting did not converge, so no estimate can be trusted."

Rows = Iterator[tuple[str, Row]]


def modification_tables(
    by_drug: Mapping[str, Sequence[DrugEffects | NotEstimable]], terms: Mapping[str, Sequence[str]]
) -> dict[str, pd.DataFrame]:
    """For each drug, `by_drug` holds its result in each imputed set and `terms` the modifiers asked for."""
    return gather({drug: _drug_rows(sets, terms[drug]) for drug, sets in by_drug.items()}, COLUMNS)


def gather(by_drug: Mapping[str, Rows], columns: Mapping[str, Sequence[str]]) -> dict[str, pd.DataFrame]:
    """Sort rows, each named for its table, into tables that start with a column for the drug."""
    rows = defaultdict(list)
    for drug, named_rows in by_drug.items():
        for table, row in named_rows:
            rows[table].append({"drug": drug} | row)
    return {table: pd.DataFrame(rows[table], columns=["drug", *names]) for table, names in columns.items()}


def contrast_rows(sets: Sequence[Contrast], studies: Sequence[str], notes: Sequence[str]) -> list[Row]:
    risks = np.mean([(one.treated, one.untreated) for one in sets], axis=0).T
    rows = estimate_rows(pool([one.difference for one in sets]), studies, notes)
    return [row | dict(zip(RISKS, pair, strict=True)) for row, pair in zip(rows, risks, strict=True)]


def _drug_rows(sets: Sequence[DrugEffects | NotEstimable], asked: Sequence[str]) -> Rows:
    first, fits = sets[0], [one for one in sets if isinstance(one, DrugEffects)]
    if not all(fit.solved for fit in fits):
        first = NotEstimable(UNSOLVED, first.notes)
    if isinstance(first, NotEstimable):
        yield "average_effects", not_estimable(first.reason, first.notes)
        for term in (INTERCEPT, *asked):
            yield "effect_modification", {"term": term} | not_estimable(first.reason, first.notes)
        return
    yield from _effect_rows(fits, asked)
    yield from _diagnostic_rows([fit.diagnostics for fit in fits])


def _effect_rows(fits: Sequence[DrugEffects], asked: Sequence[str]) -> Rows:
    first, studies = fits[0], fits[0].studies
    terms, pooled = pool_by_name([(fit.terms, fit.coefficients) for fit in fits])
    truncated = np.mean([fit.diagnostics.propensity["share_truncated"] for fit in fits])
    shared = [*first.notes, *([EXTRAPOLATED] if truncated > 0.2 else [])]
    left_out = [term for term in asked if term not in terms]
    notes = [*shared, *([f"The model leaves out {', '.join(left_out)}."] if left_out else [])]
    rows = dict(zip(terms, estimate_rows(pooled, studies, notes), strict=True))
    for term in (INTERCEPT, *asked):
        row = rows.get(term) or not_estimable(first.unsupported.get(term, IN_SOME_SETS), first.notes)
        yield "effect_modification", {"term": term} | row

    average = contrast_rows([fit.average for fit in fits], studies, shared)[0]
    yield "average_effects", average | {"crude_difference": fits[0].crude_difference}
    average_without = average["estimate"] + np.mean([fit.average.difference.shifts for fit in fits], axis=0)
    without = np.hstack([average_without, pooled.estimate + pooled.shifts])
    for term, values in zip(("average", *terms), without.T, strict=True):
        for study, value in zip(studies, values, strict=True):
            yield "leave_one_out", {"term": term, "study": study, "estimate": value}


def _diagnostic_rows(sets: Sequence[Diagnostics]) -> Rows:
    """Means over the imputed sets."""
    first = sets[0]
    yield (
        "propensity_summary",
        {name: np.mean([one.propensity[name] for one in sets]) for name in first.propensity},
    )
    overlap = np.mean([one.overlap for one in sets], axis=0).round().astype(int)
    for arm, counts in zip(("treated", "untreated"), overlap, strict=True):
        for k, count in enumerate(counts):
            yield (
                "propensity_overlap",
                {"arm": arm, "bin_low": k / BINS, "bin_high": (k + 1) / BINS, "patients": count},
            )
    balance = np.mean([list(one.balance.values()) for one in sets], axis=0)
    for variable, (before, after) in zip(first.balance, balance, strict=True):
        yield "balance", {"variable": variable, "before": before, "after": after}
    for arm, learner in dict.fromkeys(key for one in sets for key in one.learners):
        weight, risk = np.transpose([one.learners.get((arm, learner), (0, np.nan)) for one in sets])
        yield (
            "learner_weights",
            {"arm": arm, "learner": learner, "weight": weight.mean(), "cv_risk": np.nanmean(risk)},
        )
    for (stage, message), count in Counter(fallback for one in sets for fallback in one.fallbacks).items():
        yield "fallbacks", {"stage": stage, "message": message, "sets": count}
