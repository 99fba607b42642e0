"""The data and config that each benchmark runs on."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ipd_tmle.arrays import generator
from ipd_tmle.config.load import read_config
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.example import EXAMPLE, example_tables
from ipd_tmle.simulation.export import as_settings, as_table

CONFIGS = Path(__file__).resolve().parents[1] / "config"

Input = tuple[pd.DataFrame, dict[str, Any]]


class Unavailable(Exception):
    """This machine lacks something that a case needs."""


def example(**overrides: Any) -> Input:
    return example_tables()[0], read_config(CONFIGS / "config.yaml") | {"truth": None} | overrides


def comparisons(of_each_kind: int) -> Input:
    """The example's three kinds of comparison. With one drug analysed, they are most of the work."""
    table, config = example()
    drugs, named = list(config["drugs"]), {}
    for k, (first, second, third) in enumerate(zip(drugs[:of_each_kind], drugs[1:], drugs[2:], strict=False)):
        group, enough = [first, second, third], 4 + k % 3
        arms = {
            "against": {
                first: {"with": [first], "without": [second]},
                second: {"with": [second], "without": [first]},
            },
            "any": {"any": {"with_any": group}, "none": {"without": group}},
            "effective": {
                "more": {"effective_drugs": {"min": enough + 1}},
                "enough": {"effective_drugs": enough},
                "fewer": {"effective_drugs": {"max": enough - 1}},
            },
        }
        named |= {f"{kind}_{k}": {"arms": one} for kind, one in arms.items()}
    return table, config | {"comparisons": named, "analyse": drugs[:1], "pairs": []}


def simulated(**changes: Any) -> Input:
    """The example's model and study sizes, from the generator that can vary them."""
    scenario = replace(replace(EXAMPLE, fixed_sizes=True, missing="both"), **changes)
    cohort = draw_cohort(scenario, generator(1, "benchmark")).cohort
    return as_table(cohort), as_settings(cohort)


def widest() -> Input:
    """Near the limits: 50,000 patients with no blanks, and 200 covariates that are all modifiers."""
    table, config = simulated(size=5.4, missing="none")
    names = [f"x{k}" for k in range(200 - len(config["covariates"]) - len(config["study_covariates"]))]
    noise = pd.DataFrame(generator(1, "noise").normal(size=(len(table), len(names))).round(2), columns=names)
    return table.join(noise), config | {"covariates": config["covariates"] | {name: {} for name in names}}


def stroke(study: str) -> Input:
    return _real("ist/ist.csv"), read_config(CONFIGS / "ist.yaml") | {"study": study}


def two_hospitals() -> Input:
    return _real("mdrtb_china/month6_stacked.csv"), {
        "study": "hospital",
        "outcome": {"column": "Results", "success": [2], "failure": [1]},
        "drugs": ["LZD", "BDQ"],
        "covariates": ["Age", "TreatmentH", "Cavity", "Smear"],
    }


def _real(name: str) -> pd.DataFrame:
    path = Path(os.environ.get("IPD_TMLE_REAL_DATA", ""), name)
    if not path.exists():
        raise Unavailable(f"{name} is not under IPD_TMLE_REAL_DATA")
    return pd.read_csv(path, dtype=str, keep_default_na=False)


INPUTS: dict[str, Callable[[], Input]] = {
    "example": example,
    "published": partial(example, method="published"),
    "simulated": simulated,
    "tenfold": partial(simulated, size=10),
    "many_studies": partial(simulated, studies=310),
    "three_comparisons": partial(comparisons, 1),
    "many_comparisons": partial(comparisons, 10),
    "forty_drugs": partial(simulated, drugs=40),
    "widest": widest,
    "continuous": partial(simulated, continuous=True),
    "tiny": partial(simulated, size=0.1, drugs=7),
    "by_country": partial(stroke, "COUNTRY"),
    "by_hospital": partial(stroke, "HOSPNUM"),
    "two_hospitals": two_hospitals,
}
