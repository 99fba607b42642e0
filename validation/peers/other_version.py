"""Another installed version of this package, with the `ridge` learner. It runs in its own Python."""

import json
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.errors import InputError
from ipd_tmle.simulation.export import as_table
from validation.estimates import estimates, target_of
from validation.methods import Config

# For each folder named on its input, analyse the cohort there, write the tables, and list the settings known.
WORKER = """
import json, pathlib, sys
import ipd_tmle, pandas
from ipd_tmle.config.settings import Settings
for line in sys.stdin:
    folder = pathlib.Path(line.strip())
    config = json.loads((folder / "config.json").read_text())
    results = ipd_tmle.analyse(pandas.read_parquet(folder / "cohort"), config, ["modification", "regimens"])
    for name, table in results.tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    print(*Settings.model_fields, flush=True)
"""


@cache
def _worker(python: str) -> "subprocess.Popen[str]":
    """One process serves all cohorts, since starting takes as long as an analysis. It ends when we do."""
    if not Path(python).is_file():
        raise InputError(f"{python} does not exist. Give the path of a Python that has ipd-tmle installed.")
    command = [python, "-I", "-B", "-c", WORKER]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def other_version(python: str, cohort: Cohort, config: Config) -> pd.DataFrame:
    worker = _worker(python)
    assert worker.stdin and worker.stdout
    with TemporaryDirectory() as folder:
        as_table(cohort).to_parquet(Path(folder, "cohort"))
        Path(folder, "config.json").write_text(json.dumps({**config, "learners": ["ridge"]}))
        print(folder, file=worker.stdin, flush=True)
        if not (settings_known := worker.stdout.readline().split()):
            raise InputError(f"{python} stopped with the error above.")
        tables = {path.stem: pd.read_csv(path) for path in Path(folder).glob("*.csv")}
    return estimates(tables, target_of(config, settings_known))
