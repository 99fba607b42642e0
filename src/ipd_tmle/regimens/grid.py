"""The paper's grid of scores and estimators, on one imputed set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions, Question, Score
from ipd_tmle.estimation.comparison import Comparison, compare
from ipd_tmle.estimation.outcome import OutcomeFit, fit_outcomes
from ipd_tmle.estimation.population import Population
from ipd_tmle.estimation.propensity import Propensity, fit_propensity
from ipd_tmle.estimation.questions import population_of
from ipd_tmle.estimation.regimens.data import RegimenData, regimen_data
from ipd_tmle.estimation.regimens.regressions import Form, predict_by, predict_on_score
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.regimens.diagnostics import Diagnostics, diagnose
from ipd_tmle.regimens.options import GridOptions

FORMS: tuple[Form, ...] = ("regimen", "main terms", "drug pairs")
NUMERALS: dict[str, Form] = {"I": "regimen", "II": "main terms"}


class Cell(NamedTuple):
    score: str  # "none" for G-computation
    estimator: str
    truncation: float


@dataclass(frozen=True)
class Means:
    """One cell's estimates for the R estimable regimens."""

    estimate: Floats
    lasso: Bools  # the outcome model overfitted, and gave way to the lasso
    with_variance: Estimates | None = None  # IPTW and TMLE have an influence function


@dataclass(frozen=True)
class GridEstimates:
    cells: dict[Cell, Means]
    diagnostics: dict[Score, Diagnostics]  # without truncation by quantile


def estimate_grid(completed: Cohort, options: GridOptions) -> GridEstimates:
    data = regimen_data(completed, options.question)
    if not data.regimens:
        return GridEstimates({}, {})
    scores = {score: _scores(completed, options.question, score) for score in options.scores}
    diagnostics = {
        name: diagnose(data.cohort, one, _comparison(data, one, one, options.estimate).weights)
        for name, one in scores.items()
    }
    return GridEstimates(estimate_cells(data, scores, options.truncations, options.estimate), diagnostics)


def _scores(completed: Cohort, question: Question, score: Score) -> Matrix:
    propensity = fit_propensity(
        completed, replace(question, regimens=replace(question.regimens, score=score))
    )
    assert isinstance(propensity, Propensity)
    return propensity.chance


def _outcomes(data: RegimenData, form: Form, *, adjusted: bool) -> tuple[Matrix, Bools]:
    """Within studies, the adjusted model by regimen is the default's, which borrows from all patients."""
    if form == "regimen" and adjusted and data.question.within_studies:
        [fit] = fit_outcomes(data.cohort, [data.question], ["mixed"]).values()
        assert isinstance(fit, OutcomeFit)
        return fit.predictions, np.zeros(len(data.regimens), dtype=bool)
    return predict_by(data, form, adjusted=adjusted)


def grid_cells(options: GridOptions) -> list[Cell]:
    on_scores = ["IPTW", *(f"{name}({numeral})" for name in ("PSA", "TMLE") for numeral in NUMERALS)]
    return [_g_computation(form, adjusted) for adjusted, form in product((False, True), FORMS)] + [
        Cell(score, estimator, truncation)
        for score, truncation, estimator in product(options.scores, options.truncations, on_scores)
    ]


def estimate_cells(
    data: RegimenData,
    scores: Mapping[Score, Matrix],
    truncations: tuple[float, ...],
    options: EstimateOptions,
) -> dict[Cell, Means]:
    """G-computation, then IPTW, propensity score adjustment and TMLE on each score."""
    cells, outcomes = {}, {}
    for adjusted, form in product((False, True), FORMS):
        outcomes[form] = _outcomes(data, form, adjusted=adjusted)  # the adjusted ones come last, and stay
        cells[_g_computation(form, adjusted)] = _plug_in(data, *outcomes[form])

    for (score, values), truncation in product(scores.items(), truncations):
        truncated = replace(options, truncation=truncation)
        weighted = _comparison(data, values, np.full(values.shape, 0.5), truncated)
        cells[Cell(score, "IPTW", truncation)] = _targeted(weighted, np.zeros(len(data.regimens), dtype=bool))
        for numeral, form in NUMERALS.items():
            pairs = zip(data.regimens, weighted.weights.chance.T, strict=True)
            fits = [predict_on_score(data, regimen, one, form) for regimen, one in pairs]
            predictions, lasso = map(np.array, zip(*fits, strict=True))
            cells[Cell(score, f"PSA({numeral})", truncation)] = _plug_in(data, predictions.T, lasso)
        for numeral, form in NUMERALS.items():
            predictions, lasso = outcomes[form]
            targeted = _targeted(_comparison(data, values, predictions, truncated), lasso)
            cells[Cell(score, f"TMLE({numeral})", truncation)] = targeted
    return cells


def _g_computation(form: Form, adjusted: bool) -> Cell:
    return Cell("none", f"G-computation by {form}, {'adjusted' if adjusted else 'unadjusted'}", 0.0)


def _plug_in(data: RegimenData, predictions: Matrix, lasso: Bools) -> Means:
    pairs = zip(data.regimens, predictions.T, strict=True)
    means = np.array([values[regimen.population].mean() for regimen, values in pairs])
    return Means(data.origin + data.width * means, lasso)


def _comparison(
    data: RegimenData, scores: Matrix, predictions: Matrix, options: EstimateOptions
) -> Comparison:
    population = population_of(data.cohort, data.question)
    assert isinstance(population, Population)
    propensity = Propensity(population.rows, population.names, scores, np.ones(len(scores)))
    outcome = OutcomeFit(population.rows, population.names, predictions, data.origin, data.width)
    return compare(data.cohort, population, propensity, outcome, data.question, options)


def _targeted(comparison: Comparison, lasso: Bools) -> Means:
    """TMLE of each regimen's mean (Algorithm 4). From constant predictions it is IPTW (Algorithm 2)."""
    estimates = comparison.contrasts_of_means(np.eye(len(lasso)))
    return Means(estimates.estimate, lasso, estimates)
