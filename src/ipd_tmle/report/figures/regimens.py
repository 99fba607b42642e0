"""Regimens compared."""

import pandas as pd
from matplotlib.figure import Figure

from ipd_tmle.report.figures.effects import ADJUSTED, CRUDE
from ipd_tmle.report.figures.forest import Mark, Row, Series, forest, mark
from ipd_tmle.report.figures.style import COLOURS, INK, MARKERS
from ipd_tmle.report.view import View


def _outcomes(view: View, title: str, rows: list[Row], column: str = "Estimate (95% CI)") -> Figure:
    axis = f"Expected outcome, in {view.scale.unit}"
    return forest(title, rows, axis=axis, column=column, factor=view.scale.factor, reference=None)


def regimens(view: View) -> Figure:
    rows = [
        Row(
            view.names.regimen(row.regimen) + " (unranked)" * (row.regimen not in view.ranks),
            [mark(ADJUSTED, row), Mark(CRUDE, row.observed)],
            view.scale.estimate(row, signed=False),
        )
        for row in sorted(
            view.rows("regimens", status="ok"), key=lambda r: (r.regimen not in view.ranks, -r.estimate)
        )
    ]
    return _outcomes(view, "Outcome with each regimen", rows)


def regimen_methods(view: View) -> Figure:
    grid = [row for row in view.rows("regimen_methods", truncation=0) if pd.notna(row.estimate)]
    scores = list(dict.fromkeys(row.score for row in grid))
    series = {
        score: Series(
            "No score (G-computation)" if score == "none" else f"Score: {score}",
            MARKERS[k],
            COLOURS[k],
            filled=False,
            size=3.5,
            offset=0.06 * (k - (len(scores) - 1) / 2),
        )
        for k, score in enumerate(scores)
    }
    default = Series("The main analysis", "|", INK, size=20)
    rows = []
    for main in view.rows("regimens"):
        if marks := [Mark(series[row.score], row.estimate) for row in grid if row.regimen == main.regimen]:
            values = [one.value for one in marks]
            text = [
                view.scale.interval(min(values), max(values), signed=False),
                f"main: {view.scale.level(main.estimate) or 'none'}",
            ]
            rows.append(Row(view.names.regimen(main.regimen), [*marks, Mark(default, main.estimate)], text))
    return _outcomes(view, "Each regimen by every score and estimator", rows, "Range")
