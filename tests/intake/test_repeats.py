"""Patients who are in the data twice, and rows that are not patients."""

import numpy as np
import pandas as pd
import pytest
import yaml
from intake_support import DRAWN, assert_same_cohort, drawn, findings, read, refusal

from ipd_tmle.intake.draft import draft_config

TABLE = drawn()
FIRST = TABLE[TABLE.study == "S1"]
COPIES = {
    "pasted twice": [TABLE, TABLE],
    "pasted three times": [TABLE] * 3,
    "one study pasted twice": [TABLE, FIRST.sort_values("age")],
    "half a study pasted twice": [TABLE, FIRST.sample(45, random_state=0)],
    "a block pasted twice": [TABLE, FIRST.head(20)],
    "scattered rows twice": [TABLE, TABLE.sample(150, random_state=0)],
    "a second name": [TABLE, FIRST.assign(study="S1 follow-up")],
    "part of a study under a second name": [TABLE, FIRST.sample(30, random_state=0).assign(study="S9")],
    "a small study under a second name": [
        TABLE[12:],
        TABLE[:12].assign(study="X"),
        TABLE[:12].assign(study="Y"),
    ],
    "half a study within another": [TABLE, FIRST.sample(50, random_state=0).assign(study="S2")],
}


@pytest.mark.parametrize("name", COPIES)
def test_repeats_beyond_chance_stop_the_run_until_the_config_keeps_them(name):
    table = pd.concat(COPIES[name], ignore_index=True)
    assert "`identical_rows: keep`" in refusal(table, DRAWN)
    assert len(read(table, DRAWN, identical_rows="keep").cohort.study) == len(table)


@pytest.mark.parametrize("copy", ["S1", "S9"])
def test_copies_are_seen_even_where_most_patients_are_alike(copy):
    table = drawn(6000)
    table = pd.concat([table, table[table.study == "S1"].sample(frac=1, random_state=0).assign(study=copy)])
    assert "identical_rows" in refusal(table, DRAWN, covariates=["sex", "hiv"])


@pytest.mark.parametrize("naming", [{}, {"study": None, "study_from": "file", "patient_id": "id"}])
def test_a_copy_of_a_file_is_seen_in_another_order_and_format(naming, tmp_path):
    for study, rows in TABLE.groupby("study"):
        rows.to_csv(tmp_path / f"{study}.csv")
    FIRST.sort_values("age").to_parquet(tmp_path / "S1 (copy).parquet")
    message = refusal(tmp_path / "*", DRAWN, **naming)
    assert "S1 (copy).parquet" in message
    assert "hold the same patients" in message


def test_new_identifiers_do_not_hide_a_table_that_was_pasted_twice():
    table = pd.concat([TABLE, TABLE]).assign(id=range(2 * len(TABLE)))
    assert "pasted twice" in refusal(table, DRAWN, patient_id="id")


def test_a_few_patients_in_two_studies_are_known_by_their_identifiers():
    table = pd.concat([TABLE, FIRST.head(8).assign(study="S2")])
    assert "hold the same patients" in refusal(table, DRAWN, patient_id="id")


@pytest.mark.parametrize("seed", range(60))
def test_patients_who_are_alike_by_chance_raise_no_stop(seed):
    """With columns that determine one another, blanks that go together, sorted files and numbers from 1."""
    rng = np.random.default_rng(seed)
    patients, studies = [(60, 2), (300, 40), (600, 8), (3000, 3), (6000, 300)][seed % 5]
    table = drawn(patients, studies, seed)
    table["B"] = table.B * (table.study.factorize()[0] % 2)
    table["cured"] = rng.binomial(1, np.where(table.age > 45, 0.15, 0.9))
    table = table.assign(born=2020 - table.age, old=table.age > 45, band=table.age // 10)
    covariates = [name for name in ("age", "born", "old", "band", "sex", "hiv") if rng.random() < 0.6]
    table[covariates] = table[covariates].mask(pd.Series(rng.random(patients) < rng.choice([0, 0.3])), axis=0)
    table = table.sort_values(["study", "A", "cured", *covariates]) if seed % 2 else table
    table["id"] = table.groupby("study").cumcount()
    for identifier in (None, "id"):
        assert len(read(table, DRAWN, covariates=covariates, patient_id=identifier).cohort.study) == patients


def test_identifiers_are_judged_after_include():
    visits = pd.concat([TABLE.assign(visit=1), TABLE.assign(visit=2)])
    assert_same_cohort(read(visits, DRAWN, patient_id="id", include={"visit": 2}), read(TABLE, DRAWN))
    assert "`include`" in refusal(visits, DRAWN, patient_id="id")


def redcap_export(events):
    first = TABLE.rename(columns={"id": "study_id", "study": "redcap_data_access_group"})
    later = [first[["study_id"]].assign(redcap_event_name=f"month_{month}") for month in range(1, events)]
    return pd.concat([first.assign(redcap_event_name="baseline"), *later])


@pytest.mark.parametrize("events", [1, 2, 7])
def test_the_patients_identifier_is_never_taken_for_the_study(events, tmp_path):
    table, baseline = redcap_export(events), {"redcap_event_name": "baseline"}
    table.to_csv(tmp_path / "export.csv", index=False)
    draft = draft_config([str(tmp_path / "export.csv")])
    assert yaml.safe_load(draft)["study"] == "redcap_data_access_group"
    assert "# patient_id: study_id" in draft
    assert "one patient each" in refusal(table, DRAWN, study="study_id", include=baseline)
    intake = read(table, DRAWN, study="redcap_data_access_group", patient_id="study_id", include=baseline)
    assert_same_cohort(intake, read(TABLE, DRAWN))


def test_nor_where_every_visit_repeats_the_patients_values(tmp_path):
    table = pd.concat([TABLE.assign(visit=visit) for visit in range(6)])
    assert "one patient each" in refusal(table, DRAWN, study="id")
    assert "one patient each" in refusal(TABLE.head(12), DRAWN, study="id")
    table.drop(columns="study").rename(columns={"id": "StudyID"}).to_csv(tmp_path / "x.csv", index=False)
    assert yaml.safe_load(draft_config([str(tmp_path / "x.csv")]))["study"] is None


@pytest.mark.parametrize("mangled", [pd.Timestamp("2024-03-01"), "01-Mar", "3/1/2024", 45352])
def test_a_study_that_a_spreadsheet_turned_into_a_date_is_named(mangled):
    table = TABLE.astype(object).replace("S1", "MAR1")
    table.loc[:30, "study"] = mangled
    assert findings(read(table, DRAWN), "study_like_date").study.tolist() == [str(mangled)[:10]]
    recode = {str(mangled)[:10]: {"recode": {"study": {str(mangled)[:10]: "MAR1"}}}}
    assert_same_cohort(read(table, DRAWN, studies=recode), read(TABLE.replace("S1", "MAR1"), DRAWN))
