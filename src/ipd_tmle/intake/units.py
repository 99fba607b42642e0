"""A measurement that is in different units in different studies, or in different rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ipd_tmle.arrays import Floats, Ints
from ipd_tmle.config.text import listing
from ipd_tmle.intake.values import Log

# A study needs this many values to be compared with the others, and the larger number to be found out of
# line when its median is within `_LEAST_FACTOR` of the next study's.
_FEWEST, _ENOUGH = 5, 20
_LEAST_FACTOR = 1.5
# Months and years differ by 12, and percentages and shares by 100. Hardly any two cohorts differ by this.
_OTHER_UNIT = 8


class _Split(NamedTuple):
    """Studies whose medians lie beyond nearly all the values of the rest, who are the majority."""

    studies: list[int]
    factor: float
    is_rescaled: bool  # their values look like the others', multiplied by a large factor


def check_units(
    values: Floats, study: Ints, names: Sequence[str], variable: str, key: str, has_range: bool, log: Log
) -> None:
    """Stop where studies are plainly in another unit, and note any that may be. The outcome has no name."""
    what = variable or "The outcome"
    measured = ~np.isnan(values) & (values != 0)  # zero is the same in any unit
    splits = list(_splits(values[measured], study[measured]))
    for split in splits:
        if split.is_rescaled and not has_range:
            log.problems.append(
                f"{what} in {listing(names[j] for j in split.studies)} differs from the other studies by a "
                f"factor of about {split.factor:.0f}, as if it were in other units.\n"
                f"Convert the data to one unit or, if the difference is real, give {key}.range."
            )
    for j in sorted({j for split in splits for j in split.studies}):
        message = f"{what} in {names[j]} is mostly outside the other studies' range. Check its units."
        log.note("out_of_line", message, study=names[j], variable=variable)
    if not splits and _has_two_scales(values[measured]):
        message = f"{what} falls into two groups that are far apart. Check that it has one unit throughout."
        log.note("two_scales", message, variable=variable)


def _splits(values: Floats, study: Ints) -> Iterator[_Split]:
    """Put the studies in order of their medians, and try each place at which to part them."""
    summary = pd.Series(values).groupby(study).agg(["median", "count"])
    summary = summary[summary["count"] >= _FEWEST].sort_values("median", kind="stable")
    studies, medians, counts = (np.asarray(x) for x in (summary.index, summary["median"], summary["count"]))
    for at in range(1, len(studies)):
        below, above = medians[at - 1], medians[at]
        is_step = below * above > 0 and max(above / below, below / above) >= _LEAST_FACTOR
        if not is_step and not (at in (1, len(studies) - 1) and counts[0 if at == 1 else at] >= _ENOUGH):
            continue
        low, high = values[np.isin(study, studies[:at])], values[np.isin(study, studies[at:])]
        if max(len(low), len(high)) < _ENOUGH:
            continue
        is_rescaled, factor = _rescaling(low, high)
        if len(high) <= len(low):
            odd, is_beyond = studies[at:], above > np.quantile(low, 0.99)
        else:
            odd, is_beyond = studies[:at], below < np.quantile(high, 0.01)
        if is_beyond or (is_rescaled and min(len(low), len(high)) >= _ENOUGH):
            yield _Split(sorted(odd.tolist()), factor, is_rescaled and is_beyond)


def _rescaling(low: Floats, high: Floats) -> tuple[bool, float]:
    """Whether one group is the other times a large factor, and that factor.

    Children's ages are also several times smaller than adults', but they vary more in proportion.
    """
    if min(low.min(), high.min()) < 0 or min(len(np.unique(low)), len(np.unique(high))) < 2 * _FEWEST:
        return False, 1.0
    (low_1, low_2, low_3), (high_1, high_2, high_3) = (
        np.log(np.quantile(group, [0.1, 0.5, 0.9])) for group in (low, high)
    )
    narrow, wide = sorted([low_3 - low_1, high_3 - high_1])
    factor = float(np.exp(high_2 - low_2))
    return bool(factor >= _OTHER_UNIT and low_3 < high_1 and wide <= 1.5 * narrow), factor


def _has_two_scales(values: Floats) -> bool:
    """Whether many different values lie on each side of a gap that spans a factor of three."""
    distinct = np.unique(values[values > 0])
    if len(distinct) < 4 * _FEWEST:
        return False
    inner = distinct[2 * _FEWEST - 1 : len(distinct) - 2 * _FEWEST + 1]
    return bool((inner[1:] > 3 * inner[:-1]).any())
