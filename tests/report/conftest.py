"""Small analyses to report on. Each is run once, by the real pipeline functions."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ipd_tmle import analyse
from ipd_tmle.analysis import analyse_cohort
from ipd_tmle.config.load import parse_settings
from ipd_tmle.config.settings import Settings
from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.files import table_files
from ipd_tmle.imputation.draw import impute
from ipd_tmle.intake.build import from_table
from ipd_tmle.regimens.grid import estimate_grid
from ipd_tmle.regimens.grid_tables import method_tables
from ipd_tmle.regimens.options import grid_options
from ipd_tmle.report.files import report_files
from ipd_tmle.sensitivity.table import Analysed, sensitivity_tables
from ipd_tmle.sensitivity.variants import variants
from ipd_tmle.simulation import own_data
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.export import as_settings, as_table
from ipd_tmle.simulation.scenario import Modifier, Scenario

QUICK = {"learners": ["ridge"], "imputations": 2}
PROVENANCE = {"inputs": [{"path": "data/<b>.csv", "sha256": "0f" * 32}], "versions": {"ipd-tmle": "9.9"}}


@dataclass
class Case:
    patients: pd.DataFrame
    settings: Settings
    tables: dict
    scratch: Path

    @cached_property
    def folder(self):
        """All that may be shared: the report, and the CSVs as the workflow writes them."""
        files = report_files(self.tables, self.settings, PROVENANCE)
        for name, content in (
            files | table_files(with_sizes(self.tables), self.settings.small_count)
        ).items():
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (self.scratch / name).write_bytes(content)
        return self.scratch


@pytest.fixture(scope="session")
def simulate():
    def draw(config=None, **scenario):
        cohort = draw_cohort(Scenario(**scenario), np.random.default_rng(0)).cohort
        return as_table(cohort), as_settings(cohort, **QUICK) | (config or {})

    return draw


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    def analysed(patients, config):
        tables = analyse(patients, config).tables
        return Case(patients, parse_settings(config), dict(tables), tmp_path_factory.mktemp("report"))

    return analysed


@pytest.fixture(scope="session")
def awkward(simulate, run):
    """Every optional table, hostile and non-Latin names, studies of one and of three, and a rare drug."""
    planted = (Modifier("EMB", "male", 0.3),)
    patients, config = simulate(studies=10, size=1.0, drugs=3, modifiers=planted, missing="both")
    rng = np.random.default_rng(0)
    patients = patients.rename(columns={"EMB": "=1+1", "CS": "Am/Km", "OFX": "贝达喹啉"})
    studies = patients["study"].unique()
    patients["study"] = patients["study"].replace(
        {studies[0]: "<script>alert(1)</script>", studies[1]: "Томск $x^$"}
    )
    patients.loc[:0, "study"], patients.loc[1:3, "study"] = "Alone", "Trio"
    patients.loc[[0], ["=1+1", "Am/Km"]] = 1
    patients.loc[[50, 400], "success"] = np.nan
    patients["rare"] = patients.index.isin([100, 300, 500]).astype(int)
    patients["id"] = [f"PT{number:06d}" for number in range(len(patients))]
    patients["weight"] = rng.uniform(40, 90, len(patients))
    patients.loc[[7, 700, 900], "weight"] = np.nan
    drugs = {"=1+1": {"resistance": "res_EMB"}, "Am/Km": {}, "贝达喹啉": {}, "rare": {"label": "<i>Rare</i>"}}
    covariates = {name: {} for name in ("weight", "male", "cavity")}
    config |= {"drugs": drugs, "covariates": covariates, "patient_id": "id", "pairs": [["=1+1", "Am/Km"]]}
    case = run(patients, config | {"regimens": {"top": 5}})
    case.tables |= _optional_tables(from_table(patients, case.settings).cohort, case.settings)
    case.tables["truth"] = pd.DataFrame({"drug": "=1+1", "term": ["male", "average"], "truth": [0.3, 0.0]})
    return case


@pytest.fixture(scope="session")
def trial(simulate):
    """Cycloserine helps men and harms women, ofloxacin helps the old, and some users of PAS are lost."""
    patients, config = simulate(studies=12, size=1.2, drugs=4)
    patients, rng = patients.rename(columns={"EMB": "PAS", "KMA": "CIP"}), np.random.default_rng(1)
    risk = patients.eval("0.45 + CS * (0.2 - 0.4 * male) - OFX * (age - 38) / 80")
    died, may_be_lost = rng.random(len(patients)) < risk, rng.random(len(patients)) < 0.5 * patients["PAS"]
    patients["ending"] = np.select([died & may_be_lost, died], ["lost", "died"], "cured")
    patients["gain"] = rng.normal(3 + patients["CIP"], 3)
    drugs = {
        "PAS": "Para-aminosalicylic acid",
        "OFX": "Ofloxacin",
        "CS": "Cycloserine",
        "CIP": "Ciprofloxacin",
    }
    covariates = {
        "age": "Age (years)",
        "male": "Male",
        "afb": "Smear positive",
        "past_tb": "Past tuberculosis",
    }
    arms = {"OFX": {"with": ["OFX"], "without": ["CIP"]}, "CIP": {"with": ["CIP"], "without": ["OFX"]}}
    return patients, config | {
        "drugs": {name: {"label": label} for name, label in drugs.items()},
        "covariates": {name: {"label": label} for name, label in covariates.items()},
        "other_outcomes": {"gain": {"column": "gain", "type": "continuous", "label": "Weight gain"}},
        "comparisons": {"quinolones": {"label": "Which quinolone", "arms": arms}},
        "include": {"age": {"max": 60}},
        "regimens": {"top": 5},
    }


@pytest.fixture(scope="session")
def survival(trial, run):
    coding = {"label": "Survival", "success": ["cured"], "failure": ["died"]}
    return run(trial[0], trial[1] | {"outcome": {"column": "ending", "missing": ["lost"], **coding}})


@pytest.fixture(scope="session")
def death(trial, run):
    coding = {"label": "Death", "event": ["died"], "no_event": ["cured"], "better": "lower"}
    return run(trial[0], trial[1] | {"outcome": {"column": "ending", "missing": ["lost"], **coding}})


def _optional_tables(cohort, settings):
    analyses = []
    for variant in variants(cohort, settings):
        if variant.name in ("main", "aiptw", "complete_cases"):
            kept = cohort if variant.patients is None else cohort.rows(variant.patients)
            pooled = analyse_cohort(kept, variant.settings, ["modification"]).tables
            added = ["p_adjusted", "significant"]  # as each variant's own adjustment will add them
            pooled = {name: table.drop(columns=added, errors="ignore") for name, table in pooled.items()}
            analyses.append(Analysed(variant.name, variant.description, kept, pooled))
    analyses.append(Analysed("impossible", "An analysis that could not run", cohort, "No patient is left."))
    grid = replace(grid_options(settings), scores=("softmax",))
    completed = cohort.completed(impute(cohort, settings.imputation_options(), 0).draws)
    return (
        sensitivity_tables(analyses, settings.false_discovery_rate)
        | own_data.summarise(own_data.run_batch(range(3), cohort, own_data.RedrawOptions.of(settings)))
        | method_tables(cohort, [estimate_grid(completed, grid)], grid)
    )
