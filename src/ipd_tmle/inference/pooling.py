"""Rubin's rules, with the degrees of freedom of Barnard and Rubin (1999)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from ipd_tmle.arrays import Floats, Matrix
from ipd_tmle.inference.random_effects import SPREADS, StudyEvidence, spread_posteriors
from ipd_tmle.inference.t_interval import as_t_distribution
from ipd_tmle.inference.variance import Estimates


@dataclass(frozen=True)
class Pooled:
    estimate: Floats
    covariance: Matrix  # without what `evidence` has to add
    std_error: Floats
    df: Floats
    fmi: Floats  # the share of the variance that missing values add
    mc_error: Floats  # the estimate's standard error from having finitely many imputed sets
    std_error_published: Floats
    std_error_unclustered: Floats
    shifts: Matrix  # (J, p) the move when a study is left out
    evidence: StudyEvidence | None

    @cached_property
    def margin(self) -> Floats:
        return stdtrit(self.df, 0.975) * self.std_error

    @cached_property
    def ci_low(self) -> Floats:
        return self.estimate - self.margin

    @cached_property
    def ci_high(self) -> Floats:
        return self.estimate + self.margin

    @cached_property
    def p_value(self) -> Floats:
        return 2 * stdtr(self.df, -abs(self.estimate) / self.std_error)


def pool(sets: Sequence[Estimates]) -> Pooled:
    """Combine the same estimates from each imputed set. One set passes through unchanged."""
    count = len(sets)
    estimates = np.array([one.estimate for one in sets])
    estimate = estimates.mean(axis=0)
    between = (estimates - estimate).T @ (estimates - estimate) / max(count - 1, 1)
    covariance = np.mean([one.covariance for one in sets], axis=0) + (1 + 1 / count) * between
    added = (1 + 1 / count) * between.diagonal()
    variance = np.maximum(covariance.diagonal(), np.finfo(float).tiny)
    share = added / variance

    df = np.mean([one.df for one in sets], axis=0)
    if count > 1:
        observed = (1 - 2 / (df + 3)) * df * (1 - share)
        with np.errstate(divide="ignore"):
            df = 1 / (share**2 / (count - 1) + 1 / observed)
    evidence = [one.evidence for one in sets if one.evidence]
    return Pooled(
        estimate=estimate,
        covariance=covariance,
        std_error=np.sqrt(variance),
        df=df,
        fmi=share,
        mc_error=np.sqrt(between.diagonal() / count),
        std_error_published=np.sqrt(np.mean([one.sandwich for one in sets], axis=0) + added),
        std_error_unclustered=np.sqrt(np.mean([one.unclustered for one in sets], axis=0) + added),
        shifts=np.mean([one.shifts for one in sets], axis=0),
        evidence=_pooled_evidence(evidence) if evidence else None,
    )


def _pooled_evidence(sets: Sequence[StudyEvidence]) -> StudyEvidence:
    """Rubin's rules for each study's own estimate, so that imputation is not taken for heterogeneity."""
    estimates, count = np.array([one.estimates for one in sets]), len(sets)
    between = (1 + 1 / count) * estimates.var(axis=0) * count / max(count - 1, 1)
    variances = np.mean([one.variances for one in sets], axis=0) + between
    squared_shares = np.mean([one.squared_shares for one in sets], axis=0)
    return StudyEvidence(estimates.mean(axis=0), variances, squared_shares, sets[0].arm_covariance)


def pool_family(
    family: Sequence[Sequence[Estimates]],
    outcome_sd: float,
    *,
    same_patients: bool = False,
    of_effects: bool = False,
    screened: bool = False,
) -> list[Pooled]:
    """Pool each member's imputed sets, then add the variance between studies, estimated with the rest.

    With `same_patients` a member's estimates repeat one another, as a drug's subgroups do, and count as one.

    A drug's effect also varies with the studies' case mix, by as much as it has modifiers. A few studies
    cannot show which drugs those are. So `of_effects` gives equal weight to borrowing and to not borrowing.

    Modifiers are `screened` for discoveries, and there too small a tau does most harm. They get the more
    cautious prior, which matters only in a small family.
    """
    pooled = [pool(sets) for sets in family]
    members = {
        k: one.evidence for k, one in enumerate(pooled) if one.evidence and one.evidence.squared_shares.any()
    }
    if not members:
        return pooled
    spreads = outcome_sd * SPREADS
    likelihoods = [evidence.log_likelihoods(spreads) for evidence in members.values()]
    counts = [np.ones(1) if one.is_network else (one.squared_shares > 0) * 1.0 for one in members.values()]
    weights = np.concatenate([count / (count.sum() if same_patients else 1) for count in counts])
    borrowing = [weights, 0 * weights] if of_effects else [weights]
    stacked = np.mean(
        [spread_posteriors(np.vstack(likelihoods), one, flat=screened) for one in borrowing], axis=0
    )
    posteriors = np.split(stacked, np.cumsum(list(map(len, counts)))[:-1])
    for (k, evidence), posterior in zip(members.items(), posteriors, strict=True):
        one, known = pooled[k], pooled[k].std_error ** 2
        scale, df = as_t_distribution(
            known[:, None] + np.outer(evidence.squared_shares, spreads**2), posterior
        )
        share = known / scale**2  # Welch's formula joins the two sources of doubt about the variance
        pooled[k] = replace(one, std_error=scale, df=1 / (1 / df + share**2 / one.df), fmi=one.fmi * share)
    return pooled
