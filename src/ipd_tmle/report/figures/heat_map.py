"""Every drug against every modifier, at a glance."""

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.report.figures.sheet import LINE, MARGIN, Sheet, text_width, wrap
from ipd_tmle.report.figures.style import FONT_SIZE, GREY, INK, RULE, WIDTH
from ipd_tmle.report.view import View, is_tested

ROW = 0.22
STRONGEST = 4  # standard errors from zero, at which the shade is full
SHADES = LinearSegmentedColormap.from_list("evidence", ["#e8935a", "#fbece1", "white", "#e3eef7", "#6aa9d8"])


def _box(x: float, y: float, width: float, height: float = ROW) -> list[tuple[float, float]]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def _shade(distance: float) -> Any:
    return SHADES(0.5 + distance / STRONGEST / 2)


def heat_map(view: View) -> Figure:
    """A cell prints its estimate or, where that would not fit, its sign."""
    drugs = view.estimated_drugs
    cells = [row for row in view.rows("effect_modification") if row.drug in drugs and row.term != INTERCEPT]
    place = {drug: k for k, drug in enumerate(view.names.drugs)}
    terms = sorted(dict.fromkeys(row.term for row in cells), key=lambda term: place.get(term, -1))
    labels = [wrap(view.names.term(term).label, 1.9, most=2) for term in terms]
    edges = np.cumsum([0, *(max(ROW, LINE * len(lines) + 0.04) for lines in labels)])
    left = 2 * MARGIN + max(text_width(line) for lines in labels for line in lines)
    width = min((WIDTH - MARGIN - left) / len(drugs), 1.2)
    flat = all(text_width(view.names.label(drug)) < width for drug in drugs)
    heads = [wrap(view.names.label(drug), 1.6, most=2 if width > 0.3 else 1) for drug in drugs]
    top = 0.4 + (LINE if flat else max(text_width(line) for lines in heads for line in lines))

    sheet = Sheet(f"Change in each drug's effect, in {view.scale.unit}", top + edges[-1] + 0.8)
    for lines, y in zip(labels, top + (edges[1:] + edges[:-1]) / 2, strict=True):
        sheet.write(left - MARGIN, y, lines, ha="right")
    for column, lines in enumerate(heads):
        middle = left + width * (column + 0.5)
        if flat:
            sheet.write(middle, top - 0.12, lines, ha="center")
            continue
        for k, line in enumerate(lines):
            x = middle + 0.13 * (k - (len(lines) - 1) / 2) + 0.04
            sheet.write(
                x, top - 0.1, line, size=min(FONT_SIZE, 62 * width), rotation=90, rotation_mode="anchor"
            )

    def box(row: Any) -> list[tuple[float, float]]:
        k = terms.index(row.term)
        return _box(left + width * drugs.index(row.drug), top + edges[k], width, edges[k + 1] - edges[k])

    estimated = [row for row in cells if is_tested(row)]
    shades = [_shade(row.estimate / row.std_error) for row in estimated]
    sheet.draw(PolyCollection([*map(box, estimated)], facecolors=shades, edgecolors=RULE, linewidths=0.4))
    found = [box(row) for row in estimated if row.significant]
    sheet.draw(PolyCollection(found, facecolors="none", edgecolors=INK, linewidths=1.8))
    longest = max((view.scale.effect(row.estimate) for row in estimated), key=len, default="")
    signs = {"x": [row for row in cells if not is_tested(row)]}
    if 0.76 * text_width(longest) < width:
        for row in estimated:
            x, y = np.mean(box(row), axis=0)
            sheet.write(x, y - 0.005, view.scale.effect(row.estimate), ha="center", size=6.3)
    else:
        signs |= {
            "+": [r for r in estimated if r.estimate > 0],
            "_": [r for r in estimated if r.estimate < 0],
        }
    for marker, rows in signs.items():
        x, y = np.reshape([np.mean(box(row), axis=0) for row in rows], (-1, 2)).T
        sheet.draw(
            Line2D(
                x,
                y,
                marker=marker,
                ls="none",
                ms=min(4, 45 * width),
                mew=0.7,
                color=GREY if marker == "x" else INK,
            )
        )
    _key(sheet, top + edges[-1] + 0.15)
    return sheet.figure


def _key(sheet: Sheet, y: float) -> None:
    steps = range(-STRONGEST, STRONGEST + 1)
    boxes = [_box(MARGIN + 0.28 * k, y, 0.28) for k in range(len(steps))]
    sheet.draw(PolyCollection(boxes, facecolors=[*map(_shade, steps)], edgecolors=RULE, linewidths=0.4))
    for k, step in list(enumerate(steps))[::2]:
        label = f"{step:+}".replace("-", "\N{MINUS SIGN}") if step else "0"
        sheet.write(MARGIN + 0.28 * (k + 0.5), y + ROW / 2, label, ha="center", size=7)
    sheet.write(2.75, y + ROW / 2, "Shade: standard errors from zero (strength of evidence)", color=GREY)
    y += ROW + 0.1
    sheet.draw(PolyCollection([_box(MARGIN, y, 0.28)], facecolors="none", edgecolors=INK, linewidths=1.8))
    sheet.write(0.45, y + ROW / 2, "Survives adjustment for multiple testing", color=GREY)
    sheet.draw(Line2D([3.4], [y + ROW / 2], marker="x", ms=4, mew=0.7, color=GREY))
    sheet.write(3.52, y + ROW / 2, "Not estimable, or varies only between studies", color=GREY)
