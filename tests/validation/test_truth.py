"""True values against brute force: frequencies in repeated draws, and fits to large cohorts."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from ipd_tmle.arrays import generator
from ipd_tmle.simulation.population import draw_patients, draw_studies, indication, prescribe
from ipd_tmle.simulation.scenario import PLANTED, Modifier, Scenario
from validation.populations.randomised import IncomeGroups, Randomised, trials
from validation.populations.real_shape import PrescriptionChance, RealShape
from validation.scenarios import DRUG_PAIRS, LOST_TO_RESISTANCE, SCENARIOS, STUDY_HIV, draw
from validation.truth import Truth

# Strong enough that the overlap population's effect is far from everyone's.
STRONG = Scenario(drugs=5, main_effects=True, modifiers=(Modifier("EMB", "resistant", -0.3), *DRUG_PAIRS))


@pytest.fixture(scope="module")
def strong():
    return Truth(RealShape(STRONG).reference())


def prescriptions(scenario, studies):
    rng = generator(0, "prescriptions")
    patients = draw_patients(draw_studies(np.full(studies, 100), scenario, rng), np.full(studies, 10), rng)
    prescribed = prescribe(patients, indication(patients), scenario.nested, rng)
    return prescribed.taken, PrescriptionChance(patients, prescribed, scenario.nested)


def test_the_chances_of_all_prescriptions_sum_to_one_and_match_their_frequencies():
    taken, chance = prescriptions(Scenario(drugs=4), 4000)
    regimens = np.array(list(product((False, True), repeat=4)))
    chances = np.array([chance(np.broadcast_to(regimen, taken.shape)) for regimen in regimens])
    np.testing.assert_allclose(chances.sum(axis=0), 1)
    given = (taken == regimens[:, None]).all(axis=2)
    for low, high in ((0, 0.02), (0.02, 0.1), (0.1, 0.3), (0.3, 1)):
        band = (low < chances) & (chances <= high)
        assert given[band].sum() == pytest.approx(chances[band].sum(), abs=4 * chances[band].sum() ** 0.5)


@pytest.mark.parametrize("drug", [0, 3, 14])
def test_a_drugs_chance_given_the_others_is_calibrated_when_drugs_are_nested(drug):
    taken, chance = prescriptions(Scenario(nested=True), 2000)
    on, off = (chance(np.where(np.arange(15) == drug, value, taken)) for value in (True, False))
    g = on / (on + off)
    for band in (g < g.mean(), g >= g.mean()):
        spread = (g * (1 - g))[band].sum() ** 0.5
        assert taken[band, drug].sum() == pytest.approx(g[band].sum(), abs=4 * spread)


def test_the_overlap_effect_is_what_a_comparison_of_like_with_like_finds(strong):
    """Regressing the risks on use less its chance needs no counterfactual, and weights by g(1 - g)."""
    reference, cohort = strong.reference, strong.cohort
    on, off = (reference.chance(cohort.given({"EMB": value}).taken) for value in (True, False))
    residual = cohort.takes("EMB") - on / (on + off)
    risk = reference.risk(cohort.taken)

    def slope(members):
        return residual[members] @ (risk - risk.mean())[members] / (residual[members] ** 2).sum()

    assert strong.average("overlap", "EMB") == pytest.approx(slope(slice(None)), abs=0.004)
    assert abs(strong.average("everyone", "EMB") - slope(slice(None))) > 0.01
    assert strong.subgroup("overlap", "EMB", "CS", "yes") == pytest.approx(
        slope(cohort.takes("CS")), abs=0.005
    )
    resistant = cohort.resistance["EMB"] == 1
    assert strong.subgroup("overlap", "EMB", "resistance", "resistant") == pytest.approx(
        slope(resistant), abs=0.006
    )


def test_everyones_effect_is_that_of_drawn_patients(strong):
    cohort = RealShape(replace(STRONG, studies=5000, size=0.05)).draw(generator(0))
    effect = 0.03 - 0.3 * ((cohort.resistance["EMB"] == 1) - 1.0) + 0.18 * (cohort.takes("CS") - 5629 / 9030)
    assert strong.average("everyone", "EMB") == pytest.approx(effect.mean(), abs=0.004)
    past_tb = next(one.values for one in cohort.covariates if one.name == "past_tb")
    slope = strong.coefficients("everyone", "EMB", ["past_tb"])["past_tb"]
    assert slope == pytest.approx(np.polyfit(past_tb, effect, 1)[0], abs=0.006)


@pytest.mark.parametrize("target", ["overlap", "everyone"])
def test_planted_terms_are_exact_and_the_rest_zero(target):
    truth = Truth(RealShape(Scenario(drugs=5, modifiers=PLANTED + DRUG_PAIRS), curved=True).reference())
    slopes = truth.coefficients(target, "EMB", ["age", "cavity", "CS", "OFX"])
    assert slopes == pytest.approx({"age": 0, "cavity": -0.18, "CS": 0.18, "OFX": 0}, abs=1e-9)
    assert truth.coefficients(target, "OFX", ["age"])["age"] == pytest.approx(0.095 / 13)
    assert truth.pair(target, "KMA", "PZA")["interaction"] == pytest.approx(-0.18)


def test_a_studys_prevalence_modifies_between_studies_only():
    truth = Truth(RealShape(Scenario(drugs=1, modifiers=STUDY_HIV)).reference())
    assert truth.coefficients("everyone", "EMB", ["hiv"])["hiv"] > 0.1
    assert truth.coefficients("overlap", "EMB", ["hiv"])["hiv"] == pytest.approx(0, abs=1e-9)


def test_regimens_are_compared_among_those_who_took_one_of_them():
    truth = Truth(Randomised(IncomeGroups(crossing=0), 30, (0, 0.05, 0, 0)).reference())
    own, everyone = (truth.regimen_means(target, ["A+B", "A+C"]) for target in ("overlap", "everyone"))
    assert own["A+B"] - own["A+C"] == pytest.approx(0.05)
    assert own["A+B"] == pytest.approx(0.62 + 0.025, abs=0.01)  # in the half of studies that do better
    assert own["A+B"] - everyone["A+B"] == pytest.approx(0.075, abs=0.01)


def test_the_trials_are_confounded_between_studies_only():
    cohort = Randomised(trials, 400, (0,)).draw(generator(0))
    patients = pd.DataFrame({"use": cohort.taken[:, 0] * 1.0, "outcome": cohort.outcome})
    centred = patients - patients.groupby(cohort.study).transform("mean")
    assert np.polyfit(*patients.to_numpy().T, 1)[0] == pytest.approx(0.045, abs=0.008)
    assert np.polyfit(*centred.to_numpy().T, 1)[0] == pytest.approx(0, abs=0.008)


def test_drawn_outcomes_follow_the_references_risks():
    population = RealShape(Scenario(drugs=4, modifiers=LOST_TO_RESISTANCE), curved=True, lower_in_large=0.1)
    reference = population.reference()
    fit = np.polyfit(reference.risk(reference.cohort.taken), reference.cohort.outcome, 1)
    assert fit == pytest.approx([1, 0], abs=0.04)


def test_the_stroke_trials_true_values_are_its_randomised_answers(real_data, monkeypatch):
    monkeypatch.setenv("IPD_TMLE_REAL_DATA", str(real_data("ist/ist.csv").parents[1]))
    whole, thinned = (
        Truth(SCENARIOS[name].population.reference()) for name in ("stroke-country", "stroke-country-thinned")
    )
    assert whole.average("overlap", "aspirin") == pytest.approx(0.3775 - 0.3650, abs=2e-4)
    assert whole.average("everyone", "heparin") == pytest.approx(0, abs=1e-3)
    assert thinned.average("everyone", "aspirin") == pytest.approx(0.0133, abs=5e-4)


@pytest.mark.parametrize("name", [name for name in SCENARIOS if not name.startswith("stroke")])
def test_a_seed_and_a_number_fix_a_cohort(name):
    first, again, other = (draw(name, seed, 0)[0].outcome for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
