"""Summaries of judged estimates. Monte Carlo errors come from resampling whole cohorts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ipd_tmle.arrays import Floats, generator
from validation.estimates import AVERAGE, AVERAGE_EVERYONE, MODIFIER, RANK, REGIMEN_DIFFERENCE

RESAMPLES = 400


@dataclass(frozen=True)
class Figure:
    """A statistic of the cohorts as drawn, then of each resample. Figures of the same cohorts are paired."""

    values: Floats

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def mc_error(self) -> float:
        return float(pd.Series(self.values[1:]).std())

    def __truediv__(self, other: "Figure") -> "Figure":
        return Figure(self.values / other.values)


class Cohorts:
    """The cohorts of one run. Every series that it summarises is indexed by the cohort's number."""

    def __init__(self, numbers: Iterable[object]) -> None:
        self.numbers = pd.Index(list(numbers)).unique()
        count = len(self.numbers)
        resamples = generator(0, "resamples").multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self.weights = np.vstack([np.ones(count), resamples if count > 1 else np.empty((0, 1))])

    def mean(self, values: pd.Series) -> Figure:
        """Over the rows that have a value."""
        by_cohort = values.astype(float).groupby(level=0).agg(["sum", "count"])
        totals = self.weights @ by_cohort.reindex(self.numbers, fill_value=0).to_numpy(float)
        with np.errstate(invalid="ignore"):
            return Figure(totals[:, 0] / totals[:, 1])

    def root_mean_square(self, values: pd.Series) -> Figure:
        return Figure(np.sqrt(self.mean(values**2).values))

    def median(self, values: pd.Series) -> Figure:
        ordered = values.dropna().sort_values()
        numbers, cohort = ordered.to_numpy(), self.numbers.get_indexer(ordered.index)
        medians = np.full(len(self.weights), np.nan)
        for resample, weights in enumerate(self.weights if len(ordered) else ()):
            if (reached := weights[cohort].cumsum())[-1]:
                middle = [np.searchsorted(reached, reached[-1] / 2, side) for side in ("left", "right")]
                medians[resample] = numbers[middle].mean()
        return Figure(medians)

    def count(self, happened: pd.Series) -> pd.Series:
        """How often in each cohort, including those with no row."""
        return happened.groupby(level=0).sum().reindex(self.numbers, fill_value=0)


def scored(rows: pd.DataFrame) -> pd.DataFrame:
    """Index judged rows by cohort and add their errors, which are NaN unless the row is estimable."""
    rows = rows.set_index("cohort")
    truth = rows["truth"].where(rows["estimable"])
    return rows.assign(
        error=rows["estimate"] - truth,
        gap=truth - rows["paper_truth"],
        width=(rows["ci_high"] - rows["ci_low"]).where(rows["estimable"]),
        covered=(truth.between(rows["ci_low"], rows["ci_high"]) * 1.0).where(truth.notna()),
    )


def accuracy(rows: pd.DataFrame, cohorts: Cohorts) -> dict[str, Figure]:
    return {
        "estimable": cohorts.mean(rows["estimable"]),
        "bias": cohorts.mean(rows["error"]),
        "rmse": cohorts.root_mean_square(rows["error"]),
        "median_width": cohorts.median(rows["width"]),
        "coverage": cohorts.mean(rows["covered"]),
    }


def discoveries(rows: pd.DataFrame, cohorts: Cohorts) -> dict[str, Figure]:
    """Among the modifiers. A planted term is found only if its estimate has the right sign."""
    found = rows[(rows["quantity"] == MODIFIER) & rows["significant"] & rows["truth"].notna()]
    false = cohorts.count(~found["planted"])
    true = cohorts.count(found["planted"] & (found["estimate"] * found["truth"] > 0))
    return {
        "false_discovery_rate": cohorts.mean(false / cohorts.count(found["significant"]).clip(lower=1)),
        "any_false_discovery": cohorts.mean(false > 0),
        "false_discoveries": cohorts.mean(false),
        "true_discoveries": cohorts.mean(true),
    }


def false_alarms(rows: pd.DataFrame, cohorts: Cohorts) -> dict[str, Figure]:
    """Average effects are not adjusted for their number, so with several null drugs more runs have one."""
    figures = {}
    for quantity, suffix in ((AVERAGE, ""), (AVERAGE_EVERYONE, "_everyone")):
        null = rows[(rows["quantity"] == quantity) & rows["estimable"] & (rows["truth"] == 0)]
        if len(null):
            figures[f"null_drugs_significant{suffix}"] = cohorts.mean(null["covered"] == 0)
            figures[f"any_null_drug{suffix}"] = cohorts.mean(cohorts.count(null["covered"] == 0) > 0)
    if len(pairs := rows[rows["quantity"] == REGIMEN_DIFFERENCE]):
        wrong = pairs["significant"] & (pairs["truth"] * pairs["estimate"] <= 0)
        figures["false_difference"] = cohorts.mean(cohorts.count(wrong) > 0)
    if len(ranks := rows[rows["quantity"] == RANK]):
        figures["all_ranks_covered"] = cohorts.mean(cohorts.count(ranks["covered"] == 0) == 0)
    return figures


def as_columns(figures: dict[str, Figure]) -> dict[str, float]:
    """Each figure, followed by its Monte Carlo error."""
    columns: dict[str, float] = {}
    for name, figure in figures.items():
        columns |= {name: figure.value, f"{name}_mc_error": figure.mc_error}
    return columns
