"""The tables and provenance of a results folder, protected for sharing. Each function takes exact tables."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.disclosure.csv_text import csv_text
from ipd_tmle.disclosure.protect import protect
from ipd_tmle.disclosure.rounding import Rounding

Tables = Mapping[str, pd.DataFrame]


def table_files(tables: Tables, small_count: int) -> dict[str, bytes]:
    """Each table exact in `private/tables/` and, if it is declared, protected in `tables/`.

    No table's protection reads another. Tables of estimates and diagnostics must first have been through
    `describe.sizes.with_sizes`, or whatever needs a size that they lack is withheld.
    """
    versions = {"tables": protect(tables, small_count), "private/tables": tables}
    return {
        f"{folder}/{name}.csv": csv_text(table).encode()
        for folder, version in versions.items()
        for name, table in version.items()
    }


def shared_provenance(
    record: Mapping[str, Any], cohort: Cohort | None, tables: Tables, small_count: int
) -> dict[str, Any]:
    """The content of provenance.json: the record, the cohort's protected sizes and the fallbacks taken."""
    shared = protect({name: tables[name] for name in tables if name.endswith("fallbacks")}, small_count)
    fallbacks = [row for table in shared.values() for row in json.loads(table.to_json(orient="records"))]
    sizes: dict[str, Any] = {}
    if cohort:
        shown = Rounding(small_count).shown
        by_study = dict(zip(cohort.studies, map(shown, cohort.study_sizes.tolist()), strict=True))
        sizes = {"patients": shown(len(cohort.study)), "studies": by_study}
    return {**record, **sizes, "fallbacks": fallbacks}
