"""Settings and designs for tests that start from a cohort or from arrays."""

import numpy as np

from ipd_tmle.cohort.design import Design
from ipd_tmle.config.load import parse_settings
from ipd_tmle.config.regimens import Regimens
from ipd_tmle.inference.targeting import Arm


def settings_for(cohort, **changes):
    """Keys of the `regimens` block may be given among the others."""
    regimens = {key: changes.pop(key) for key in list(changes) if key in Regimens.model_fields}
    covariates = [variable.name for variable in cohort.covariates]
    named = {"study": "study", "outcome": "outcome", "drugs": cohort.drugs, "covariates": covariates}
    return parse_settings(named | {"regimens": regimens} | changes)


def regimen_question(cohort, **changes):
    return settings_for(cohort, **changes).questions("regimens")[0]


def design_of(x, study=None):
    study = np.zeros(len(x), dtype=int) if study is None else study
    return Design(tuple(f"x{k}" for k in range(x.shape[1])), x, study, ("covariate",) * x.shape[1])


def arm_of(initial, weight):
    """An arm whose mean is over all patients alike."""
    return Arm(initial, weight, np.ones(len(weight)))
