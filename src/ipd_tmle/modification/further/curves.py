"""How large is the effect at my patient's age? A drug's effect as a curve of each continuous modifier."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Floats, Matrix
from ipd_tmle.cohort.model import Variable
from ipd_tmle.cohort.round_values import rounded
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import FOR_AN_ARM, NotEstimable, users_and_non_users
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.modification.support import aliased, in_studies_where_it_varies, modifier_variables

KNOTS = (0.05, 0.35, 0.65, 0.95)  # quantiles; the curve is shown between the outer two
POINTS = 11
ONLY_BETWEEN_STUDIES = "It does not vary within the studies that have users and non-users."
UNSOLVED = "Targeting did not converge."


@dataclass(frozen=True)
class Curve:
    values: Floats  # of the modifier, in its own unit
    effects: Estimates


def effect_curves(fitted: FittedQuestion) -> dict[str, Curve | NotEstimable]:
    """The papers have none: a curve compares patients within studies."""
    if not fitted.population.within_studies:
        return {}
    variables = modifier_variables(fitted.members, fitted.options.modifiers)
    return {one.name: _curve(fitted, one) for one in variables if one.kind == "continuous"}


def _curve(fitted: FittedQuestion, variable: Variable) -> Curve | NotEstimable:
    """Project the effect on a spline that is centred within studies, so that its intercept is the average."""
    members, comparison = fitted.members, fitted.comparison
    study, treated = members.study, members.takes(fitted.question.drug)
    varies = in_studies_where_it_varies(variable, study, fitted.informative) & variable.applies
    if not varies.any():
        return NotEstimable(ONLY_BETWEEN_STUDIES)
    recorded, where = varies & variable.recorded, f" with {variable.name} recorded"
    if lack := fitted.population.shortfall_in_group(members, treated, recorded, where, FOR_AN_ARM):
        return NotEstimable(lack)

    knots = np.unique(np.quantile(variable.values[recorded], KNOTS))
    if len(knots) == 1:
        return NotEstimable("Nearly all patients have the same value.")
    values = rounded(variable, np.linspace(knots[0], knots[-1], POINTS))
    basis, counted = _natural_spline(variable.values, knots), comparison.arms[0].counted * variable.applies
    study_means = (
        members.study_means(basis * counted[:, None]) / members.study_means(counted).clip(1e-300)[:, None]
    )
    centred = (basis - study_means) * (np.bincount(study, varies)[study] * variable.applies > 0)[:, None]
    columns = {"other": 1.0 - variable.applies} | {str(k): column for k, column in enumerate(centred.T)}
    at_values = _natural_spline(values, knots) - np.average(basis, axis=0, weights=counted)
    matrix = {"other": 0 * values} | {str(k): column for k, column in enumerate(at_values.T)}
    redundant = aliased(columns, users_and_non_users(treated, fitted.informative))
    if "0" in redundant:
        return NotEstimable(redundant["0"])
    design, contrast = (
        np.array([np.ones(len(parts["0"])), *(one for name, one in parts.items() if name not in redundant)]).T
        for parts in (columns, matrix)
    )
    targeted = comparison.target(design)
    if not all(arm.solved for arm in targeted):
        return NotEstimable(UNSOLVED)
    effect = project(targeted[0], design, less=targeted[1])
    return Curve(values, comparison.estimates(effect.contrast(contrast)))


def _natural_spline(values: Floats, knots: Floats) -> Matrix:
    """Harrell's restricted cubic spline, which is straight beyond the outer knots. Shape: (n, knots - 1)."""
    x, knots = ((one - knots[0]) / (knots[-1] - knots[0]) for one in (values, knots))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([x, (bends[:, :-1] - bends[:, -1:]) * (1 - knots[:-2])])
