"""The forest plot, which most of the report's figures are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ipd_tmle.report.figures.sheet import LINE, MARGIN, Sheet, text_width, wrap
from ipd_tmle.report.figures.style import BAND, BLUE, GREY, INK, ORANGE, WIDTH

LABEL_WIDTH = 2.7


@dataclass(frozen=True)
class Series:
    """A kind of mark. One with a name appears in the key."""

    name: str = ""
    marker: str = "o"
    colour: str = BLUE
    filled: bool = True
    size: float = 4.5
    thickness: float = 1.2
    offset: float = 0  # inches below the row's middle

    def look(self) -> dict[str, Any]:
        face = self.colour if self.filled else "white"
        look = {"marker": self.marker, "color": self.colour, "mfc": face, "ms": self.size, "ls": "none"}
        return look | {"zorder": 3 + self.filled}  # a hollow mark never hides a filled one


ESTIMATE = Series()
DISCOVERY = Series("Survives adjustment for multiple testing (★)", "D", ORANGE, size=5, thickness=1.8)
TRUTH = Series("True value in all patients", "x", INK, size=5)


@dataclass(frozen=True)
class Mark:
    series: Series
    value: float
    low: float = np.nan
    high: float = np.nan


def mark(series: Series, row: Any) -> Mark:
    return Mark(series, row.estimate, row.ci_low, row.ci_high)


@dataclass(frozen=True)
class Row:
    label: str
    marks: Sequence[Mark] = ()
    text: str | Sequence[str] = ""  # at the right: one line, or several
    bold: bool = False

    @property
    def lines(self) -> Sequence[str]:
        return [self.text] if isinstance(self.text, str) else self.text


def forest(
    title: str,
    rows: Sequence[Row],
    *,
    axis: str,
    column: str = "Estimate (95% CI)",
    factor: float = 1,
    reference: float | None = 0,
    limits: tuple[float, float] | None = None,
) -> Figure:
    """Labels at the left, marks in the middle, text at the right. Values are multiplied by `factor`."""
    labels = [wrap(row.label, LABEL_WIDTH, bold=row.bold) for row in rows]
    heights = [0.05 + LINE * max(len(label), len(row.lines)) for label, row in zip(labels, rows, strict=True)]
    left = 0.25 + max(text_width(line, r.bold) for r, ls in zip(rows, labels, strict=True) for line in ls)
    texts = [text_width(line, row.bold) for row in rows for line in row.lines]
    right = WIDTH - 0.25 - max(text_width(column), *texts)
    top = 0.47
    edges = top + np.cumsum([0, *heights])
    middles, bottom = (edges[1:] + edges[:-1]) / 2, edges[-1]
    axis_lines = wrap(axis, min(left + right, 2 * WIDTH - left - right) - 2 * MARGIN)
    key_top = bottom + 0.3 + LINE * len(axis_lines)
    key = key_layout([one.series for row in rows for one in row.marks])

    sheet = Sheet(title, key_top + 0.05 + max((y + 0.12 for _, _, y in key), default=0))
    sheet.write(WIDTH - MARGIN, top - 0.1, column, ha="right", color=GREY)
    bands = [[(0, a), (WIDTH, a), (WIDTH, b), (0, b)] for a, b in zip(edges[::2], edges[1::2], strict=False)]
    sheet.draw(PolyCollection(bands, facecolors=BAND, linewidths=0, zorder=-1))
    for row, label, y in zip(rows, labels, middles, strict=True):
        weight = "bold" if row.bold else "normal"
        sheet.write(MARGIN, y, label, weight=weight)
        sheet.write(WIDTH - MARGIN, y, row.lines, ha="right", weight=weight)
    axes = sheet.axes(left, top, right - left, bottom - top)
    axes.set_ylim(bottom, top)
    placed = [(y, one) for row, y in zip(rows, middles, strict=True) for one in row.marks]
    draw_marks(axes, placed, factor, reference, limits)
    sheet.write((left + right) / 2, key_top - LINE * len(axis_lines) / 2 - 0.04, axis_lines, ha="center")
    draw_key(sheet, key, key_top)
    return sheet.figure


def draw_marks(
    axes: Axes,
    placed: Sequence[tuple[float, Mark]],
    factor: float,
    reference: float | None,
    limits: tuple[float, float] | None = None,
) -> None:
    """Each mark at its height. An interval that runs off the scale ends in an arrow."""
    by_series = defaultdict(list)
    for y, one in placed:
        if pd.notna(one.value):
            numbers = [factor * value for value in (one.value, one.low, one.high)]
            by_series[one.series].append((y + one.series.offset, *numbers))
    points = np.array([point for points in by_series.values() for point in points]).reshape(-1, 4)
    start, stop = limits or _limits(points, [] if reference is None else [factor * reference])
    axes.set_xlim(start, stop)
    if reference is not None:
        axes.axvline(factor * reference, color=GREY, linewidth=0.7)
    for series, members in by_series.items():
        y, value, low, high = np.transpose(members)
        if np.isfinite(low).any():
            ends = np.column_stack([low.clip(start), high.clip(None, stop), np.full_like(y, np.nan)])
            stroke: dict[str, Any] = {
                "color": series.colour,
                "lw": series.thickness,
                "solid_capstyle": "butt",
            }
            axes.add_line(Line2D(ends.ravel(), y.repeat(3), **stroke))
        for cut, edge, arrow in ((low < start, start, "<"), (high > stop, stop, ">")):
            if cut.any():
                look = replace(series, marker=arrow, size=3.5, filled=True).look()
                axes.add_line(Line2D(np.full(cut.sum(), edge), y[cut], clip_on=False, **look))
        axes.add_line(Line2D(value, y, clip_on=False, **series.look()))


def _limits(points: np.ndarray, also: list[float]) -> tuple[float, float]:
    """Every estimate, and every interval but those so wide that they would squash the rest."""
    _, value, low, high = points.T
    widths = (high - low)[np.isfinite(high - low)]
    reach = 1.5 * np.median(widths) if len(widths) else 0
    ends = np.concatenate([value, np.maximum(low, value - reach), np.minimum(high, value + reach), also])
    ends = ends[np.isfinite(ends)]
    start, stop = (ends.min(), ends.max()) if len(ends) else (0, 0)
    pad = 0.04 * (stop - start) or 1
    return start - pad, stop + pad


def key_layout(series: Sequence[Series]) -> list[tuple[Series, float, float]]:
    """Each named series with its place, in lines that fit the page."""
    placed, x, y = [], MARGIN, 0.09
    for one in {one.name: one for one in series if one.name}.values():
        width = text_width(one.name) + 0.4
        if x > MARGIN and x + width > WIDTH:
            x, y = MARGIN, y + 0.18
        placed.append((one, x, y))
        x += width
    return placed


def draw_key(sheet: Sheet, key: Sequence[tuple[Series, float, float]], top: float) -> None:
    for series, x, y in key:
        sheet.draw(Line2D([x + 0.06], [top + y], **replace(series, size=min(series.size, 8)).look()))
        sheet.write(x + 0.17, top + y, series.name, color=GREY)
