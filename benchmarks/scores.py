"""The three generalized propensity scores beside R's nnet, e1071 and twang, on the same data.

The data are the example's covariates as the paper codes them. The classes are its ten commonest regimens and
one for the rest. Times are CPU seconds on one thread, without imports.
"""

import argparse
import os
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import example
from measure import ONE_THREAD
from threadpoolctl import threadpool_limits

from ipd_tmle.arrays import generator
from ipd_tmle.config.load import parse_settings
from ipd_tmle.estimation.regimens.boosting import boosting_scores
from ipd_tmle.estimation.regimens.choices import Choices
from ipd_tmle.estimation.regimens.data import regimen_data
from ipd_tmle.estimation.regimens.scores import PUBLISHED_RIDGE, regimen_classes
from ipd_tmle.estimation.regimens.softmax import softmax_scores
from ipd_tmle.estimation.regimens.svm import svm_scores
from ipd_tmle.intake.build import from_table

OURS = {
    "softmax": lambda choices: softmax_scores(choices, PUBLISHED_RIDGE),
    "svm": lambda choices: svm_scores(choices, generator(1, "benchmark")),
    "boosting": lambda choices: boosting_scores(choices, "ks"),
}


def in_r(rscript: str, score: str, choices: Choices) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        data, scores = Path(folder, "data.csv"), Path(folder, "scores.csv")
        table = pd.DataFrame(choices.x).add_prefix("x")
        table.insert(0, "class", choices.chosen)
        table.to_csv(data, index=False)
        command = [rscript, Path(__file__).with_suffix(".R"), score, data, str(choices.wanted), scores]
        seconds = subprocess.check_output(command, env=os.environ | ONE_THREAD, text=True)
        return pd.read_csv(scores).to_numpy(), float(seconds.split()[-1])


def compare(rscript: str, score: str, choices: Choices, outcome: np.ndarray) -> dict[str, object]:
    start = time.process_time()
    ours = OURS[score](choices)
    seconds = time.process_time() - start
    theirs, r_seconds = in_r(rscript, score, choices)

    def iptw(scores: np.ndarray) -> np.ndarray:
        weights = (choices.chosen[:, None] == np.arange(choices.wanted)) / np.maximum(scores, 1e-12)
        return outcome @ weights / weights.sum(axis=0)

    return {
        "score": score,
        "regimens": choices.wanted,
        "seconds": seconds,
        "r_seconds": r_seconds,
        "ratio": r_seconds / seconds,
        "median_correlation": np.median(
            [np.corrcoef(*pair)[0, 1] for pair in zip(ours.T, theirs.T, strict=True)]
        ),
        "median_iptw_gap": np.median(abs(iptw(ours) - iptw(theirs))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--boosted", type=int, default=10, help="how many regimens to boost; twang is slow")
    arguments = parser.parse_args()
    table, settings = example()
    published = parse_settings(settings | {"method": "published"})
    problem = regimen_data(from_table(table, published).cohort, published.questions("regimens")[0])
    wanted, x = len(problem.regimens), problem.x[:, problem.x.any(axis=0)]
    classes = np.minimum(regimen_classes(problem), wanted)  # all other regimens are one class
    choices = Choices(x, classes, np.ones((len(x), wanted), dtype=bool))
    cases = dict.fromkeys(OURS, choices)
    cases["boosting"] = replace(choices, offered=choices.offered[:, : arguments.boosted])
    with threadpool_limits(1):
        results = pd.DataFrame(compare(arguments.rscript, *case, problem.outcome) for case in cases.items())
    print(f"{len(x):,} patients, {x.shape[1]} columns")
    print(results.round(3).to_string(index=False))
    ours, theirs = results["seconds"].sum(), results["r_seconds"].sum()
    print(f"In all: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f} times less")


if __name__ == "__main__":
    main()
