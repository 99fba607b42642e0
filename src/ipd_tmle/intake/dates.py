"""Dates and times that statistical programs store as numbers. As text, nobody takes them for measurements."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import pandas as pd

from ipd_tmle.intake.spellings import as_text

DAY = 86_400.0
R_ORIGIN = datetime(1970, 1, 1, tzinfo=UTC)
_STATA_AND_SAS_ORIGIN = datetime(1960, 1, 1, tzinfo=UTC)
_SPSS_ORIGIN = datetime(1582, 10, 14, tzinfo=UTC)


class Clock(NamedTuple):
    """What a stored number counts. Without an origin it is a time of day, or a duration."""

    seconds: float
    origin: datetime | None = None
    zone: tzinfo = UTC

    def text(self, number: float) -> str:
        try:
            elapsed = timedelta(seconds=float(number) * self.seconds)
            if self.origin is None:
                return str(elapsed)
            return as_text((self.origin + elapsed).astimezone(self.zone).replace(tzinfo=None))
        except (OverflowError, ValueError):
            return f"a date out of range ({number:g})"

    def texts(self, numbers: "pd.Series[Any]") -> "pd.Series[Any]":
        return numbers.map({number: self.text(number) for number in numbers.dropna().unique()})


def _stata_period(per_year: int) -> Clock:
    """Weeks, months, quarters or half-years since 1960. The date shown lies within the period."""
    return Clock(365.25 * DAY / per_year, _STATA_AND_SAS_ORIGIN + timedelta(days=3))


_DISPLAY_FORMATS = {
    "stata": {
        "%-?t[cC].*": Clock(0.001, _STATA_AND_SAS_ORIGIN),
        "%-?t?d.*": Clock(DAY, _STATA_AND_SAS_ORIGIN),
        **{f"%-?t{unit}.*": _stata_period(count) for unit, count in zip("wmqh", (52, 12, 4, 2), strict=True)},
    },
    "spss": {
        r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": Clock(1, _SPSS_ORIGIN),
        r"[DM]?TIME[\d.]*": Clock(1),
    },
    "sas": {
        r"(DATETIME|DATEAMPM|MDYAMPM|NLDATM|DT[A-Z]+|([BE]|IS)8601D[NTXZ])[\d.]*": Clock(
            1, _STATA_AND_SAS_ORIGIN
        ),
        r"(DATE|NLDATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ)[BCDNPRS]?|MONYY|YYMON|YEAR|JULIAN"
        r"|WEEKDAT[EX]|WORDDAT[EX]|([BE]|IS)8601DA)[\d.]*": Clock(DAY, _STATA_AND_SAS_ORIGIN),
        r"(TIME|TIMEAMPM|TOD|HHMM|MMSS|([BE]|IS)8601TM)[\d.]*": Clock(1),
    },
}


def clock_of(program: str, display_format: str | None) -> Clock | None:
    """How a column of Stata, SPSS or SAS counts time, if its display format says that it does."""
    formats = _DISPLAY_FORMATS[program]
    return next(
        (clock for shown, clock in formats.items() if re.fullmatch(shown, display_format or "")), None
    )
