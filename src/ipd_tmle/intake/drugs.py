"""Reading who took each drug, from columns or from a list in one cell."""

import re
from collections.abc import Mapping

import numpy as np

from ipd_tmle.arrays import Bools
from ipd_tmle.config.data import DataSettings, DrugList
from ipd_tmle.config.text import fold, listing, quote
from ipd_tmle.intake.table import Column
from ipd_tmle.intake.values import Log, is_missing, read_two_way

_BETWEEN_DRUGS = r"\s,;+/|&()\[\].-"


def read_drugs(
    columns: Mapping[str, Column], settings: DataSettings, eligible: Bools, log: Log
) -> tuple[Bools, dict[str, Bools]]:
    """Who took each drug (n, K), and by step of the flow who is excluded for want of a record."""
    taken = np.zeros((len(eligible), len(settings.drugs)), dtype=bool)
    from_list = np.zeros_like(taken)
    excluded = {}
    for k, (name, drug) in enumerate(settings.drugs.items()):
        key = f"drugs.{name}"
        own = [columns[column] for column in settings.drug_columns(name)]
        from_list[:, k] = ~np.all([column.present for column in own], axis=0)
        remedy = f"Add it to {key}.taken, {key}.not_taken or {key}.missing, or recode it under `studies`."
        read = [read_two_way(column, drug.taken, drug.not_taken, drug.missing, remedy, log) for column in own]
        taken[:, k] = np.any([values == 1 for values, _ in read], axis=0)
        unrecorded = np.zeros(len(eligible), dtype=bool)
        for column, (_, absent) in zip(own, read, strict=True):
            blank = absent & ~taken[:, k] & ~from_list[:, k] & eligible
            unrecorded |= blank
            if drug.when_missing is None:
                log.problems += column.complaint(blank, _when_missing(key))
        if drug.when_missing == "exclude":
            excluded[f"Use of {name} not recorded"] = unrecorded
        elif unrecorded.any():
            message = f"Where use of {name} is not recorded, it is counted as not taken."
            log.note("assumed_not_taken", message, drug=name, patients=int(unrecorded.sum()))
    if settings.drug_list:
        column = columns[settings.drug_list.column]
        needed = from_list.any(axis=1) & column.present
        listed, blank = _read_list(column, needed, settings.drug_list, settings, log)
        taken |= listed & from_list
        for name, rows in zip(settings.drugs, (from_list & needed[:, None]).T, strict=True):
            if rows.any() and not rows.all():
                message = f"{name} is read from the list of drugs in the files that have no column for it."
                log.note("read_from_list", message, drug=name, patients=int(rows.sum()))
        blank &= eligible
        if settings.drug_list.when_missing is None:
            log.problems += column.complaint(blank, _when_missing("drug_list"))
        elif settings.drug_list.when_missing == "exclude":
            excluded["Drugs not recorded"] = blank
        elif blank.any():
            message = "Where the list of drugs is not recorded, none is counted as taken."
            log.note("assumed_not_taken", message, patients=int(blank.sum()))
    return taken, excluded


def _when_missing(key: str) -> str:
    return (
        "That could mean not taken, or not known. "
        f"Set {key}.when_missing to not_taken, or to exclude to leave these patients out."
    )


def abbreviations(text: str, whole: tuple[str, ...] = ()) -> list[str]:
    """The folded items of a list such as `Km-Ofx`. Those in `whole` may hold separators: `Amx/Clv`."""
    known = "".join(
        f"{re.escape(word)}(?![^{_BETWEEN_DRUGS}])|" for word in sorted(whole, key=len, reverse=True)
    )
    return re.findall(f"{known}[^{_BETWEEN_DRUGS}]+", fold(text))


def _read_list(
    column: Column, needed: Bools, entry: DrugList, settings: DataSettings, log: Log
) -> tuple[Bools, Bools]:
    words = [
        {fold(word) for word in (name, *drug.listed_as, *drug.column)}
        for name, drug in settings.drugs.items()
    ]
    known = {"none", *map(fold, entry.ignore)}.union(*words)
    whole = tuple(word for word in known if abbreviations(word) != [word])
    items = [set(abbreviations(value.text, whole)) for value in column.values]
    blank = needed & (is_missing(column, entry.missing) | column.spread((not found for found in items), bool))
    stray = needed & ~blank & column.spread((not found <= known for found in items), bool)
    if stray.any():
        first = {
            word: position
            for position in np.unique(column.position[stray])[::-1]
            for word in items[position] - known
        }
        log.problems += column.complaint(
            stray & np.isin(column.position, list(first.values())),
            f"No drug is called {listing(sorted(first), 40)}. "
            "Add each to a drug's `listed_as`, or to drug_list.ignore.",
        )
    for name, drug in settings.drugs.items():
        for own in drug.column if not drug.listed_as else ():
            nowhere = not any(own in extract.columns for extract in column.extracts)
            if nowhere and not any(found & {fold(own), fold(name)} for found in items):
                log.problems.append(
                    f"drugs.{name}.column: no file has a column {quote(own)}, and no list of drugs names it. "
                    "Correct the name."
                )
    by_value = np.array([[not found.isdisjoint(own) for own in words] for found in items])
    return by_value[column.position] & (needed & ~blank)[:, None], blank
