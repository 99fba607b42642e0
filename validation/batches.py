"""Judged estimates for the `simulations` target, whose studies differ only in scenarios and summaries."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from ipd_tmle.config.options import Part
from validation.estimates import Tables, estimates, target_of
from validation.judge import judge
from validation.methods import analyse
from validation.scenarios import draw

SEED = 2027
CHEAP = {"learners": ["ridge"]}


def analysed(
    replicates: range, scenarios: Collection[str], parts: Sequence[Part], **settings: object
) -> Iterator[tuple[pd.DataFrame, Tables]]:
    """For each scenario and replicate: the judged rows, and the tables that they came from."""
    for scenario in scenarios:
        for number in replicates:
            cohort, config = draw(scenario, SEED, number)
            config |= CHEAP | settings
            tables = analyse(cohort, config, parts)
            rows = judge(estimates(tables, target_of(config)), cohort, scenario)
            yield rows.assign(scenario=scenario, cohort=number), tables
