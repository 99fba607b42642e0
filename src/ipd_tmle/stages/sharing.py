"""Tables as the files that may be shared."""

from collections.abc import Iterable, Mapping

import pandas as pd

from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.describe.tables import describe
from ipd_tmle.intake.build import Intake
from ipd_tmle.report.files import table_files

Tables = dict[str, pd.DataFrame]


def merged(groups: Iterable[Mapping[str, pd.DataFrame]]) -> Tables:
    return {name: table for tables in groups for name, table in tables.items()}


def description(intake: Intake) -> Tables:
    """The tables in which `with_sizes` looks up the patients behind a result."""
    return intake.findings | describe(intake.cohort)


def csv_files(tables: Tables, names: Iterable[str], small_count: int) -> dict[str, bytes]:
    sized = with_sizes(tables)
    return table_files({name: sized[name] for name in names}, small_count)
