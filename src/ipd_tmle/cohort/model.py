"""The checked cohort that every analysis starts from."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from itertools import pairwise
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, group_sums
from ipd_tmle.config.options import MAIN_OUTCOME

P = ParamSpec("P")
T = TypeVar("T")
Direction = Literal["higher", "lower"] | None  # which way is better, if that is known
Kind = Literal["binary", "continuous", "categorical"]
# The position of a patient to whom a covariate does not apply, who is at none of its levels.
NO_LEVEL = -1.0


@dataclass(frozen=True)
class Variable:
    """One covariate, with a value for each patient.

    `values` are measurements or, for the other kinds, positions in `levels`, whose first is the reference.
    They are NaN where `missing` until imputed; `missing` outlasts imputation.

    A patient to whom the covariate does not apply is neither `missing` nor `recorded`, and has 0 in each of
    its columns. Their value is `NO_LEVEL`, or the mean of a measurement, so describe `observed` instead.
    """

    name: str
    kind: Kind
    levels: tuple[str, ...]
    values: Floats
    missing: Bools
    # It applies only to patients who have one of these values of each of these other covariates.
    only_if: Mapping[str, Floats] = field(default_factory=dict)
    # The next two are empty without `only_if`. A patient whose deciding covariate is missing may be `missing`
    # here despite a record, which is then `provisional`: it holds in the imputed sets in which it applies.
    not_applicable: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))
    provisional: Floats = field(default_factory=lambda: np.zeros(0))
    cuts: tuple[float, ...] = ()  # where the bands begin in which a measurement is reported

    @property
    def applies(self) -> Bools:
        return ~self.not_applicable if self.only_if else np.ones(len(self.values), dtype=bool)

    @property
    def recorded(self) -> Bools:
        return ~self.missing & self.applies

    @property
    def observed(self) -> Floats:
        """The recorded values, with NaN for every other patient."""
        return np.where(self.recorded, self.values, np.nan)

    @property
    def terms(self) -> tuple[str, ...]:
        if self.kind == "categorical":
            return tuple(f"{self.name}={level}" for level in self.levels[1:])
        return (self.name,)

    def columns(self) -> Matrix:
        """A column for each term: indicators, or the value in standard deviations of what was observed."""
        return self._columns

    @cached_property
    def _columns(self) -> Matrix:
        if self.kind != "continuous":
            indicators = self.values[:, None] == np.arange(1, len(self.terms) + 1)
            return np.where(np.isnan(self.values)[:, None], np.nan, indicators)
        observed = self.values[self.recorded]
        centre = observed.mean() if len(observed) else 0.0
        spread = observed.std(ddof=1) if len(observed) > 1 else 0.0
        return np.where(self.applies, (self.values - centre) / (spread or 1.0), 0.0)[:, None]

    def in_bands(self) -> Self:
        """A measurement with `cuts` as a category, and any other variable as it is."""
        if not self.cuts:
            return self
        edges = [f"{cut:g}" for cut in self.cuts]
        levels = (f"under {edges[0]}", *map(" to under ".join, pairwise(edges)), f"{edges[-1]} or more")
        band = np.where(np.isnan(self.values), np.nan, np.digitize(self.values, self.cuts))
        values = np.where(self.applies, band, NO_LEVEL)
        return replace(self, kind="categorical", levels=levels, values=values, cuts=())

    def at(self, position: int) -> Bools:
        """Patients observed, not imputed, at one level."""
        return (self.values == position) & ~self.missing

    def varies_within(self, study: Ints, among: Bools) -> Bools:
        """Whether the recorded values differ within each study, `among` some patients. Shape: (J,)."""
        rows = np.flatnonzero(self.recorded & among)
        values, of = self.values[rows], study[rows]
        changes = (values[1:] != values[:-1]) & (of[1:] == of[:-1])
        return group_sums(changes, of[1:], int(study[-1]) + 1) > 0

    def may_be(self, allowed: Floats) -> Bools:
        """Patients who have one of these values, or whose value is yet to be imputed."""
        return self.applies & (np.isin(self.values, allowed) | np.isnan(self.values))

    def applying_to(self, applies: Bools) -> Self:
        """The covariate with the other patients' values set aside."""
        observed = self.values[applies & ~self.missing]
        neutral = observed.mean() if self.kind == "continuous" and len(observed) else NO_LEVEL
        return replace(self, values=np.where(applies, self.values, neutral), not_applicable=~applies)

    def filled(self, draws: Floats) -> Self:
        """With a value for each patient for whom it is `missing`."""
        values = self.values.copy()
        values[self.missing] = draws
        if self.only_if:
            values = np.where(np.isnan(self.provisional), values, self.provisional)
        return replace(self, values=values)

    def rows(self, keep: Bools | Ints) -> Self:
        some = replace(self, values=self.values[keep], missing=self.missing[keep])
        if not self.only_if:
            return some
        return replace(some, not_applicable=self.not_applicable[keep], provisional=self.provisional[keep])


@dataclass(frozen=True)
class Outcome:
    values: Floats  # (n,) 1 for a success or an event and otherwise 0, or a measurement; NaN if unobserved
    continuous: bool = False
    better: Direction = "higher"

    @property
    def favourable(self) -> Floats:
        """Turned so that higher is better. What uses this is the same for death as for survival."""
        if self.better != "lower":
            return self.values
        return -self.values if self.continuous else 1 - self.values


@dataclass(frozen=True)
class Timing:
    """What happened within the window in which a drug counts as taken. The patient's start is day 0."""

    window: int  # its last day
    first_day: Matrix  # (n, K) on which each drug that is `taken` was started, at least 0; otherwise NaN
    last_day: (
        Floats  # (n,) on which the patient died or left, if that was before the window's last day; or NaN
    )

    def rows(self, keep: Bools | Ints) -> Self:
        return replace(self, first_day=self.first_day[keep], last_day=self.last_day[keep])


@dataclass(frozen=True)
class Cohort:
    """n patients from J studies, on K drugs. It holds no label and no trace of its files.

    Patients are sorted by study and then by their values, so the order of a file's rows changes nothing.
    Every study has a patient.
    """

    studies: tuple[str, ...]
    study: Ints  # (n,) positions in `studies`, ascending
    outcome: Floats  # (n,) the values of the outcome under analysis: see `Outcome`
    continuous_outcome: bool
    drugs: tuple[str, ...]
    taken: Bools  # (n, K)
    available: Bools  # (J, K) anyone in the study took the drug, before any exclusion
    resistance: Mapping[str, Floats]  # by drug: 1 resistant, 0 susceptible, NaN untested
    study_covariates: tuple[Variable, ...]  # constant within a study
    covariates: tuple[Variable, ...]
    better: Direction = "higher"
    complete_outcomes_only: bool = False  # patients with no main outcome were excluded, and there were some
    other_outcomes: Mapping[str, Outcome] = field(default_factory=dict)
    among: Mapping[str, Bools] = field(default_factory=dict)  # by comparison, who meets its own criteria
    timing: Timing | None = None  # only if drugs have dates, and someone ended within the window
    too_early: Bools | None = (
        None  # (n, K) the patient's window closed before their study first used the drug
    )

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return {
            MAIN_OUTCOME: Outcome(self.outcome, self.continuous_outcome, self.better),
            **self.other_outcomes,
        }

    def with_outcome(self, name: str) -> Self:
        """The same patients, with this outcome under analysis."""
        if name == MAIN_OUTCOME:
            return self
        if ("outcome", name) not in self.memory:
            other = self.other_outcomes[name]
            changed = replace(
                self, outcome=other.values, continuous_outcome=other.continuous, better=other.better
            )
            if "completes" in self.memory:
                changed.memory["completes"] = self.as_recorded.with_outcome(name)
            self.memory["outcome", name] = changed
        return cast(Self, self.memory["outcome", name])

    @property
    def outcome_levels(self) -> tuple[str, ...]:
        """The names of 0 and 1; none for a measurement."""
        if self.continuous_outcome:
            return ()
        return ("no_event", "event") if self.better == "lower" else ("failure", "success")

    @cached_property
    def observed(self) -> Bools:
        """The patients whose outcome is known."""
        return ~np.isnan(self.outcome)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.study_covariates + self.covariates

    @cached_property
    def study_sizes(self) -> Ints:
        return np.bincount(self.study, minlength=len(self.studies))

    def study_totals(self, values: Matrix | Bools) -> Matrix:
        """Shapes: (n,) gives (J,), and (n, p) gives (J, p)."""
        return group_sums(values, self.study, len(self.studies))

    def to_patients(self, by_study: NDArray[Any]) -> NDArray[Any]:
        """Each study's value, or row of values, once for each of its patients."""
        return np.repeat(by_study.T, self.study_sizes, axis=-1).T

    def study_means(self, values: Matrix) -> Matrix:
        """For each patient, the mean of `values` in their study. Shapes: (n,) or (n, p)."""
        return self.to_patients((self.study_totals(values).T / self.study_sizes).T)

    def takes(self, drug: str) -> Bools:
        return self._taken_by_drug[self.drugs.index(drug)]

    @cached_property
    def _taken_by_drug(self) -> Bools:
        """Each drug's column is contiguous here, which makes every later operation on it faster."""
        return np.ascontiguousarray(self.taken.T)

    def has(self, drug: str) -> Bools:
        """Which studies had the drug. Shape: (J,)."""
        return self.available[:, self.drugs.index(drug)]

    def open_to(self, drug: str) -> Bools:
        """The patients who could have had the drug: their study had it, and had it in time."""
        in_study = self.has(drug)[self.study]
        return in_study if self.too_early is None else in_study & ~self.too_early[:, self.drugs.index(drug)]

    @cached_property
    def undecided(self) -> Bools:
        """Who ended within the window without a drug that they might yet have started. Shape: (n, K)."""
        if not (timing := self.timing):
            return np.zeros_like(self.taken)
        latest = np.nan_to_num(timing.first_day).max(axis=0)  # the last day on which anyone started each drug
        could = np.column_stack([self.open_to(drug) for drug in self.drugs])
        return could & np.isnan(timing.first_day) & (timing.last_day[:, None] < latest)

    def settled_on(self, drugs: Collection[str]) -> Bools:
        """The patients whose use of these drugs is the same in every imputed set."""
        return np.asarray(~self.undecided[:, [drug in drugs for drug in self.drugs]].any(axis=1))

    @property
    def as_recorded(self) -> Self:
        """With no imputed drugs: the cohort on which to decide what all imputed sets must share."""
        if "completes" in self.memory:
            return cast(Self, self.memory["completes"])
        if self.timing and (self.taken != (recorded := ~np.isnan(self.timing.first_day))).any():
            return replace(self, taken=recorded)
        return self

    @cached_property
    def memory(self) -> dict[Any, Any]:
        """What has been worked out for this cohort. A changed copy starts with none of it."""
        return {}

    def given(self, treatment: Mapping[str, bool]) -> Self:
        """The same patients, had they all taken, or gone without, the named drugs."""
        taken = self.taken.copy()
        taken[:, [self.drugs.index(drug) for drug in treatment]] = list(treatment.values())
        return replace(self, taken=taken)

    def completed(self, draws: Mapping[str, Floats]) -> Self:
        """One imputed set. `draws` holds, for each incomplete variable, a value for each missing cell.

        Under a drug's name it may hold, for each undecided patient, whether they would have started it.
        """
        taken = self.taken.copy() if self.timing else self.taken
        for k, drug in enumerate(self.drugs):
            if drug in draws:
                taken[self.undecided[:, k], k] = draws[drug]
        fill = partial(_filled, known={one.name: one for one in self.variables}, draws=draws)
        completed = replace(
            self,
            taken=taken,
            study_covariates=tuple(map(fill, self.study_covariates)),
            covariates=tuple(map(fill, self.covariates)),
        )
        completed.memory["completes"] = self.as_recorded
        return completed

    def rows(self, keep: Bools | Ints) -> Self:
        """Some of the patients, in the same order. Studies left empty go; availability stays as it was."""
        if keep.dtype == bool and keep.all():
            return self
        keep = np.flatnonzero(keep) if keep.dtype == bool else keep
        present = np.bincount(self.study[keep], minlength=len(self.studies)) > 0
        kept, study = np.flatnonzero(present), (np.cumsum(present) - 1)[self.study[keep]]
        return replace(
            self,
            studies=tuple(self.studies[j] for j in kept),
            study=study,
            outcome=self.outcome[keep],
            taken=self.taken.take(keep, axis=0),
            available=self.available[kept],
            resistance={drug: values[keep] for drug, values in self.resistance.items()},
            study_covariates=tuple(variable.rows(keep) for variable in self.study_covariates),
            covariates=tuple(variable.rows(keep) for variable in self.covariates),
            other_outcomes={
                name: replace(one, values=one.values[keep]) for name, one in self.other_outcomes.items()
            },
            among={name: rows[keep] for name, rows in self.among.items()},
            timing=self.timing.rows(keep) if self.timing else None,
            too_early=None if self.too_early is None else self.too_early[keep],
        )


def _filled(variable: Variable, known: Mapping[str, Variable], draws: Mapping[str, Floats]) -> Variable:
    if variable.name in draws:
        variable = variable.filled(draws[variable.name])
    if not variable.only_if:
        return variable
    holds = [
        _filled(known[other], known, draws).may_be(allowed) for other, allowed in variable.only_if.items()
    ]
    return variable.applying_to(np.all(holds, axis=0) | variable.recorded)


def decided_once(decide: Callable[Concatenate[Cohort, P], T]) -> Callable[Concatenate[Cohort, P], T]:
    """Give a function the cohort as it was recorded, and keep its answer for the other imputed sets."""

    @wraps(decide)
    def decided(cohort: Cohort, /, *arguments: P.args, **named: P.kwargs) -> T:
        recorded, key = cohort.as_recorded, (decided, arguments, *named.items())
        if key not in recorded.memory:
            recorded.memory[key] = decide(recorded, *arguments, **named)
        return cast(T, recorded.memory[key])

    return decided
