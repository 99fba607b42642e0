"""The arithmetic of protection: counts in bands of equal width, and statistics no finer than those bands."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats

# With a smaller denominator than this many bands, a share could only be none, half or all.
FEWEST_BANDS_FOR_A_SHARE = 3


@dataclass(frozen=True)
class Rounding:
    """Counts go to the nearest multiple of twice `small_count`, so the small ones are those that go to zero.

    A narrower band would not do. To the nearest 5, a total of 17 with parts of 8, 8 and 1 reads as 15 with
    10, 10 and "<5", which only a part of 1 explains. To the nearest 10, no total and its parts can do that.
    """

    small_count: int

    @property
    def is_off(self) -> bool:
        return self.small_count < 2

    @property
    def width(self) -> int:
        return 2 * self.small_count

    @property
    def in_words(self) -> str:
        if self.is_off:
            return ""
        return (
            f"Counts are rounded to the nearest {self.width}, and <{self.small_count} may be none. "
            "Shares, means and crude figures are rounded to match, so they need not add up."
        )

    def is_small(self, counts: Floats) -> Bools:
        """Zero counts as small: in a group of one, the zeros would spell out the patient's record."""
        return self.count(counts) == 0

    def count(self, counts: Floats) -> Floats:
        # The allowance keeps a count that was worked back from a share in the band of the count itself.
        return np.floor(counts / self.width + 0.5 + 1e-9) * self.width

    def shown(self, count: float) -> int | str:
        """A count as the reader sees it."""
        if self.is_off:
            return round(count)
        return int(self.count(np.asarray(count))) or f"<{self.small_count}"

    def share(self, parts: Floats, wholes: Floats) -> Floats:
        """The ratio of the rounded counts, which adds nothing to them. Empty where it would mislead.

        A small part makes a share of zero only if that is right to within one percentage point.
        """
        parts, wholes = self.count(parts), self.count(wholes)
        least = np.where(parts > 0, FEWEST_BANDS_FOR_A_SHARE * self.width, 100 * self.small_count)
        return parts / np.where(wholes >= least, wholes, np.nan)

    def mean(self, means: Floats, patients: Floats, spread: Floats) -> Floats:
        """In steps as large as `small_count` patients would make, if each differed by `spread`."""
        least = self.small_count * spread / np.where(self.is_small(patients), np.nan, self.count(patients))
        step = _round_number_above(np.maximum(least, 1e-9 * np.maximum(abs(means), 1e-9)))
        return significant(np.round(means / step) * step, 12)


def significant(values: Floats, digits: int) -> Floats:
    """Rounded to this many significant digits, with no trace of binary fractions and no negative zero."""
    return np.array([float(f"{value:z.{digits}g}") for value in values])


def _round_number_above(values: Floats) -> Floats:
    """The next of 1, 2 or 5 times a power of ten, so that a step says little of what it was made from."""
    power = 10 ** np.floor(np.log10(values))
    leading = values / power - 1e-9
    return power * np.select([leading <= 1, leading <= 2, leading <= 5], [1, 2, 5], 10)
