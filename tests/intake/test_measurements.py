"""Codes for missing and other units stop the run, and measures that are merely skewed do not."""

import numpy as np
import pytest
from intake_support import DRAWN, drawn, findings, read, refusal, variable

from ipd_tmle.intake.implausible import implausible

STRAYS = [
    [998, 999],
    [888],
    [999.9],
    [-99, -88],
    [-1],
    [-1, -2, -3],
    [1975, 1962, 1988],
    [43831, 5551234],
    [999, 1975, -9],
    [444],
]


@pytest.mark.parametrize("strays", STRAYS, ids=str)
@pytest.mark.parametrize("cells", [3, 12, 150])
@pytest.mark.parametrize("key", ["covariates.age", "outcome"])
def test_values_cut_off_from_the_rest_stop_the_run_until_the_config_settles_them(strays, cells, key):
    table = drawn()
    table.loc[table.sample(cells, random_state=1).index, "age"] = np.resize(strays, cells)

    def config(**entry):
        if key == "outcome":
            return DRAWN | {"outcome": {"column": "age", "type": "continuous"} | entry, "covariates": []}
        return DRAWN | {"covariates": {"age": entry}}

    message = refusal(table, config())
    assert f"{key}.missing" in message
    assert f"{key}.range" in message
    assert message.count('column "age"') == len(strays)
    settled = read(table, config(missing=strays))
    ages = settled.cohort.outcome if key == "outcome" else variable(settled, "age").observed
    assert np.isfinite(ages).sum() == len(table) - cells
    assert len(read(table, config(range=[-100, 1e7])).cohort.study) == len(table)


def test_a_code_is_seen_inside_the_range_of_a_wide_measure_and_below_ages_from_birth():
    rng = np.random.default_rng(0)
    counts, ages = rng.lognormal(5.5, 0.8, 2000).round(), rng.integers(0, 90, 2000)
    assert implausible(np.r_[counts, [999] * 40]).tolist() == [999]
    assert implausible(np.r_[ages, [-1.0] * 20]).tolist() == [-1]


def test_a_zero_that_may_be_a_code_is_pointed_out():
    table = drawn().assign(age=lambda table: table.age.where(table.index % 20 > 0, 0))
    assert findings(read(table, DRAWN), "possible_code").patients.tolist() == [30]


def test_a_study_covariate_is_judged_by_its_studies_and_not_by_their_patients():
    table = drawn()
    years = dict(zip(table.study.unique(), [1985, 2005, 2006, 2007, 2008, 2009, 2010, 2011], strict=True))
    table["year"] = table.study.map(years)
    assert variable(read(table, DRAWN, study_covariates=["year"]), "year").values.min() == 1985
    assert "study_covariates.year.missing" in refusal(
        table.replace(1985, 9998), DRAWN, study_covariates=["year"]
    )


SKEWED = {
    "log-normal": lambda rng, n: rng.lognormal(3, rng.uniform(0.2, 3), n),
    "rounded log-normal": lambda rng, n: rng.lognormal(rng.uniform(5, 10), rng.uniform(0.5, 3), n).round(),
    "viral load": lambda rng, n: rng.lognormal(9, 3, n).round().clip(50, 1e7),
    "mostly suppressed": lambda rng, n: np.where(
        rng.random(n) < 0.8, rng.choice([20, 40, 50], n), rng.lognormal(10, 2, n).round()
    ),
    "zero-inflated": lambda rng, n: (
        (rng.random(n) > rng.uniform(0.2, 0.95)) * rng.lognormal(4, rng.uniform(0.1, 2), n).round(2)
    ),
    "zero-inflated count": lambda rng, n: (rng.random(n) > 0.6) * rng.poisson(15, n),
    "change": lambda rng, n: (5 * rng.standard_t(4, n)).round(1),
}


@pytest.mark.parametrize("name", SKEWED)
@pytest.mark.parametrize("patients", [50, 200, 1000, 10_000])
def test_a_skewed_measure_is_never_taken_for_a_mistake(name, patients):
    for seed in range(100):
        values = SKEWED[name](np.random.default_rng([seed, patients]), patients).astype(float)
        assert not len(implausible(values)), seed


@pytest.mark.parametrize("patients", [100, 600, 5000])
def test_skewed_covariates_that_differ_between_studies_raise_no_stop(patients):
    for seed in range(8):
        rng, table = np.random.default_rng(seed), drawn(patients, seed=seed)
        shift = rng.lognormal(0, 0.3, 8)[table.study.factorize()[0]]
        measures = {
            name: np.where(rng.random(patients) < 0.1, np.nan, draw(rng, patients) * shift)
            for name, draw in SKEWED.items()
        }
        intake = read(
            table.assign(**measures), DRAWN, covariates={name: {"type": "continuous"} for name in SKEWED}
        )
        assert len(intake.cohort.study) == patients


@pytest.mark.parametrize("studies", range(1, 8))
@pytest.mark.parametrize("factor", [12, 0.01])
def test_another_unit_stops_the_run_however_many_studies_use_it(studies, factor):
    table = drawn()
    table.loc[table.study <= f"S{studies}", "age"] *= factor
    assert "covariates.age.range" in refusal(table, DRAWN)
    flagged = findings(read(table, DRAWN, covariates={"age": {"range": [0, 2000]}}), "out_of_line").study
    changed = {f"S{j + 1}" for j in range(studies)}
    assert set(flagged) in (changed, set(table.study) - changed)


def test_an_outcome_in_another_unit_stops_the_run():
    table = drawn()
    table.loc[table.study <= "S3", "age"] *= 12
    outcome = {"column": "age", "type": "continuous"}
    assert "outcome.range" in refusal(table, DRAWN, outcome=outcome, covariates=[])


def test_pounds_and_a_study_of_children_are_pointed_out_but_stop_nothing():
    table, rng = drawn(), np.random.default_rng(0)
    table["weight"] = rng.normal(55, 8, len(table)) * np.where(table.study <= "S3", 2.2, 1)
    table["age"] = table.age.where(table.study != "S8", rng.lognormal(1.3, 0.8, len(table)).clip(0, 15))
    flagged = findings(read(table, DRAWN, covariates=["age", "weight"]), "out_of_line")
    assert flagged.groupby("variable").study.agg(list).to_dict() == {
        "age": ["S8"],
        "weight": ["S1", "S2", "S3"],
    }
    assert findings(read(drawn(), DRAWN), "out_of_line").empty


def test_shares_and_percentages_within_each_study_are_pointed_out():
    table = drawn()
    table["adherence"] = np.random.default_rng(0).integers(40, 100, len(table)) / np.resize(
        [1, 1, 100], len(table)
    )
    assert findings(read(table, DRAWN, covariates=["adherence"]), "two_scales").variable.tolist() == [
        "adherence"
    ]
