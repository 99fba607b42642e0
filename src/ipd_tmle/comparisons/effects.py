"""Each arm against the reference in one imputed set, on every scale."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.arrays import Floats, logit
from ipd_tmle.comparisons.variants import without_new_fits
from ipd_tmle.config.options import MAIN_OUTCOME
from ipd_tmle.estimation.comparison import Comparison, Contrast
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.inference.linearised import Linearised
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.scope import Scope
from ipd_tmle.inference.targeting import Targeted
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.modification.diagnostics import balance_between
from ipd_tmle.modification.further.studies import StudyEffects, study_effects
from ipd_tmle.modification.modifiers import modifiers_of

SMALLEST_RISK = 1e-6


@dataclass(frozen=True)
class ArmEffect:
    """One arm against the reference."""

    contrast: Contrast
    log_ratios: dict[str, Estimates]  # by the name of the ratio; none for a continuous outcome
    variants: dict[str, Estimates]  # the difference under each; for the main outcome only
    # The next two are for a named comparison's main outcome. A drug has its own in other tables.
    by_study: StudyEffects | None
    balance: dict[str, tuple[float, float]]


@dataclass(frozen=True)
class ComparisonEffects:
    scope: Scope
    levels: list[Estimates]  # each arm's log odds or, for a continuous outcome, its mean
    effects: list[ArmEffect]  # for each arm but the last
    variants: dict[str, tuple[str, str]]  # each one's description, and for whom it holds
    share_truncated: float
    solved: bool


def comparison_effects(fitted: FittedQuestion) -> ComparisonEffects:
    comparison, question, options = fitted.comparison, fitted.question, fitted.options
    arms, is_main = _targeted(fitted), question.outcome == MAIN_OUTCOME
    means = [project(arm, comparison.everyone) for arm in arms]
    changes = without_new_fits(
        question.method, options.estimator, options.population, options.propensity_bound
    )
    varied = {name: fitted.with_options(**change) for name, (_, change) in changes.items() if is_main}
    varied_arms = {name: _targeted(one) for name, one in varied.items()}

    effects = []
    for k, arm in enumerate(arms[:-1]):
        by_study, balance = None, {}
        if question.comparison and is_main:
            local = fitted.for_population("overlap").comparison
            by_study = study_effects(fitted.members, local, k, fitted.in_arms)
            balance = balance_between(
                fitted.members, fitted.population.confounders, *comparison.weights.in_arm.T[[k, -1]]
            )
        ratios = {} if fitted.members.continuous_outcome else _log_ratios(comparison, means[k], means[-1])
        variants = {name: comparison.difference(one[k], one[-1]) for name, one in varied_arms.items()}
        effects.append(ArmEffect(comparison.contrast(arm, arms[-1]), ratios, variants, by_study, balance))
    return ComparisonEffects(
        scope=fitted.scope,
        levels=[_own_level(fitted, mean) for mean in means],
        effects=effects,
        variants={name: (changes[name][0], one.scope.population) for name, one in varied.items()},
        share_truncated=float(comparison.weights.truncated[fitted.compared].any(axis=1).mean()),
        solved=all(arm.solved for arm in comparison.for_means),
    )


def _targeted(fitted: FittedQuestion) -> list[Targeted]:
    """The paper takes a drug's average effect from the tilt on its modifiers."""
    comparison = fitted.comparison
    if fitted.population.within_studies:
        return comparison.for_means
    return comparison.target(modifiers_of(fitted).design)


def _log_ratios(comparison: Comparison, arm: Linearised, reference: Linearised) -> dict[str, Estimates]:
    return {
        "risk_ratio": comparison.estimates(_log(arm) - _log(reference)),
        "odds_ratio": comparison.estimates(_log_odds(arm) - _log_odds(reference)),
    }


def _own_level(fitted: FittedQuestion, mean: Linearised) -> Estimates:
    comparison = fitted.comparison
    if not fitted.members.continuous_outcome:
        return comparison.estimates(_log_odds(mean), across_studies=True)
    estimates = comparison.estimates(mean, across_studies=True)
    return replace(estimates, estimate=estimates.estimate + comparison.origin)


def _risk(mean: Linearised) -> Floats:
    """A-IPTW can stray outside what is possible."""
    return mean.estimate.clip(SMALLEST_RISK, 1 - SMALLEST_RISK)


def _log(mean: Linearised) -> Linearised:
    return mean.transformed(np.log(_risk(mean)), 1 / _risk(mean))


def _log_odds(mean: Linearised) -> Linearised:
    risk = _risk(mean)
    return mean.transformed(logit(risk), 1 / (risk * (1 - risk)))
