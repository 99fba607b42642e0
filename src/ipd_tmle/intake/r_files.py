"""The data frames in an R file, with each column as R shows it.

Only data frames are converted, a column at a time, so the rest of a workspace cannot get in the way.
"""

from collections.abc import Iterator, Mapping
from datetime import UTC
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject, RObjectType

from ipd_tmle.errors import InputError
from ipd_tmle.intake.dates import DAY, R_ORIGIN, Clock
from ipd_tmle.intake.r_parser import parse_r_file
from ipd_tmle.intake.sources import Frame
from ipd_tmle.intake.spellings import as_text

_ATOMIC = {RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR}
# Classes under which R shows the number that it stores.
_SHOWN_AS_STORED = {
    *("AsIs", "array", "avector", "difftime", "double", "haven_labelled", "haven_labelled_spss", "impute"),
    *("integer", "labelled", "logical", "matrix", "numeric", "pseries", "ts", "units", "vctrs_vctr"),
}
_INTEGER64_NA = np.iinfo(np.int64).min


class _Node:
    """An R object, whose parts are converted only when they are asked for."""

    def __init__(self, stored: RObject, encoding: str) -> None:
        self.stored, self.encoding = stored.referenced_object or stored, encoding
        self.type = self.stored.info.type
        self.attributes = dict(self.pairs(self.stored.attributes))

    def pairs(self, link: RObject | None) -> Iterator[tuple[str, RObject]]:
        """The named items of a pairlist, which is how R stores attributes and workspaces."""
        while link is not None and link.info.type is RObjectType.LIST:
            if link.tag is not None:
                yield as_text(self._text((link.tag.referenced_object or link.tag).value)), link.value[0]
            link = link.value[1]

    def _text(self, stored: RObject) -> str | None:
        text = convert_char(stored, default_encoding=self.encoding)
        return None if text is None else as_text(text)

    def child(self, stored: RObject) -> "_Node":
        return _Node(stored, self.encoding)

    def attribute(self, name: str) -> list[Any]:
        found = self.child(self.attributes[name]) if name in self.attributes else None
        return found.values().tolist() if found and found.type in _ATOMIC else []

    def values(self) -> "pd.Series[Any]":
        stored = self.stored.value
        if self.type is RObjectType.STR:
            return pd.Series([self._text(one) for one in stored], dtype=object)
        if self.type is RObjectType.REAL:
            return pd.Series(np.asarray(stored, dtype=float))
        dtype = "boolean" if self.type is RObjectType.LGL else "Int64"
        return pd.Series(np.ma.getdata(stored), dtype=dtype).mask(np.ma.getmaskarray(stored))

    def items(self) -> list[tuple[str, "_Node"]]:
        """The elements of a list. One without a name has its position."""
        names = self.attribute("names") or [""] * len(self.stored.value)
        return [
            (name or str(position), self.child(stored))
            for position, (name, stored) in enumerate(zip(names, self.stored.value, strict=True), 1)
        ]


class _Unreadable(Exception):
    """A column that holds no plain value for each patient. The message says what it is."""


def r_frames(path: Path, encoding: str | None) -> list[Frame]:
    root = _Node(parse_r_file(path), encoding or "utf-8")
    saved = [(name, root.child(stored)) for name, stored in root.pairs(root.stored)] or [("", root)]
    if frames := [frame for name, node in saved for frame in _frames(name, node)]:
        return frames
    raise InputError(f"{path} holds no data frame. Save one with saveRDS() or save().")


def _frames(name: str, node: _Node) -> Iterator[Frame]:
    """Lists are searched, but not fitted models: the data frame inside one is a partial copy."""
    if node.type is not RObjectType.VEC:
        return
    classes = node.attribute("class")
    if "data.frame" in classes:
        yield _frame(name, node)
    elif not classes or "list" in classes:
        for key, item in node.items():
            yield from _frames(f"{name}${key}" if name else key, item)


def _frame(name: str, node: _Node) -> Frame:
    row_names = node.attribute("row.names")
    is_compact = len(row_names) == 2 and pd.isna(row_names[0])  # R stores 1:n as NA and -n
    rows = abs(row_names[1]) if is_compact else len(row_names)
    columns, labels, unreadable = [], {}, {}
    for header, column in node.items():
        try:
            values = _column(column)
            if len(values) != rows:
                raise _Unreadable("a matrix with several columns")
            labels[header] = _value_labels(column)
        except _Unreadable as what:
            values, unreadable[header] = pd.Series([None] * rows, dtype=object), str(what)
        columns.append(values.rename(header))
    return Frame(name, pd.concat(columns, axis=1) if columns else pd.DataFrame(), labels, unreadable)


def _column(node: _Node) -> "pd.Series[Any]":
    classes = node.attribute("class")
    if node.type not in _ATOMIC:
        named = [name for name in classes if name != "AsIs"]
        raise _Unreadable(f"of R's class {named[0]}" if named else "a list, or raw bytes")
    values = node.values()
    if "factor" in classes:
        return values.astype(float).map(dict(enumerate(node.attribute("levels"), 1)))
    if "integer64" in classes:
        whole = values.to_numpy().view(np.int64)
        return pd.Series(whole, dtype="Int64").mask(whole == _INTEGER64_NA)
    if node.type is not RObjectType.STR:
        if clock := _clock(node, classes):
            return clock.texts(values.astype(float))
        if unknown := [name for name in classes if name not in _SHOWN_AS_STORED]:
            raise _Unreadable(f"of R's class {unknown[0]}")
    declared_missing = values.isin(node.attribute("na_values"))
    if bounds := node.attribute("na_range"):
        declared_missing |= values.between(*bounds).fillna(False)
    return values.mask(declared_missing)


def _clock(node: _Node, classes: list[str]) -> Clock | None:
    if "Date" in classes:
        return Clock(DAY, R_ORIGIN)
    if "POSIXct" in classes:
        zone = next(iter(node.attribute("tzone")), "")
        return Clock(1, R_ORIGIN, ZoneInfo(zone) if zone and zone in available_timezones() else UTC)
    return Clock(1) if {"hms", "ITime"} & set(classes) else None


def _value_labels(node: _Node) -> Mapping[Any, str]:
    """Those of a vector that the haven package read from Stata or SPSS."""
    if "labels" not in node.attributes or "factor" in node.attribute("class"):
        return {}
    names = node.child(node.attributes["labels"]).attribute("names")
    return dict(zip(node.attribute("labels"), names, strict=False))
