from dataclasses import replace

import numpy as np
import pytest

from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.scenario import Scenario
from validation.thinning import confound


def test_thinning_confounds_a_trial_and_knows_the_effect_in_the_patients_kept():
    rng = np.random.default_rng(0)
    cohort = draw_cohort(Scenario(drugs=1, fixed_sizes=True, size=5), rng).cohort
    age = next(variable for variable in cohort.covariates if variable.name == "age")
    taken = rng.random((len(cohort.study), 1)) < 0.5
    effect = age.columns()[:, 0]
    trial = replace(cohort, taken=taken, outcome=effect * (1 + taken[:, 0]))
    thinning = confound(trial, trial.drugs[0], ["age"])

    kept = thinning.draw(rng)
    treated = kept.taken[:, 0]
    true_effect = (kept.outcome / (1 + treated)).mean()
    assert true_effect > 0.08  # in the whole trial it is zero
    assert thinning.randomised_effect(trial.drugs[0]) == pytest.approx(true_effect, abs=0.04)
    assert kept.outcome[treated].mean() - kept.outcome[~treated].mean() > true_effect + 0.5
