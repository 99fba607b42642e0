"""The generator draws what it says."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ipd_tmle.arrays import generator
from ipd_tmle.cohort.design import variable_terms
from ipd_tmle.simulation import published
from ipd_tmle.simulation.cohorts import draw_cohort
from ipd_tmle.simulation.population import PREVALENCE
from ipd_tmle.simulation.scenario import PLANTED, Scenario

EFFECTS = Scenario(main_effects=True, modifiers=PLANTED, effect_sd=0.03)


def draw(scenario, seed=0):
    return draw_cohort(scenario, generator(seed, "test"))


def many_small_studies(scenario):
    """About 150,000 patients."""
    return draw(replace(scenario, studies=10_000, size=0.05))


def column(cohort, name):
    return cohort.takes(name) * 1.0 if name in cohort.drugs else variable_terms(cohort.variables)[name]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.builds(
        Scenario,
        studies=st.integers(1, 40),
        size=st.floats(0.02, 0.3),
        fixed_sizes=st.booleans(),
        drugs=st.integers(1, 40),
        availability=st.sampled_from(["independent", "correlated", "by_size"]),
        missing=st.sampled_from(["none", "sporadic", "studies", "both"]),
        continuous=st.booleans(),
    )
)
def test_any_scenario_gives_a_valid_cohort_that_its_seed_repeats(scenario):
    simulated = draw(scenario)
    cohort = simulated.cohort
    assert (
        cohort.taken.shape == (len(cohort.outcome), scenario.drugs) == (len(cohort.study), len(cohort.drugs))
    )
    assert len(set(cohort.drugs)) == scenario.drugs
    assert (np.diff(cohort.study) >= 0).all() and cohort.study_sizes.min() > 0
    for j in range(scenario.studies):
        assert np.array_equal(cohort.available[j], cohort.taken[cohort.study == j].any(axis=0))
    for variable, whole in zip(cohort.variables, simulated.complete.variables, strict=True):
        assert np.array_equal(np.isnan(variable.values), variable.missing)
        assert np.array_equal(variable.values[~variable.missing], whole.values[~variable.missing])
    assert np.array_equal(draw(scenario).cohort.outcome, cohort.outcome)


def test_too_many_drugs_are_refused():
    with pytest.raises(ValueError, match="1 to 40 drugs"):
        draw(Scenario(drugs=41))


def test_the_population_is_shaped_like_the_papers():
    sizes = draw(Scenario(fixed_sizes=True)).cohort.study_sizes
    assert (len(sizes), sizes.min(), sizes.max(), sizes.sum()) == (31, 25, 2182, 9290)
    simulated = many_small_studies(Scenario())
    cohort = simulated.cohort
    use = published.co_prescribed(cohort.drugs).diagonal() / published.PATIENTS
    assert cohort.taken.mean(axis=0) == pytest.approx(use, rel=0.15)
    studies = dict(zip(cohort.drugs, 31 * simulated.patients.studies.available.mean(axis=0), strict=True))
    assert [studies[drug] for drug in ("EMB", "PZA", "CIP", "LgFQ")] == pytest.approx(
        [30, 30, 14, 14], abs=0.6
    )
    assert {name: column(cohort, name).mean() for name in PREVALENCE} == pytest.approx(PREVALENCE, abs=0.02)


def test_common_regimens_are_shared_between_studies_and_have_a_long_tail():
    cohort = draw(Scenario(fixed_sizes=True)).cohort
    _, regimen, counts = np.unique(cohort.taken, axis=0, return_inverse=True, return_counts=True)
    assert (counts <= 2).sum() > 1000
    for common in np.argsort(-counts)[:5]:
        assert counts[common] > 150 and len(set(cohort.study[regimen == common])) >= 5


def test_prescribing_is_confounded():
    simulated = many_small_studies(Scenario())
    crude = [
        simulated.risk[taken].mean() - simulated.risk[~taken].mean() for taken in simulated.cohort.taken.T
    ]
    assert np.abs(crude).max() > 0.015


def test_availability_follows_the_chosen_pattern():
    def pattern(availability):
        simulated = draw(Scenario(studies=3000, size=0.02, availability=availability))
        available = simulated.patients.studies.available
        between_drugs = np.corrcoef(available.T)[np.triu_indices(15, 1)].mean()
        return between_drugs, np.corrcoef(available.sum(axis=1), np.log(simulated.cohort.study_sizes))[0, 1]

    assert pattern("independent") == pytest.approx((0, 0), abs=0.06)
    together, with_size = pattern("correlated")
    assert together > 0.1 and abs(with_size) < 0.06
    assert pattern("by_size")[1] > 0.5


def test_nested_drugs():
    cohort = draw(Scenario(nested=True)).cohort
    assert cohort.takes("AMK").any() and cohort.takes("KMA")[cohort.takes("AMK")].all()


@pytest.mark.parametrize(("pattern", "whole"), [("sporadic", 0), ("studies", 0.26), ("both", 0.12)])
def test_a_quarter_of_cavitation_is_missing(pattern, whole):
    cohort = draw(Scenario(studies=1000, size=0.4, drugs=2, missing=pattern)).cohort
    missing = next(variable.missing for variable in cohort.covariates if variable.name == "cavity")
    by_study = np.bincount(cohort.study, missing) / cohort.study_sizes
    assert by_study.mean() == pytest.approx(0.26, abs=0.04)
    assert (by_study == 1).mean() == pytest.approx(whole, abs=0.04)
    if pattern == "sporadic":
        assert missing[cohort.outcome == 0].mean() > missing[cohort.outcome == 1].mean() + 0.05


def test_only_the_nonlinear_baseline_defeats_main_terms():
    def unexplained(baseline):
        simulated = draw(Scenario(outcome_sd=0, baseline=baseline))
        terms = variable_terms(simulated.cohort.variables).values()
        x = np.column_stack([np.ones(len(simulated.risk)), *terms, simulated.patients.resistant])
        return np.std(simulated.risk - x @ np.linalg.lstsq(x, simulated.risk)[0])

    assert unexplained("additive") < 1e-9 and unexplained("nonlinear") > 0.05


@pytest.mark.parametrize(
    ("scenario", "most"),
    [(Scenario(), 1e-4), (EFFECTS, 0.005), (replace(EFFECTS, baseline="nonlinear"), 0.012)],
)
def test_clipping_is_rare(scenario, most):
    risk = many_small_studies(scenario).risk
    assert np.mean((risk < 0) | (risk > 1)) < most


@pytest.mark.parametrize("continuous", [False, True])
def test_outcomes_follow_their_risks(continuous):
    simulated = many_small_studies(replace(EFFECTS, continuous=continuous))
    assert np.polyfit(simulated.risk, simulated.cohort.outcome, 1) == pytest.approx([1, 0], abs=0.025)


def test_each_drugs_effect_varies_between_studies_as_asked():
    simulated = draw(replace(EFFECTS, studies=600, size=0.02))
    assert simulated.random_effects[:, 1].std() == pytest.approx(0.03, rel=0.15)


def test_random_slopes_vary_by_study_and_change_no_other_draw():
    plain, sloped = (draw(Scenario(studies=300, slope_sd=sd, missing="both")) for sd in (0, 0.03))
    unchanged = np.abs(plain.risk - sloped.risk) < 0.01
    assert (plain.cohort.outcome == sloped.cohort.outcome)[unchanged].mean() > 0.99
    assert not sloped.random_effects[:, 4:].any()
    x = np.column_stack([column(sloped.complete, "age"), (column(sloped.complete, "male") - 0.67) / 0.47])
    rows = [sloped.cohort.study == j for j in range(300)]
    slopes = np.array([np.linalg.lstsq(x[own], sloped.random_effects[own, 0])[0] for own in rows])
    assert slopes.std(axis=0) == pytest.approx([0.03, 0.03], rel=0.15)
