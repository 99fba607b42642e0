"""Where things are in a results folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

# The cache has a shelf for each version of the cohort, named by its hash, and these two.
INTAKE_SHELF = "intake"
SIMULATION_SHELF = "simulations"

REPORT = "report.html"
PROVENANCE = "provenance.json"
WORKBOOK = "tables/results.xlsx"

# The tables that each part of the results writes.
TABLES = {
    "modification": ("effect_modification", "average_effects"),
    "regimens": (
        *("regimens", "regimen_differences", "regimen_ranking", "regimen_balance", "regimen_characteristics"),
    ),
    "regimen_methods": ("regimen_methods", "regimen_method_ranking", "regimen_scores"),
    "sensitivity": ("sensitivity", "sensitivity_fallbacks"),
    "calibration": ("calibration_summary", "calibration_by_drug"),
    "simulations": (
        *("liu_simulation", "calibration_study", "calibration_study_by_drug", "further_study"),
        *("regimen_four_drugs", "regimen_eight_drugs", "regimen_coverage", "regimen_rank_coverage"),
        "regimen_score_comparison",
    ),
    "report": (
        *("flow", "exclusions", "integrity", "missing_outcomes", "missingness", "availability", "drug_use"),
        *("characteristics", "characteristics_by_drug", "characteristics_by_study", "co_prescription"),
        *("imputation_trace", "imputation_comparison", "propensity_summary", "propensity_overlap", "balance"),
        *("learner_weights", "leave_one_out", "fallbacks", "detectable_effects", "within_study"),
        *("subgroup_effects", "study_effects", "heterogeneity", "pair_effects", "truth"),
    ),
}
FIGURES = re.compile(
    r"figures/((modifiers|subgroups|studies|weighting)-\d\d+-[A-Za-z0-9-]+|liu_\w+_random_effects"
    r"|patient-flow|average-effects|modifiers-found|heat-map|within-study|pairs|regimens|regimen-methods"
    r"|propensity-scores|leave-one-out|imputation-traces|imputed-values|sensitivity|calibration)\.(svg|png)"
)


def table_file(name: str) -> str:
    return f"tables/{name}.csv"


@dataclass(frozen=True)
class Layout:
    root: Path

    @property
    def private(self) -> Path:
        return self.root / "private"

    @property
    def cache(self) -> Path:
        return self.private / "cache"

    @property
    def logs(self) -> Path:
        return self.private / "logs"

    @property
    def published(self) -> Path:
        """A record, for each part of the results, of the files that it put in the folder."""
        return self.private / "published"

    @property
    def outdated(self) -> Path:
        return self.private / "outdated"

    def shared_files(self) -> list[str]:
        """Whatever is in the folder under a name that the workflow writes to."""
        tables = [table_file(name) for names in TABLES.values() for name in names]
        figures = [f"figures/{path.name}" for path in sorted(self.root.glob("figures/*"))]
        names = [REPORT, PROVENANCE, WORKBOOK, *tables, *filter(FIGURES.fullmatch, figures)]
        return [name for name in names if os.path.lexists(self.root / name)]

    def result(self, shelf: str, stage: str, job: str) -> Path:
        return self.cache / shelf / stage / f"{job}.pickle"

    def log(self, shelf: str, stage: str, job: str) -> Path:
        return self.logs / shelf / stage / f"{job}.log"
