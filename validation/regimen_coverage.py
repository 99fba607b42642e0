"""Do the default comparison's intervals, tests and ranks hold on cohorts of the real shape?"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from validation.batches import analysed
from validation.estimates import RANK, REGIMEN_DIFFERENCE, REGIMEN_MEAN
from validation.metrics import Cohorts, accuracy, as_columns, false_alarms, scored

REPLICATES = 200
SCENARIOS = (
    "no-effect",
    "interactions",
    "interactions-missing",
    "availability-by-size",
    "curved",
    "very-different-studies",
    "continuous",
    "seven-studies",
    "five-studies",
    "three-studies",
)


def run_batch(replicates: range, scenarios: Collection[str] = SCENARIOS) -> pd.DataFrame:
    return pd.concat((rows for rows, _ in analysed(replicates, scenarios, ["regimens"])), ignore_index=True)


def summarise(draws: pd.DataFrame) -> dict[str, pd.DataFrame]:
    coverage, ranks = [], []
    for scenario, judged in draws.groupby("scenario", sort=False):
        rows = scored(judged)
        cohorts = Cohorts(rows.index)
        for quantity, label in ((REGIMEN_MEAN, "mean"), (REGIMEN_DIFFERENCE, "difference")):
            own = rows[rows["quantity"] == quantity]
            counts = {"cohorts": len(cohorts.numbers), "intervals": own["covered"].count()}
            coverage.append(
                {"scenario": scenario, "quantity": label} | counts | as_columns(accuracy(own, cohorts))
            )
        ranks.append({"scenario": scenario} | as_columns(false_alarms(rows, cohorts)) | _favourite(judged))
    return {"regimen_coverage": pd.DataFrame(coverage), "regimen_rank_coverage": pd.DataFrame(ranks)}


def _favourite(judged: pd.DataFrame) -> dict[str, float]:
    """The regimen with the greatest probability of being best: that probability, and how often it is best."""
    ranked = judged[judged["quantity"] == RANK].dropna(subset=["truth", "probability_best"])
    favourite = ranked.sort_values("probability_best").groupby("cohort").tail(1)
    distinct = (ranked.groupby("cohort")["truth"].nunique() > 1).any()
    return {
        "favourite_probability": favourite["probability_best"].mean(),
        "favourite_is_best": (favourite["truth"] < 2).mean() if distinct else np.nan,
    }
