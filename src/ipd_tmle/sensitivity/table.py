"""Every variant's estimates in one table, judged against the main analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ipd_tmle.answers.adjust import adjust
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.inference.e_values import as_risk_ratio, e_value, nearest_to_zero
from ipd_tmle.modification.support import INTERCEPT

AVERAGE = "average"
IN_OUTCOME_UNITS = ["estimate", "std_error", "ci_low", "ci_high"]
COLUMNS = [
    *("variant", "description", "drug", "term", "estimate", "std_error", "df", "ci_low", "ci_high"),
    *("p_value", "p_adjusted", "significant", "finding", "survives", "verdict", "shift"),
    *("e_value", "e_value_ci", "status", "note", "population"),
]


@dataclass(frozen=True)
class Analysed:
    """A variant's cohort and its pooled tables or, in their place, why it could not be run."""

    name: str
    description: str
    cohort: Cohort
    tables: Mapping[str, pd.DataFrame] | str
    same_scale: bool = True  # its estimates can be subtracted from the main ones


def sensitivity_tables(analyses: Sequence[Analysed], false_discovery_rate: float) -> dict[str, pd.DataFrame]:
    fallbacks = {one.name: one.tables["fallbacks"] for one in analyses if not isinstance(one.tables, str)}
    stacked = pd.concat(fallbacks, names=["variant"]).reset_index("variant").reset_index(drop=True)
    return {
        "sensitivity": _comparison(analyses, false_discovery_rate),
        "sensitivity_fallbacks": stacked[stacked["variant"] != analyses[0].name],
    }


def _comparison(analyses: Sequence[Analysed], false_discovery_rate: float) -> pd.DataFrame:
    """The first analysis is the main one. Each variant has a row for each of its rows, in the same order.

    A finding is a modifier that passes Benjamini-Hochberg, or an average effect whose interval excludes zero.
    It survives a variant in which it is a finding again, with the same sign.
    """
    cohort = analyses[0].cohort
    main = _estimates(analyses[0], cohort, false_discovery_rate)
    blocks = []
    for analysed in analyses:
        rows = _estimates(analysed, cohort, false_discovery_rate).reindex(main.index)
        why = analysed.tables if isinstance(analysed.tables, str) else "This cohort has no such term."
        rows = rows.fillna({"status": "not_estimable"}).assign(
            variant=analysed.name,
            description=analysed.description,
            note=rows["note"].where(rows["status"].notna(), why),
            significant=rows["significant"].eq(True),
        )
        blocks.append(_judged(rows, main, analysed.same_scale))
    return pd.concat(blocks).reset_index()[COLUMNS]


def _estimates(analysed: Analysed, main: Cohort, false_discovery_rate: float) -> pd.DataFrame:
    index = ["drug", "term", "is_average"]  # a covariate may itself be called "average"
    if isinstance(analysed.tables, str):
        empty = pd.DataFrame(columns=[*COLUMNS, "is_average"], dtype=float)
        return empty.astype({"status": object, "note": object}).set_index(index)
    tables = adjust(analysed.tables, false_discovery_rate)
    averages = _averages(tables["average_effects"], analysed.cohort)
    modifiers = tables["effect_modification"].query("term != @INTERCEPT", local_dict={"INTERCEPT": INTERCEPT})
    modifiers = _per_main_sd(modifiers, analysed, main)
    rows = pd.concat([averages.assign(is_average=True), modifiers.assign(is_average=False)])
    position = {drug: k for k, drug in enumerate(averages["drug"])}
    return rows.sort_values("drug", key=lambda drug: drug.map(position), kind="stable").set_index(index)


def _averages(effects: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    estimate, low, high, untreated = (
        effects[name].to_numpy(dtype=float) for name in ("estimate", "ci_low", "ci_high", "risk_untreated")
    )
    spread = float(np.nanstd(cohort.outcome)) if cohort.continuous_outcome else None
    return effects.assign(
        term=AVERAGE,
        significant=(low > 0) | (high < 0),
        e_value=e_value(as_risk_ratio(estimate, untreated, spread)),
        e_value_ci=e_value(as_risk_ratio(nearest_to_zero(low, high), untreated, spread)),
    )


def _per_main_sd(modifiers: pd.DataFrame, analysed: Analysed, main: Cohort) -> pd.DataFrame:
    """A continuous term is per standard deviation, which differs in a subset. Put it per the main one."""
    modifiers = modifiers.astype(dict.fromkeys(IN_OUTCOME_UNITS, float))
    for ours, theirs in zip(main.variables, analysed.cohort.variables, strict=True):
        if ours.kind != "continuous" or ours.cuts:
            continue
        rows = (modifiers["term"] == ours.name) & (modifiers["status"] == "ok")
        if rows.any():
            ratio = ours.values[ours.recorded].std(ddof=1) / theirs.values[theirs.recorded].std(ddof=1)
            modifiers.loc[rows, IN_OUTCOME_UNITS] *= ratio
    return modifiers


def _judged(rows: pd.DataFrame, main: pd.DataFrame, same_scale: bool) -> pd.DataFrame:
    finding = main["significant"].astype(bool)
    verdict = np.select(
        [~finding, rows["status"] != "ok", rows["estimate"] * main["estimate"] < 0, ~rows["significant"]],
        ["", "not estimable", "sign reversed", "no longer significant"],
        "holds",
    )
    return rows.assign(
        finding=finding,
        verdict=verdict,
        survives=pd.Series(verdict == "holds", rows.index, dtype="boolean").where(finding),
        shift=(rows["estimate"] - main["estimate"]) / main["std_error"] if same_scale else np.nan,
    )
