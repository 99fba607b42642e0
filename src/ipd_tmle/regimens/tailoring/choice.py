"""Choose, from the model of all regimens, the best single regimen and a short rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ipd_tmle.arrays import Bools, Ints, Matrix
from ipd_tmle.estimation.population import FOR_AN_ARM
from ipd_tmle.regimens.model import RegimenModel, matches
from ipd_tmle.regimens.tailoring.traits import Trait

MOST_QUESTIONS = 2  # about any one patient
CREDIBLE = ndtri(0.975)


@dataclass(frozen=True)
class Group:
    conditions: tuple[str, ...]  # in words; none for everyone
    patients: Bools  # (n,) of the whole cohort
    regimen: int


def recommended(rule: Sequence[Group]) -> Ints:
    """Each patient's regimen. A rule's groups hold every patient once."""
    return np.sum([group.patients * group.regimen for group in rule], axis=0)


@dataclass(frozen=True)
class Chooser:
    """Chooses among R regimens, by what the model predicts for the patients that it was fitted to."""

    model: RegimenModel
    seen: Bools  # (n,) those patients
    regimens: Bools  # (R, K)
    is_open: Bools  # (n, R) the patient could be given the regimen
    traits: Sequence[Trait]
    sign: int  # -1 if lower is better

    def rules(self) -> tuple[list[Group], list[Group]]:
        """The best single regimen, and the tailored rule, which may be the same."""
        gains = self.sign * self.model.gains(self.regimens)
        totals, patients = (gains * self.is_open)[self.seen].sum(axis=0), self.is_open[self.seen].sum(axis=0)
        # If every regimen loses, the one that is open to fewest must not win by that.
        merit = np.where(totals > 0, totals, totals / patients.clip(1))
        single = Group((), np.ones_like(self.seen), int(np.where(patients > 0, merit, -np.inf).argmax()))
        rule = [single]
        for _ in range(MOST_QUESTIONS if self.traits else 0):
            rule = [part for group in rule for part in self._split(group, gains)]
        return [single], rule

    def _split(self, group: Group, gains: Matrix) -> list[Group]:
        """By the trait and the two regimens that gain most, if any do.

        Each regimen must be the better one on its own side, so that no rule gains only by where regimens are
        on offer, and enough patients on that side must have taken it.
        """
        rows = group.patients & self.seen
        holds = np.array([trait.holds[rows] for trait in self.traits])
        sides = np.array([holds, ~holds]) * 1.0
        took = matches(self.model.cohort.taken[rows], self.regimens)
        achieved = (gains * self.is_open)[rows]
        yes, no = np.where(sides @ took >= FOR_AN_ARM.patients, sides @ achieved, -np.inf)
        if_yes, if_no = sides @ gains[rows]
        crosses = (if_yes[:, :, None] > if_yes[:, None, :]) & (if_no[:, :, None] < if_no[:, None, :])
        added = (
            np.where(crosses, yes[:, :, None] + no[:, None, :], -np.inf) - achieved[:, group.regimen].sum()
        )
        best = added.max(axis=(1, 2))
        for k in np.argsort(-best, kind="stable")[: np.count_nonzero(best > 0)]:
            trait, (first, second) = self.traits[k], divmod(int(added[k].argmax()), len(self.regimens))
            if self._differ(self.regimens[[first, second]], rows & trait.holds, rows & ~trait.holds):
                return [
                    Group((*group.conditions, trait.yes), group.patients & trait.holds, first),
                    Group((*group.conditions, trait.no), group.patients & ~trait.holds, second),
                ]
        return [group]

    def _differ(self, two_regimens: Bools, some: Bools, others: Bools) -> bool:
        """Whether the model is sure that the regimens' difference is not the same in two sets of patients."""
        first, second = self.model.mean_terms(two_regimens, some) - self.model.mean_terms(
            two_regimens, others
        )
        contrast, fit = first - second, self.model.fit
        return bool((contrast @ fit.coefficients) ** 2 > CREDIBLE**2 * contrast @ fit.covariance @ contrast)
