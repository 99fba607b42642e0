"""Each rule's mean outcome in one imputed set, estimated in studies that had no part in choosing it."""

from dataclasses import dataclass, replace

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, group_sums
from ipd_tmle.cohort.design import FEWEST_STUDIES
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.estimation.calibrated.propensity import against_the_rest
from ipd_tmle.estimation.fitted import FittedQuestion
from ipd_tmle.estimation.population import FOR_AN_ARM, NotEstimable
from ipd_tmle.estimation.regimens.selection import could_have_had, drug_names, estimable
from ipd_tmle.estimation.weights import LEAST_OBSERVED
from ipd_tmle.inference.linearised import Linearised
from ipd_tmle.inference.variance import Estimates
from ipd_tmle.inference.weights import gruber_bound
from ipd_tmle.regimens.model import fit_regimen_model
from ipd_tmle.regimens.notes import FEWEST_STUDIES_FOR_INTERVAL, informing_studies
from ipd_tmle.regimens.tailoring.choice import Chooser, Group, recommended
from ipd_tmle.regimens.tailoring.traits import traits_of

FOLDS = 5
NOT_PUBLISHED = "The papers have no method for this. It needs `method: calibrated`."
NO_DIRECTION = "The outcome does not say which way is better. Give it `better: higher` or `better: lower`."
TOO_FEW_STUDIES = f"With fewer than {FEWEST_STUDIES} studies, none can be set aside to judge a rule."
TOO_FEW_REGIMENS = f"No two regimens were each given beside another in {FEWEST_STUDIES_FOR_INTERVAL} studies."


@dataclass(frozen=True)
class RuleValues:
    """The arrays of two are for the best single regimen, then the tailored rule."""

    estimates: Estimates  # as treated, the two rules, then each rule's gain over the one before
    single: str  # the regimen that all the studies together choose
    tailored: tuple[tuple[str, str], ...]  # and their rule: each group in words, with its regimen
    group_sizes: Ints
    share_kept: Floats  # the patients who keep what they got, as the recommended regimen was not open to them
    agreement: Floats  # those for whom the rule chosen without their study recommends the same
    tailoring_was_tried: bool  # some study was judged on a rule other than the best single regimen


def rule_values(fitted: FittedQuestion) -> RuleValues | NotEstimable:
    cohort, question = fitted.members, fitted.question
    listed = estimable(cohort, question)
    candidates = [
        k
        for k, one in enumerate(listed)
        if one.in_main_group and informing_studies(cohort, one, question) >= FEWEST_STUDIES_FOR_INTERVAL
    ]
    obstacles = {
        NOT_PUBLISHED: not question.within_studies,
        NO_DIRECTION: cohort.better is None,
        TOO_FEW_STUDIES: fitted.population.these_studies_only,
        TOO_FEW_REGIMENS: len(candidates) < 2,
    }
    if reasons := [why for why, applies in obstacles.items() if applies]:
        return NotEstimable(reasons[0])
    if lack := fitted.population.shortfall(cohort, {"all patients": cohort.observed}, FOR_AN_ARM):
        return NotEstimable(lack)

    candidates.sort(key=lambda k: sorted(drug_names(cohort, listed[k].drugs)))  # so that ties go by name
    drugs, names = np.array([listed[k].drugs for k in candidates]), [listed[k].name for k in candidates]
    as_treated, on_regimen, is_open = _doubly_robust_scores(fitted, candidates, drugs)
    traits, sign = traits_of(cohort, fitted.options.modifiers), -1 if cohort.better == "lower" else 1

    def choose(seen: Bools) -> tuple[list[Group], list[Group]]:
        model = fit_regimen_model(fitted, fitted.comparison.outcome, seen)
        return Chooser(model, seen, drugs, is_open, traits, sign).rules()

    fold, everyone = study_folds(cohort)[cohort.study], np.arange(len(cohort.study))
    by_fold = np.array([list(map(recommended, choose(fold != number))) for number in range(fold.max() + 1)])
    advice = by_fold[fold, :, everyone].T

    def scores_under(advice: Ints) -> Matrix:
        """As treated, the two rules, and each one's gain. Shapes: (2, n) gives (n, 5)."""
        ruled = np.where(is_open[everyone, advice], on_regimen[everyone, advice], as_treated)
        scores = np.vstack([as_treated, ruled])
        return np.vstack([scores, sign * np.diff(scores, axis=0)]).T

    scores = scores_under(advice)
    estimates = _with_doubt_of_choice(fitted, _means(fitted, scores), np.array([*map(scores_under, by_fold)]))
    single, tailored = choose(np.ones_like(cohort.observed))
    return RuleValues(
        replace(estimates, estimate=estimates.estimate + fitted.comparison.origin * (np.arange(5) < 3)),
        names[single[0].regimen],
        tuple((" and ".join(group.conditions), names[group.regimen]) for group in tailored),
        np.array([group.patients.sum() for group in tailored]),
        1 - is_open[everyone, advice].mean(axis=1),
        (advice == [recommended(single), recommended(tailored)]).mean(axis=1),
        bool(scores[:, -1].any()),
    )


def study_folds(cohort: Cohort) -> Ints:
    """Each study, from the largest, joins the fold with the fewest known outcomes. No outcome has a say."""
    sizes, filled = np.bincount(cohort.study, cohort.observed), np.zeros(FOLDS)
    folds = np.zeros(len(sizes), dtype=int)
    for study in np.argsort(-sizes, kind="stable"):
        folds[study] = filled.argmin()
        filled[folds[study]] += sizes[study]
    return folds


def _doubly_robust_scores(
    fitted: FittedQuestion, candidates: list[int], drugs: Bools
) -> tuple[Floats, Matrix, Bools]:
    """Each patient's augmented outcome as treated (n,) and on each regimen (n, R), and which are open.

    A regimen is open if their study gave it, had its drugs in their time, and gave it to such patients often
    enough for a bounded weight. In each study, its users are scaled to all those to whom it was open.
    """
    cohort, outcome, predictions = fitted.members, fitted.comparison.outcome, fitted.outcome.predictions
    in_arms, chance_observed = fitted.in_arms, fitted.outcome.chance_observed
    known = cohort.observed / (
        1.0 if chance_observed is None else np.maximum(chance_observed, LEAST_OBSERVED)
    )
    on_listed = in_arms.any(axis=1)
    expected = np.where(on_listed, (predictions * in_arms).sum(axis=1), predictions.mean(axis=1))
    as_treated = expected + known / cohort.study_means(known).clip(1e-300) * (outcome - expected)

    users = in_arms[:, candidates]
    chance = np.column_stack(
        [against_the_rest(cohort, one, cohort.study_means(one * 1.0), fitted.population) for one in users.T]
    )
    is_open = could_have_had(cohort, drugs) & (chance >= gruber_bound(len(outcome)))
    weight = users * is_open * known[:, None] / chance.clip(1e-300)
    is_open &= cohort.study_means(weight) > 0
    weight *= cohort.study_means(is_open * 1.0) / cohort.study_means(weight).clip(1e-300)
    predictions = predictions[:, candidates]
    return as_treated, predictions + weight * (outcome[:, None] - predictions), is_open


def _means(fitted: FittedQuestion, scores: Matrix) -> Estimates:
    """Of each column, on the outcome's scale. Studies are left out in turn, as for any risk."""
    study, sizes = fitted.members.study, fitted.members.study_sizes
    moves, shares = (scores - scores.mean(axis=0)) / len(scores), (sizes / sizes.sum())[:, None]
    linearised = Linearised(
        study=study,
        fewest_studies=np.full(scores.shape[1], len(sizes)),
        shares=np.tile(shares, scores.shape[1]),
        estimate=scores.mean(axis=0),
        influence=moves,
        moves=moves,
        noise=moves,
        shifts=-group_sums(moves, study, len(sizes)) / (1 - shares),
        case_mix=np.zeros((len(sizes), scores.shape[1])),  # the jackknife allows for it
    )
    return replace(fitted.comparison.estimates(linearised, across_studies=True), evidence=None)


def _with_doubt_of_choice(fitted: FittedQuestion, estimates: Estimates, by_fold: Matrix) -> Estimates:
    """Allow for each fold helping to choose the others' rules, which makes their errors go together.

    To first order, that adds the variance of the part of the scores that depends on the choice, which at most
    doubles it. The folds' rules are a jackknife of the choice. Shape of `by_fold`: (folds, n, 5).
    """
    parts = [_means(fitted, one).covariance.diagonal() for one in by_fold - by_fold.mean(axis=0)]
    added = np.minimum((len(parts) - 1) * np.mean(parts, axis=0), estimates.covariance.diagonal())
    return replace(estimates, covariance=estimates.covariance + np.diag(added))
