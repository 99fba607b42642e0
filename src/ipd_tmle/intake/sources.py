"""The two forms in which a file's tables arrive, before any cell is interpreted."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd


class Span(NamedTuple):
    """A cell that is merged across the columns from `left` to `right`, both counted from 0."""

    left: int
    right: int
    value: Any


@dataclass(frozen=True)
class Grid:
    """A text file or a sheet: rows of cells, somewhere in which is the header. They can be read once."""

    name: str
    rows: Iterable[Sequence[Any]]
    separator: str | None = None
    hidden: bool = False
    notes: tuple[str, ...] = ()
    hidden_rows: Collection[int] = ()  # numbered from 1, like the keys of `spans`
    spans: Mapping[int, Sequence[Span]] = field(default_factory=dict)


@dataclass(frozen=True)
class Frame:
    """A table with named and typed columns. `labels` holds, by column, the label of each coded value."""

    name: str
    table: pd.DataFrame
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)  # columns left blank, and what each is
