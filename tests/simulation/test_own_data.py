from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ipd_tmle.arrays import generator
from ipd_tmle.config.load import parse_settings
from ipd_tmle.simulation import own_data
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.export import as_settings
from ipd_tmle.simulation.scenario import PLANTED, Scenario

SMALL = Scenario(studies=15, size=0.4, fixed_sizes=True, drugs=4, main_effects=True, modifiers=PLANTED)


def calibrate(cohort, replicates, **settings):
    options = own_data.RedrawOptions.of(parse_settings(as_settings(cohort, **settings)))
    return own_data.run_batch(replicates, cohort, options)


def cohort_of(**knobs):
    return draw_cohort(replace(SMALL, **knobs), generator(0, "own data")).cohort


def test_real_effects_are_gone_and_only_the_default_holds_its_level():
    tables = own_data.summarise(calibrate(cohort_of(effect_sd=0.05), range(60)))
    summary = tables["calibration_summary"].set_index("variance")
    ours, published = summary.loc["configured"], summary.loc["published"]
    assert ours["redraws"] == 60
    assert ours["coverage"] > 0.93 and ours["average_coverage"] > 0.9 and ours["any_discovery"] < 0.12
    assert published["coverage"] < 0.9 and published["any_discovery"] > 0.5
    assert "not confounding" in ours["note"]
    assert len(tables["calibration_by_drug"]) == 2 * 4


def test_it_exposes_a_configured_variance_that_ignores_studies():
    counts = calibrate(cohort_of(effect_sd=0.15), range(20), variance="unclustered")
    summary = own_data.summarise(counts)["calibration_summary"].set_index("variance")
    assert summary.loc["configured", "average_coverage"] < 0.8


@pytest.mark.parametrize("knobs", [{"missing": "both"}, {"continuous": True}, {"studies": 3}])
def test_batching_changes_nothing(knobs):
    cohort = cohort_of(**knobs)
    together = calibrate(cohort, range(2), analyse=["EMB"])
    apart = pd.concat(
        [calibrate(cohort, range(k, k + 1), analyse=["EMB"]) for k in range(2)], ignore_index=True
    )
    pd.testing.assert_frame_equal(together, apart)
    assert set(together["drug"]) == {"EMB"} and together["intervals"].sum() > 10


def test_drugs_that_are_not_estimable_are_left_out():
    cohort = cohort_of()
    cohort = replace(
        cohort,
        taken=cohort.taken & [False, True, True, True],
        available=cohort.available & [False, True, True, True],
    )
    assert set(calibrate(cohort, range(1))["drug"]) == {"CS", "OFX", "KMA"}
    tables = own_data.summarise(calibrate(cohort, range(1), analyse=["EMB"]))
    assert tables["calibration_summary"].empty and "coverage" in tables["calibration_by_drug"]


def test_a_term_that_is_not_tested_is_not_counted_as_a_miss():
    cohort = cohort_of()
    modifiers = ["age", cohort.study_covariates[0].name]
    counts = calibrate(cohort, range(1), analyse=["EMB"], modifiers=modifiers)
    assert counts.query("estimand == 'modifiers'")["intervals"].tolist() == [1, 1]


def test_summary_figures_from_known_counts():
    counts = pd.DataFrame(
        {"replicate": [0, 0, 1, 1], "estimand": ["modifiers", "average"] * 2, "intervals": [10, 1, 10, 1]}
        | {"covered": [10, 1, 6, 0], "discoveries": [0, 0, 3, 0]}
        | {"variance": "configured", "drug": "A", "effect_sd": 0.2}
    )
    row = own_data.summarise(counts)["calibration_summary"].iloc[0]
    names = ["coverage", "coverage_mc_error", "average_coverage", "any_discovery", "false_discoveries"]
    assert np.allclose(row[names].astype(float), [0.8, 0.2, 0.5, 0.5, 1.5])
