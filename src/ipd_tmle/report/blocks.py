"""What a page is made of. Blocks hold plain text only; the template escapes all of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from ipd_tmle.report.numbers import WITHHELD


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    lead: str = ""  # in bold, before the text


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Text]


@dataclass(frozen=True)
class Notice:
    title: str
    text: str
    remedy: str = ""


@dataclass(frozen=True)
class Picture:
    name: str  # of its files under figures/
    draw: Callable[[], Figure]  # put off, so that one figure at a time is in memory
    caption: str
    footer: str = ""  # drawn in the figure, so that its file says for whom the estimates hold


class Number(str):
    """The text of a cell that holds a number, with the value that it sorts by and a shade from 0 to 1."""

    order: float | None
    shade: float

    def __new__(cls, text: str, order: Any = None, shade: Any = 0) -> Self:
        """`order` and `shade` come from a table, so they may be empty or a small count."""
        cell = super().__new__(cls, text)
        cell.order = None if isinstance(order, str) or pd.isna(order) else float(order)
        cell.shade = 0 if pd.isna(shade) else shade
        return cell


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    searchable: bool = False
    marked: Sequence[bool] = ()  # rows in bold; a searchable table can show them alone
    marked_as: str = ""

    @property
    def hides_cells(self) -> bool:
        numbers = (cell for row in self.rows for cell in row if isinstance(cell, Number))
        return any(cell == WITHHELD or (cell[:1] == "<" and cell[1:].isdigit()) for cell in numbers)

    def in_parts(self, width: int) -> list["Table"]:
        """Tables narrow enough for paper, each with the first column and at most `width` others."""
        others = len(self.columns) - 1
        count = -(-others // width) or 1
        edges = [1 + others * part // count for part in range(count + 1)]
        return [
            replace(
                self,
                caption=self.caption + (f" ({part + 1} of {count})" if count > 1 else ""),
                columns=[self.columns[0], *self.columns[edges[part] : edges[part + 1]]],
                rows=[[row[0], *row[edges[part] : edges[part + 1]]] for row in self.rows],
                note=self.note if part == count - 1 else "",
            )
            for part in range(count)
        ]


@dataclass(frozen=True)
class Fold:
    """Detail that opens on a click, and always in print."""

    title: str
    blocks: Sequence["Block"]
    opened: bool = False


Block: TypeAlias = Heading | Text | Bullets | Notice | Picture | Table | Fold


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]


def pictures(blocks: Iterable[Block]) -> Iterator[Picture]:
    for block in blocks:
        if isinstance(block, Picture):
            yield block
        elif isinstance(block, Fold):
            yield from pictures(block.blocks)
