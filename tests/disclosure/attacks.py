"""Ways to work back from shared files to a small count or to a patient's measurement.

Each is tried on every cell that the reader finds, so a table that is added later is attacked too.
"""

from collections import defaultdict
from fractions import Fraction

import numpy as np

MOST_PATIENTS = 700
# A formula that knows nothing gets a secret right one time in four. It does so in 13 cohorts of 16 four
# times in a million.
CONVINCING = 13 / 16


def fraction(value, most=MOST_PATIENTS):
    """The fraction of patients that the value is, to the last digit; None if it is no such thing."""
    if value % 1:
        nearest = Fraction(value).limit_denominator(most)
        return nearest if abs(float(nearest) - value) < 1e-14 * abs(value) else None
    return None


def guesses(reader):
    """Counts by the formula that gave them: each cell as it stands, and inverted as each kind of statistic.

    The nearest whole number is taken, so a statistic that is rounded too finely gives itself away, and
    so does an adjusted risk that is close to the crude one.
    """
    cohort = max(value for value in reader.cells.values() if value % 1 == 0 and value <= MOST_PATIENTS)
    found = {}
    for (table, row), cells in reader.rows.items():
        sizes = {column: n for column, n in cells.items() if n % 1 == 0 and n >= 5} | {"cohort": cohort}
        for column, value in cells.items():
            inverted = {"itself": value} if value % 1 == 0 else {}
            for per in (1, 100):
                if exact := fraction(value / per):
                    part, whole = exact.as_integer_ratio()
                    inverted |= {
                        f"part of {per}": part,
                        f"whole of {per}": whole,
                        f"rest of {per}": whole - part,
                    }
                if value % 1:
                    for name, size in sizes.items():
                        inverted[f"share of {name}, per {per}"] = size * value / per
                        inverted[f"rest of {name}, per {per}"] = size * (1 - value / per)
            if value % 1:
                inverted["standardised difference"] = cohort * value**2 / (1 + value**2)
            found |= {(table, row, column, how): round(count) for how, count in inverted.items()}
    return found


def recovered_counts(readers, secrets):
    """By secret, the formulas that give it in nearly every cohort: single guesses, and differences of two."""
    by_formula = defaultdict(lambda: np.full(len(readers), np.nan))
    for k, reader in enumerate(readers):
        for formula, count in guesses(reader).items():
            by_formula[formula][k] = count
    enough = CONVINCING * len(readers)
    formulas = [formula for formula, counts in by_formula.items() if np.isfinite(counts).sum() >= enough]
    counts = np.array([by_formula[formula] for formula in formulas])
    large = np.flatnonzero([f[3] == "itself" and np.nanmax(by_formula[f]) >= 5 for f in formulas])
    found = {}
    for name in secrets[0]:
        truth = np.array([one[name] for one in secrets])
        single = np.flatnonzero((counts == truth).sum(axis=1) >= enough)
        hits = sum(
            column[:, None] - column == value for column, value in zip(counts[large].T, truth, strict=True)
        )
        pairs = large[np.argwhere(hits >= enough)]
        found[name] = [(formulas[k],) for k in single] + [(formulas[a], formulas[b]) for a, b in pairs]
    return {name: formulas for name, formulas in found.items() if formulas}


def exact_counts(reader, exact, most=MOST_PATIENTS):
    """The columns that give some number of patients exactly, small or not, as the start of a subtraction.

    A column counts patients if its `exact` values are whole, and go beyond any number of studies or ranks.
    Rounded counts are multiples of ten, so a ratio of two has a small denominator.
    """
    columns = defaultdict(list)
    for (table, _, column), value in reader.cells.items():
        columns[table, column].append(value)
    measured = {(table, column) for (table, _, column), value in exact.cells.items() if value % 1}
    found = set()
    for name, values in columns.items():
        if name not in measured:
            if max(values) > 50 and any(value % 10 for value in values):
                found.add(name)
        else:
            wholes = (ratio.denominator for value in set(values) if (ratio := fraction(value, most)))
            if any(whole > most / 10 and 10**12 % whole for whole in wholes):
                found.add(name)
    return found


def recovered_measurements(reader, measurements):
    """Those that stand in a cell, or that are the difference of two totals, each a mean times a count."""
    totals = {0.0, *reader.cells.values()}
    for cells in reader.rows.values():
        counts = [value for value in cells.values() if value % 1 == 0]
        totals |= {count * value for count in counts for value in cells.values() if value % 1}
    ordered = np.sort(list(totals))

    def is_a_difference(value):
        nearest = np.searchsorted(ordered, ordered + value - 1e-10).clip(max=len(ordered) - 1)
        return (abs(ordered[nearest] - ordered - value) < 1e-10).any()

    return [value for value in measurements if is_a_difference(value)]


def drawn_but_not_tabled(reader, exact, shared):
    """The cells of the `exact` tables that a figure draws, although no `shared` table holds their value.

    A round number could be any mark by chance, so only those with many digits count.
    """
    marks = np.concatenate([abs(reader.marks()) / unit for unit in (1, 100, 1000)])
    public = np.abs(list(shared.cells.values()))

    def among(value, values):
        return (abs(values - abs(value)) < 1e-7).any()

    telling = {cell: value for cell, value in exact.cells.items() if value != round(value, 4)}
    return {cell for cell, value in telling.items() if among(value, marks) and not among(value, public)}
