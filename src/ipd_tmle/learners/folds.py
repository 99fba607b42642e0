"""Cross-validation folds."""

import numpy as np

from ipd_tmle.arrays import Floats, Ints

MOST_FOLDS = 10


def assign_folds(outcome: Floats, rng: np.random.Generator) -> Ints:
    """A fold for each row, numbered from 0, such that the outcome varies in every training set.

    Patients are dealt out in order of outcome. An outcome with under two departures from its commonest value
    gets one fold.
    """
    values, counts = np.unique(outcome, return_counts=True)
    unusual = outcome != values[counts.argmax()]
    if unusual.sum() < 2 or len(outcome) < 4:
        return np.zeros(len(outcome), dtype=np.int64)
    order = np.lexsort((rng.random(len(outcome)), outcome))
    folds = np.empty(len(outcome), dtype=np.int64)
    folds[order] = np.arange(len(outcome)) % np.clip(unusual.sum(), 3, MOST_FOLDS)
    return folds
