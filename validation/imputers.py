"""How each imputer treats a modifier with a quarter of its values missing.

Every imputer is followed by the same, default, estimator. Each estimate is paired with the one from the same
patients before their values were lost, which removes most of the noise from the bias.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from ipd_tmle.answers.estimate import estimate
from ipd_tmle.answers.pool import pool
from ipd_tmle.arrays import generator
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.load import parse_settings
from ipd_tmle.config.options import Imputer, Method
from ipd_tmle.config.settings import Settings
from ipd_tmle.estimation.outcome import fit_outcomes
from ipd_tmle.estimation.propensity import fit_propensity
from ipd_tmle.imputation.draw import imputed_sets
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.export import as_settings
from ipd_tmle.simulation.scenario import PLANTED, Missing, Scenario

MODIFIER = next(modifier for modifier in PLANTED if modifier.term == "cavity")
SCENARIO = Scenario(modifiers=PLANTED, main_effects=True, effect_sd=0.03, missing="both")
IMPUTATIONS = 5
IMPUTERS: dict[str, tuple[Method, Imputer]] = {
    "calibrated": ("calibrated", "chained"),
    "published": ("published", "chained"),
    "forest": ("calibrated", "forest"),
}


def run_batch(
    replicates: range, imputers: Sequence[str] = ("calibrated", "published"), scenario: Scenario = SCENARIO
) -> pd.DataFrame:
    """One row for each replicate and imputer; the imputer `complete` is the data with nothing lost."""
    return pd.DataFrame([row for number in replicates for row in _replicate(number, imputers, scenario)])


def summarise(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Bias is measured against the complete data's estimate, and coverage against the truth."""
    rows = rows.dropna(subset=["estimate", "complete_estimate"])
    summary = (
        rows.assign(
            shift=rows["estimate"] - rows["complete_estimate"],
            error=rows["estimate"] - rows["truth"],
            covered=rows["truth"].between(rows["ci_low"], rows["ci_high"]),
        )
        .groupby("imputer", sort=False)
        .agg(
            cohorts=("shift", "size"),
            share_missing=("share_missing", "mean"),
            truth=("truth", "mean"),
            bias=("shift", "mean"),
            bias_mc_error=("shift", "sem"),
            shift_sd=("shift", "std"),
            between_sd=("between_variance", lambda variances: np.sqrt(variances.mean())),
            error_sd=("error", "std"),
            std_error=("std_error", "mean"),
            coverage=("covered", "mean"),
        )
    )
    summary["coverage_mc_error"] = np.sqrt(
        summary["coverage"] * (1 - summary["coverage"]) / summary["cohorts"]
    )
    summary["relative_bias"] = summary["bias"] / summary["truth"]
    return {"imputers": summary.reset_index()}


def _replicate(number: int, imputers: Sequence[str], scenario: Scenario) -> list[dict[str, Any]]:
    simulated = draw_cohort(scenario, generator(number, "imputers"))
    cohort = simulated.cohort
    settings = parse_settings(as_settings(cohort, seed=number))
    rows = {"complete": _estimate(simulated.complete, [simulated.complete], settings)}
    for name in imputers:
        method, imputer = IMPUTERS[name]
        options = replace(settings.imputation_options(), method=method, imputer=imputer)
        sets = imputed_sets(cohort, options, IMPUTATIONS)
        rows[name] = _estimate(cohort, sets, settings)
    shared = {
        "replicate": number,
        # The effect is linear in the modifier, so its coefficient is the same whatever else is in the model.
        "truth": MODIFIER.size,
        "complete_estimate": rows["complete"]["estimate"],
        "share_missing": next(v.missing.mean() for v in cohort.covariates if v.name == MODIFIER.term),
    }
    return [{"imputer": name} | shared | row for name, row in rows.items()]


def _estimate(cohort: Cohort, sets: Sequence[Cohort], settings: Settings) -> dict[str, float]:
    """`analyse` would tie the imputer to `method`, so the sets are passed in one by one."""
    question, answers = settings.question(MODIFIER.drug), []
    options = settings.estimate_options(question)
    for one in sets:
        outcome = fit_outcomes(one, [question], settings.outcome_learners)[question.name]
        answers.append(
            estimate("modification", one, question, fit_propensity(one, question), outcome, options)
        )
    table = pool("modification", cohort, {question: answers})["effect_modification"]
    row = table[table["term"] == MODIFIER.term].iloc[0]
    columns = ("estimate", "std_error", "ci_low", "ci_high")
    return {name: row[name] for name in columns} | {"between_variance": row["mc_error"] ** 2 * len(sets)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--imputers", nargs="+", choices=IMPUTERS, default=["calibrated", "published"])
    parser.add_argument("--missing", choices=get_args(Missing)[1:], default=SCENARIO.missing)
    parser.add_argument("--continuous", action="store_true")
    arguments = parser.parse_args()
    scenario = replace(SCENARIO, missing=arguments.missing, continuous=arguments.continuous)
    rows = run_batch(range(arguments.cohorts), arguments.imputers, scenario)
    print(summarise(rows)["imputers"].round(4).to_string(index=False))


if __name__ == "__main__":
    main()
