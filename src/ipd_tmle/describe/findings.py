"""The estimates that a reader will act on, and for whom they hold."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from ipd_tmle.describe.power import AVERAGE

_NARROWED = re.compile(r"Estimated only in (.*?), (?:because|as the config asks)")


def estimates_of_interest(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Every estimable average effect, then the discovered modifiers, strongest first.

    `significant` marks the findings: an average effect counts when its interval leaves out zero.
    """
    averages, modifiers = tables["average_effects"].query("status == 'ok'"), tables["effect_modification"]
    clear = (averages["ci_low"] > 0) | (averages["ci_high"] < 0)
    discoveries = modifiers[modifiers["significant"]].sort_values("p_value", kind="stable")
    return pd.concat([averages.assign(term=AVERAGE, significant=clear), discoveries], ignore_index=True)


def population_in_words(rows: Sequence[Any], label: Callable[[str], str]) -> str:
    """For whom these rows of estimates hold, with each drug or pair whose note narrows that."""
    narrowed = {}
    for row in rows:
        if groups := _NARROWED.findall(str(row.note)):
            drugs = [row.drug] if hasattr(row, "drug") else [row.first, row.second]
            narrowed[" with ".join(map(label, drugs))] = " who are also ".join(groups)
    exceptions = (f"For {drugs}, only {group}." for drugs, group in narrowed.items())
    return " ".join([*dict.fromkeys(row.population for row in rows), *exceptions])
