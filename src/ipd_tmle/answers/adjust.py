"""Adjust the pooled tables for testing many modifiers."""

from collections.abc import Mapping

import pandas as pd

from ipd_tmle.inference.multiplicity import adjust_p_values
from ipd_tmle.modification.support import INTERCEPT

TESTED_TABLES = ("effect_modification", "within_study", "effect_variation")


def adjust(tables: Mapping[str, pd.DataFrame], false_discovery_rate: float) -> dict[str, pd.DataFrame]:
    """Benjamini-Hochberg, once a table, over the estimable modifier terms of all drugs, or over the drugs."""
    result = dict(tables)
    for name in result.keys() & TESTED_TABLES:
        table = result[name] = result[name].copy()
        tested = table["p_value"].where(table["term"] != INTERCEPT) if "term" in table else table["p_value"]
        p_adjusted = adjust_p_values(tested.to_numpy(dtype=float))
        position = list(table.columns).index("p_value") + 1
        table.insert(position, "p_adjusted", p_adjusted)
        table.insert(position + 1, "significant", p_adjusted <= false_discovery_rate)
    return result
