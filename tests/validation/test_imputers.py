from dataclasses import replace

import pandas as pd
import pytest

from validation.imputers import SCENARIO, run_batch, summarise

SMALL = replace(SCENARIO, drugs=4, studies=10, size=0.3, fixed_sizes=True)


def test_batching_and_the_other_imputers_change_nothing():
    together = run_batch(range(2), ["published", "calibrated"], SMALL)
    alone = run_batch(range(1, 2), ["calibrated"], SMALL)
    expected = together[(together["replicate"] == 1) & (together["imputer"] != "published")]
    pd.testing.assert_frame_equal(alone, expected.reset_index(drop=True))
    assert alone["between_variance"].gt(0).tolist() == [False, True]


def test_bias_is_against_the_complete_data_and_coverage_against_the_truth():
    rows = pd.DataFrame(
        {"estimate": [-0.1, -0.2], "complete_estimate": [-0.11, -0.23], "ci_low": [-0.15, -0.25]}
    ).assign(
        imputer="forest", truth=-0.2, ci_high=0, std_error=0.1, between_variance=0.04, share_missing=0.25
    )
    summary = summarise(rows)["imputers"].iloc[0]
    names = ["bias", "bias_mc_error", "relative_bias", "coverage", "between_sd"]
    assert summary[names].tolist() == pytest.approx([0.02, 0.01, -0.1, 0.5, 0.2])
