"""Adjustment for testing many things at once."""

import numpy as np

from ipd_tmle.arrays import Floats


def adjust_p_values(p_values: Floats, method: str = "fdr_bh") -> Floats:
    """Benjamini-Hochberg by default. A missing p-value stays missing and is not in the family."""
    from statsmodels.stats.multitest import multipletests  # slow to import, and few jobs need it

    adjusted, family = np.full(len(p_values), np.nan), ~np.isnan(p_values)
    if family.any():
        adjusted[family] = multipletests(p_values[family], method=method)[1]
    return adjusted
