"""Tables as the files that may be shared."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from ipd_tmle.describe.tables import describe
from ipd_tmle.intake.build import Intake
from ipd_tmle.report.files import table_files

Tables = dict[str, pd.DataFrame]


def merged(groups: Iterable[Mapping[str, pd.DataFrame]]) -> Tables:
    return {name: table for tables in groups for name, table in tables.items()}


def description(intake: Intake) -> Tables:
    """Masking needs these beside any table that counts patients, since they hold its totals."""
    return intake.findings | describe(intake.cohort)


def csv_files(tables: Tables, names: Iterable[str], small_count: int) -> dict[str, bytes]:
    wanted = set(names)
    return {
        path: file for path, file in table_files(tables, small_count).items() if Path(path).stem in wanted
    }
