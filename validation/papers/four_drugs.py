"""The first simulation of Siddique et al. (2019): their Tables 1 and 2."""

import numpy as np
import pandas as pd

from ipd_tmle.arrays import generator
from ipd_tmle.estimation.regimens.scores import fit_scores
from ipd_tmle.regimens.grid import estimate_cells
from ipd_tmle.regimens.options import SCORES
from validation.papers.siddique import ESTIMATION, draw_data, true_means

REPLICATES = 1000
BOOSTED_REPLICATES = 200
SIZES = (500, 1000)
# Means, then standard errors, in hundredths: regimens 1 and 2 at n = 500, then at n = 1,000.
PRINTED = {
    ("none", "G-computation by regimen, unadjusted"): ((63, 62, 63, 62), (5, 7, 3, 4)),
    ("none", "G-computation by main terms, unadjusted"): ((48, 83, 48, 83), (5, 3, 3, 3)),
    ("none", "G-computation by drug pairs, unadjusted"): ((63, 62, 63, 62), (5, 7, 3, 4)),
    ("none", "G-computation by regimen, adjusted"): ((64, 57, 64, 57), (4, 7, 3, 5)),
    ("none", "G-computation by main terms, adjusted"): ((47, 81, 47, 82), (4, 3, 3, 3)),
    ("none", "G-computation by drug pairs, adjusted"): ((62, 58, 62, 58), (5, 6, 3, 4)),
    ("svm", "IPTW"): ((63, 61, 63, 61), (5, 7, 4, 5)),
    ("svm", "PSA(I)"): ((64, 51, 64, 52), (6, 8, 4, 5)),
    ("svm", "PSA(II)"): ((44, 83, 44, 83), (5, 4, 3, 3)),
    ("svm", "TMLE(I)"): ((62, 58, 62, 58), (5, 9, 4, 6)),
    ("svm", "TMLE(II)"): ((62, 60, 62, 59), (5, 7, 4, 5)),
    ("softmax", "IPTW"): ((62, 58, 62, 58), (6, 11, 4, 7)),
    ("softmax", "PSA(I)"): ((64, 57, 63, 57), (5, 7, 4, 5)),
    ("softmax", "PSA(II)"): ((47, 83, 47, 83), (4, 4, 3, 3)),
    ("softmax", "TMLE(I)"): ((62, 58, 62, 58), (6, 10, 4, 7)),
    ("softmax", "TMLE(II)"): ((62, 58, 62, 58), (6, 10, 4, 7)),
    ("boosting", "IPTW"): ((62, 60, 62, 59), (5, 8, 4, 6)),
    ("boosting", "PSA(I)"): ((63, 51, 63, 52), (6, 10, 4, 6)),
    ("boosting", "PSA(II)"): ((42, 85, 43, 84), (4, 4, 3, 3)),
    ("boosting", "TMLE(I)"): ((62, 58, 62, 58), (6, 10, 4, 7)),
    ("boosting", "TMLE(II)"): ((62, 59, 62, 59), (5, 8, 5, 6)),
}
KEYS = ["score", "estimator", "patients", "regimen"]


def run_batch(replicates: range) -> pd.DataFrame:
    rows = []
    for replicate in replicates:
        names = [score for score in SCORES if score != "boosting" or replicate < BOOSTED_REPLICATES]
        for patients in SIZES:
            data = draw_data(4, patients, generator(replicate, "four drugs", patients))
            cells = estimate_cells(data, {name: fit_scores(data, name) for name in names}, (0.0,), ESTIMATION)
            rows += [
                (replicate, cell.score, cell.estimator, patients, regimen.name, estimate)
                for cell, means in cells.items()
                for regimen, estimate in zip(data.regimens, means.estimate, strict=True)
            ]
    return pd.DataFrame(rows, columns=["replicate", *KEYS, "estimate"])


def summarise(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each cell's mean and standard deviation over replicates, beside the printed ones."""
    truth = true_means(4)
    columns = [(patients, regimen) for patients in SIZES for regimen in truth]
    printed = pd.DataFrame(
        [
            (*method, patients, regimen, truth[regimen], mean, std_error)
            for method, values in PRINTED.items()
            for (patients, regimen), mean, std_error in zip(columns, *np.divide(values, 100), strict=True)
        ],
        columns=[*KEYS, "truth", "printed_mean", "printed_std_error"],
    )
    ours = results.groupby(KEYS)["estimate"].agg(replicates="size", mean="mean", std_error="std")
    table = printed.merge(ours.reset_index(), on=KEYS)
    return {"regimen_four_drugs": table.assign(difference=table["mean"] - table["printed_mean"])}
