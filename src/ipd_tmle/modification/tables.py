"""Pool each drug's imputed sets into the tables of effects and of diagnostics."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

import numpy as np
import pandas as pd

from ipd_tmle.config.options import Target
from ipd_tmle.estimation.comparison import Contrast
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.inference.each_study import InEachStudy
from ipd_tmle.inference.pooling import pool
from ipd_tmle.inference.scope import Scope
from ipd_tmle.inference.table import ESTIMATE_COLUMNS, STATUS_COLUMNS, Row, Tabulator, not_estimable
from ipd_tmle.modification.diagnostics import BINS, QUANTILES, Diagnostics
from ipd_tmle.modification.effects import Coefficients, DrugEffects
from ipd_tmle.modification.support import INTERCEPT

RISKS = ("risk_treated", "risk_untreated")
DRUG_ARMS = ("with", "without")
BESIDE = ("estimate", "std_error", "ci_low", "ci_high")
IN_EACH_POPULATION = tuple(f"{target}_{name}" for target in get_args(Target) for name in BESIDE)
COLUMNS = {
    "effect_modification": ("term", *ESTIMATE_COLUMNS, *STATUS_COLUMNS),
    "average_effects": (
        *RISKS,
        "crude_difference",
        *ESTIMATE_COLUMNS,
        *STATUS_COLUMNS,
        *IN_EACH_POPULATION,
        "fragile",
    ),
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
BETWEEN_STUDIES = (
    "It varies only between studies, so this compares whole studies. It is not tested, and is no finding."
)
EXTRAPOLATED = "Over a fifth of patients had almost no chance of one arm; for them this is extrapolation."
EXTRAPOLATED_BESIDE = "The estimate for everyone is partly extrapolation, and its interval may be too narrow."
MOST_TRUNCATED = 0.2
UNSOLVED = "Targeting did not converge, so no estimate can be trusted."

Rows = Iterator[tuple[str, Row]]


def modification_tables(
    by_drug: Mapping[str, Sequence[DrugEffects | NotEstimable]],
    terms: Mapping[str, Sequence[str]],
    tabulator: Tabulator,
) -> dict[str, pd.DataFrame]:
    """For each drug, `by_drug` holds its result in each imputed set and `terms` the modifiers asked for."""
    obstacles, fits = {}, {}
    for drug, sets in by_drug.items():
        found = [one for one in sets if isinstance(one, DrugEffects)]
        if isinstance(sets[0], NotEstimable):
            obstacles[drug] = not_estimable(sets[0].reason, sets[0].notes)
        elif not all(one.solved for one in found):
            obstacles[drug] = not_estimable(UNSOLVED, sets[0].scope.notes)
        else:
            fits[drug] = found
    scopes = {drug: _scope(sets) for drug, sets in fits.items()}
    coefficients = coefficient_rows(
        {drug: [one.coefficients for one in sets] for drug, sets in fits.items()}, terms, scopes, tabulator
    )
    averages = _average_rows(fits, scopes, tabulator)

    def rows(drug: str) -> Rows:
        yield "average_effects", obstacles.get(drug) or averages[drug]
        for term in (INTERCEPT, *terms[drug]):
            yield "effect_modification", {"term": term} | (obstacles.get(drug) or coefficients[drug][term])
        if drug in fits:
            yield from _leave_one_out(fits[drug])
            yield from _diagnostic_rows([one.diagnostics for one in fits[drug]])

    return gather({drug: rows(drug) for drug in by_drug}, COLUMNS)


def gather(
    by_drug: Mapping[str, Iterable[tuple[str, Row]]], columns: Mapping[str, Sequence[str]]
) -> dict[str, pd.DataFrame]:
    """Sort rows, each named for its table, into tables that start with a column for the drug."""
    rows = defaultdict(list)
    for drug, named_rows in by_drug.items():
        for table, row in named_rows:
            rows[table].append({"drug": drug} | row)
    return {table: pd.DataFrame(rows[table], columns=["drug", *names]) for table, names in columns.items()}


def shared_terms(sets: Sequence[Coefficients]) -> tuple[list[str], list[list[int]]]:
    """The terms that every imputed set has, and where each set holds them. Others are never pooled."""
    terms = [term for term in sets[0].terms if all(term in one.terms for one in sets)]
    return terms, [[1 + one.terms.index(term) for term in terms] for one in sets]


def coefficient_rows(
    by_drug: Mapping[str, Sequence[Coefficients]],
    asked: Mapping[str, Sequence[str]],
    scopes: Mapping[str, Scope],
    tabulator: Tabulator,
) -> dict[str, dict[str, Row]]:
    """A row for the intercept and for each term that was asked for. All drugs' modifiers are one family."""
    shared = {drug: shared_terms(sets) for drug, sets in by_drug.items()}
    intercepts = tabulator.pooled(
        {drug: [one.estimates.take([0]) for one in sets] for drug, sets in by_drug.items()}, of_effects=True
    )
    slopes = tabulator.pooled(
        {
            drug: [one.estimates.take(at) for one, at in zip(sets, shared[drug][1], strict=True)]
            for drug, sets in by_drug.items()
        },
        screened=True,
    )
    rows = {}
    for drug, (first, *_) in by_drug.items():
        scope, terms = scopes[drug], shared[drug][0]
        left_out = [term for term in asked[drug] if term not in terms]
        notes = [f"The model leaves out {', '.join(left_out)}."] if left_out else []
        rows[drug] = {
            term: not_estimable(first.unsupported.get(term, IN_SOME_SETS), scope.notes) for term in left_out
        }
        rows[drug][INTERCEPT] = tabulator.row(intercepts[drug], 0, "difference", scope, notes)
        for k, term in enumerate(terms):
            between = term in first.between_studies
            row = tabulator.row(
                slopes[drug], k, "difference of differences", scope, [BETWEEN_STUDIES] * between + notes
            )
            rows[drug][term] = row | {"p_value": np.nan} if between else row
    return rows


def with_risks(
    row: Row, sets: Sequence[Contrast | InEachStudy], tabulator: Tabulator, position: int = 0
) -> Row:
    """Add each arm's own level to the row of their difference."""
    levels = np.mean([(one.treated[position], one.untreated[position]) for one in sets], axis=0)
    risks = {name: tabulator.clipped(level, "mean") for name, level in zip(RISKS, levels, strict=True)}
    return row | risks if row["status"] == "ok" else row


def with_unobserved(
    row: Row,
    sets: Sequence[Contrast],
    tabulator: Tabulator,
    position: int = 0,
    arms: tuple[str, str] = DRUG_ARMS,
) -> Row:
    return tabulator.with_unobserved(row, [one.if_unobserved[position] for one in sets], arms)


def _scope(sets: Sequence[DrugEffects]) -> Scope:
    scope, truncated = sets[0].scope, np.mean([one.diagnostics.propensity["share_truncated"] for one in sets])
    return (
        Scope(scope.studies, scope.population, (*scope.notes, EXTRAPOLATED))
        if truncated > MOST_TRUNCATED
        else scope
    )


def _average_rows(
    fits: Mapping[str, Sequence[DrugEffects]], scopes: Mapping[str, Scope], tabulator: Tabulator
) -> dict[str, Row]:
    """Each drug's average effect in the chosen population, beside that in each population."""
    rows: dict[str, Row] = {
        drug: {"crude_difference": sets[0].crude_difference} for drug, sets in fits.items()
    }
    for target in get_args(Target):
        contrasts = {
            drug: [one.averages[target] for one in sets]
            for drug, sets in fits.items()
            if target in sets[0].averages
        }
        family = tabulator.pooled(
            {drug: [one.difference for one in sets] for drug, sets in contrasts.items()}, of_effects=True
        )
        for drug, pooled in family.items():
            beyond = np.mean([one.share_extrapolated for one in fits[drug]]) > MOST_TRUNCATED
            notes = [EXTRAPOLATED_BESIDE] if beyond and target == "overlap" else []
            row = with_risks(
                tabulator.row(pooled, 0, "difference", scopes[drug], notes), contrasts[drug], tabulator
            )
            rows[drug] |= {f"{target}_{name}": row.get(name, np.nan) for name in BESIDE}
            if target == fits[drug][0].target:
                rows[drug] |= with_unobserved(row, contrasts[drug], tabulator)
    return rows


def _leave_one_out(sets: Sequence[DrugEffects]) -> Rows:
    terms, positions = shared_terms([one.coefficients for one in sets])
    average = pool([one.averages[one.target].difference for one in sets])
    coefficients = pool(
        [one.coefficients.estimates.take([0, *at]) for one, at in zip(sets, positions, strict=True)]
    )
    without = np.hstack([pooled.estimate + pooled.shifts for pooled in (average, coefficients)])
    for term, values in zip(("average", INTERCEPT, *terms), without.T, strict=True):
        for study, value in zip(sets[0].scope.studies, values, strict=True):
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
