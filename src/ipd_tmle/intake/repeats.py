"""Patients who are in the data twice, told from patients who merely have the same values.

With few covariates many patients are alike by chance. Each test here allows for that, and
stops the run only on repeats that chance gives less than once in a million cohorts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc, gammaln, pdtrc

from ipd_tmle.arrays import Bools, Floats, Ints
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.text import listing, quote
from ipd_tmle.intake.extract import Extract
from ipd_tmle.intake.table import Column

_CHANCE = 1e-9
_LENIENT_CHANCE = 1e-6  # for the tests that already overstate what chance gives
# A run of this many rows, of which most differ, does not recur by chance.
_RUN, _DIFFERENT_IN_RUN = 16, 12
# Twins must be more than this many times as common as expected.
_LENIENCY = 1.5
_PAIRS_SHOWN = 5
_REMEDY = "Remove the copies or, if these are all different patients, set `identical_rows: keep`."


@dataclass(frozen=True)
class _Patients:
    """In the order of their files. Patients with the same values share a `pattern`."""

    cohort: Cohort
    origin: Column  # for each one's table and row
    columns: Sequence[Ints]  # codes for the regimen, each covariate and test, and last the outcome
    pattern: Ints


def repeated_patients(cohort: Cohort, origin: Column, identifier: Ints | None) -> list[str]:
    """The problems. `cohort` is not yet sorted, and `identifier` is a code, or -1 where there is none."""
    values = [
        *(variable.values for variable in cohort.covariates),
        *cohort.resistance.values(),
        cohort.outcome,
    ]
    columns = [_combined(*np.packbits(cohort.taken, axis=1).T), *map(_combined, values)]
    patients = _Patients(cohort, origin, columns, _combined(*columns))
    return list(_between_groups(patients, identifier)) or list(_within_studies(patients))


def _combined(*columns: Floats | Ints) -> Ints:
    """One code for each combination of values. A blank is a value."""
    code = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        position, distinct = pd.factorize(column, use_na_sentinel=False)
        code = pd.factorize(code * len(distinct) + position)[0]
    return code


def _tally(group: Ints, pattern: Ints, groups: int) -> sparse.csr_array:
    """The patients of each group with each pattern."""
    shape = groups, int(pattern.max(initial=0)) + 1
    return sparse.csr_array((np.ones(len(group)), (group, pattern)), shape=shape)


def _holding(tally: sparse.csr_array, patients: int) -> sparse.csr_array:
    return (tally == patients).astype(float)


def _between_groups(patients: _Patients, identifier: Ints | None) -> Iterator[str]:
    """A group is the part of a study that one table holds."""
    group = _combined(patients.cohort.study, patients.origin.source)
    size = np.bincount(group)
    tally = _tally(group, patients.pattern, len(size))
    pairs = {*_shared_pairs(tally, size), *_equal_groups(tally)}
    if identifier is not None:
        pairs |= set(_shared_identifiers(tally, group, patients.pattern, identifier))
    for pair in sorted(pairs)[:_PAIRS_SHOWN]:
        first, second = (_place(patients, int(np.argmax(group == one))) for one in pair)
        yield f"{first} and {second} hold the same patients, in whole or in part.\n{_REMEDY}"


def _place(patients: _Patients, patient: int) -> str:
    study, origin = patients.cohort.studies[patients.cohort.study[patient]], patients.origin
    return f"{origin.extracts[origin.source[patient]].place} (study {quote(study)})"


def _shared_pairs(tally: sparse.csr_array, size: Ints) -> Iterator[tuple[int, int]]:
    """Two patients who are alike by chance are at least as often in one group as in one each of two."""
    once, twice = _holding(tally, 1), _holding(tally, 2)
    shared = sparse.triu(once @ once.T, 1).tocoo()
    many = shared.data >= 8
    a, b, across = shared.row[many], shared.col[many], shared.data[many]
    if not many.any():
        return
    also_elsewhere = (twice @ (tally > 0).astype(float).T).tocsr()
    doubled = twice.sum(axis=1)
    within = doubled[a] + doubled[b] - also_elsewhere[a, b] - also_elsewhere[b, a]
    ways = size[a] * size[b] * 2.0
    together = size[a] + size[b]
    # Groups that differ in their patients make pairs across them rarer than this, never commoner.
    chance = bdtrc(across - 1, (across + within).astype(int), ways / (together * (together - 1)))

    # Two small groups have too few pairs for that, so ask also how many such pairs the whole cohort has.
    rare = once[:, np.flatnonzero(tally.sum(axis=0) == 2)]
    unique = (rare @ rare.T).tocsr()[a, b]
    in_cohort = pdtrc(np.maximum(unique - 1, 0), rare.shape[1] * ways / size.sum() ** 2)
    is_small_copy = (chance < 0.01) & (2 * unique >= np.minimum(size[a], size[b]))
    is_copy = (chance < _CHANCE / len(size)) | (is_small_copy & (in_cohort < _CHANCE / len(size) ** 2))
    yield from zip(a[is_copy].tolist(), b[is_copy].tolist(), strict=True)


def _equal_groups(tally: sparse.csr_array) -> Iterator[tuple[int, int]]:
    """Groups with the same number of patients in every pattern, where chance would hardly split them so."""

    def log_halvings(half: Floats) -> float:
        return float(np.sum(gammaln(2 * half + 1) - 2 * gammaln(half + 1)))

    tally.sum_duplicates()
    first: dict[bytes, int] = {}
    for group, (start, stop) in enumerate(zip(tally.indptr, tally.indptr[1:], strict=False)):
        counts = tally.data[start:stop]
        other = first.setdefault(tally.indices[start:stop].tobytes() + counts.tobytes(), group)
        if other != group and log_halvings(counts) - log_halvings(counts.sum()) < np.log(
            _CHANCE / tally.shape[0]
        ):
            yield other, group


def _shared_identifiers(
    tally: sparse.csr_array, group: Ints, pattern: Ints, identifier: Ints
) -> Iterator[tuple[int, int]]:
    """Each study may number its patients from 1, but those with one number should not be alike too."""
    size, once = np.bincount(group), _holding(tally, 1)
    rows = (identifier >= 0) & (tally[group, pattern] == 1)
    named = _tally(group[rows], _combined(identifier[rows], pattern[rows]), len(size))
    same = sparse.triu(named @ named.T, 1).tocoo()
    if same.nnz:
        alike = (once @ once.T).tocsr()[same.row, same.col]
        expected = alike / np.maximum(size[same.row], size[same.col])
        # Files that were sorted and then numbered agree in a few rows, but not in most.
        numbered = _tally(group[identifier >= 0], identifier[identifier >= 0], len(size))
        in_both = (numbered @ numbered.T).tocsr()[same.row, same.col]
        is_copy = (same.data >= np.maximum(5, in_both / 2)) & (
            pdtrc(same.data - 1, expected) < _LENIENT_CHANCE
        )
        yield from zip(same.row[is_copy].tolist(), same.col[is_copy].tolist(), strict=True)


def _within_studies(patients: _Patients) -> Iterator[str]:
    cohort = patients.cohort
    tally = _tally(cohort.study, patients.pattern, len(cohort.studies))
    repeated = _in_multiples(tally) | _too_many_twins(patients, tally)
    repeated[cohort.study[_in_repeated_run(cohort.study, patients.pattern)]] = True
    if repeated.any():
        keys = pd.Series(_combined(cohort.study, patients.pattern))
        second = int(np.argmax(keys.duplicated().to_numpy() & repeated[cohort.study]))
        origin = patients.origin
        example = " and ".join(
            f"{origin.extracts[origin.source[one]].place}, row {origin.row[one]}"
            for one in (int(np.argmax(keys == keys[second])), second)
        )
        yield (
            f"In {listing(cohort.studies[j] for j in np.flatnonzero(repeated))}, far more rows "
            f"repeat another than chance allows, as when a table is pasted twice. See {example}.\n"
            f"If a patient has a row for each visit, keep one with `include`. {_REMEDY}"
        )


def _beyond_chance(chance: Floats, overall: float, has_repeats: Bools, limit: float = _CHANCE) -> Bools:
    """The studies that fail a test by themselves or, failing that, together."""
    alone = chance < limit
    return alone if alone.any() or overall >= limit else has_repeats


def _in_multiples(tally: sparse.csr_array) -> Bools:
    """By chance, under half of the patterns have an even count, and under a third a multiple of three."""
    study = np.repeat(np.arange(tally.shape[0]), np.diff(tally.indptr))
    patterns = np.bincount(study, minlength=tally.shape[0])
    free = np.maximum(patterns - 1, 0)  # the study's size fixes the last count
    found = np.zeros(len(patterns), dtype=bool)
    for copies in (2, 3, 5, 7):
        hits = np.maximum(np.bincount(study[tally.data % copies == 0], minlength=len(patterns)) - 1, 0)
        overall = bdtrc(hits.sum() - 1, free.sum(), 1 / copies)
        found |= _beyond_chance(bdtrc(hits - 1, free, 1 / copies), overall, hits > 0)
    return found


def _too_many_twins(patients: _Patients, tally: sparse.csr_array) -> Bools:
    """Studies with far more sets of identical patients than their columns, taken one by one, imply.

    Columns that depend on each other make patients alike too. But they also make pairs who differ in just
    one column, which copies do not, so such pairs raise the number that is expected.
    """
    study, studies = patients.cohort.study, tally.shape[0]
    size = np.maximum(tally.sum(axis=1), 1)
    columns = patients.columns

    def pairs(code: Ints) -> Floats:
        return np.maximum(_tally(study, code, studies).power(2).sum(axis=1) - size, 0) / 2

    agreement = [2 * pairs(column) / np.maximum(size * (size - 1), 1) for column in columns]
    expected = size**2 / 2 * np.prod(agreement, axis=0)
    # Where nearly all fare alike, no column is sure to vary among patients who are otherwise alike.
    twins = (tally > 1).sum(axis=1) * (agreement[-1] < 0.9)

    def found() -> Bools:
        judged = np.where(agreement[-1] < 0.9, _LENIENCY * expected, 0) + 1 / studies
        overall = pdtrc(max(twins.sum() - 1, 0), judged.sum())
        return _beyond_chance(
            pdtrc(np.maximum(twins - 1, 0), judged + 1), overall, twins > 0, _LENIENT_CHANCE
        )

    if not found().any():
        return found()
    identical = pairs(patients.pattern)
    before = list(accumulate(columns, _combined, initial=np.zeros_like(study)))
    after = list(accumulate(columns[::-1], _combined, initial=np.zeros_like(study)))[::-1]
    for at, agree in enumerate(agreement):
        differing = pairs(_combined(before[at], after[at + 1])) - identical
        usable = np.where(agree < 0.9, agree, 0)
        expected = np.maximum(expected, differing * usable / (1 - usable))
    return found()


def _in_repeated_run(study: Ints, pattern: Ints) -> Ints:
    """The patients who begin a run of rows that their study has already had, in the same order."""
    if len(pattern) < 2 * _RUN:
        return np.zeros(0, dtype=np.int64)
    runs = np.lib.stride_tricks.sliding_window_view(_combined(study, pattern), _RUN)
    again = np.flatnonzero(pd.Series(_combined(*runs.T)).duplicated())
    different = 1 + (np.diff(np.sort(runs[again], axis=1), axis=1) > 0).sum(axis=1)
    return again[different >= _DIFFERENT_IN_RUN]


def repeated_tables(extracts: Sequence[Extract]) -> Iterator[str]:
    """Tables that are the same cell for cell, which needs no test however few their patients."""
    first: dict[object, Extract] = {}
    for extract in extracts:
        content = tuple(
            (name, *cells.values, cells.position.tobytes()) for name, cells in sorted(extract.columns.items())
        )
        if len(extract.rows) >= 10 and (other := first.setdefault(content, extract)) is not extract:
            yield f"{other.place} and {extract.place} hold the same patients.\n{_REMEDY}"
