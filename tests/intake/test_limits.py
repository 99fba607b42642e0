"""Input past a limit is refused within seconds and 2 GB, by a message that names the limit."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import yaml
from intake_support import CLEAN, DRAWN, assert_same_cohort, clean_rows, drawn, read, refusal, write_rows
from workbook_support import cells_of, write_workbook

from ipd_tmle.config import limits

CAPPED_CHECK = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
from ipd_tmle.cli import main
sys.exit(main(["check", "--configfile", "config.yaml"]))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")


def refusal_under_a_cap(path, **changes):
    (path.parent / "config.yaml").write_text(yaml.safe_dump(DRAWN | {"data": path.name} | changes))
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", CAPPED_CHECK], cwd=path.parent, capture_output=True, text=True
    )
    print(f"Refused in {time.perf_counter() - start:.1f} s")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr


def with_categories(patients, categories, levels):
    codes = np.random.default_rng(0).integers(levels, size=(patients, categories))
    extra = pd.DataFrame(codes).add_prefix("c")
    return pd.concat([drawn(patients), extra], axis=1), {name: {"type": "categorical"} for name in extra}


@on_linux
@pytest.mark.parametrize("categories", [20, 200])
def test_too_many_model_columns(categories, tmp_path):
    table, covariates = with_categories(2000, categories, 100)
    table.to_csv(tmp_path / "x.csv")
    message = refusal_under_a_cap(tmp_path / "x.csv", covariates=covariates)
    assert f"{99 * categories + 2:,} columns; the limit is {limits.MODEL_COLUMNS}." in message


def test_the_limit_on_columns_is_exact_and_falls_with_the_number_of_patients(monkeypatch):
    table, covariates = with_categories(2000, 3, 100)
    assert len(read(table, DRAWN, covariates=covariates | {"age": {}}).cohort.covariates) == 4
    assert "301 columns" in refusal(table, DRAWN, covariates=covariates | {"age": {}, "sex": {}})
    monkeypatch.setattr(limits, "MODEL_CELLS", 200_000)
    assert "the limit is 100 for 2,000 patients" in refusal(table, DRAWN, covariates=covariates)


@on_linux
@pytest.mark.parametrize(
    ("ending", "column", "letters"),
    [(".xlsx", 7, "H"), (".xlsx", 16_383, "XFD"), (".xlsb", 16_383, "XFD"), (".ods", 1023, "AMJ")],
)
def test_a_stray_cell_in_the_last_row(ending, column, letters, tmp_path):
    path = write_workbook(tmp_path / f"x{ending}", cells_of(drawn(60)) | {(1_048_575, column): "x"})
    assert f"reaches row 1,048,576 and column {letters}" in refusal_under_a_cap(path)


@pytest.mark.parametrize(
    "title", [[], ["A title of some length, as people write them " * 2], ["study", "MDR-TB"]]
)
def test_title_rows_up_to_the_limit_are_read_and_one_more_names_it(title, tmp_path):
    path, rows = tmp_path / "x.csv", [title] * limits.TITLE_ROWS + clean_rows()
    assert_same_cohort(read(write_rows(path, rows, delimiter=";"), encoding="utf-8"), read(CLEAN))
    assert f"limit is {limits.TITLE_ROWS} rows" in refusal(write_rows(path, [title, *rows], delimiter=";"))
