"""One drug's model of the conditional effect, and its average effect, in one imputed set."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from ipd_tmle.config.options import Target
from ipd_tmle.estimation.comparison import Comparison, Contrast
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.inference.linearised import Linearised
from ipd_tmle.inference.projection import project
from ipd_tmle.inference.scope import Scope
from ipd_tmle.inference.targeting import Targeted
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.modification.diagnostics import Diagnostics, diagnose
from ipd_tmle.modification.modifiers import Modifiers, centred_within_studies, modifiers_of


@dataclass(frozen=True)
class Coefficients:
    terms: tuple[str, ...]  # the modifiers
    estimates: Estimates  # the intercept's, then theirs
    unsupported: dict[str, str]  # terms that were asked for and left out, and why
    between_studies: tuple[str, ...] = ()  # terms that only a comparison between studies informs


@dataclass(frozen=True)
class DrugEffects:
    scope: Scope
    coefficients: Coefficients
    averages: dict[Target, Contrast]  # in each population that the method offers
    target: Target  # the one that is reported as the effect
    share_extrapolated: float  # of the compared patients, in the estimate for everyone
    crude_difference: float
    solved: bool
    diagnostics: Diagnostics


@dataclass(frozen=True)
class Projection:
    coefficients: Linearised  # the intercept, then the reported modifiers
    targeted: list[Targeted]

    @property
    def average(self) -> Linearised:
        """The difference between the arms' means, under the same tilt."""
        treated, untreated = self.targeted
        return project(treated, np.ones((len(treated.study), 1)), less=untreated)


def project_effect(comparison: Comparison, modifiers: Modifiers) -> Projection:
    """Target both arms on the modifiers (V), and project their difference on them."""
    design = modifiers.design
    targeted = comparison.target(design)
    effect = project(targeted[0], design, less=targeted[1])
    return Projection(
        effect.take(range(1 + len(modifiers.reported))) if modifiers.unreported else effect, targeted
    )


def coefficients_of(comparison: Comparison, modifiers: Modifiers, linearised: Linearised) -> Coefficients:
    """Attach the variance."""
    terms = tuple(modifiers.reported)
    between = np.array([False, *(term in modifiers.between_studies for term in terms)])
    estimates = comparison.estimates(linearised, slopes=modifiers.slopes, across_studies=between)
    return Coefficients(terms, estimates, modifiers.unsupported, modifiers.between_studies)


def drug_effects(fitted: FittedQuestion) -> DrugEffects:
    comparison, modifiers = fitted.comparison, modifiers_of(fitted)
    if fitted.population.within_studies:
        modifiers = centred_within_studies(modifiers, fitted, comparison.arms[0].counted, fitted.compared)
        projection = project_effect(comparison, modifiers)
        # The intercept is for a patient with every modifier at zero.
        to_reference = np.eye(1 + len(modifiers.reported))
        to_reference[0, 1:] = [-modifiers.means[term] for term in modifiers.reported]
        linearised = projection.coefficients.contrast(to_reference)
        comparisons = {target: fitted.for_population(target).comparison for target in get_args(Target)}
        for_everyone = comparisons["everyone"]
        averages = {target: one.average() for target, one in comparisons.items()}
    else:
        projection, for_everyone = project_effect(comparison, modifiers), comparison
        with_drug, without = projection.targeted
        linearised, averages = projection.coefficients, {"everyone": comparison.contrast(with_drug, without)}
    outcome, treated = fitted.members.outcome, fitted.members.takes(fitted.question.drug)
    return DrugEffects(
        scope=fitted.scope,
        coefficients=coefficients_of(comparison, modifiers, linearised),
        averages=averages,
        target=fitted.options.population,
        share_extrapolated=float(for_everyone.weights.truncated[fitted.compared].any(axis=1).mean()),
        crude_difference=float(np.nanmean(outcome[treated]) - np.nanmean(outcome[~treated])),
        solved=all(arm.solved for arm in projection.targeted),
        diagnostics=diagnose(fitted),
    )
