from dataclasses import replace

import numpy as np
import pytest
from estimation_support import regimen_question, settings_for
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from ipd_tmle.estimation.propensity import fit_propensity
from ipd_tmle.estimation.questions import population_of
from ipd_tmle.estimation.regimens.boosting import boosting_scores, imbalance
from ipd_tmle.estimation.regimens.choices import Choices, drop_rare
from ipd_tmle.estimation.regimens.data import regimen_data
from ipd_tmle.estimation.regimens.published import as_published
from ipd_tmle.estimation.regimens.scores import regimen_choices
from ipd_tmle.estimation.regimens.softmax import softmax_scores
from ipd_tmle.estimation.regimens.svm import machines, svm_scores
from ipd_tmle.estimation.weights import weigh
from ipd_tmle.simulation.population import choose

SCORES = {
    "softmax": lambda choices: softmax_scores(choices, 1.0),
    "svm": lambda choices: svm_scores(choices, np.random.default_rng(0)),
    "boosting": lambda choices: boosting_scores(choices, "ks"),
    "boosting by bias": lambda choices: boosting_scores(choices, "standardised_bias"),
}


def draw(patients, closed_share=0.0):
    """Four classes, two of them wanted; the first is closed to some. Also the true scores."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(patients, 3))
    log_odds = x @ [[0.8, -0.6, 0, 0], [0, 0.5, -0.5, 0], [0, 0, 0, 0]]
    offered = np.column_stack([rng.random(patients) >= closed_share, np.ones(patients, bool)])
    chance = softmax(log_odds - 1e3 * np.outer(~offered[:, 0], [1, 0, 0, 0]), axis=1)
    truth = np.column_stack([softmax(log_odds, axis=1)[:, 0], chance[:, 1]])
    return Choices(x, choose(chance, rng), offered), truth


def test_softmax_agrees_with_scikit_learn():
    choices, _ = draw(800)
    reference = LogisticRegression(C=1 / 5, tol=1e-10).fit(choices.x, choices.chosen)
    np.testing.assert_allclose(
        softmax_scores(choices, 5.0), reference.predict_proba(choices.x)[:, :2], atol=1e-4
    )


@pytest.mark.parametrize("name", SCORES)
def test_a_score_is_the_chance_where_the_regimen_is_available(name):
    choices, truth = draw(3000, closed_share=0.4)
    score = SCORES[name](choices)[:, 0]
    assert score.mean() == pytest.approx(truth[:, 0].mean(), abs=0.04)  # ignoring availability: 0.11 lower
    assert np.corrcoef(score, truth[:, 0])[0, 1] > 0.8


@pytest.mark.parametrize("name", SCORES)
def test_patients_left_out_of_the_fit_get_a_score_and_do_not_move_the_others(name):
    choices, _ = draw(600)
    kept = Choices(choices.x[:500], choices.chosen[:500], choices.offered[:500])
    scores = SCORES[name](replace(choices, chosen=np.where(np.arange(600) < 500, choices.chosen, -1)))
    assert ((scores > 0) & (scores < 1)).all()
    np.testing.assert_allclose(scores[:500], SCORES[name](kept), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 4])
def test_machines_fitted_together_are_those_fitted_one_by_one(classes):
    choices, _ = draw(300)
    x, label = choices.x, np.minimum(choices.chosen, classes - 1)
    intercepts, weights = machines(x, label)
    for other, margin in enumerate(intercepts[:, None] + weights @ rbf_kernel(x, gamma=1.0), start=1):
        rows = np.isin(label, [0, other])
        alone = SVC(gamma=1.0).fit(x[rows], label[rows] == 0)
        np.testing.assert_allclose(margin, alone.decision_function(x), atol=5e-3)


def test_the_kolmogorov_smirnov_gap_is_the_largest_between_the_distributions():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=200), rng.integers(0, 4, 200)])
    users = rng.random(200) < 0.3
    weight = rng.exponential(size=users.sum())
    gaps = [
        max(abs(np.average(column[users] <= cut, weights=weight) - np.mean(column <= cut)) for cut in column)
        for column in x.T
    ]
    assert imbalance(x, users, "ks")(weight) == pytest.approx(np.mean(gaps))


@pytest.mark.parametrize("balance", ["ks", "standardised_bias"])
def test_boosting_improves_the_balance_that_it_stops_on(balance):
    choices, _ = draw(2000)
    users = choices.chosen == 0
    measure = imbalance(choices.x, users, balance)
    assert measure(1 / boosting_scores(choices, balance)[users, 0]) < 0.5 * measure(np.ones(users.sum()))


def test_a_wanted_regimen_is_never_dropped_as_rare():
    assert drop_rare(np.arange(5), 2, np.array([1, 0, 1, 0, 1], bool)).tolist() == [0, 1, -1, 2, -1]


def test_published_drops_regimens_of_two_patients_and_calibrated_all_that_are_not_compared(make_cohort):
    taken = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [20, 4, 3, 2], axis=0)
    cohort = make_cohort([0] * 29, taken, np.arange(29) % 2)
    published = regimen_choices(regimen_data(cohort, regimen_question(cohort, method="published")))
    assert np.unique(published.chosen, return_counts=True)[1].tolist() == [2, 20, 4, 3]
    assert fit_propensity(cohort, regimen_question(cohort)).chance[:, 0].tolist() == [1] * 20 + [0] * 9


def test_truncation_raises_the_lowest_fifth(confounded):
    cohort = confounded()[0]
    settings = settings_for(cohort, method="published", truncation=0.2)
    [question] = settings.questions("regimens")
    propensity, options = fit_propensity(cohort, question), settings.estimate_options(question)
    propensity = replace(propensity, chance=np.random.default_rng(0).random(propensity.chance.shape))
    used = weigh(cohort, population_of(cohort, question), propensity, question, options).chance
    np.testing.assert_allclose(used.min(axis=0), np.quantile(propensity.chance, 0.2, axis=0))
    np.testing.assert_allclose(np.mean(used != propensity.chance, axis=0), 0.2, atol=0.001)


def test_published_covariates_are_bands_and_levels_whatever_was_imputed(make_cohort):
    study = np.repeat(np.arange(8), 15)
    cohort = make_cohort(
        study, np.ones((120, 1)), study % 2, {"age": np.arange(120.0)}, {"year": 2000.0 + study}
    )
    age = replace(cohort.covariates[0], missing=np.arange(120) % 2 == 0)
    year, bands = as_published(replace(cohort, covariates=(age,))).variables
    assert year.values.tolist() == study.tolist()
    assert np.bincount(bands.values.astype(int)).tolist() == [10] * 6 + [60]
