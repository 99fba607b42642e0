"""The second simulation of Siddique et al. (2019): does it matter if rare regimens leave the score's fit?"""

import numpy as np
import pandas as pd

from ipd_tmle.arrays import generator
from ipd_tmle.estimation.regimens.scores import fit_scores, regimen_choices, regimen_classes
from ipd_tmle.regimens.grid import estimate_cells
from ipd_tmle.regimens.options import SCORES
from validation.papers.siddique import ESTIMATION, draw_data, true_means

REPLICATES = 100
PATIENTS = 500
SHARES_DROPPED = (0.0, 0.2, 0.3)
KEYS = ["score", "estimator", "regimen"]


def run_batch(replicates: range) -> pd.DataFrame:
    rows = []
    for replicate in replicates:
        rng = generator(replicate, "eight drugs")
        data = draw_data(8, PATIENTS, rng)
        users = np.bincount(regimen_classes(data))
        rarity = np.lexsort((rng.random(len(users)), users)).argsort()  # ties fall at random
        for share in SHARES_DROPPED:
            choices = regimen_choices(data, rare=rarity < round(share * len(users)))
            cells = estimate_cells(
                data, {name: fit_scores(data, name, choices) for name in SCORES}, (0.0,), ESTIMATION
            )
            counts = (share, len(users), int((choices.chosen < 0).sum()))
            rows += [
                (replicate, cell.score, cell.estimator, regimen.name, *counts, estimate)
                for cell, means in cells.items()
                for regimen, estimate in zip(data.regimens, means.estimate, strict=True)
                if cell.score != "none"
            ]
    return pd.DataFrame(
        rows, columns=["replicate", *KEYS, "share_dropped", "regimens", "dropped", "estimate"]
    )


def summarise(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`shift` is the mean change from the same replicate's estimate with nothing dropped."""
    whole = results["estimate"].where(results["share_dropped"] == 0)
    shift = results["estimate"] - whole.groupby([results[key] for key in ("replicate", *KEYS)]).transform(
        "max"
    )
    table = (
        results.assign(shift=shift)
        .groupby([*KEYS, "share_dropped"], sort=False)
        .agg(
            replicates=("estimate", "size"),
            regimens=("regimens", "mean"),
            dropped=("dropped", "mean"),
            mean=("estimate", "mean"),
            std_error=("estimate", "std"),
            shift=("shift", "mean"),
        )
        .reset_index()
    )
    return {"regimen_eight_drugs": table.assign(truth=table["regimen"].map(true_means(8)))}
