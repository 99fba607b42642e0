"""Rows of estimates, as every result table lays them out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

import numpy as np

from ipd_tmle.arrays import Matrix
from ipd_tmle.cohort.model import Cohort, Direction
from ipd_tmle.config.options import Question
from ipd_tmle.inference.pooling import Pooled, pool_family
from ipd_tmle.inference.scope import Scope
from ipd_tmle.inference.unobserved import SD_PER_LOG_ODDS, tipping
from ipd_tmle.inference.variance import Estimates

Row = dict[str, Any]
Key = TypeVar("Key")
Quantity = Literal["mean", "difference", "difference of differences"]

_NUMBERS = ("estimate", "std_error", "df", "ci_low", "ci_high", "p_value", "fmi", "mc_error")
_OTHER_ERRORS = ("std_error_published", "std_error_unclustered")
ESTIMATE_COLUMNS = (*_NUMBERS, "influential_study", "influential_shift", *_OTHER_ERRORS)
STATUS_COLUMNS = ("status", "note", "population")

SAYS_NOTHING = "The data say too little: the interval would be wider than the whole range of the outcome."
FRAGILE = "This finding is fragile: the patients whose outcome is not known could plausibly undo it."
LEFT_OUT = "Patients with no outcome were left out, so what they could change is not known."
IMPOSSIBLE = "The data say too little: the estimate would lie outside what is possible."


@dataclass(frozen=True)
class Tabulator:
    """Pools estimates into rows. It knows the outcome, and so what an estimate can be."""

    outcome_sd: float
    outcome_range: float
    is_risk: bool
    as_published: bool  # the papers print any interval as it comes
    better: Direction = "higher"
    complete_outcomes_only: bool = False

    @classmethod
    def of(cls, cohort: Cohort, question: Question) -> Self:
        cohort = cohort.with_outcome(question.outcome)
        measured, known = cohort.continuous_outcome, cohort.outcome[cohort.observed]
        width = float(np.ptp(known)) if measured else 1.0
        return cls(
            float(known.std()) or 0.5,
            width,
            not measured,
            not question.within_studies,
            cohort.better,
            cohort.complete_outcomes_only,
        )

    def clipped(self, value: float, quantity: Quantity) -> float:
        return (
            float(np.clip(value, *_RISK_LIMITS[quantity]))
            if self.is_risk and not self.as_published
            else value
        )

    def pooled(
        self,
        family: Mapping[Key, Sequence[Estimates]],
        *,
        same_patients: bool = False,
        of_effects: bool = False,
        screened: bool = False,
    ) -> dict[Key, Pooled]:
        """`family` holds, for each of several estimates of one kind, its value in each imputed set."""
        pooled = pool_family(
            list(family.values()),
            self.outcome_sd,
            same_patients=same_patients,
            of_effects=of_effects,
            screened=screened,
        )
        return dict(zip(family, pooled, strict=True))

    def row(
        self, pooled: Pooled, position: int, quantity: Quantity, scope: Scope, notes: Iterable[str] = ()
    ) -> Row:
        row: Row = {name: getattr(pooled, name)[position] for name in (*_NUMBERS, *_OTHER_ERRORS)}
        moved_most = abs(pooled.shifts[:, position]).argmax()
        row |= {
            "influential_study": scope.studies[moved_most],
            "influential_shift": pooled.shifts[moved_most, position],
        }
        if why := self._why_useless(row, quantity):
            return not_estimable(why, scope.notes)
        row |= {name: self.clipped(row[name], quantity) for name in ("estimate", "ci_low", "ci_high")}
        return row | {
            "status": "ok",
            "note": " ".join((*scope.notes, *notes)),
            "population": scope.population,
        }

    def with_unobserved(self, row: Row, moves: Sequence[Matrix], arms: tuple[str, str]) -> Row:
        """Add to the row of a difference what its unobserved outcomes could do to it."""
        if row["status"] != "ok":
            return row
        if self.complete_outcomes_only:
            return row | {"note": f"{row['note']} {LEFT_OUT}".strip()}
        found = tipping(row["estimate"], row["ci_low"], row["ci_high"], moves)
        worst, best = (
            (found.highest, found.lowest) if self.better == "lower" else (found.lowest, found.highest)
        )
        return row | {
            "worst_case": self.clipped(worst, "difference"),
            "best_case": self.clipped(best, "difference"),
            "tipping_point": np.exp(found.shift) if self.is_risk else found.shift * SD_PER_LOG_ODDS,
            "tipping_arm": "" if found.arm is None else arms[found.arm],
            "fragile": found.is_fragile,
            "note": f"{FRAGILE} {row['note']}".strip() if found.is_fragile else row["note"],
        }

    def _why_useless(self, row: Row, quantity: Quantity) -> str | None:
        if self.as_published:
            return None
        low, high = _RISK_LIMITS[quantity] if self.is_risk else (-np.inf, np.inf)
        if row["ci_high"] < low or row["ci_low"] > high:
            return IMPOSSIBLE
        return SAYS_NOTHING if row["ci_high"] - row["ci_low"] > self.outcome_range else None


_RISK_LIMITS: dict[Quantity, tuple[float, float]] = {
    "mean": (0, 1),
    "difference": (-1, 1),
    "difference of differences": (-2, 2),
}


def not_estimable(why: str, notes: Iterable[str] = ()) -> Row:
    return {"status": "not_estimable", "note": " ".join((why, *notes))}
