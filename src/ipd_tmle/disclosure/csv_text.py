"""A table as CSV, with users' text kept as text."""

import re

import pandas as pd

# What a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@]|\t)")


def csv_text(table: pd.DataFrame) -> str:
    """Numbers keep every digit. Text that a spreadsheet would run gets a leading apostrophe."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = pd.Series([_as_text(value) for value in safe[column]], safe.index, dtype=object)
    return safe.to_csv(index=False, lineterminator="\n")


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.replace("\r", " ")  # left unquoted, it would start a new row
    return f"'{text}" if _FORMULA.match(text) else text
