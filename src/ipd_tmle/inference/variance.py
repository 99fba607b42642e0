"""Variance and degrees of freedom for one imputed set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Matrix
from ipd_tmle.config.options import Variance
from ipd_tmle.inference.linearised import Linearised
from ipd_tmle.inference.random_effects import StudyEvidence

# `influence` is that of Siddique et al., section 2.3.4: the influence function's sample variance, over n.
Rule = Variance | Literal["influence"]


@dataclass(frozen=True)
class Estimates:
    estimate: Floats  # (p,)
    covariance: Matrix  # (p, p) by the chosen rule
    df: Floats  # (p,)
    sandwich: Floats  # (p,) the paper's variance
    unclustered: Floats  # (p,) the same, with independent patients
    shifts: Matrix  # (J, p) the move when a study is left out
    evidence: StudyEvidence | None = None  # with `random_effects`, what pooling needs to finish the variance

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """End to end, for estimates that have no covariances and no `evidence`."""
        fields = (
            (p.estimate, p.covariance.diagonal(), p.df, p.sandwich, p.unclustered, p.shifts) for p in parts
        )
        estimate, variance, df, sandwich, unclustered, shifts = map(np.hstack, zip(*fields, strict=True))
        return cls(estimate, np.diag(variance), df, sandwich, unclustered, shifts)

    def take(self, positions: list[int]) -> Self:
        return type(self)(
            self.estimate[positions],
            self.covariance[positions][:, positions],
            self.df[positions],
            self.sandwich[positions],
            self.unclustered[positions],
            self.shifts[:, positions],
            self.evidence.take(positions) if self.evidence else None,
        )


def with_variance(
    linearised: Linearised,
    rule: Rule,
    scale: float = 1.0,
    *,
    slopes: Bools | bool = False,
    across_studies: Bools | bool = False,
) -> Estimates:
    """Attach a variance, and return from the unit interval to an outcome whose range is `scale` wide.

    `slopes` marks coefficients of modifiers that vary within studies, as against means and their differences.
    `across_studies` marks estimates that are not comparisons within studies, such as a risk. The
    random-effects model does not describe them, so under that rule they have the jackknife.
    """
    count, evidence = len(linearised.estimate), None
    by_study = linearised.by_study(linearised.influence)
    sandwich, unclustered = by_study.T @ by_study, linearised.influence.T @ linearised.influence
    by_patient = linearised.noise**2 + 1e-100  # each one's part of the variance, were they independent
    independent = linearised.by_study(by_patient)
    covariance: Matrix = sandwich
    df: Floats = np.full(count, np.inf)
    if rule == "influence":
        covariance = unclustered * len(linearised.study) / (len(linearised.study) - 1)
    elif rule == "unclustered":
        covariance = _floored(unclustered, independent.sum(axis=0))
        df = satterthwaite(by_patient)
    elif rule in ("jackknife", "random_effects"):
        covariance, df = _jackknife(linearised.shifts, independent, slopes=slopes)
        df = np.minimum(df, np.maximum(linearised.fewest_studies - 1, 1))
    if rule == "random_effects":
        within = ~np.broadcast_to(across_studies, count)
        variances, evidence = _within_studies(linearised, independent, scale, within)
        covariance = np.diag(np.where(within, variances, covariance.diagonal()))
        df = np.where(within, satterthwaite(by_patient), df)
    return Estimates(
        linearised.estimate * scale,
        covariance * scale**2,
        df,
        sandwich.diagonal() * scale**2,
        unclustered.diagonal() * scale**2,
        linearised.shifts * scale,
        evidence,
    )


def satterthwaite(parts: Matrix) -> Floats:
    """Degrees of freedom of each column's sum, whose parts are independent and have one degree each."""
    shares = parts / parts.sum(axis=0)
    return 1 / np.einsum("ik,ik->k", shares, shares)


def _within_studies(
    linearised: Linearised, expected: Matrix, scale: float, modelled: Bools
) -> tuple[Floats, StudyEvidence]:
    """The variance that patients and case mix give, and each study's own estimate with its variance.

    The patients' part is the larger of the model's and that of the residuals. In a small group either can be
    far too small: the first after a few unlikely failures, the second after none.

    A drug with strong modifiers varies with the studies' case mix more than the drugs from which it borrows
    tau. So the variation that the outcome model predicts is added. Tau and the residuals hold some of it too,
    which errs toward a wider interval.
    """
    shares = linearised.shares
    observed = np.einsum("ik,ik->k", linearised.moves, linearised.moves)
    parts, added = (
        expected * np.maximum(observed / expected.sum(axis=0), 1),
        linearised.by_study(linearised.moves),
    )
    informs = shares > 1e-9
    divisor = np.where(informs, shares, 1) / scale
    evidence = StudyEvidence(
        added / divisor * informs,
        np.where(informs, parts / divisor**2, np.inf),
        (shares**2).sum(axis=0) * modelled,
    )
    case_mix = linearised.case_mix**2 / (1 - np.minimum(shares, 0.5))  # as in the jackknife
    # A study with no share can still move the estimate, when the effect is carried over to its patients.
    return np.where(informs, parts + case_mix, added**2).sum(axis=0), evidence


def _jackknife(shifts: Matrix, independent: Matrix, *, slopes: Bools | bool) -> tuple[Matrix, Floats]:
    """The delete-one-study covariance and degrees of freedom, after Bell and McCaffrey (2002).

    Each shift redoes the targeting by one Newton step without its study. The variance is at least that of
    independent patients, and its degrees of freedom are Satterthwaite's for the studies' shares.

    `independent` (J, p) is each study's part of the variance under a working model of independent patients.
    """
    floor = independent.sum(axis=0)
    share = independent / floor
    # Leaving out a study with share s overstates its part by 1 / (1 - s). Beyond a half the approximation
    # is poor, and the correction stops growing.
    corrected = shifts / np.sqrt((share / (1 - np.minimum(share, 0.5))).sum(axis=0))
    covariance = _floored(corrected.T @ corrected, floor)
    # For a slope, only the excess over the floor is uncertain (Welch), and a study's part of it goes as s
    # squared. For means the whole variance counts as estimated, since studies nearly always differ in them.
    excess = np.maximum(1 - floor / covariance.diagonal(), 1e-6)
    return covariance, np.where(slopes, satterthwaite(share**2) / excess**2, satterthwaite(share))


def _floored(covariance: Matrix, floor: Floats) -> Matrix:
    return covariance + np.diag(np.maximum(floor - covariance.diagonal(), 0))
