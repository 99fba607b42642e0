"""The default learner against lme4's fit of the same model, which make_mixed_references.R stored."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from estimation_support import design_of

from ipd_tmle.learners.glm import Family
from ipd_tmle.learners.mixed import fit_mixed

LME4 = json.loads((Path(__file__).parent / "mixed.json").read_text())
EITHER_INTERCEPTS = pytest.mark.parametrize("intercepts", ["shrunken", "free"])


def largest_gaps(patients, kind, intercepts):
    """In any slope, and in any study's intercept."""
    design = design_of(patients.filter(regex="^x").to_numpy(), patients["study"].to_numpy(int) - 1)
    fit = fit_mixed(
        replace(design, groups=("measured",) * 5 + ("indicator",) * 9),
        patients[kind].to_numpy(),
        Family(logistic=kind == "binary"),
        shrink_intercepts=intercepts == "shrunken",
    )
    expected = LME4[kind][intercepts]
    gaps = (
        fit.coefficients[1:] - expected["slopes"],
        fit.coefficients[0] + fit.intercepts - expected["levels"],
    )
    largest = np.array([abs(gap).max() for gap in gaps])
    print(kind, intercepts, largest)
    return largest


@EITHER_INTERCEPTS
def test_a_linear_fit_is_lmers(patients, intercepts):
    assert largest_gaps(patients, "continuous", intercepts).max() < 1e-4


@EITHER_INTERCEPTS
def test_a_logistic_fit_is_near_glmers(patients, intercepts):
    """glmer maximises Laplace's approximation, not the restricted quasi-likelihood.

    The standard errors are about 0.15 for an indicator's slope and 0.3 for a study's intercept.
    """
    assert (largest_gaps(patients, "binary", intercepts) < [0.02, 0.06]).all()
