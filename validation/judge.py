"""Set each estimate of one cohort beside its true value."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort
from validation.estimates import (
    AVERAGE,
    AVERAGE_EVERYONE,
    INTERACTION,
    KEYS,
    MODIFIER,
    PAIR_RISK,
    RANK,
    REGIMEN_DIFFERENCE,
    REGIMEN_MEAN,
    STUDY_EFFECT,
    SUBGROUP,
    WITHIN_STUDY,
)
from validation.scenarios import SCENARIOS
from validation.truth import Target, Truth

Key = tuple[str, str, str]  # quantity, subject and term

# With a yes/no outcome: the range of a risk, of a difference in risk, and of a difference of differences.
POSSIBLE = {
    **dict.fromkeys((PAIR_RISK, REGIMEN_MEAN), (0, 1)),
    **dict.fromkeys((AVERAGE, AVERAGE_EVERYONE, SUBGROUP), (-1, 1)),
    **dict.fromkeys((STUDY_EFFECT, REGIMEN_DIFFERENCE), (-1, 1)),
    **dict.fromkeys((MODIFIER, WITHIN_STUDY, INTERACTION), (-2, 2)),
}
DECIMALS = 9  # a null is then exactly zero


@lru_cache(maxsize=1)
def truth_of(scenario: str) -> Truth:
    return Truth(SCENARIOS[scenario].population.reference())


def judge(rows: pd.DataFrame, cohort: Cohort, scenario: str) -> pd.DataFrame:
    """Add `truth`, for each row's own target; `paper_truth`; `planted`; and `impossible`."""
    keys: list[Key] = list(zip(rows["quantity"], rows["subject"], rows["term"], strict=True))
    values = {}
    targets: set[Target] = {"everyone", *rows["target"]}
    for target in targets:
        known = dict(_true_values(rows, cohort, truth_of(scenario), target))
        values[target] = np.round([known.get(key, np.nan) for key in keys], DECIMALS)
    low, high = np.array([POSSIBLE.get(quantity, (-np.inf, np.inf)) for quantity, _, _ in keys]).T
    outside = (rows["ci_low"] < low) | (rows["ci_high"] > high)
    own = np.array([values[target][position] for position, target in enumerate(rows["target"])])
    return rows.assign(
        # Where no study offers the choice there is no overlap, and an estimate must still be judged.
        truth=np.where(np.isnan(own), values["everyone"], own),
        paper_truth=values["everyone"],
        planted=[key[1:] in SCENARIOS[scenario].planted for key in keys],
        impossible=outside & (not cohort.continuous_outcome),
    )


def _true_values(
    rows: pd.DataFrame, cohort: Cohort, truth: Truth, target: Target
) -> Iterator[tuple[Key, float]]:
    estimated = rows[rows["estimate"].notna()]
    # With few studies a risk describes those studies only, and the population's is not its true value.
    risks_known = not has_few_studies(cohort)
    terms: dict[tuple[str, str], list[str]] = {}
    for quantity, subject, term in estimated[KEYS].to_numpy():
        key = quantity, subject, term
        if quantity in (AVERAGE, AVERAGE_EVERYONE):
            yield key, truth.average(target, subject)
        elif quantity in (MODIFIER, WITHIN_STUDY):
            terms.setdefault((quantity, subject), []).append(term)
        elif quantity == SUBGROUP:
            yield key, truth.subgroup(target, subject, *term.split("=", 1))
        elif quantity == INTERACTION or (quantity == PAIR_RISK and risks_known):
            yield key, truth.pair(target, *subject.split("+"))[term]

    units = {one.name: np.nanstd(one.values, ddof=1) for one in cohort.covariates if one.kind == "continuous"}
    for (quantity, drug), names in terms.items():
        slopes = truth.coefficients("overlap" if quantity == WITHIN_STUDY else target, drug, names)
        yield from (((quantity, drug, term), slope * units.get(term, 1.0)) for term, slope in slopes.items())

    ranked = set(rows.loc[rows["estimable"] & (rows["quantity"] == RANK), "subject"])
    for regimens in _connected(rows):
        means = pd.Series(truth.regimen_means(target, regimens))
        ranks = means[means.index.isin(ranked)].round(DECIMALS).rank(ascending=False)
        for name in regimens:
            yield (REGIMEN_MEAN, name, ""), means[name] if risks_known else np.nan
            yield (RANK, name, ""), ranks.get(name, np.nan)
            for other in regimens:
                yield (REGIMEN_DIFFERENCE, name, other), means[name] - means[other]


def _connected(rows: pd.DataFrame) -> Sequence[list[str]]:
    """The groups of regimens that the estimable differences join."""
    groups = [{name} for name in rows.loc[rows["quantity"] == REGIMEN_MEAN, "subject"]]
    differences = rows[rows["estimable"] & (rows["quantity"] == REGIMEN_DIFFERENCE)]
    for pair in differences[["subject", "term"]].to_numpy():
        joined = set().union(*(group for group in groups if not group.isdisjoint(pair)))
        groups = [joined, *(group for group in groups if group.isdisjoint(joined))]
    return [sorted(group) for group in groups]
