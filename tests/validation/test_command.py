"""`python -m validation.default`, and its peers."""

import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from ipd_tmle.errors import InputError
from ipd_tmle.simulation.export import as_table
from validation.default import PEERS, main
from validation.scenarios import draw


def test_least_squares_is_a_regression_with_study_intercepts_refitted_without_each_study():
    cohort, config = draw("trials-one-drug", 1, 0)
    patients = as_table(cohort)
    patients = patients.assign(age=(patients["age"] - patients["age"].mean()) / patients["age"].std())
    patients["male"] -= patients["male"].mean()

    def fit(rows):
        return smf.ols("success ~ study + A * (age + male)", rows).fit().params[["A", "A:age", "A:male"]]

    left_out = pd.DataFrame([fit(patients[patients["study"] != study]) for study in cohort.studies])
    std_error = np.sqrt(19 / 20 * ((left_out - left_out.mean()) ** 2).sum())
    rows = PEERS["least-squares"](cohort, config)
    np.testing.assert_allclose(rows["estimate"], fit(patients), atol=1e-8)
    np.testing.assert_allclose(rows["ci_high"] - rows["estimate"], 2.093024 * std_error, rtol=1e-5)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_lme4_is_near_least_squares_in_large_trials():
    cohort, config = draw("trials-one-drug", 1, 0)
    mixed, fixed = (PEERS[name](cohort, config) for name in ("lme4", "least-squares"))
    np.testing.assert_allclose(mixed["estimate"], fixed["estimate"], atol=0.005)


def test_a_run_is_stored_reused_and_extended(tmp_path, capsys):
    def run(*more):
        main(["trials-one-drug", "--folder", str(tmp_path), "--set", "learners=[ridge]", *more])
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.parquet")}

    with pytest.raises(InputError, match="holds no estimates"):
        run("--stored")
    first = run("--cohorts", "2", "--peers", "crude")
    extended = run("--cohorts", "3", "--peers", "crude")
    assert (len(first), len(extended)) == (4, 6)
    assert first.items() <= extended.items()
    assert len(run("--cohorts", "1", "--peers", "crude", "--set", "estimator=aiptw")) == 7
    capsys.readouterr()

    run("--cohorts", "2", "--peers", f"same={sys.executable}")
    beside = next(
        line for line in capsys.readouterr().out.splitlines() if line.startswith("| same | average |")
    )
    assert beside.endswith("| 1.00 (0.00) | 1.00 (0.00) |")
