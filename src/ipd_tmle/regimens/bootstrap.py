"""The bootstrap of studies, which gives intervals to the estimators that have no influence function."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ipd_tmle.arrays import Matrix, generator
from ipd_tmle.cohort.design import has_few_studies
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.regimens.selection import drug_names, estimable
from ipd_tmle.regimens.grid import estimate_grid, grid_cells
from ipd_tmle.regimens.options import GridOptions


def bootstrap_grid(sets: Sequence[Cohort], options: GridOptions, replicates: range) -> Matrix:
    """Refit the whole grid to resampled cohorts. Shape: (replicates, cells, R).

    Replicates take the imputed sets in turn, so their spread includes that between sets. A regimen with too
    few patients in a replicate is NaN there.
    """
    regimens = estimable(sets[0], options.question.regimens)
    names = [regimen.name for regimen in regimens]
    listed = replace(
        options.question.regimens, compare=tuple(drug_names(sets[0], one.drugs) for one in regimens)
    )
    question = replace(options.question, regimens=listed)
    cells = grid_cells(options)
    draws = np.full((len(replicates), len(cells), len(names)), np.nan)
    for row, replicate in enumerate(replicates if regimens else ()):
        cohort = resample(
            sets[replicate % len(sets)], generator(question.seed, "regimens", "bootstrap", replicate)
        )
        if present := [names.index(regimen.name) for regimen in estimable(cohort, listed)]:
            means = estimate_grid(cohort, replace(options, question=question)).cells
            draws[row][:, present] = [means[cell].estimate for cell in cells]
    return draws


def resample(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Whole studies, each copy counting as a study; or, with few studies, patients within each."""
    patients = np.split(np.arange(len(cohort.study)), cohort.study_sizes.cumsum()[:-1])
    if has_few_studies(cohort):
        return cohort.rows(np.concatenate([rng.choice(rows, len(rows)) for rows in patients]))
    drawn = rng.integers(len(patients), size=len(patients))
    return replace(
        cohort.rows(np.concatenate([patients[j] for j in drawn])),
        studies=tuple(map(str, range(len(drawn)))),
        study=np.repeat(np.arange(len(drawn)), cohort.study_sizes[drawn]),
        available=cohort.available[drawn],
    )
