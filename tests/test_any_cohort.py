"""However small or awkward the cohort, each row has a possible interval or a reason."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st
from scipy.special import expit

from ipd_tmle import analyse
from ipd_tmle.errors import InputError

LIMITS = {
    "average_effects": (-1, 1),
    "effect_modification": (-2, 2),
    "within_study": (-2, 2),
    "subgroup_effects": (-1, 1),
    "study_effects": (-1, 1),
    "pair_effects": (-2, 2),
    "regimens": (0, 1),
    "regimen_differences": (-1, 1),
}
USE = {
    "at random": lambda age, study: 0.5,
    "by age": lambda age, study: expit(2 * age),
    "by a rule": lambda age, study: age > 0,
    "rarely": lambda age, study: 0.08,
    "by whole studies": lambda age, study: study % 2,
    "in some studies": lambda age, study: 0.5 * (study % 3 > 0),
}
OUTCOMES = {
    "even": lambda rng, age, study: rng.random(len(age)) < expit(age),
    "rare": lambda rng, age, study: rng.random(len(age)) < 0.05,
    "certain in some studies": lambda rng, age, study: rng.random(len(age)) < 0.5 + study % 2,
    "skewed": lambda rng, age, study: rng.lognormal(age, 1.5),
}
OPTIONS = [
    {},
    {"population": "everyone"},
    {"estimator": "aiptw"},
    {"variance": "jackknife"},
    {"modifiers": []},
    {"modifiers": ["year", "site"]},
    {"regimens": {"top": 2}},
]


def draw(sizes, uses, outcome):
    rng = np.random.default_rng(sum(sizes))
    study = np.repeat(np.arange(len(sizes)), sizes)
    age = rng.normal(size=len(study))
    drugs = {
        drug: (rng.random(len(age)) < USE[use](age, study)) * 1 for drug, use in zip("AB", uses, strict=True)
    }
    site = rng.choice(["a", "b", "c"], len(age), p=[0.5, 0.4, 0.1])
    columns = {"study": study, "age": age, "site": site, "year": 2000 + study % 4}
    return pd.DataFrame(columns | drugs | {"outcome": OUTCOMES[outcome](rng, age, study) * 1})


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, max_examples=30, deadline=None)
@example(sizes=[100] * 6, uses=("at random", "by age"), outcome="even", options={})
@given(
    sizes=st.lists(st.sampled_from([40, 120, 12, 2]), min_size=1, max_size=12),
    uses=st.tuples(*[st.sampled_from(list(USE))] * 2),
    outcome=st.sampled_from(list(OUTCOMES)),
    options=st.sampled_from(OPTIONS),
)
def test_each_row_has_a_possible_interval_and_its_population_or_else_a_reason(sizes, uses, outcome, options):
    table, is_risk = draw(sizes, uses, outcome), outcome != "skewed"
    config = {
        "study": "study",
        "outcome": {"column": "outcome", "type": "binary" if is_risk else "continuous"},
        "drugs": ["A", "B"],
        "pairs": [["A", "B"]],
        "covariates": ["age", "site"],
        "study_covariates": {"year": {"type": "continuous"}},
    }
    try:
        results = analyse(table, config | options, ["modification", "further", "regimens"])
    except InputError:
        reject()
    for name, limits in LIMITS.items():
        rows = results.tables[name]
        ok, bounded = rows["status"] == "ok", rows["ci_low"].notna()
        assert (rows["estimate"].notna() == ok).all()
        assert rows.loc[ok, "population"].map(lambda who: "patients" in who.lower()).all()
        assert rows.loc[~bounded, "note"].map(len).gt(0).all()
        assert name.startswith("regimen") or (bounded == ok).all()
        low, estimate, high = rows.loc[bounded, ["ci_low", "estimate", "ci_high"]].to_numpy(float).T
        assert ((low <= estimate) & (estimate <= high)).all()
        assert ((high - low > 1e-4) & (high - low <= np.ptp(table["outcome"]))).all()
        if is_risk:
            assert ((limits[0] <= low) & (high <= limits[1])).all()
            assert not (abs(rows.filter(like="risk_") - 0.5) > 0.5).any(axis=None)
