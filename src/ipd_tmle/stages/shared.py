"""Each part's tables as files, for the workflow and for `Results.save` alike."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.describe.tables import describe
from ipd_tmle.disclosure.files import table_files
from ipd_tmle.disclosure.protect import protect
from ipd_tmle.disclosure.rounding import Rounding
from ipd_tmle.intake.build import Intake
from ipd_tmle.stages.layout import TABLES

Tables = dict[str, pd.DataFrame]


def merged(intake: Intake | None, results: Iterable[Tables]) -> Tables:
    """The results with the descriptive tables, which hold the sizes of their groups."""
    description = intake.findings | describe(intake.cohort) if intake else {}
    return description | {name: table for tables in results for name, table in tables.items()}


def part_files(
    part: str, tables: Tables, intake: Intake | None, small_count: int
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The tables that one part writes, and what it adds to provenance.json."""
    elsewhere = {name for other, names in TABLES.items() if other != part for name in names}
    files = table_files(
        {k: table for k, table in with_sizes(tables).items() if k not in elsewhere}, small_count
    )
    return files, shared_provenance({}, intake.cohort if intake else None, tables, small_count)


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
