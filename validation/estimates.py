"""The result tables of any method as one long table, with a row for each estimate that is judged."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ipd_tmle.config.settings import Settings
from validation.truth import Target

AVERAGE, AVERAGE_EVERYONE = "average", "average, everyone"
MODIFIER, WITHIN_STUDY, SUBGROUP, STUDY_EFFECT = (
    "modifier",
    "within-study modifier",
    "subgroup",
    "study effect",
)
PAIR_RISK, INTERACTION = "pair risk", "pair interaction"
REGIMEN_MEAN, REGIMEN_DIFFERENCE, RANK = "regimen mean", "regimen difference", "regimen rank"

# `subject` is a drug, a pair or a regimen. `term` is a modifier, a subgroup, or the regimen compared with.
KEYS = ["quantity", "subject", "term"]
INTERVAL = ["estimate", "ci_low", "ci_high"]
NUMBERS = [*INTERVAL, "std_error_published", "probability_best"]

Tables = Mapping[str, pd.DataFrame]


def target_of(config: Mapping[str, Any], settings_known: Collection[str] = Settings.model_fields) -> Target:
    """A version without the setting `population` has only the papers' target."""
    by_default = config.get("method") != "published" and config.get("population") != "everyone"
    return "overlap" if by_default and "population" in settings_known else "everyone"


def estimates(tables: Tables, target: Target) -> pd.DataFrame:
    """A row is `estimable` if it has an interval and, in a table of tests, counts among the findings."""
    parts = []
    for table, quantity, subject, term in _labelled(tables):
        rows = table.reindex(columns=NUMBERS).astype(float)
        estimable = rows[INTERVAL].notna().all(axis=1)
        if "p_adjusted" in table:
            estimable &= table["p_adjusted"].notna()
        significant = table["significant"].eq(True).fillna(False) if "significant" in table else False
        labels = {"quantity": quantity, "subject": subject, "term": term}
        parts.append(rows.assign(**labels, estimable=estimable, significant=significant))
    rows = pd.concat([part for part in parts if len(part)], ignore_index=True).astype({"significant": bool})
    return rows.assign(target=np.where(rows["quantity"] == AVERAGE_EVERYONE, "everyone", target))


def _labelled(tables: Tables) -> Iterator[tuple[pd.DataFrame, Any, Any, Any]]:
    """Each table, with the quantity, subject and term of its rows."""
    if (table := tables.get("average_effects")) is not None:
        yield table, AVERAGE, table["drug"], ""
        if "everyone_estimate" in table:
            beside = pd.DataFrame({name: table[f"everyone_{name}"] for name in INTERVAL})
            yield beside, AVERAGE_EVERYONE, table["drug"], ""
    for name, quantity in (("effect_modification", MODIFIER), ("within_study", WITHIN_STUDY)):
        if (table := tables.get(name)) is not None:
            table = table[table["term"] != "intercept"]
            yield table, quantity, table["drug"], table["term"]
    if (table := tables.get("subgroup_effects")) is not None and len(table):
        yield table, SUBGROUP, table["drug"], table["variable"] + "=" + table["level"]
    if (table := tables.get("study_effects")) is not None:
        yield table, STUDY_EFFECT, table["drug"], table["study"]
    if (table := tables.get("pair_effects")) is not None and len(table):
        kind = np.where(table["quantity"] == "interaction", INTERACTION, PAIR_RISK)
        yield table, kind, table["first"] + "+" + table["second"], table["quantity"]
    if (table := tables.get("regimens")) is not None:
        yield table, REGIMEN_MEAN, table["regimen"], ""
        table = _in_alphabetical_order(tables["regimen_differences"])
        yield table, REGIMEN_DIFFERENCE, table["first"], table["second"]
        table = tables["regimen_ranking"]
        ranks = table.assign(estimate=table["rank"], ci_low=table["rank_low"], ci_high=table["rank_high"])
        yield ranks, RANK, table["regimen"], ""


def _in_alphabetical_order(differences: pd.DataFrame) -> pd.DataFrame:
    """A pair of regimens then has the same sign in every cohort and for every method."""
    turned = differences.assign(
        first=differences["second"],
        second=differences["first"],
        estimate=-differences["estimate"],
        ci_low=-differences["ci_high"],
        ci_high=-differences["ci_low"],
    )
    in_order = differences["first"] < differences["second"]
    return pd.concat([differences[in_order], turned[~in_order]])
