"""All that the sections and figures may see: the tables, already protected, and how to word them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from ipd_tmle.cohort.design import FEWEST_STUDIES
from ipd_tmle.config.settings import Settings
from ipd_tmle.describe.concerns import Concern, concerns
from ipd_tmle.describe.findings import estimates_of_interest, population_in_words
from ipd_tmle.describe.power import detectable_effects
from ipd_tmle.describe.sizes import with_sizes
from ipd_tmle.disclosure.protect import protect
from ipd_tmle.disclosure.rounding import Rounding
from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.report.names import Names
from ipd_tmle.report.numbers import Scale, counted


def records(table: pd.DataFrame) -> list[Any]:
    """Rows with their columns as attributes."""
    return list(table.itertuples(index=False))


def is_tested(row: Any) -> bool:
    """A modifier that varies only between studies has an estimate, but no test."""
    return row.term != INTERCEPT and pd.notna(row.p_value)


@dataclass(frozen=True)
class View:
    tables: Mapping[str, pd.DataFrame]
    settings: Settings

    @classmethod
    def of(cls, tables: Mapping[str, pd.DataFrame], settings: Settings) -> Self:
        derived = {"detectable_effects": detectable_effects(tables, settings.false_discovery_rate)}
        return cls(protect(with_sizes({**tables, **derived}), settings.small_count), settings)

    def has(self, table: str) -> bool:
        return table in self.tables and not self.tables[table].empty

    def rows(self, table: str, **where: object) -> list[Any]:
        """The rows whose columns hold these values; none if the table is absent."""
        if not self.has(table):
            return []
        chosen = self.tables[table]
        for column, value in where.items():
            chosen = chosen[chosen[column] == value]
        return records(chosen)

    def by_term(self, table: str) -> dict[tuple[str, str], Any]:
        return {(row.drug, row.term): row for row in self.rows(table)}

    def for_whom(self, table: str, **where: object) -> str:
        """The population of these rows' estimates, as a sentence or two."""
        words = population_in_words(self.rows(table, status="ok", **where), self.names.label)
        return words and f"For whom: {words[0].lower()}{words[1:]}"

    @property
    def within_studies(self) -> bool:
        return self.settings.method == "calibrated"

    @cached_property
    def names(self) -> Names:
        return Names.of(self.settings, self.tables["characteristics"])

    @cached_property
    def scale(self) -> Scale:
        if not self.continuous:
            return Scale.per_thousand()
        error = self.tables["average_effects"]["std_error"].astype(float).min()
        return Scale.of_measurement(self.settings.outcome.column, error)

    @property
    def continuous(self) -> bool:
        return self.settings.outcome.type == "continuous"

    @property
    def outcome_in_words(self) -> str:
        return f"mean {self.settings.outcome.column}" if self.continuous else "the chance of success"

    @property
    def rounding(self) -> Rounding:
        return Rounding(self.settings.small_count)

    def patients(self, noun: str = "patient") -> str:
        """The size of the cohort in words."""
        return "about " * (not self.rounding.is_off) + counted(
            self.tables["drug_use"]["patients"].iloc[0], noun
        )

    @cached_property
    def studies(self) -> list[str]:
        return list(self.tables["availability"]["study"].unique())

    @property
    def few_studies(self) -> bool:
        return len(self.studies) < FEWEST_STUDIES

    @cached_property
    def estimated_drugs(self) -> list[str]:
        """Those with any estimate: a modifier's interval may say something where the average's does not."""
        rows = self.rows("average_effects", status="ok") + self.rows("effect_modification", status="ok")
        return sorted({row.drug for row in rows}, key=list(self.settings.drugs).index)

    @cached_property
    def concerns(self) -> list[Concern]:
        return concerns(self.tables, self.settings.method, self.settings.target)

    @cached_property
    def discoveries(self) -> list[Any]:
        """The modifiers that survive adjustment, the strongest evidence first."""
        return sorted(self.rows("effect_modification", significant=True), key=lambda row: row.p_value)

    @cached_property
    def of_interest(self) -> list[Any]:
        return records(estimates_of_interest(self.tables))

    @cached_property
    def ranks(self) -> dict[str, Any]:
        """The row of each regimen that is ranked."""
        return {row.regimen: row for row in self.rows("regimen_ranking") if pd.notna(row.rank)}

    @cached_property
    def truth(self) -> dict[tuple[str, str], float]:
        return {key: row.truth for key, row in self.by_term("truth").items()}
