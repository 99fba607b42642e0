"""The roles that a column can have. A role says what the column holds, and so how it is protected.

| the column holds | role |
|---|---|
| a name, a flag, a setting, or a number of studies or imputed sets | `Label()` |
| an adjusted estimate, or its error, interval, p-value or ratio | `Estimate()` |
| an adjusted risk in a group whose events the tables may not count | `Risk()` |
| a number of patients or events, or an effective size | `Count()` |
| a share of patients, or a crude rate | `Share(of="patients")` |
| a crude mean or standard deviation | `Mean(of=..., spread=...)`, `StandardDeviation(...)` |
| a crude or standardised difference | `Difference(of=..., spread=...)` |
| a fitted probability of one patient, or another diagnostic | `Probability(digits)`, `Rounded(digits)` |
| a sentence | `Text()` |
| something for the analyst alone | `Private()` |

`of`, `spread` and `rests_on` name other columns of the table, or those that `describe.sizes` adds.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ipd_tmle.arrays import Bools, Floats
from ipd_tmle.disclosure.rounding import Rounding, significant

Column = pd.Series | np.ndarray[Any, Any]

# A number before a word for patients, unless it is a limit, as in "fewer than 20 patients".
_COUNT_IN_TEXT = re.compile(
    r"(?<![\w.,<=-])(?<!than )(?<!least )(?<!most )(\d+(?:,\d{3})*)"
    r"(?=(?: of(?: the)? [\d,]+)? (?:patient|user|non-user|event|death|success|failure|row|cell|value)e?s?\b)"
)
_LARGEST_GROUP_SEARCHED = 1000


def numbers(values: pd.Series) -> Floats:
    return values.astype("Float64").to_numpy(dtype=float, na_value=np.nan)


@dataclass(frozen=True)
class Role:
    """A cell is left empty wherever one of the counts that it `rests_on` is small."""

    rests_on: tuple[str, ...] = field(default=(), kw_only=True)

    @property
    def reads(self) -> tuple[str | None, ...]:
        """The other columns without which this one cannot be shown."""
        return self.rests_on

    def too_few(self, table: pd.DataFrame, rounding: Rounding) -> Bools:
        small = [rounding.is_small(numbers(table[name])) for name in self.rests_on]
        return np.any([np.zeros(len(table), dtype=bool), *small], axis=0)

    def protect(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> pd.Series:
        shown = pd.Series(self.rounded(values, table, rounding), table.index)
        hidden = self.too_few(table, rounding)
        return shown.mask(hidden) if hidden.any() else shown

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        return values


class Label(Role):
    """Shown as it is."""


class Private(Role):
    """Written to `private/tables/` only."""


class Estimate(Role):
    """Shown unrounded."""


class Risk(Estimate):
    """Shown unrounded. But with nothing to adjust for, it is the events divided by the patients.

    Where it is exactly a small count over any number of patients, all the estimates of its row are withheld.
    """

    def reveals_a_count(self, values: pd.Series, rounding: Rounding) -> Bools:
        rarer = np.minimum(numbers(values), 1 - numbers(values))[:, None]
        events = np.arange(1, rounding.small_count)
        patients = np.round(events / np.maximum(rarer, 1e-12)).clip(max=_LARGEST_GROUP_SEARCHED)
        return np.asarray((abs(rarer * patients - events) < 1e-5).any(axis=1))


@dataclass(frozen=True)
class Count(Role):
    """Rounded, or shown as `<5`. Give `shows_zero` only where the count is never of a small group."""

    shows_zero: bool = False

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        counts = numbers(values)
        distinct, position = np.unique(counts, return_inverse=True)
        shown = np.array([n if np.isnan(n) else rounding.shown(n) for n in distinct], dtype=object)[position]
        return pd.Series(np.where(self.shows_zero & (counts == 0), 0, shown), table.index, dtype=object)


@dataclass(frozen=True)
class Share(Role):
    """Worked out again from rounded counts. `of` names its denominator, and `per` is 100 for a percentage."""

    of: str
    per: int = 1

    @property
    def reads(self) -> tuple[str | None, ...]:
        return (self.of, *self.rests_on)

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        patients = numbers(table[self.of])
        return self.per * rounding.share(numbers(values) / self.per * patients, patients)


@dataclass(frozen=True)
class _Summary(Role):
    """`of` names the number of patients. `spread` names how far one of them typically lies from the rest."""

    of: str
    spread: str

    @property
    def reads(self) -> tuple[str | None, ...]:
        return (self.of, self.spread, *self.rests_on)


class Mean(_Summary):
    """Rounded so that no one patient shows in it. With an empty spread, it is a share of yes/no values."""

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        means, patients, spread = map(numbers, (values, table[self.of], table[self.spread]))
        shares = rounding.share(means * patients, patients)
        return np.where(np.isnan(spread), shares, rounding.mean(means, patients, spread))


class StandardDeviation(_Summary):
    """The root of a variance that is rounded as a mean of squares."""

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        deviations, patients, spread = map(numbers, (values, table[self.of], table[self.spread]))
        return significant(np.sqrt(rounding.mean(deviations**2, patients, spread**2)), 3)


class Difference(_Summary):
    """Rounded as the mean of the smaller group would be. An empty spread is that of yes/no values."""

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        spread = np.nan_to_num(numbers(table[self.spread]), nan=1)
        return rounding.mean(numbers(values), numbers(table[self.of]), spread)


@dataclass(frozen=True)
class Rounded(Role):
    """Rounded to a few significant digits."""

    digits: int

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        return significant(numbers(values), self.digits)


class Probability(Rounded):
    """Rounded to a few significant digits of its distance from 0 or from 1."""

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        low, high = (significant(side, self.digits) for side in (numbers(values), 1 - numbers(values)))
        return np.where(low <= high, low, significant(1 - high, 12))


@dataclass(frozen=True)
class Text(Role):
    """A count in it, such as "3 patients", is rounded like any other.

    Where the count that `statistics_rest_on` is small, the sentences that quote a decimal are left out.
    """

    statistics_rest_on: str | None = None

    @property
    def reads(self) -> tuple[str | None, ...]:
        return (self.statistics_rest_on, *self.rests_on)

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        def shown(count: re.Match[str]) -> str:
            rounded = rounding.shown(int(count[0].replace(",", "")))
            return rounded if isinstance(rounded, str) else f"{rounded:,}"

        texts = values.map(lambda text: _COUNT_IN_TEXT.sub(shown, text), na_action="ignore")
        if self.statistics_rest_on is None:
            return texts
        bare = texts.map(_without_statistics, na_action="ignore")
        return texts.where(~rounding.is_small(numbers(table[self.statistics_rest_on])), bare)


def _without_statistics(text: str) -> str:
    return " ".join(
        sentence for sentence in re.split(r"(?<=\.) ", text) if not re.search(r"\d\.\d", sentence)
    )


@dataclass(frozen=True)
class CrudeWhere(Estimate):
    """An adjusted risk, except in the `rows` that are chosen, where it has the role `crude`."""

    rows: Callable[[pd.DataFrame], pd.Series] = field(kw_only=True)
    crude: Role = field(kw_only=True)

    @property
    def reads(self) -> tuple[str | None, ...]:
        return (*super().reads, *self.crude.reads)

    def rounded(self, values: pd.Series, table: pd.DataFrame, rounding: Rounding) -> Column:
        return np.where(self.rows(table), self.crude.protect(values, table, rounding), numbers(values))
