"""Every table that may be shared: the columns that name a row, and the role of each other column.

Publishing, the workbook and `compare` all read this. A table or a column that is not here is not published.
To add one, give it a line with one of the roles that `roles` lists.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ipd_tmle.disclosure.roles import (
    Count,
    CrudeWhere,
    Difference,
    Estimate,
    Label,
    Mean,
    Private,
    Probability,
    Risk,
    Role,
    Rounded,
    Share,
    StandardDeviation,
    Text,
)


@dataclass(frozen=True)
class Table:
    keys: list[str]  # the columns that name a row; they are labels unless `columns` says otherwise
    columns: Mapping[str, Role] = field(default_factory=dict)
    rows_rest_on: str | None = None  # a row is left out where this count is small
    rows_add_up: bool = False  # so the next smallest is left out too, or the rest would give that row back
    events: tuple[str, ...] = ()  # a row's estimates are withheld where one of these counts is small
    main_result: bool = False  # it comes first in the workbook, and `compare` follows its estimates
    simulated: bool = False  # it describes no real patient, so every column is shown

    @property
    def roles(self) -> dict[str, Role]:
        return dict.fromkeys(self.keys, Label()) | dict(self.columns)

    @property
    def reads(self) -> set[str]:
        """The columns that its protection needs."""
        roles = self.columns.values()
        names = (self.rows_rest_on, *self.events, *(name for role in roles for name in role.reads))
        return {name for name in names if name}


def _all(role: Role, *columns: str) -> dict[str, Role]:
    return dict.fromkeys(columns, role)


def _unadjusted(table: pd.DataFrame) -> pd.Series:
    return table["estimator"].astype(str).str.contains("unadjusted")


STATUS = {"status": Label(), "note": Text(), "population": Label()}
INTERVAL = _all(Estimate(), "estimate", "std_error", "df", "ci_low", "ci_high")
TEST = _all(Estimate(), "p_value", "p_adjusted") | {"significant": Label()}
EFFECT = {
    **INTERVAL,
    **TEST,
    **_all(Estimate(), "fmi", "mc_error", "std_error_published", "std_error_unclustered"),
    # How a tiny study moves an estimate shows what happened to its patients.
    "influential_study": Label(rests_on=("influential_patients",)),
    "influential_shift": Estimate(rests_on=("influential_patients",)),
    **STATUS,
}
RISKS = _all(Estimate(), "risk_treated", "risk_untreated")
IN_EACH_POPULATION = {
    f"{population}_{name}": Estimate()
    for population in ("overlap", "everyone")
    for name in ("estimate", "std_error", "ci_low", "ci_high")
}
CHARACTERISTICS = {
    **_all(Count(), "patients", "count"),
    "percent": Share(of="denominator", per=100, rests_on=("count",)),
    "mean": Mean(of="count", spread="spread"),
    "sd": StandardDeviation(of="count", spread="spread"),
    **_all(Private(), "denominator", "spread"),
}
BALANCE = {
    "before": Difference("arm_patients", "term_spread", rests_on=("term_patients", "arm_term_patients")),
    "after": Difference("arm_patients", "term_spread", rests_on=("term_patients",)),
}
FALLBACKS = {"message": Text(), "sets": Label()}
CALIBRATION = {"redraws": Label()} | {
    figure + suffix: Estimate()
    for figure in ("coverage", "average_coverage", "any_discovery", "false_discoveries")
    for suffix in ("", "_mc_error")
}
REGIMEN_NOTE = Text(statistics_rest_on="imbalance_patients")
GRID_RISK = CrudeWhere(rows=_unadjusted, crude=Mean(of="arm_patients", spread="outcome_spread"))

_DRUGS = {
    "average_effects": Table(
        ["drug"],
        {
            **RISKS,
            "crude_difference": Difference(of="arm_patients", spread="outcome_spread"),
            **EFFECT,
            **IN_EACH_POPULATION,
        },
        main_result=True,
    ),
    "effect_modification": Table(["drug", "term"], EFFECT, main_result=True),
    "within_study": Table(
        ["drug", "term"],
        {
            **EFFECT,
            **_all(Estimate(), "pooled_estimate", "difference", "difference_std_error", "difference_p_value"),
        },
        main_result=True,
    ),
    "pair_effects": Table(["first", "second", "quantity"], EFFECT, main_result=True),
    "subgroup_effects": Table(["drug", "variable", "level"], {**RISKS, **EFFECT, "warning": Text()}),
    "study_effects": Table(
        ["drug", "study"],
        {
            **_all(Risk(), "risk_treated", "risk_untreated"),
            **INTERVAL,
            **_all(Estimate(), "p_value", "fmi", "mc_error"),
            **STATUS,
        },
        rows_rest_on="study_patients",
        events=("study_arm_events",),
    ),
    "heterogeneity": Table(
        ["drug"],
        {
            "studies": Label(),
            **_all(Estimate(), "estimate", "between_study_sd", "prediction_low", "prediction_high"),
            **STATUS,
        },
    ),
    "detectable_effects": Table(["drug", "term"], {"level": Label(), "detectable": Estimate()}),
    "truth": Table(["drug", "term"], {"truth": Label()}),
}

_REGIMENS = {
    "regimens": Table(
        ["regimen"],
        {
            **_all(Count(), "patients", "effective_patients"),
            "studies": Label(rests_on=("patients", "smallest_study")),
            "observed": Mean(of="patients", spread="outcome_spread"),
            **INTERVAL,
            "fmi": Estimate(),
            **_all(Share(of="cohort_patients"), "share_unavailable", "share_truncated"),
            "largest_study_share": Share(of="patients"),
            "largest_imbalance": Difference("patients", "imbalance_spread", rests_on=("imbalance_patients",)),
            **STATUS,
            "note": REGIMEN_NOTE,
        },
        events=("regimen_events",),
        main_result=True,
    ),
    "regimen_differences": Table(
        ["first", "second"],
        {**INTERVAL, **TEST, **STATUS},
        events=("first_events", "second_events"),
    ),
    "regimen_ranking": Table(
        ["regimen"],
        {
            "estimate": Estimate(),
            **_all(Label(), "rank", "rank_low", "rank_high", "probability_best", "population"),
            "note": Text(),
        },
        events=("regimen_events",),
    ),
    "regimen_balance": Table(["regimen", "variable"], BALANCE),
    "regimen_characteristics": Table(
        ["regimen", "variable", "level"],
        {
            "patients": Count(),
            "share": Share(of="arm_patients", rests_on=("patients",)),
            "mean": Mean(of="patients", spread="variable_spread"),
            "sd": StandardDeviation(of="patients", spread="variable_spread"),
        },
    ),
    "regimen_methods": Table(
        ["score", "estimator", "truncation", "regimen"],
        {**INTERVAL, **_all(GRID_RISK, "estimate", "ci_low", "ci_high"), "interval": Label(), **STATUS},
        events=("regimen_events",),
    ),
    "regimen_method_ranking": Table(
        ["score", "estimator", "regimen"],
        {"rank": Label(), "estimate": GRID_RISK},
        events=("regimen_events",),
    ),
    "regimen_scores": Table(
        ["score", "regimen"],
        {
            **_all(Probability(digits=1), "minimum", "median", "maximum"),
            "effective_patients": Count(),
            "largest_imbalance": Rounded(digits=1, rests_on=("rarest_term_patients",)),
        },
    ),
}

_DATA = {
    "flow": Table(
        ["step"], {"patients_excluded": Count(shows_zero=True), "patients": Count(), "studies": Label()}
    ),
    "exclusions": Table(["step", "study"], {"study": Label(rests_on=("patients",)), "patients": Count()}),
    "missing_outcomes": Table(["kind", "name"], _all(Count(), "patients", "missing")),
    "missingness": Table(["study", "variable"], _all(Count(), "patients", "missing")),
    "integrity": Table(
        ["kind", "study", "drug", "variable"],
        {
            **_all(Label(rests_on=("named_study_patients",)), "study", "drug", "variable"),
            "patients": Count(),
            "message": Text(rests_on=("named_study_patients",)),
        },
    ),
    "characteristics": Table(["role", "variable", "level"], CHARACTERISTICS),
    "characteristics_by_study": Table(["study", "role", "variable", "level"], CHARACTERISTICS),
    "characteristics_by_drug": Table(["drug", "role", "variable", "level"], CHARACTERISTICS),
    "drug_use": Table(
        ["drug"],
        {
            **_all(Count(), "patients", "users"),
            "percent": Share(of="patients", per=100, rests_on=("users",)),
            # Less the studies that `availability` shows, it would say what a tiny study's patients took.
            "studies": Label(rests_on=("users", "smallest_study")),
            "smallest_study": Private(),
        },
    ),
    "availability": Table(
        ["study", "drug"],
        {
            "available": Label(rests_on=("patients", "all_users")),
            **_all(Count(), "patients", "users"),
            "percent": Share(of="patients", per=100, rests_on=("users",)),
            **_all(Private(), "all_users", "successes", "user_successes"),
        },
    ),
    "co_prescription": Table(
        ["first", "second"],
        {
            "patients": Count(),
            "percent_of_first": Share(of="users_of_first", per=100, rests_on=("patients",)),
            "users_of_first": Private(),
        },
    ),
}

_DIAGNOSTICS = {
    "leave_one_out": Table(
        ["drug", "term", "study"], {"estimate": Estimate()}, rows_rest_on="study_patients", rows_add_up=True
    ),
    "propensity_summary": Table(
        ["drug"],
        {
            **_all(Probability(digits=1), "minimum", "p01", "p99", "maximum"),
            **_all(Probability(digits=2), "p25", "median", "p75"),
            **_all(Share(of="analysed_patients"), "mean", "share_treated", "share_truncated"),
            "bound": Rounded(digits=2),  # by default it is a function of the number of patients
            **_all(Count(), "effective_treated", "effective_untreated"),
        },
    ),
    "propensity_overlap": Table(["drug", "arm", "bin_low"], {"bin_high": Label(), "patients": Count()}),
    "balance": Table(["drug", "variable"], BALANCE),
    "learner_weights": Table(
        ["drug", "arm", "learner"], {"weight": Estimate(), "cv_risk": Rounded(digits=3)}
    ),
    "fallbacks": Table(["drug", "stage", "message"], FALLBACKS),
    "imputation_trace": Table(
        ["variable", "imputation", "iteration"],
        {
            "mean": Difference(of="missing_patients", spread="variable_spread"),
            "sd": StandardDeviation(of="missing_patients", spread="variable_spread"),
        },
    ),
    "imputation_comparison": Table(
        ["variable", "level"],
        {
            "observed": Mean(of="observed_patients", spread="variable_spread"),
            "imputed": Mean(of="imputed_patients", spread="variable_spread"),
            **_all(Count(), "observed_patients", "imputed_patients"),
            "studies_wholly_missing": Label(),
        },
    ),
    "sensitivity": Table(
        ["variant", "drug", "term"],
        {
            **INTERVAL,
            **TEST,
            **_all(Label(), "description", "finding", "survives", "verdict"),
            **_all(Estimate(), "shift", "e_value", "e_value_ci"),
            **STATUS,
        },
    ),
    "sensitivity_fallbacks": Table(["variant", "drug", "stage", "message"], FALLBACKS),
    "calibration_summary": Table(["variance"], {**CALIBRATION, "note": Text()}),
    "calibration_by_drug": Table(["variance", "drug"], {**CALIBRATION, "effect_sd": Estimate()}),
}

_SIMULATIONS = {
    name: Table(keys, simulated=True)
    for name, keys in {
        "liu_simulation": ["method", "estimator", "random_effects", "scenario", "studies", "term"],
        "calibration_study": ["scenario", "rule"],
        "calibration_study_by_drug": ["drug"],
        "further_study": ["scenario", "quantity"],
        "regimen_four_drugs": ["score", "estimator", "patients", "regimen"],
        "regimen_eight_drugs": ["score", "estimator", "regimen", "share_dropped"],
        "regimen_coverage": ["scenario", "quantity"],
        "regimen_rank_coverage": ["scenario"],
    }.items()
}

TABLES: dict[str, Table] = _DRUGS | _REGIMENS | _DATA | _DIAGNOSTICS | _SIMULATIONS
MAIN_RESULTS = {name: table for name, table in TABLES.items() if table.main_result}
