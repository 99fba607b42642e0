"""Bias and coverage of within-study modifiers, subgroups, pairs and prediction intervals."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from ipd_tmle.arrays import generator
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.risk import drug_effect
from validation import scenarios
from validation.batches import SEED, analysed
from validation.estimates import INTERACTION, MODIFIER, PAIR_RISK, SUBGROUP, WITHIN_STUDY
from validation.metrics import Cohorts, as_columns, scored
from validation.populations.real_shape import RealShape

REPLICATES = 200
HIV_SCENARIOS = ("study-hiv", "patient-hiv")
SCENARIOS = (*HIV_SCENARIOS, "interactions", "interactions-missing")
DRUGS = ["EMB", "CS"]
PLANTED_SUBGROUPS = {("EMB", "cavity"), ("EMB", "resistance"), ("CS", "male")}
PREDICTION = "prediction interval"


def run_batch(replicates: range, names: Collection[str] = SCENARIOS) -> pd.DataFrame:
    parts = []
    for rows, tables in analysed(replicates, names, ["modification", "further"], analyse=DRUGS):
        scenario, number = rows["scenario"].iloc[0], int(rows["cohort"].iloc[0])
        parts += [rows, *_new_studies(tables["heterogeneity"], scenario, number)]
    return pd.concat(parts, ignore_index=True)


def _new_studies(heterogeneity: pd.DataFrame, scenario: str, number: int) -> Iterator[pd.DataFrame]:
    """Each prediction interval, beside the drug's true effect in each study of another cohort."""
    population = scenarios.SCENARIOS[scenario].population
    assert isinstance(population, RealShape)
    new = draw_cohort(population.scenario, generator(SEED, "new studies", scenario, number))
    for row in heterogeneity.query("status == 'ok'").to_dict("records"):
        effect = drug_effect(new.patients, new.cohort.taken, population.scenario, row["drug"])
        effect += new.random_effects[:, new.cohort.drugs.index(row["drug"])]
        yield pd.DataFrame({"truth": np.bincount(new.cohort.study, effect) / new.cohort.study_sizes}).assign(
            quantity=PREDICTION,
            subject=row["drug"],
            term="",
            ci_low=row["prediction_low"],
            ci_high=row["prediction_high"],
            estimable=True,
            significant=False,
            planted=False,
            impossible=False,
            scenario=scenario,
            cohort=number,
        )


def _groups(scenario: str, rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    kinds = dict(iter(rows.groupby("quantity")))
    if scenario in HIV_SCENARIOS:
        for quantity, label in ((MODIFIER, "coefficient"), (WITHIN_STUDY, "within-study coefficient")):
            yield label, kinds[quantity].query("subject == 'EMB' and term == 'hiv'")
        return
    yield "every subgroup", kinds[SUBGROUP]
    for (drug, subgroup), group in kinds[SUBGROUP].groupby(["subject", "term"], sort=False):
        if (drug, str(subgroup).partition("=")[0]) in PLANTED_SUBGROUPS:
            yield f"{drug}, {subgroup}", group
    yield "the pairs' four risks", kinds[PAIR_RISK]
    for pair, group in kinds[INTERACTION].groupby("subject", sort=False):
        yield str(pair).replace("+", " x "), group
    yield PREDICTION, rows[rows["quantity"] == PREDICTION]


def summarise(draws: pd.DataFrame) -> dict[str, pd.DataFrame]:
    summary = []
    for scenario, judged in draws.groupby("scenario", sort=False):
        for label, group in _groups(str(scenario), scored(judged)):
            if len(rows := group.dropna(subset="covered")):
                cohorts = Cohorts(rows.index)
                figures = {
                    "bias": cohorts.mean(rows["error"]),
                    "coverage": cohorts.mean(rows["covered"]),
                    "rejects_zero": cohorts.mean((rows["ci_low"] > 0) | (rows["ci_high"] < 0)),
                }
                labels = {"scenario": scenario, "quantity": label, "cohorts": len(cohorts.numbers)}
                summary.append(labels | {"truth": rows["truth"].mean()} | as_columns(figures))
    return {"further_study": pd.DataFrame(summary)}
