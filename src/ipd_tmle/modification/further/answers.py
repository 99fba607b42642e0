"""The further questions about one drug in one imputed set."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.estimation.comparison import Comparison
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.inference.scope import Scope
from ipd_tmle.modification.further.curves import Curve, effect_curves
from ipd_tmle.modification.further.studies import StudyEffects, study_effects
from ipd_tmle.modification.further.subgroups import Subgroups, subgroups
from ipd_tmle.modification.further.within import WithinStudy, within_study


@dataclass(frozen=True)
class FurtherAnswers:
    scope: Scope
    within: WithinStudy | NotEstimable
    subgroups: Subgroups
    by_study: StudyEffects
    curves: dict[str, Curve | NotEstimable]


def further_answers(fitted: FittedQuestion) -> FurtherAnswers:
    fitted = fitted.without_idle_patients()
    local = _study_by_study(fitted)
    by_study = study_effects(fitted.members, local, 0, fitted.in_arms)
    return FurtherAnswers(
        fitted.scope, within_study(fitted, local), subgroups(fitted), by_study, effect_curves(fitted)
    )


def _study_by_study(fitted: FittedQuestion) -> Comparison:
    """Weights under which each study's users and non-users stand for the same patients of that study.

    The paper's weights get there by dropping availability, and by scaling each arm to the size of each study.
    """
    if fitted.population.within_studies:
        return fitted.for_population("overlap").comparison
    use, study = fitted.propensity.chance[:, 0] / fitted.propensity.availability, fitted.members.study
    propensity = replace(
        fitted.propensity, chance=np.column_stack([use, 1 - use]), availability=np.ones_like(use)
    )
    comparison = replace(fitted, propensity=propensity).comparison
    scales = (np.bincount(study) / np.bincount(study, arm.weight).clip(1e-12) for arm in comparison.arms)
    arms = (
        replace(arm, weight=arm.weight * scale[study])
        for arm, scale in zip(comparison.arms, scales, strict=True)
    )
    return replace(comparison, arms=tuple(arms))
