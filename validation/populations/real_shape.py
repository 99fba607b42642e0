"""Cohorts of the papers' shape, from the example's generator, with the exact chance of any prescription."""

from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, generator
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.simulation.cohorts import observe, study_sizes
from ipd_tmle.simulation.formulary import formulary
from ipd_tmle.simulation.population import (
    IN_STANDARD,
    STUDY_SIZES,
    Patients,
    Prescriptions,
    draw_patients,
    draw_studies,
    indication,
    prescribe,
)
from ipd_tmle.simulation.risk import baseline_risk, drug_contribution
from ipd_tmle.simulation.scenario import Scenario
from validation.populations.model import Reference

REFERENCE_STUDIES, REFERENCE_PATIENTS_EACH = 5000, 24
LARGE_STUDY = 500


@dataclass(frozen=True)
class RealShape:
    scenario: Scenario
    sizes: tuple[int, ...] = ()
    """The studies' sizes, in place of the scenario's."""
    curved: bool = False
    """A curve in age, and a product of sex and cavitation, act on the outcome and on each drug's use."""
    lower_in_large: float = 0.0
    """The first four drugs' effects are this much lower in studies of LARGE_STUDY patients or more."""

    def draw(self, rng: np.random.Generator) -> Cohort:
        sizes = np.array(self.sizes) if self.sizes else study_sizes(self.scenario, rng)
        patients, prescribed = self._treat(sizes, np.ceil(sizes * self.scenario.size).astype(int), rng)
        added = self._added_risk(patients, prescribed.taken, sizes)
        return observe(patients, prescribed.taken, self.scenario, rng, added).cohort

    def reference(self) -> Reference:
        """Studies are drawn in proportion to their size, so every patient has the same weight."""
        rng, possible = generator(0, "reference population"), np.array(self.sizes or STUDY_SIZES)
        sizes = rng.choice(possible, REFERENCE_STUDIES, p=possible / possible.sum())
        patients, prescribed = self._treat(sizes, np.full(len(sizes), REFERENCE_PATIENTS_EACH), rng)
        added = self._added_risk(patients, prescribed.taken, sizes)
        cohort = observe(patients, prescribed.taken, self.scenario, rng, added).complete
        baseline = baseline_risk(patients, self.scenario)

        def risk(taken: Bools) -> Floats:
            added = self._added_risk(patients, taken, sizes)
            return baseline + drug_contribution(patients, taken, self.scenario) + added

        return Reference(cohort, risk, PrescriptionChance(patients, prescribed, self.scenario.nested))

    def _treat(self, sizes: Ints, counts: Ints, rng: np.random.Generator) -> tuple[Patients, Prescriptions]:
        patients = draw_patients(draw_studies(sizes, self.scenario, rng), counts, rng)
        need = indication(patients)
        if self.curved:
            curve, product = _curve_and_product(patients)
            need += np.outer(0.5 * curve - 1.5 * product, (-1.0) ** np.arange(self.scenario.drugs))
        return patients, prescribe(patients, need, self.scenario.nested, rng)

    def _added_risk(self, patients: Patients, taken: Bools, sizes: Ints) -> Floats:
        added = np.zeros(len(taken))
        if self.curved:
            curve, product = _curve_and_product(patients)
            added += -0.05 * curve + 0.2 * product
        if self.lower_in_large:
            large = sizes[patients.study] >= LARGE_STUDY
            use = (taken - formulary(self.scenario.drugs).use)[:, :4].sum(axis=1)
            added += self.lower_in_large * (0.5 - large) * use
        return added


def _curve_and_product(patients: Patients) -> tuple[Floats, Floats]:
    curve = np.minimum(patients.centred("age") ** 2, 4) - 0.9
    return curve, patients.centred("male") * patients.centred("cavity")


class PrescriptionChance:
    """The probability with which `prescribe` gives each patient a set of drugs.

    It sums over the patient's possible standard regimens, each taken unchanged or varied drug by drug.
    """

    def __init__(self, patients: Patients, prescribed: Prescriptions, nested: bool) -> None:
        self.prescribed, self.nested = prescribed, nested
        self.drugs = formulary(prescribed.taken.shape[1])
        self.available = patients.studies.available[patients.study]
        # The log probability of not taking a drug, outside the standard regimen and inside it.
        self.log_without = -np.logaddexp(0, prescribed.log_odds)
        self.log_without_inside = -np.logaddexp(0, prescribed.log_odds + IN_STANDARD)

    def __call__(self, taken: Bools) -> Floats:
        prescribed, possible, inside = self.prescribed, self.available.copy(), self.drugs.regimens.T * 1.0
        if self.nested:
            possible[:, self.drugs.names.index("AMK")] &= taken[:, self.drugs.names.index("KMA")]
        differences = taken @ (1 - inside) + (possible & ~taken) @ inside
        outside = possible * (taken * prescribed.log_odds + self.log_without)
        change = possible * (taken * IN_STANDARD + self.log_without_inside - self.log_without)
        varied = np.exp(outside.sum(axis=1, keepdims=True) + change @ inside)
        follows = prescribed.follows[:, None]
        by_standard = follows * (differences == 0) + (1 - follows) * varied
        return (prescribed.standard * by_standard).sum(axis=1) * ~(taken & ~possible).any(axis=1)
