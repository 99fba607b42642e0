"""Coverage, false discoveries and power at the real shape, by the default and the papers' variance."""

from collections.abc import Collection

import pandas as pd
from scipy import stats

from ipd_tmle.inference.multiplicity import adjust_p_values
from validation.batches import analysed
from validation.estimates import AVERAGE, MODIFIER
from validation.metrics import Cohorts, as_columns, discoveries, scored

REPLICATES = 200
MANY_STUDIES = (
    "no-effect",
    "no-effect-missing",
    "additive",
    "correlated-availability",
    "correlated-availability-missing",
    "availability-by-size",
    "varying-modification",
)
SCENARIOS = (*MANY_STUDIES, "ten-studies", "seven-studies", "five-studies")


def run_batch(replicates: range, scenarios: Collection[str] = SCENARIOS) -> pd.DataFrame:
    return pd.concat(
        (rows for rows, _ in analysed(replicates, scenarios, ["modification"])), ignore_index=True
    )


def summarise(draws: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """By scenario and variance rule; and, for the default rule with 31 studies, by drug."""
    by_scenario = [
        {"scenario": scenario, "rule": rule} | _summary(judged)
        for scenario, rows in draws.groupby("scenario", sort=False)
        for rule, judged in (("default", rows), ("published", _by_the_papers_variance(rows)))
    ]
    many = draws[draws["scenario"].isin(MANY_STUDIES)]
    many = many.assign(cohort=many.groupby(["scenario", "cohort"]).ngroup())
    by_drug = [{"drug": drug} | _summary(rows) for drug, rows in many.groupby("subject", sort=False)]
    return {
        "calibration_study": pd.DataFrame(by_scenario),
        "calibration_study_by_drug": pd.DataFrame(by_drug),
    }


def _by_the_papers_variance(rows: pd.DataFrame) -> pd.DataFrame:
    """The same estimates, with the clustered sandwich and normal quantiles."""
    estimate, std_error = rows["estimate"], rows["std_error_published"]
    tested = rows["estimable"] & (rows["quantity"] == MODIFIER)
    p_values = pd.Series(2 * stats.norm.sf((estimate / std_error).abs()), rows.index).where(tested)
    adjusted = p_values.groupby(rows["cohort"]).transform(lambda p: adjust_p_values(p.to_numpy()))
    margin = stats.norm.ppf(0.975) * std_error
    return rows.assign(ci_low=estimate - margin, ci_high=estimate + margin, significant=adjusted <= 0.05)


def _summary(judged: pd.DataFrame) -> dict[str, float]:
    rows = scored(judged)
    cohorts = Cohorts(rows.index)
    modifiers, averages = (rows[rows["quantity"] == quantity] for quantity in (MODIFIER, AVERAGE))
    figures = {
        "coverage": cohorts.mean(modifiers["covered"]),
        "average_coverage": cohorts.mean(averages["covered"]),
        **discoveries(rows, cohorts),
        "average_bias": cohorts.mean(averages["error"]),
        "rmse": cohorts.root_mean_square(modifiers["error"]),
        "average_rmse": cohorts.root_mean_square(averages["error"]),
    }
    return {"cohorts": len(cohorts.numbers)} | as_columns(figures)
