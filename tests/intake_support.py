"""Small tables and configs, and ways to compare the cohorts made from them."""

import csv
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from ipd_tmle.config.load import parse_settings
from ipd_tmle.errors import InputError
from ipd_tmle.intake.build import from_files, from_table

CONFIG = {
    "study": "study",
    "outcome": {"column": "outcome", "success": ["cured", "completed"], "failure": ["died"]},
    "drugs": {"KM": {}, "OFX": {"resistance": "res_OFX"}},
    "covariates": ["age", "weight", "sex", "site", "hiv"],
}
CLEAN = pd.DataFrame(
    [
        ["São Paulo", "cured", "yes", 1, "R", 34, 55.5, "female", "lung", "no"],
        ["São Paulo", "died", "no", 1, "S", 51, None, "male", "lung", "yes"],
        ["São Paulo", "completed", "yes", 0, None, 28, 61.25, "male", "bone, joint", None],
        ["São Paulo", None, "no", 0, "S", 45, 48.0, "female", "lung", "no"],
        ["Lima", "cured", "no", 1, "R", 19, 70.1, "male", "lymph node", "no"],
        ["Lima", "died", "no", 0, "S", 63, 52.7, "female", None, "yes"],
        ["Lima", "cured", "no", 1, None, 40, 66.0, "male", "lung", "no"],
    ],
    columns=["study", "outcome", "KM", "OFX", "res_OFX", "age", "weight", "sex", "site", "hiv"],
)
DRAWN = {"study": "study", "outcome": "cured", "drugs": ["A", "B"], "covariates": ["age", "sex", "hiv"]}


def drawn(patients=600, studies=8, seed=0):
    """A cohort large enough for the checks that weigh a pattern against chance."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"P{number}" for number in range(patients)],
            "study": [f"S{j + 1}" for j in np.sort(rng.integers(studies, size=patients))],
            "age": rng.normal(45, 14, patients).clip(16, 88).round(),
            "sex": rng.choice(["female", "male"], patients),
            "hiv": rng.choice(["no", "yes"], patients, p=[0.7, 0.3]),
            "A": rng.binomial(1, 0.5, patients),
            "B": rng.binomial(1, 0.4, patients),
            "cured": rng.binomial(1, 0.6, patients),
        }
    )


def clean_rows():
    """The header and rows of CLEAN, as text."""
    return list(csv.reader(CLEAN.to_csv(index=False).splitlines()))


def write_rows(path, rows, *, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def read(data, config=CONFIG, **changes):
    """The intake of a DataFrame, or of a path, glob or list of them."""
    if isinstance(data, pd.DataFrame):
        return from_table(data, parse_settings(config | changes))
    return from_files(parse_settings(config | changes | {"data": data}))


def refusal(data, config=CONFIG, **changes):
    with pytest.raises(InputError) as caught:
        read(data, config, **changes)
    return str(caught.value)


def assert_same_cohort(one, other):
    np.testing.assert_equal(asdict(one.cohort), asdict(other.cohort))


def variable(intake, name):
    return next(variable for variable in intake.cohort.variables if variable.name == name)


def findings(intake, kind):
    integrity = intake.findings["integrity"]
    return integrity[integrity.kind == kind]
