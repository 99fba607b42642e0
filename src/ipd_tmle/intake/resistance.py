"""Reading susceptibility results, which may be written as R and S, or as yes and no to being resistant."""

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints
from ipd_tmle.config.data import Susceptibility
from ipd_tmle.config.text import fold
from ipd_tmle.intake.spellings import NO, RESISTANT, SUSCEPTIBLE, UNTESTED, YES
from ipd_tmle.intake.table import Column
from ipd_tmle.intake.values import Log, read_two_way, vocabulary

_KEYS = "susceptibility.resistant, susceptibility.susceptible or susceptibility.untested"


def read_resistance(columns: list[Column], study: Ints, coding: Susceptibility, log: Log) -> Floats:
    """1 if resistant in any column, otherwise 0 if susceptible in any, otherwise NaN for untested."""
    words = vocabulary(coding.resistant, coding.susceptible)
    words = dict.fromkeys(RESISTANT, True) | dict.fromkeys(SUSCEPTIBLE, False) | words
    untested = [*coding.untested, *(UNTESTED - {*map(fold, coding.resistant + coding.susceptible)})]
    remedy = f"Add it to {_KEYS}, or recode it under `studies`."
    results = []
    for column in columns:
        values, _ = read_two_way(column, coding.resistant, coding.susceptible, untested, remedy, log, words)
        _check_one_vocabulary(column, values, study, coding, log)
        results.append(values)
    return np.fmax.reduce(results)


def _check_one_vocabulary(
    column: Column, values: Floats, study: Ints, coding: Susceptibility, log: Log
) -> None:
    """Beside N, S may be sim or sí. Beside R and S, N or 0 may be not tested. Studies may differ, though."""

    def beside(rows: Bools, others: Bools) -> Bools:
        return rows & np.isin(study, study[others])

    listed = column.among(coding.resistant + coding.susceptible)
    is_r, is_s = column.where(RESISTANT.__contains__), column.where(SUSCEPTIBLE.__contains__)
    result = (is_r & (values == 1)) | (is_s & (values == 0))
    answer = column.where((YES | NO).__contains__) & ~np.isnan(values)
    mixed = beside(answer & ~listed, result) | beside(result, answer & ~listed)
    if not is_r.any():
        letter_s = column.among(["s"]) & result
        letter_n = column.where((NO - {"0"}).__contains__) & answer
        if letter_s.any() and letter_n.any() and not listed[letter_s | letter_n].all():
            mixed |= letter_s | letter_n
    log.problems += column.complaint(
        mixed,
        "The column mixes R or S with yes or no, so S could mean susceptible or yes, and no could mean "
        f"susceptible or not tested. List each value under {_KEYS}, or recode it under `studies`.",
    )
    log.problems += column.complaint(
        beside(is_s & (values == 1), is_r & (values == 1)),
        "susceptibility.resistant lists it, but this study also has R, beside which it means susceptible. "
        "Recode it for each study under `studies`.",
    )
