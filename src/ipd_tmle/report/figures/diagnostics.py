"""Figures that show whether the weights, the studies and the imputations can bear the estimates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ipd_tmle.report.figures.forest import Mark, Row, Series, draw_key, draw_marks, forest, key_layout, mark
from ipd_tmle.report.figures.sheet import LINE, Sheet, wrap
from ipd_tmle.report.figures.style import BLUE, GREY, ORANGE, WIDTH
from ipd_tmle.report.numbers import p_value, percent, plain
from ipd_tmle.report.view import View

MOST_CONFOUNDERS = 12
MOST_ESTIMATES = 55
MOST_TRACES = 20

BEFORE = Series("Before weighting", "o", GREY, filled=False)
AFTER = Series("After weighting", "D", BLUE, size=4)


def propensity_scores(view: View) -> Figure:
    extreme = Series("Least and greatest", "|", GREY, size=6)
    most = Series("", "none", thickness=1)
    half = Series("Median; the bar holds 50% of patients and the line 98%", "o", filled=False, thickness=4.5)
    rows = [
        Row(
            view.names.label(row.drug),
            [
                *(Mark(extreme, value) for value in (row.minimum, row.maximum)),
                Mark(most, row.median, row.p01, row.p99),
                Mark(half, row.median, row.p25, row.p75),
            ],
            f"{p_value(row.minimum)} to {plain(row.maximum, 3)}",
        )
        for row in view.rows("propensity_summary")
    ]
    title, axis = "Propensity scores, as fitted", "Probability of taking the drug"
    return forest(title, rows, axis=axis, column="Range", reference=None, limits=(0, 1))


def weighting(view: View, drug: str) -> Figure:
    """Overlap at the left, balance at the right."""
    top, height = 0.55, 0.17 * MOST_CONFOUNDERS
    sheet = Sheet(f"{view.names.label(drug)}: overlap and balance", top + height + 0.7)
    for k, (arm, label) in enumerate((("treated", "Users"), ("untreated", "Non-users"))):
        axes = sheet.axes(0.2, top + k * (height / 2 + 0.13), 2.6, height / 2 - 0.13)
        axes.xaxis.set_visible(bool(k))
        bins = view.rows("propensity_overlap", drug=drug, arm=arm)
        tallest = _histogram(axes, bins, (BLUE, ORANGE)[k])
        y = top - 0.04 + k * (height / 2 + 0.13)
        sheet.write(0.2, y, f"{label} (tallest bar: {plain(tallest)})" if tallest else label, color=GREY)
    sheet.write(1.5, top + height + 0.33, "Probability of taking the drug", ha="center")

    rows = [row for row in view.rows("balance", drug=drug) if pd.notna(row.after)]
    rows.sort(key=lambda row: -np.fmax(abs(row.after), abs(row.before)))
    placed = []
    for k, row in enumerate(rows[:MOST_CONFOUNDERS]):
        y = top + height * (k + 0.5) / min(len(rows), MOST_CONFOUNDERS)
        sheet.write(5.45, y, wrap(view.names.confounder(row.variable), 2.75, most=1), ha="right", size=7.5)
        placed += [(y, Mark(BEFORE, abs(row.before))), (y, Mark(AFTER, abs(row.after)))]
    axes = sheet.axes(5.55, top, WIDTH - 5.75, height, ticks=4)
    axes.set_ylim(top + height, top)
    axes.axvspan(0, 0.1, color="#e3eef7", linewidth=0)
    draw_marks(axes, placed, 1, None, (0, 1.08 * max([0.2, *(one.value for _, one in placed)])))
    sheet.write(6.42, top + height + 0.33, "Standardised difference", ha="center")
    draw_key(sheet, key_layout([BEFORE, AFTER]), top + height + 0.47)
    return sheet.figure


def _histogram(axes: Axes, bins: list[Any], colour: str) -> int:
    """A small count has no bar. Returns the tallest bar."""
    counts = [0 if isinstance(row.patients, str) else row.patients for row in bins]
    axes.stairs(counts, [0, *(row.bin_high for row in bins)], fill=True, color=colour, alpha=0.75)
    axes.set(xlim=(0, 1), ylim=(0, 1.12 * max(1, *counts)))
    return max(counts)


def leave_one_out(view: View) -> Figure:
    full = Series("All studies, with 95% CI", offset=-0.04)
    without = Series("One study left out", "|", ORANGE, size=5, offset=0.05)
    rows = []
    for row in view.of_interest[:MOST_ESTIMATES]:
        others = [
            Mark(without, one.estimate) for one in view.rows("leave_one_out", drug=row.drug, term=row.term)
        ]
        move = "A tiny study"
        if pd.notna(row.influential_shift):
            study = wrap(row.influential_study, 1.2, most=1)[0]
            move = f"{study} ({view.scale.effect(row.influential_shift)})"
        rows.append(Row(view.names.finding(row.drug, row.term), [mark(full, row), *others], move))
    title, axis = "Estimates with each study left out", f"Effect, in {view.scale.unit}"
    return forest(title, rows, axis=axis, column="Study (move)", factor=view.scale.factor)


def imputation_traces(view: View) -> Figure:
    traces = list(view.tables["imputation_trace"].dropna(subset="mean").groupby("variable", sort=False))
    sheet = Sheet(
        "Mean imputed value at each iteration, a line for each set", 0.35 + 1.55 * -(-len(traces) // 3)
    )
    for k, (variable, trace) in enumerate(traces):
        left, top = 0.65 + 2.45 * (k % 3), 0.65 + 1.55 * (k // 3)
        title = wrap(view.names.label(str(variable)), 1.85, most=2)
        sheet.write(left, top - 0.03 - LINE * len(title) / 2, title)
        axes = sheet.axes(left, top, 1.8, 0.85, ticks=4)
        axes.yaxis.set_visible(True)
        axes.spines["left"].set_visible(True)
        axes.locator_params("y", nbins=3)
        axes.locator_params("x", integer=True)
        axes.ticklabel_format(axis="y", useOffset=False)
        lines = [one[["iteration", "mean"]].to_numpy(float) for _, one in trace.groupby("imputation")]
        axes.add_collection(LineCollection(lines[:MOST_TRACES], colors=BLUE, alpha=0.5, linewidths=0.7))
        axes.autoscale_view()
    return sheet.figure


def imputed_shares(view: View, rows: list[Any]) -> Figure:
    observed, imputed = Series("Observed", "o", GREY, filled=False), Series("Imputed", "D", size=4)
    plotted = [
        Row(
            f"{view.names.label(row.variable)}: {row.level}",
            [Mark(observed, row.observed), Mark(imputed, row.imputed)],
            f"{percent(row.observed)}, {percent(row.imputed)}",
        )
        for row in rows
    ]
    title, column = "Observed and imputed values", "Observed, imputed"
    return forest(
        title, plotted, axis="% of patients", column=column, factor=100, reference=None, limits=(0, 100)
    )
