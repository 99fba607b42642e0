"""Numbers as the page and the figures print them. A small count arrives as text and leaves unchanged."""

import math
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

MINUS = "\N{MINUS SIGN}"
WITHHELD = "*"


def plain(value: Any, decimals: int = 0, *, signed: bool = False) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else f"{MINUS}∞"
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def measure(value: Any) -> str:
    """A measurement of unknown unit, to three significant digits or one decimal."""
    decimals = 1 if pd.isna(value) or not value else max(1, 2 - math.floor(math.log10(abs(value))))
    return plain(value, decimals).replace(",", "")  # it may be a year


def percent(share: Any, decimals: int = 0) -> str:
    """A share that is neither none nor all never prints as either."""
    if pd.isna(share):
        return ""
    step = 10.0**-decimals
    if 0 < 100 * share < step / 2:
        return f"<{step:.{decimals}f}%"
    if 0 < 100 - 100 * share <= step / 2:
        return f">{100 - step:.{decimals}f}%"
    return f"{plain(100 * share, decimals)}%"


def p_value(value: Any) -> str:
    return "<0.001" if pd.notna(value) and value < 0.001 else plain(value, 3)


def counted(number: Any, noun: str, plural: str = "") -> str:
    return f"{plain(number)} {noun if number == 1 else plural or f'{noun}s'}"


def listed(items: list[str], most: int = 12) -> str:
    """`a, b and c`, with a long tail counted instead."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} others"]
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


@dataclass(frozen=True)
class Scale:
    """How outcomes and effects are shown: successes per 1,000 patients, or a measurement's own unit."""

    factor: float
    decimals: int
    unit: str

    @classmethod
    def per_thousand(cls) -> Self:
        return cls(1000, 0, "successes per 1,000 patients")

    @classmethod
    def of_measurement(cls, name: str, typical_error: float) -> Self:
        """With enough decimals to show a standard error to two digits."""
        digits = 1 - math.floor(math.log10(typical_error)) if typical_error > 0 else 2
        return cls(1, max(digits, 0), f"units of {name}")

    def level(self, value: Any) -> str:
        return "" if pd.isna(value) else plain(value * self.factor, self.decimals)

    def effect(self, value: Any) -> str:
        return "" if pd.isna(value) else plain(value * self.factor, self.decimals, signed=True)

    def interval(self, low: Any, high: Any, *, signed: bool = True) -> str:
        show = self.effect if signed else self.level
        return "" if pd.isna(low) else f"{show(low)} to {show(high)}"

    def estimate(self, row: Any, *, signed: bool = True) -> str:
        """A row's estimate, then its interval in brackets where it has one."""
        if pd.isna(row.estimate):
            return WITHHELD if getattr(row, "status", "") == "withheld" else "not estimable"
        value = (self.effect if signed else self.level)(row.estimate)
        return f"{value} ({self.interval(row.ci_low, row.ci_high, signed=signed) or 'no interval'})"
