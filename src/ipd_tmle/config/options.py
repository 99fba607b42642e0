"""What each stage needs of the settings, and no more: a stage reruns only when its options change.

These are plain values, so that a fitting job imports neither pydantic nor pandas.
"""

from dataclasses import dataclass
from typing import Literal

Method = Literal["calibrated", "published"]
Imputer = Literal["chained", "forest"]
LearnerName = Literal["lasso", "forward", "stepwise", "ridge", "logistic", "mean"]
Estimator = Literal["tmle", "aiptw"]
Variance = Literal["jackknife", "sandwich", "unclustered"]
Score = Literal["softmax", "svm", "boosting"]
Balance = Literal["ks", "standardised_bias"]
Part = Literal["modification", "further", "regimens"]


@dataclass(frozen=True)
class ImputationOptions:
    method: Method
    imputer: Imputer
    seed: int


@dataclass(frozen=True)
class StudiedDrug:
    """A drug whose effect is wanted, with the user's overrides of the rule for drugs that go together."""

    name: str
    within: tuple[tuple[str, bool], ...] | None = None  # None: decided from the data
    leave_out: tuple[str, ...] = ()


@dataclass(frozen=True)
class RegimenOptions:
    top: int = 10
    compare: tuple[tuple[str, ...], ...] | None = None
    score: Score = "softmax"
    balance: Balance = "ks"


@dataclass(frozen=True)
class Question:
    """Treatments to compare: a drug with its absence, the four uses of a pair, or several regimens."""

    kind: Literal["drug", "pair", "regimens"]
    name: str
    method: Method
    seed: int
    drugs: tuple[StudiedDrug, ...] = ()
    regimens: RegimenOptions = RegimenOptions()
    where_available: bool = False  # only in the studies that had the drugs

    @property
    def drug(self) -> str:
        return self.drugs[0].name


@dataclass(frozen=True)
class EstimateOptions:
    """What is chosen after the fits, and so can be changed without fitting again."""

    estimator: Estimator
    variance: Variance
    propensity_bound: float | None = None  # None: the method's own
    truncation: float = 0.0  # the quantile to which each arm's scores are raised
    modifiers: tuple[str, ...] = ()
    keep_terms: tuple[str, ...] = ()


def sets_used(question: Question, sets: int) -> int:
    """Siddique et al. mark missing values and impute none, so every set gives them the same answer."""
    return 1 if (question.kind, question.method) == ("regimens", "published") else sets
