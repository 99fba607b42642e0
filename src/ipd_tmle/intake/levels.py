"""The levels of a binary or categorical covariate, and their order. They are fixed here, once."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from ipd_tmle.arrays import Floats, Ints
from ipd_tmle.cohort.model import Kind
from ipd_tmle.config import limits
from ipd_tmle.config.data import Covariate
from ipd_tmle.config.text import fold, listing, quote, suggestion
from ipd_tmle.intake.spellings import natural_order, truth
from ipd_tmle.intake.table import Column
from ipd_tmle.intake.values import Log

_NO_YES = ["no", "yes"]
# A level with fewer patients than this may be a slip of the keyboard.
_RARE = 3


class Observed(NamedTuple):
    """A covariate's rows that are not missing. `key` is its place in the config."""

    name: str
    key: str
    entry: Covariate
    column: Column
    study: Ints


def read_levels(seen: Observed, log: Log) -> tuple[Kind, list[str], Ints]:
    """The kind, the levels with the reference first, and each row's position among them."""
    known = len(log.problems)
    levels, position = _declared(seen, log) if seen.entry.levels else _found(seen, log)
    kind = seen.entry.type or ("binary" if len(levels) <= 2 else "categorical")
    if len(log.problems) > known:
        return kind, levels, position
    counts = np.bincount(position, minlength=len(levels))
    if kind == "binary" and len(levels) > 2:
        common = np.argsort(-counts, kind="stable")[:2]
        log.problems += seen.column.complaint(
            ~np.isin(position, common),
            f"A binary covariate has two values, here {listing(levels[i] for i in common)}. Add the others "
            f"to {seen.key}.missing, merge them in {seen.key}.levels, or set its type to categorical.",
        )
    first = int(counts.argmax()) if kind == "categorical" and not seen.entry.levels else 0
    if seen.entry.reference is not None:
        first = _reference(seen, seen.entry.reference, levels, position, log)
    if len(levels) == 1:
        kind, levels = "binary", [*levels, f"not {levels[0]}"]
    moved = np.where(position == first, 0, position + (position < first))
    return kind, [levels[first], *levels[:first], *levels[first + 1 :]], moved


def _declared(seen: Observed, log: Log) -> tuple[list[str], Ints]:
    meaning = {fold(value): i for i, values in enumerate(seen.entry.levels.values()) for value in values}
    declared = seen.column.spread((-1 if i is None else i for i in seen.column.lookup(meaning)), np.int64)
    log.problems += seen.column.complaint(declared < 0, f"Add it to {seen.key}.levels or {seen.key}.missing.")
    held, position = np.unique(declared, return_inverse=True)
    return [list(seen.entry.levels)[i] for i in held], position


def _found(seen: Observed, log: Log) -> tuple[list[str], Ints]:
    _, key, entry, column, _ = seen
    names = column.spellings()
    if entry.type != "categorical":
        signs = {"+": True, "-": False}
        says = column.spread(signs.get(word, truth(word)) for word in column.keys)
        stray = np.isnan(says)
        if not stray.any():
            return _NO_YES, says.astype(np.int64)
        answers = {truth(word) for word in names if word not in ("f", "t")}
        if {True, False} <= answers and stray.mean() < 0.5 and not all(map(str.isdigit, names)):
            remedy = f"Correct the data, add it to {key}.missing, or set {key}.type to categorical."
            log.problems += column.complaint(stray, f"Yes or no is expected. {remedy}")
            return _NO_YES, stray.astype(np.int64)
    order = {word: i for i, word in enumerate(sorted(names, key=natural_order))}
    levels = [names[word] for word in order]
    position = column.spread((order[word] for word in column.keys), np.int64)
    if len(levels) > limits.LEVELS:
        log.problems.append(
            f"Column {quote(column.name)} has {len(levels):,} different values, such as "
            f"{listing(levels[:3])}; the limit for a category is {limits.LEVELS}.\n"
            f"Group them under {key}.levels, or remove {key}."
        )
        return levels, position
    if entry.type is None:
        _check_one_coding(seen, levels, position, log)
    counts = np.bincount(position)
    if len(levels) > 2 and (rare := int(counts[counts < _RARE].sum())):
        message = f"{seen.name} has a very rare level. If it is misspelt, merge it under `levels`."
        log.note("rare_level", message, variable=seen.name, patients=rare)
    return levels, position


def _check_one_coding(seen: Observed, levels: Sequence[str], position: Ints, log: Log) -> None:
    """Without a stated type, refuse what is more likely a muddle of codings than a category."""
    if levels == ["1", "2"] and seen.entry.reference is None:
        log.problems += seen.column.complaint(
            np.ones(len(position), dtype=bool),
            f"With codes 1 and 2, either could mean yes. Name them in {seen.key}.levels, as in "
            f"{{no: 2, yes: 1}}, or give the baseline code as {seen.key}.reference.",
        )
    held = np.zeros((seen.study.max() + 1, len(levels)))
    held[seen.study, position] = 1
    linked = np.linalg.matrix_power(held.T @ held > 0, len(levels))  # through any chain of studies
    groups = [group for group in np.unique(linked, axis=0) if group.sum() > 1]
    if len(groups) > 1:
        rarer, *_, commoner = sorted(groups, key=lambda group: group[position].sum())
        theirs = listing(compress(levels, commoner))
        log.problems += seen.column.complaint(
            rarer[position],
            f"Other studies use {theirs} instead. Merge them "
            f"in {seen.key}.levels or, if they do differ, set {seen.key}.type to categorical.",
        )


def levels_named(text: str, levels: Sequence[str], column: Column, position: Ints | Floats) -> list[int]:
    """The level with this name or, failing that, with this value or stored code."""
    word = fold(text)
    named = [i for i, level in enumerate(levels) if fold(level) == word]
    named = named or np.unique(position[column.among([word])]).tolist()
    if not named and (says := truth(word)) is not None and set(map(fold, levels)) == set(_NO_YES):
        return levels_named(_NO_YES[says], levels, column, position)
    return named


def _reference(seen: Observed, reference: str, levels: Sequence[str], position: Ints, log: Log) -> int:
    named = levels_named(reference, levels, seen.column, position)
    if not named:
        log.problems.append(
            f"{seen.key}.reference: no patient in the analysis has {quote(reference)} in column "
            f"{quote(seen.column.name)}. {suggestion(reference, levels)}"
        )
    return named[0] if named else 0
