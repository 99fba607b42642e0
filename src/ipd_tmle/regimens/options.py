"""What the grid of scores and estimators needs of the settings, as plain values."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, get_args

from ipd_tmle.config.options import EstimateOptions, Question, Score, sets_used

if TYPE_CHECKING:
    from ipd_tmle.config.settings import Settings

SCORES: tuple[Score, ...] = get_args(Score)
MOST_GRID_SETS = 5


@dataclass(frozen=True)
class GridOptions:
    """The score in `question` and the truncation in `estimate` are not used: the grid varies both."""

    question: Question
    estimate: EstimateOptions
    scores: tuple[Score, ...] = SCORES
    truncations: tuple[float, ...] = (0.0, 0.2)


def grid_options(settings: "Settings") -> GridOptions:
    [question] = settings.questions("regimens")
    any_score = replace(question, regimens=replace(question.regimens, score="softmax"))
    return GridOptions(any_score, replace(settings.estimate_options(question), truncation=0.0))


def grid_sets(options: GridOptions, sets: int) -> int:
    return min(sets_used(options.question, sets), MOST_GRID_SETS)
