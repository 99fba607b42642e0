"""What the peers that fit one model a drug have in common: their columns, and their result tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ipd_tmle.cohort.design import variable_terms
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.inference.multiplicity import adjust_p_values
from validation.estimates import estimates

SLOW_PEERS_DRUGS = 6  # lme4 and DoubleML estimate the first six drugs only
AVERAGE = "average"


def columns(cohort: Cohort, drug: str, config: Mapping[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The drug's confounders; and a column of ones, for its average effect, beside its centred modifiers.

    A missing value is replaced by its column's mean.
    """
    others = {other: cohort.takes(other) for other in cohort.drugs if other != drug}
    resistant = {f"resistant to {name}": values == 1 for name, values in cohort.resistance.items()}
    confounders = pd.DataFrame({**variable_terms(cohort.variables), **others, **resistant}, dtype=float)
    confounders = confounders.fillna(confounders.mean())
    terms = {one.name: one.terms for one in cohort.covariates} | {other: (other,) for other in others}
    modifiers = confounders[[term for name in config.get("modifiers", terms) for term in terms.get(name, ())]]
    ones = pd.Series(1.0, confounders.index, name=AVERAGE)
    return confounders, pd.concat([ones, modifiers - modifiers.mean()], axis=1)


def wald_rows(fits: pd.DataFrame, df: float = np.inf) -> pd.DataFrame:
    """From `drug`, `term`, `estimate` and `std_error`, with Benjamini-Hochberg at 5% over the modifiers."""
    margin = stats.t.ppf(0.975, df) * fits["std_error"]
    fits = fits.assign(ci_low=fits["estimate"] - margin, ci_high=fits["estimate"] + margin)
    modifiers = fits[fits["term"] != AVERAGE]
    p_values = 2 * stats.t.sf((modifiers["estimate"] / modifiers["std_error"]).abs(), df)
    tables = {
        "average_effects": fits[fits["term"] == AVERAGE],
        "effect_modification": modifiers.assign(significant=adjust_p_values(p_values) <= 0.05),
    }
    return estimates(tables, "everyone")
