"""Cohorts that hold every kind of secret, and the files that a run would share for them."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

import ipd_tmle
from ipd_tmle.config.load import parse_settings
from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.files import table_files
from ipd_tmle.intake.build import from_table
from ipd_tmle.report.files import report_files
from ipd_tmle.stages.shared import shared_provenance

SECRETS = ("rare level", "tiny study", "rare regimen", "failures on D", "no outcome", "blank ages")
CONFIG = {
    "study": "study",
    "outcome": "cured",
    "drugs": ["A", "B", "C", "D"],
    "covariates": ["age", "weight", "sex", "site"],
    "include": {"age": {"min": 18, "when_missing": "include"}},
    "modifiers": ["sex"],
    "regimens": {"top": 7},
    "imputations": 2,
    "learners": ["ridge"],
}


@dataclass
class Drawn:
    patients: pd.DataFrame
    secrets: dict  # each a count from 1 to 4
    odd_one: pd.Series  # the one user of C who did not take B
    tables: dict

    def shared(self, small_count=5, *, with_report=False):
        """Every file outside private/, by its path."""
        settings = parse_settings(CONFIG | {"small_count": small_count})
        cohort = from_table(self.patients, settings).cohort
        provenance = shared_provenance({}, cohort, self.tables, small_count)
        files = table_files(self.tables, small_count) | {"provenance.json": json.dumps(provenance).encode()}
        files |= report_files(self.tables, settings, provenance) if with_report else {}
        return {path: content for path, content in files.items() if not path.startswith("private/")}


def draw_cohorts(number, seed):
    """Each secret takes each of its four values equally often, in an order of its own."""
    rng = np.random.default_rng(seed)
    values = {name: rng.permutation(np.arange(number) % 4 + 1) for name in SECRETS}
    return [_draw({name: int(values[name][k]) for name in SECRETS}, rng) for k in range(number)]


def _draw(secrets, rng):
    size = rng.integers(400, 700)
    patients = pd.DataFrame(
        {
            "study": rng.choice([f"S{number}" for number in range(1, 7)], size),
            "age": rng.integers(18, 80, size).astype(float),
            "weight": rng.normal(60, 10, size),
            "sex": rng.choice(["female", "male"], size),
            "site": rng.choice(["lung", "both"], size),
            **{drug: rng.binomial(1, 0.45, size) for drug in "ABD"},
            "cured": rng.binomial(1, 0.6, size).astype(float),
        }
    )

    def some(rows, secret):
        return rng.choice(patients.query(rows).index, secrets[secret], replace=False)

    on_all = some("A + B + D == 3", "rare regimen")
    patients.loc[patients.query("A + B + D == 3").index.difference(on_all), "D"] = 0
    patients["C"] = patients["B"]
    odd_one = rng.choice(patients.query("A + B + D == 0").index)
    patients.loc[odd_one, "C"] = 1
    patients.loc[patients.query("D == 1 and A + C == 0").index, "cured"] = 1
    patients.loc[some("D == 1 and A + C == 0", "failures on D"), "cured"] = 0
    patients.loc[some("A + C + D == 0", "no outcome"), "cured"] = np.nan
    patients.loc[some("A + B == 2", "rare level"), "site"] = "meninges"
    patients.loc[some("A == 1", "tiny study"), "study"] = "Tiny"
    patients.loc[some("A == 1", "blank ages"), "age"] = np.nan
    children = patients.head(2).assign(age=[12.0, 15.0])  # whom the flow counts as excluded
    tables = with_sizes(ipd_tmle.analyse(pd.concat([patients, children], ignore_index=True), CONFIG).tables)
    return Drawn(patients, secrets, patients.loc[odd_one], tables)
