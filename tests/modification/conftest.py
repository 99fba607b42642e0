import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ipd_tmle import analyse


@pytest.fixture
def patients():
    """Drug A adds 0.1, and 0.25 more for men; B does nothing. Age and smoking confound."""

    def draw(studies=12, size=150, seed=0):
        rng = np.random.default_rng(seed)
        n = studies * size
        age, male, smoker = rng.normal(size=n), rng.random(n) < 0.5, rng.random(n) < 0.4
        a, b = rng.random(n) < expit(0.7 * age + smoker - 0.4), rng.random(n) < 0.5
        risk = 0.42 - 0.1 * np.tanh(age) - 0.2 * smoker + a * (0.1 + 0.25 * male)
        columns = {"male": male, "smoker": smoker, "A": a, "B": b, "cured": rng.random(n) < risk}
        study = np.repeat([f"s{j:02}" for j in range(studies)], size)
        return pd.DataFrame({"study": study, "age": 40 + 10 * age} | {k: v * 1.0 for k, v in columns.items()})

    return draw


@pytest.fixture
def run():
    def analysis(table, parts=("modification",), **settings):
        defaults = {
            "study": "study",
            "outcome": {"column": "cured"},
            "drugs": [name for name in table if name.isupper()],
            "covariates": [name for name in ("age", "male", "smoker", "copy") if name in table],
            "imputations": 3,
        }
        return analyse(table, defaults | settings, parts)

    return analysis
