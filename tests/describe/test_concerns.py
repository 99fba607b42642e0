import pandas as pd
import pytest

from ipd_tmle.describe.concerns import concerns

ESTIMATE = {"drug": "a", "estimate": 0.1, "std_error": 0.02, "ci_low": 0.05, "ci_high": 0.15, "df": 20}
ESTIMATE |= {"p_value": 0.001, "influential_shift": -0.01, "mc_error": 0.001, "status": "ok"}
HEALTHY = {
    "average_effects": ESTIMATE,
    "effect_modification": ESTIMATE | {"term": "hiv", "significant": True},
    "propensity_summary": {"drug": "a", "share_truncated": 0.01, "mean": 0.31, "share_treated": 0.3}
    | {"effective_treated": 400, "effective_untreated": 900},
    "balance": {"drug": "a", "variable": "age", "before": 0.9, "after": 0.05},
    "within_study": {"drug": "a", "term": "intercept", "estimate": 0.08, "difference_p_value": 0.03},
    "subgroup_effects": {"drug": "a", "estimate": 0.1, "warning": ""},
    "characteristics": {"role": "covariate", "variable": "hiv", "level": "(missing)", "percent": 10},
    "imputation_comparison": {"variable": "hiv", "studies_wholly_missing": 0},
    "regimens": {"regimen": "a", "status": "ok", "share_unavailable": 0.2},
    "regimen_balance": {"regimen": "a", "variable": "age", "after": 0.1},
}


def checks(table="balance", method="published", target="everyone", **changes):
    rows = HEALTHY | {table: HEALTHY[table] | changes}
    tables = {name: pd.DataFrame([row]) for name, row in rows.items()}
    return [concern.check for concern in concerns(tables, method, target)]


def test_a_healthy_analysis_raises_none():
    assert checks() == []


@pytest.mark.parametrize(
    ("table", "change", "check"),
    [
        ("propensity_summary", {"share_truncated": 0.2}, "truncated"),
        ("propensity_summary", {"effective_untreated": 12}, "effective_size"),
        ("propensity_summary", {"effective_treated": "<5"}, "effective_size"),
        ("propensity_summary", {"mean": 0.15}, "miscalibrated"),
        ("within_study", {"difference_p_value": 0.001}, "confounded_by_study"),
        ("balance", {"after": -0.4}, "imbalance"),
        ("average_effects", {"df": 2.5}, "few_degrees"),
        ("effect_modification", {"influential_shift": -0.07}, "one_study"),
        ("effect_modification", {"mc_error": 0.01}, "imputation_noise"),
        ("subgroup_effects", {"warning": "despite resistance"}, "benefit_despite_resistance"),
        ("characteristics", {"percent": 45}, "much_missing"),
        ("imputation_comparison", {"studies_wholly_missing": 2}, "wholly_missing"),
        ("regimens", {"share_unavailable": 0.7}, "regimen_unavailable"),
        ("regimen_balance", {"after": -0.6}, "regimen_imbalance"),
    ],
)
def test_each_fault_raises_its_own_concern(table, change, check):
    assert checks(table, **change) == [check]


def test_a_study_whose_removal_strengthens_a_finding_is_no_concern():
    assert checks("effect_modification", influential_shift=0.07) == []


def test_a_concern_is_raised_only_where_the_method_can_have_it():
    assert checks("propensity_summary", "calibrated", mean=0.15) == []
    assert checks("regimens", "calibrated", "overlap", share_unavailable=0.7) == []
    assert checks("regimens", "calibrated", "everyone", share_unavailable=0.7) == ["regimen_unavailable"]
