"""The calibrated model of the outcome (Q), which lets a small regimen borrow from the whole cohort."""

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, expit
from ipd_tmle.cohort.design import study_columns
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.regimens.data import RegimenData, patient_columns, standardise
from ipd_tmle.learners.glm import fit_glm

# Prior standard deviations on the log odds; those of covariates are for one standard deviation.
PRIOR = {"patient": 0.5, "study level": 0.3, "availability": 0.05, "study": 0.3, "treatment": 0.5}
PRIOR_BY_REGIMEN = 0.1
FLAT = 10.0


def predict_outcomes(data: RegimenData) -> Matrix:
    """Every patient's expected outcome under each regimen. Shape: (n, R).

    One ridge logistic regression on all patients holds the confounders, the drugs, each drug's product with
    resistance to it, the regimens, and shrunken study intercepts. Each regimen's own patients then adjust
    the covariates' slopes. The intercepts keep a large study from setting the study-level slopes, and are
    left out of predictions, so that what a study has of its own stays in the residuals and the variance.
    """
    cohort, outcome = data.cohort, data.outcome
    patient = patient_columns(cohort)
    patterns = np.array([regimen.drugs for regimen in data.regimens])
    blocks = {
        "intercept": np.ones((len(outcome), 1)),
        "patient": patient,
        "study level": standardise(study_columns(cohort, ()))[cohort.study],
        "availability": standardise(cohort.available.astype(float))[cohort.study],
        "study": np.eye(len(cohort.studies))[cohort.study],
        "treatment": _treatment_columns(cohort, cohort.taken, patterns),
    }
    design = np.hstack(list(blocks.values()))
    block = np.repeat(list(blocks), [columns.shape[1] for columns in blocks.values()])
    prior = PRIOR | {"intercept": FLAT} | ({"study": FLAT} if data.few_studies else {})
    # A measurement is less noisy than a yes/no outcome with its mean, so the data count for more.
    dispersion = max(outcome.var() / max(outcome.mean() * (1 - outcome.mean()), 1e-12), 1e-4)
    ridge = dispersion / np.array([prior[name] for name in block]) ** 2
    shared = fit_glm(design, outcome, ridge=ridge, tolerance=1e-7)

    baseline = (block != "treatment") & ((block != "study") | data.few_studies)
    by_regimen = np.column_stack([np.ones(len(outcome)), patient])
    regimen_ridge = dispersion / np.r_[FLAT, np.full(patient.shape[1], PRIOR_BY_REGIMEN)] ** 2
    predictions = []
    for regimen in data.regimens:
        own = np.flatnonzero(block == "availability")[regimen.drugs]
        coefficients = _without(shared.coefficients, shared.hessian, own)
        given = _treatment_columns(cohort, regimen.drugs[None], patterns)
        offset = design @ (coefficients * baseline) + given @ coefficients[block == "treatment"]
        users = regimen.users
        fitted = design[users] @ coefficients
        slopes = fit_glm(by_regimen[users], outcome[users], offset=fitted, ridge=regimen_ridge).coefficients
        predictions.append(expit(offset + by_regimen @ slopes))
    return np.column_stack(predictions)


def _treatment_columns(cohort: Cohort, taken: Bools, patterns: Bools) -> Matrix:
    """Drugs, regimens, and drugs taken despite resistance. `taken` is (n, K), or (1, K) for everyone."""
    is_regimen = (taken[:, None] == patterns).all(axis=2)
    columns = [*taken.T, *is_regimen.T]
    columns += [taken[:, cohort.drugs.index(drug)] & (to == 1) for drug, to in cohort.resistance.items()]
    return np.array([np.broadcast_to(column, cohort.study.shape) for column in columns], dtype=float).T


def _without(coefficients: Floats, hessian: Matrix, columns: Ints) -> Floats:
    """The fit with these columns left out, by one Newton step."""
    covariance = np.linalg.solve(hessian, np.eye(len(hessian))[:, columns])
    return coefficients - covariance @ np.linalg.solve(covariance[columns], coefficients[columns])
