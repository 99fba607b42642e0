from dataclasses import replace

import numpy as np
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

from ipd_tmle.arrays import generator
from ipd_tmle.cohort.design import adjustment_set
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.null_model import fit_null_model
from ipd_tmle.simulation.scenario import Scenario


def cohort_of(**knobs):
    return draw_cohort(Scenario(main_effects=True, **knobs), generator(0, "null")).cohort


@pytest.mark.parametrize(("continuous", "per_unit_of_risk"), [(False, 4.1), (True, 1)])
def test_it_recovers_the_spread_between_studies(continuous, per_unit_of_risk):
    cohort = cohort_of(studies=300, drugs=3, outcome_sd=0.08, effect_sd=0.06, continuous=continuous)
    spread = fit_null_model(cohort).spread / per_unit_of_risk
    assert spread == pytest.approx([0.08, 0.06, 0.06, 0.06], rel=0.25)


def test_a_continuous_fit_agrees_with_restricted_maximum_likelihood():
    cohort = cohort_of(studies=40, size=0.3, drugs=2, outcome_sd=0.2, effect_sd=0.2, continuous=True)
    x = adjustment_set(cohort, use_of=cohort.drugs, availability_of=(), study_intercepts=False).columns
    columns = [[taken[cohort.study == j, None] - 0.5 for j in range(40)] for taken in cohort.taken.T]
    slopes = VCSpec(list(cohort.drugs), [[[drug]] * 40 for drug in cohort.drugs], columns)
    ones = np.ones((len(x), 1))
    reference = MixedLM(
        cohort.outcome, np.hstack([ones, x]), cohort.study, exog_re=ones, exog_vc=slopes
    ).fit()
    expected = np.sqrt([reference.cov_re[0, 0], *reference.vcomp])
    assert fit_null_model(cohort).spread == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("kept", [1.0, 0.15])
def test_no_drug_has_a_mean_effect_even_when_the_outcome_is_rare(kept):
    cohort = cohort_of(drugs=3, effect_sd=0.15)
    rng = generator(1)
    model = fit_null_model(replace(cohort, outcome=cohort.outcome * (rng.random(len(cohort.study)) < kept)))
    assert model.spread[3] > 0.1

    def means(loading):
        loadings = model.loadings.copy()
        loadings[:, 3] = loading
        return np.array([replace(model, loadings=loadings).draw(generator(k)).mean() for k in range(300)])

    effect = means(model.loadings[:, 3].max()) - means(model.loadings[:, 3].min())
    assert abs(effect.mean()) < 3 * effect.std() / np.sqrt(len(effect)) < 0.015
    assert means(0).mean() == pytest.approx(kept * cohort.outcome.mean(), abs=0.04)


def test_a_drugs_real_effect_does_not_reach_the_baseline():
    cohort = cohort_of(drugs=3, continuous=True)
    boosted = replace(cohort, outcome=cohort.outcome + 2 * cohort.takes("CS"))
    shift = fit_null_model(boosted).baseline - fit_null_model(cohort).baseline
    assert shift == pytest.approx(2 * cohort.takes("CS").mean(), abs=0.01)


def test_few_studies_keep_their_own_baselines_and_nothing_is_random():
    cohort = cohort_of(studies=3, fixed_sizes=True, size=5, drugs=1, outcome_sd=0.2, continuous=True)
    model = fit_null_model(cohort)
    assert not model.spread.any()
    for j in range(3):
        rows = cohort.study == j
        assert model.baseline[rows].mean() == pytest.approx(cohort.outcome[rows].mean(), abs=0.05)


def test_a_study_without_events_and_a_drug_nobody_took_do_no_harm():
    cohort = cohort_of(size=0.2, drugs=3)
    taken = cohort.taken & [True, True, False]
    model = fit_null_model(replace(cohort, taken=taken, outcome=cohort.outcome * (cohort.study > 2)))
    assert np.isfinite(model.baseline).all() and model.spread[0] > 0.3 and model.spread[3] == 0
