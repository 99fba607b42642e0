import re
from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ipd_tmle.config.load import parse_settings
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.export import as_settings
from ipd_tmle.simulation.scenario import Scenario
from ipd_tmle.stages.analysis import Analysis, label
from ipd_tmle.stages.patients import columns_of, write_rows


def cohort_of(**scenario):
    return draw_cohort(Scenario(**{"missing": "sporadic"} | scenario), np.random.default_rng(1)).cohort


def analysis_of(cohort, only_where_available=False, **changes):
    return Analysis(parse_settings(as_settings(cohort, **changes)), cohort, only_where_available)


def test_each_block_is_drawn_in_batches_of_its_own():
    analysis = analysis_of(cohort_of(drugs=2), imputations=16, imputations_per_job=7)
    blocks = analysis.blocks(analysis.question["EMB"])
    drawn = [[label(batch) for batch in analysis.imputation_batches(block)] for block in blocks]
    assert drawn == [["1-5", "6-7"], ["8-12", "13-14"], ["15-16"]]


def test_nothing_missing_is_one_set_whatever_the_imputer():
    cohort = cohort_of(drugs=1, missing="none")
    assert analysis_of(cohort).sets == range(1)
    assert analysis_of(cohort).imputation_options == analysis_of(cohort, imputer="forest").imputation_options


def test_only_drugs_that_some_study_lacked_are_new_questions_where_available():
    cohort = cohort_of(drugs=3)
    cohort = replace(cohort, available=cohort.available | [True, False, False])
    new = set(analysis_of(cohort, only_where_available=True).questions()) - set(
        analysis_of(cohort).questions()
    )
    lacked = {drug for drug in cohort.drugs if not cohort.has(drug).all()}
    assert 0 < len(lacked) < len(cohort.drugs)
    assert {question.name for question in new} == lacked


@given(st.sets(st.text("aA1_ -./{'é", min_size=1, max_size=4), max_size=30))
def test_any_names_have_safe_labels_that_differ(names):
    labels = set(map(label, names))
    assert len(labels) == len(names)
    assert all(re.fullmatch(r"[\w-]+", one, re.ASCII) for one in labels)


def test_a_covariate_named_like_a_column_of_the_analysts_files_keeps_its_values(tmp_path):
    cohort = cohort_of(drugs=1)
    age = next(variable for variable in cohort.covariates if variable.kind == "continuous")
    cohort = replace(cohort, covariates=(replace(age, name="patient"), replace(age, name="outcome")))
    write_rows([(tmp_path / "cohort.parquet", None, columns_of(cohort)), (tmp_path / "none.parquet", 0, {})])
    table = pd.read_parquet(tmp_path / "cohort.parquet")
    np.testing.assert_array_equal(
        table[["patient_", "outcome_", "outcome"]].T, [age.values, age.values, cohort.outcome]
    )
    assert pd.read_parquet(tmp_path / "none.parquet").empty
