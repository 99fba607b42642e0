import subprocess
import sys

import pytest

from ipd_tmle.stages.sources import RUNNER, reach, step_source


def behind(step):
    return reach({*RUNNER} | step_source(step)[1])


def test_imports_inside_functions_and_helpers_count_and_those_for_types_do_not():
    assert {"ipd_tmle.imputation.forest", "miceforest"} <= behind("impute")
    assert "ipd_tmle.describe.sizes" in behind("write_tables")
    assert "ipd_tmle.config.settings" not in behind("impute") | reach({"ipd_tmle.regimens.options"})


def test_a_steps_code_is_its_own_and_its_helpers():
    code = step_source("propensity")[0]
    assert "name='_completed'" in code
    assert "name='outcome'" not in code


def test_each_fit_is_apart_from_the_code_that_follows_it():
    assert "ipd_tmle.estimation.outcome" not in behind("propensity")
    for step in ("impute", "propensity", "outcome"):
        assert not {"ipd_tmle.inference.targeting", "ipd_tmle.inference.variance"} & behind(step)


@pytest.mark.parametrize("step", ["impute", "propensity", "outcome", "estimate"])
def test_a_fitting_step_loads_no_heavy_library_and_nothing_outside_its_hash(step):
    ours = [name for name in step_source(step)[1] if name.startswith("ipd_tmle.") and name.count(".") == 2]
    modules = "name for name, module in sys.modules.items() if not hasattr(module, '__path__')"
    imports = ", ".join(name for name in ours if not name.startswith("ipd_tmle.errors"))
    code = f"import sys, ipd_tmle.stages.__main__, {imports}; print(*({modules}))"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    runner = {"ipd_tmle.stages.__main__", "ipd_tmle.stages.steps"}
    assert {name for name in loaded if name.startswith("ipd_tmle.")} <= behind(step) | runner
    assert not [name for name in loaded if name.startswith(("pandas.", "sklearn.", "pydantic.", "scipy."))]
