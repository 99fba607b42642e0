"""From result tables to figures, on cases whose answers are known."""

import numpy as np
import pandas as pd
import pytest

from validation.estimates import estimates, target_of
from validation.judge import judge
from validation.markdown import report
from validation.metrics import Cohorts, accuracy, discoveries, false_alarms, scored
from validation.scenarios import draw


def table(columns, *rows):
    return pd.DataFrame(rows, columns=[*columns.split(), "estimate", "ci_low", "ci_high"])


def judged(tables, scenario, number=0):
    rows = judge(estimates(tables, "overlap"), draw(scenario, 1, number)[0], scenario)
    return rows.assign(cohort=number)


def test_averages_are_judged_beside_the_papers_target():
    """The true effects are 0 and 0.05."""
    first = table("drug", ("A", 0.03, 0.01, 0.05), ("B", 0.09, -1.2, 0.2))
    second = table("drug", ("A", -0.01, -0.06, 0.04), ("B", np.nan, np.nan, np.nan))
    beside = {"everyone_estimate": 0.0, "everyone_ci_low": -0.01, "everyone_ci_high": 0.01}
    parts = [
        judged({"average_effects": one.assign(**beside)}, "centres", k)
        for k, one in enumerate((first, second))
    ]
    rows, cohorts = scored(pd.concat(parts)), Cohorts([0, 1])
    figures = {
        name: one.value for name, one in accuracy(rows.query("quantity == 'average'"), cohorts).items()
    }
    assert figures == pytest.approx(
        {"estimable": 3 / 4, "bias": 0.02, "rmse": (26e-4 / 3) ** 0.5, "median_width": 0.1, "coverage": 2 / 3}
    )
    assert rows["impossible"].sum() == 1
    assert rows.query("target == 'everyone'")["covered"].tolist() == [1, 0, 1, 0]
    alarms = false_alarms(rows, cohorts)
    assert (alarms["any_null_drug"].value, alarms["any_null_drug_everyone"].value) == (0.5, 0)


def test_a_discovery_is_false_unless_planted_and_an_untested_row_is_not_estimable():
    modifiers = table(
        "drug term p_adjusted significant",
        ("EMB", "intercept", np.nan, False, 0.5, 0.4, 0.6),
        ("EMB", "CS", 0.01, True, 0.2, 0.1, 0.3),
        ("EMB", "hiv", 0.01, True, 0.2, 0.1, 0.3),
        ("EMB", "male", np.nan, False, 0.2, 0.1, 0.3),
        ("CS", "EMB", 0.01, True, 0.2, 0.1, 0.3),
        ("OFX", "age", 0.5, False, 0.1, -0.1, 0.3),
    )
    rows = scored(judged({"effect_modification": modifiers}, "ten-studies"))
    age = next(one.values for one in draw("ten-studies", 1, 0)[0].covariates if one.name == "age")
    assert rows["truth"].tolist() == pytest.approx([0.17, 0, 0, 0.17, 0.08 / 13 * age.std(ddof=1)])
    assert rows["estimable"].tolist() == [True, True, False, True, True]
    figures = discoveries(rows, Cohorts([0]))
    assert (figures["true_discoveries"].value, figures["false_discovery_rate"].value) == (2, 1 / 3)


def test_regimens_are_judged_within_the_groups_that_differences_connect():
    names = ["A+B", "A+C", "B+D"]
    tables = {
        "regimens": table("regimen", *((name, 0.6, 0.5, 0.7) for name in names)),
        "regimen_differences": table(
            "first second p_adjusted significant",
            ("A+C", "A+B", 0.01, True, 0.04, 0.02, 0.06),
            ("A+B", "B+D", np.nan, False, 0.15, 0.1, 0.2),
        ),
        "regimen_ranking": pd.DataFrame(
            {"regimen": names[:2], "rank": [2, 1], "rank_low": [2, 1], "rank_high": [2, 1]}
        ),
    }
    rows = scored(judged(tables, "income-apart"))
    means = rows.query("quantity == 'regimen mean'")["truth"]
    assert means.tolist() == pytest.approx([0.645, 0.595, 0.495], abs=0.01)
    difference = rows.query("quantity == 'regimen difference' and estimable").iloc[0]
    assert difference[["subject", "estimate", "ci_low", "truth"]].tolist() == ["A+B", -0.04, -0.06, 0.05]
    alarms = false_alarms(rows, Cohorts([0]))
    assert (alarms["false_difference"].value, alarms["all_ranks_covered"].value) == (1, 0)


def test_an_estimate_without_overlap_is_judged_against_everyones_effect():
    rows = judged({"average_effects": table("drug", ("A", 0.15, 0.1, 0.2))}, "income-apart")
    assert scored(rows)["error"].tolist() == [0.15]


def test_the_report_says_how_far_the_two_targets_lie_apart():
    rows = scored(judged({"average_effects": table("drug", ("EMB", 0.15, 0.1, 0.2))}, "interactions"))
    distance = abs(rows["truth"] - rows["paper_truth"]).item()
    assert distance > 0.001
    assert f"| average | {distance:.4f} | {distance:.4f} |" in report({"ours": rows}, ())


def test_monte_carlo_errors_take_the_cohort_as_the_unit():
    by_cohort = pd.Series(np.random.default_rng(0).normal(size=100))
    cohorts, repeated = Cohorts(range(100)), by_cohort.repeat(30)
    assert cohorts.mean(repeated).mc_error == pytest.approx(by_cohort.sem(), rel=0.15)
    assert cohorts.median(repeated).value == pytest.approx(by_cohort.median())
    paired = cohorts.root_mean_square(2 * repeated) / cohorts.root_mean_square(repeated)
    assert (paired.value, paired.mc_error) == pytest.approx((2, 0))


def test_the_target_follows_the_settings():
    assert target_of({}, {"population"}) == "overlap"
    for config, known in (
        ({}, ()),
        ({"population": "everyone"}, {"population"}),
        ({"method": "published"}, {"population"}),
    ):
        assert target_of(config, known) == "everyone"
