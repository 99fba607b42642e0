"""The report's files, as bytes by their path in the results folder."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ipd_tmle.config.settings import Settings
from ipd_tmle.report.figures.flow import flow_diagram
from ipd_tmle.report.figures.forest import forest
from ipd_tmle.report.figures.sheet import wrap
from ipd_tmle.report.figures.style import WIDTH, render, style
from ipd_tmle.report.page import page, sections
from ipd_tmle.report.sections.downloads import WORKBOOK, figures
from ipd_tmle.report.view import View
from ipd_tmle.report.workbook import workbook

Tables = Mapping[str, pd.DataFrame]


def report_files(tables: Tables, settings: Settings, provenance: Mapping[str, Any]) -> dict[str, bytes]:
    """The page, its figures and the workbook, all made from the protected tables.

    `tables` must include the descriptive tables, `comparisons`, `effect_modification` and `average_effects`.
    A part of the report whose other tables are absent is left out.
    """
    view = View.of(tables, settings)
    parts = sections(view, provenance)
    files = {"report.html": page(view, parts).encode(), WORKBOOK: workbook(view)}
    with style():
        for table in figures(parts):
            figure = forest(table) if table.axis else flow_diagram(view)
            footer = wrap(table.footer, WIDTH, most=12) if table.footer else []
            kinds = render(figure, synthetic=settings.synthetic, footer=footer)
            files |= {f"figures/{table.figure}.{kind}": file for kind, file in kinds.items()}
    return files
