"""After each kind of change: exactly which jobs run again, and that the outcome is that of a first run."""

import os
import re
import shutil

import pytest

INTAKE = {"read": 1, "clean": 1, "cohort": 1}
POOLING = {"pool": 1, "adjust": 1}
ONE_DRUG = {"propensity": 1, "outcome": 1, "estimate": 1} | POOLING
ANALYSIS = {"impute": 1} | ONE_DRUG


def contents(project):
    files = [path for path in project.results.rglob("*") if path.is_file()]
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in files}


def test_touching_the_data_or_the_cache_runs_nothing_and_writes_nothing(finished):
    for path in [finished.folder / "my data" / "most.csv", *finished.cached("impute")]:
        path.touch()
    before = contents(finished)
    assert "Nothing to be done" in finished.run().output
    assert contents(finished) == before


def test_saving_again_with_rows_reordered_and_an_unused_column_edited_fits_nothing(finished):
    table = finished.read("most.csv").assign(remark="edited").iloc[::-1, ::-1]
    finished.write("most.csv", table, lineterminator="\r\n")
    assert finished.planned() == INTAKE | {"render_report": 1}
    assert finished.run("modification").jobs == INTAKE
    finished.assert_as_from_scratch()


def test_a_value_edited_in_a_file_with_an_older_date(finished):
    before, old_fits = finished.table("average_effects"), finished.cached("outcome")
    table = finished.read("most.csv")
    table.loc[0, "success"] = str(1 - float(table.loc[0, "success"]))
    finished.write("most.csv", table)
    os.utime(finished.folder / "my data" / "most.csv", (1e9, 1e9))

    run = finished.run("modification")
    assert run.jobs == INTAKE | ANALYSIS
    finished.assert_as_from_scratch()
    assert not finished.table("average_effects").equals(before)

    # What was made from the earlier data is no longer on show, nor in the cache.
    assert "regimens, report" in run.output
    shown = {
        path.name
        for path in finished.results.rglob("*.*")
        if "private" not in path.relative_to(finished.results).parts
    }
    assert not shown & {"report.html", "regimens.csv", "within_study.csv"}
    assert (finished.results / "private" / "outdated" / "report.html").exists()
    assert not list(finished.results.rglob("*.parquet"))
    assert old_fits
    assert not any(path.exists() for path in old_fits)


def test_one_study_added_reads_only_its_file(finished):
    last = finished.read("last.csv")
    finished.write("new {2}'s.csv", last.assign(study="new", age=range(20, 20 + len(last))))
    assert finished.run("modification").jobs == INTAKE | ANALYSIS
    finished.assert_as_from_scratch()


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        ({"false_discovery_rate": 0.9}, {"adjust": 1}),
        ({"propensity_bound": 0.3}, {"estimate": 1} | POOLING),
        ({"learners": ["logistic"]}, {"outcome": 1, "estimate": 1} | POOLING),
        ({"analyse": ["EMB", "CS"]}, {"propensity": 1, "estimate": 1} | POOLING),
    ],
    ids=lambda value: next(iter(value)),
)
def test_a_changed_setting(finished, change, jobs):
    before = finished.table("effect_modification")
    finished.configure(**change)
    assert finished.run("modification").jobs == jobs
    finished.assert_as_from_scratch()
    assert not finished.table("effect_modification").equals(before)


def test_the_other_choices_of_estimation_use_the_cached_fits(finished):
    finished.configure(variance="sandwich", estimator="aiptw", modifiers=["age"])
    assert finished.planned("modification") == {"estimate": 1} | POOLING


def test_more_imputations_and_back_even_without_snakemakes_records(finished):
    before = finished.table("effect_modification")
    finished.configure(imputations=3)
    assert finished.run("modification").jobs == {"impute": 1} | ONE_DRUG
    finished.assert_as_from_scratch()

    finished.configure(imputations=2)
    shutil.rmtree(finished.folder / ".snakemake")
    assert finished.run("modification").jobs == {}
    assert finished.table("effect_modification").equals(before)


def test_five_more_imputations_are_one_batch_and_the_fits_of_their_block(fresh):
    fresh.configure(imputations=20, imputations_per_job=20)
    fresh.run("modification", "--until", "propensity")
    fresh.configure(imputations=25)
    output = fresh.run("modification", "--until", "propensity", "--dry-run").output
    assert re.findall(r"(?:Drawing|Fitting).*sets (\d+-\d+)", output) == ["21-25", "21-25"]


def test_a_label_reruns_only_the_report(finished):
    drugs = finished.config["drugs"]
    finished.configure(drugs=drugs | {"EMB": drugs["EMB"] | {"label": "Relabelled"}})
    assert finished.run().jobs == {"render_report": 1}
    assert not (finished.results / "private" / "outdated").exists()
    assert "Relabelled" in (finished.results / "report.html").read_text()


def test_the_estimators_source_reruns_no_fit(finished):
    finished.edit_source("inference/targeting.py", "\nEDITED = True\n")
    assert finished.planned("modification") == {"estimate": 1} | POOLING


def test_the_template_reruns_only_the_report(finished):
    finished.edit_source("report/assets/*.css", "\n.edited { color: red; }\n")
    assert finished.run().jobs == {"render_report": 1}
    assert ".edited" in (finished.results / "report.html").read_text()


def test_a_deleted_table_comes_back(finished):
    table = finished.results / "tables" / "regimen_ranking.csv"
    before = table.read_bytes()
    table.unlink()
    assert finished.run("regimens").jobs == {}
    assert table.read_bytes() == before


def test_a_deleted_input_is_an_error_that_changes_nothing(finished):
    before = contents(finished)
    finished.configure(data=["my data/most.csv", "my data/last.csv"])
    (finished.folder / "my data" / "last.csv").unlink()
    run = finished.attempt()
    assert run.code
    assert "no file matches my data/last.csv" in run.output
    assert "Traceback" not in run.output
    assert contents(finished) == before
