"""Settings of the comparison of regimens."""

from pydantic import Field, field_validator

from ipd_tmle.config.base import Section
from ipd_tmle.config.options import Balance, Score

MOST_REGIMENS = 32
FEWEST_REPLICATES = 50


class Regimens(Section):
    top: int = Field(default=10, ge=1, le=MOST_REGIMENS)
    """How many of the commonest regimens to compare."""
    compare: tuple[tuple[str, ...], ...] | None = Field(default=None, min_length=1, max_length=MOST_REGIMENS)
    """The regimens to compare, in place of the commonest: each a list of drugs, and `[]` for no drug."""
    score: Score = "softmax"
    """The model of who gets each regimen. `svm` and `boosting` are far slower."""
    balance: Balance = "ks"
    """The measure of balance at whose best value boosting stops."""
    truncation: float = Field(default=0.0, ge=0, le=0.5)
    """Raise each regimen's scores to at least this quantile of them."""
    bootstrap: int = Field(default=0, ge=0, le=10_000)
    """Replicates of the bootstrap of studies in `regimen_methods`: 0 for none, or at least 50."""

    @field_validator("bootstrap")
    @classmethod
    def _enough_replicates(cls, replicates: int) -> int:
        if 0 < replicates < FEWEST_REPLICATES:
            raise ValueError(f"too few for an interval; use 0, or at least {FEWEST_REPLICATES}")
        return replicates
