"""The studies of the `simulations` target.

Each module has `REPLICATES`, `run_batch(replicates)` and `summarise(draws)`. A replicate is seeded by its
number, so batching changes no result.
"""

# Each study's module, and the replicates in a batch: a few minutes' work at most.
STUDIES = {
    "validation.papers.liu": 100,
    "validation.calibration_study": 10,
    "validation.further_study": 25,
    "validation.papers.four_drugs": 100,
    "validation.papers.eight_drugs": 50,
    "validation.regimen_coverage": 25,
}
