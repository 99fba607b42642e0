"""Tables with a row for each patient, as Parquet files for the analyst."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from ipd_tmle.cohort.model import Cohort


def columns_of(cohort: Cohort) -> dict[str, Any]:
    """Levels by their names. A name that is already taken gains an underscore."""
    named = [("study", _levels(cohort.study, cohort.studies)), ("outcome", cohort.outcome)]
    named += [(f"outcome_{name}", other.values) for name, other in cohort.other_outcomes.items()]
    named += [
        (one.name, _levels(one.values, one.levels) if one.levels else one.values) for one in cohort.variables
    ]
    named += [(drug, cohort.takes(drug)) for drug in cohort.drugs]
    named += [(f"{drug}_available", cohort.has(drug)[cohort.study]) for drug in cohort.drugs]
    named += [(f"{drug}_resistant", values) for drug, values in cohort.resistance.items()]
    columns: dict[str, Any] = {}
    for name, values in named:
        while name in (*columns, "patient", "imputation"):
            name += "_"
        columns[name] = values
    return columns


def _levels(positions: Any, levels: tuple[str, ...]) -> Any:
    codes = np.nan_to_num(positions).astype(np.int32)
    return pa.DictionaryArray.from_arrays(codes, levels, mask=np.isnan(positions))


def write_rows(blocks: Iterable[tuple[Path, int | None, Mapping[str, Any]]]) -> None:
    """Add each block, which is the columns of one imputed set or of the cohort, to its file."""
    writers, empty = {}, {}
    for path, index, columns in blocks:
        path.parent.mkdir(parents=True, exist_ok=True)
        patient = np.arange(len(next(iter(columns.values()), ()))) + 1
        imputation = {} if index is None else {"imputation": np.full(len(patient), index + 1)}
        table = pa.table({**imputation, "patient": patient, **columns})
        if not columns:
            empty[path] = table.schema
            continue
        if path not in writers:
            # A dictionary of scores would take most of the time, and save no space.
            repeating = [one.name for one in table.schema if not pa.types.is_floating(one.type)]
            writers[path] = ParquetWriter(path, table.schema, use_dictionary=repeating)
        writers[path].write_table(table)
    for writer in (*writers.values(), *(ParquetWriter(path, empty[path]) for path in empty.keys() - writers)):
        writer.close()
