"""Cells that many tables share."""

from typing import Any

import pandas as pd

from ipd_tmle.estimation.questions import FEW_STUDIES_NOTE
from ipd_tmle.regimens.notes import THESE_STUDIES_ONLY
from ipd_tmle.report.blocks import Number
from ipd_tmle.report.numbers import WITHHELD, measure, p_value, percent, plain
from ipd_tmle.report.view import View


def estimate(view: View, row: Any, *, signed: bool = True) -> Number:
    return Number(view.scale.estimate(row, signed=signed), row.estimate)


def effect(view: View, value: Any) -> Number:
    return Number(view.scale.effect(value), value)


def level(view: View, value: Any) -> Number:
    return Number(view.scale.level(value), value)


def count(value: Any, decimals: int = 0) -> Number:
    return Number(plain(value, decimals), value)


def share(value: Any, decimals: int = 0) -> Number:
    return Number(percent(value, decimals), value)


def p(value: Any) -> Number:
    return Number(p_value(value), value)


def count_and_percent(patients: Any, of_hundred: Any) -> Number:
    text = plain(patients) + ("" if pd.isna(of_hundred) else f" ({percent(of_hundred / 100)})")
    return Number(text, of_hundred)


def words(value: Any) -> str:
    return "" if pd.isna(value) else str(value)


def note(row: Any) -> str:
    """A row's note, less the caution about few studies that already heads the page."""
    return words(row.note).replace(FEW_STUDIES_NOTE, "").replace(THESE_STUDIES_ONLY, "").strip()


def or_withheld(cell: Number) -> Number:
    """For a number that is empty only where it rests on too few patients."""
    return cell or Number(WITHHELD)


def mean_and_sd(row: Any) -> Number:
    spread = "" if pd.isna(row.sd) else f" ({measure(row.sd)})"
    return or_withheld(Number(measure(row.mean) + spread, row.mean))
