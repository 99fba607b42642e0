"""The CPU for one drug in one imputed set, beside lme4 and DoubleML. Start-up and reading are not timed.

Our drugs share one outcome model, so the cost of each is given for an analysis of all, and for one alone.
It needs `Rscript` with lme4 on the PATH, and `pip install '.[peers]'`.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from measure import ONE_THREAD
from threadpoolctl import threadpool_limits

from ipd_tmle.analysis import analyse_cohort
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.load import parse_settings
from ipd_tmle.stages.files import import_study

COHORTS = 5


def cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    function(*arguments)
    return time.process_time() - began


def seconds_a_drug(cohort: Cohort, config: dict[str, object]) -> dict[str, float]:
    lme4, double_ml = (import_study(f"validation.peers.{name}") for name in ("lme4", "double_ml"))
    together, alone = (parse_settings(config | one) for one in ({}, {"analyse": cohort.drugs[:1]}))
    return {
        "ipd-tmle": cpu_seconds(analyse_cohort, cohort, together, ["modification"]) / len(cohort.drugs),
        "ipd-tmle, one drug alone": cpu_seconds(analyse_cohort, replace(cohort), alone, ["modification"]),
        "lme4": lme4.lme4_fits(cohort, config).groupby("drug")["cpu_seconds"].first().mean(),
        "DoubleML": cpu_seconds(double_ml.double_ml, cohort, config) / double_ml.SLOW_PEERS_DRUGS,
    }


def main() -> None:
    os.environ |= ONE_THREAD  # for R
    draw = import_study("validation.scenarios").draw
    with threadpool_limits(1):
        _, *runs = (seconds_a_drug(*draw("planted-31", 1, k)) for k in range(1 + COHORTS))  # one warms up
    print(f"Medians of {COHORTS} cohorts of 9,290 patients and 15 drugs")
    for name in runs[0]:
        ratios = (median(run[name] / run[peer] for run in runs) for peer in ("lme4", "DoubleML"))
        seconds = median(run[name] for run in runs)
        print("{:26}{:.3f} CPU s, {:.2f} of lme4's and {:.2f} of DoubleML's".format(name, seconds, *ratios))


if __name__ == "__main__":
    main()
