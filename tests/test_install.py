"""What `make run` installs, and what works on a system without OpenMP."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def pins(lock):
    return set(re.findall(r"^([\w-]+)==(\S+)", (ROOT / lock).read_text(), re.MULTILINE))


def names(requirements):
    return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}


def test_running_installs_no_test_tool_and_the_versions_that_are_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    locked = {name for name, _ in pins("requirements.lock")}
    assert names(project["dependencies"]) <= locked
    assert not names(project["optional-dependencies"]["test"]) & locked
    assert pins("requirements.lock") <= pins("requirements-test.lock")


@pytest.fixture
def without_openmp(tmp_path):
    """Run Python code where importing LightGBM fails as it does without the library."""
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    return lambda code: subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


def test_the_default_analysis_and_its_report_need_no_openmp(without_openmp):
    done = without_openmp("""
import numpy as np
import ipd_tmle.cli, ipd_tmle.report.files
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.export import as_settings, as_table
from ipd_tmle.simulation.scenario import Scenario
cohort = draw_cohort(Scenario(studies=6, size=0.3, drugs=2, missing="both"), np.random.default_rng(0)).cohort
print(*ipd_tmle.analyse(as_table(cohort), as_settings(cohort, imputations=2)).tables)
""")
    assert done.returncode == 0, done.stderr
    assert {"effect_modification", "regimens"} <= set(done.stdout.split())


@pytest.mark.parametrize("module", ["imputation.forest", "estimation.regimens.boosting"])
def test_what_needs_openmp_says_how_to_get_it(without_openmp, module):
    message = without_openmp(f"import ipd_tmle.{module}").stderr.splitlines()[-1]
    assert message.startswith("ipd_tmle.errors.InputError")
    assert "brew install libomp" in message
