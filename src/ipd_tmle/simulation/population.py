"""A population of studies, their patients, and what those patients are prescribed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ipd_tmle.arrays import Bools, Floats, Ints, Matrix, expit, logit
from ipd_tmle.simulation.formulary import Formulary, formulary
from ipd_tmle.simulation.published import COMMON_REGIMENS
from ipd_tmle.simulation.scenario import Scenario

# Only the smallest, the largest and the total (9,290) are published.
STUDY_SIZES = np.array(
    [25, 30, 36, 42, 47, 53, 60, 68, 76, 85, 95, 105, 116, 128, 142, 157,
     174, 192, 212, 235, 260, 288, 320, 356, 400, 455, 525, 620, 776, 1030, 2182]
)  # fmt: skip
INCOMES = ("high", "lower_middle", "upper_middle")
AGE_MEAN, AGE_SD = 39.0, 13.0
PREVALENCE = {"male": 0.67, "afb": 0.745, "hiv": 0.15, "cavity": 0.68, "past_tb": 0.75}
COVARIATES = ("age", *PREVALENCE)
IN_STANDARD = 1.5


@dataclass(frozen=True)
class Studies:
    """J studies."""

    year: Floats
    income: Ints  # positions in INCOMES
    mean_age: Floats
    prevalence: Mapping[str, Floats]  # of each yes/no covariate
    resistance: Matrix  # (J, K) prevalence
    available: Bools  # (J, K)


@dataclass(frozen=True)
class Patients:
    """n patients before treatment, with nothing missing."""

    studies: Studies
    study: Ints  # ascending
    covariates: Mapping[str, Floats]
    tested: Bools  # (n, K)
    resistant: Bools  # (n, K) known to be; never where untested

    def centred(self, name: str) -> Floats:
        """A covariate less its population mean; age and year in standard deviations."""
        match name:
            case "age":
                return (self.covariates[name] - AGE_MEAN) / AGE_SD
            case "year":
                return _standard_year(self.studies.year)[self.study]
            case "high_income":
                return (self.studies.income == 0)[self.study] - 0.5
            case "hiv_prevalence":
                return self.studies.prevalence["hiv"][self.study] - PREVALENCE["hiv"]
        return self.covariates[name] - PREVALENCE[name]


def _standard_year(year: Floats) -> Floats:
    return (year - 2002) / 4.3


def _loadings(drugs: int, pattern: int) -> Floats:
    """Fixed numbers in [-1, 1], one a drug, that look unrelated from one pattern to the next."""
    return np.cos(np.arange(1, drugs + 1) * (1 + np.sqrt(2) * pattern) + pattern)


def draw_studies(sizes: Ints, scenario: Scenario, rng: np.random.Generator) -> Studies:
    """Independent studies, given their sizes on the scale of STUDY_SIZES."""
    drugs, count = formulary(scenario.drugs), len(sizes)
    year = rng.integers(1995, 2010, count).astype(float)
    income = rng.choice(len(INCOMES), count, p=[0.5, 0.2, 0.3])
    high_income = (income == 0) - 0.5
    # What makes a study well stocked also shifts its case mix, but reaches the outcome by no other path.
    stock = {
        "independent": np.zeros(count),
        "correlated": rng.normal(size=count),
        "by_size": np.log(sizes / np.median(STUDY_SIZES)) * 0.7,
    }[scenario.availability]
    log_odds = (
        logit(drugs.availability) * (1.1 if scenario.availability == "independent" else 1.35)
        + np.outer(_standard_year(year), 0.6 * _loadings(scenario.drugs, 1))
        + np.outer(high_income, 1.0 * _loadings(scenario.drugs, 2))
        + 1.4 * stock[:, None]
    )

    def vary(name: str, spread: float, shift: Floats | float = 0.0) -> Floats:
        return expit(logit(np.array(PREVALENCE[name])) + shift + spread * rng.uniform(-1.7, 1.7, count))

    odds = drugs.resistance / (1 - drugs.resistance) * np.exp(rng.normal(0, 0.5, log_odds.shape))
    return Studies(
        year=year,
        income=income,
        mean_age=AGE_MEAN + 4 * high_income + rng.normal(0, 2.5, count),
        prevalence={
            "male": vary("male", 0.25),
            "afb": vary("afb", 0.4, 0.04),
            "hiv": vary("hiv", 1.0, -0.45 - 1.2 * high_income),
            "cavity": vary("cavity", 0.5, 0.05 + 0.2 * stock),
            "past_tb": vary("past_tb", 0.7, 0.15 - 0.6 * high_income + 0.2 * stock),
        },
        resistance=odds / (1 + odds),
        available=rng.random(log_odds.shape) < expit(log_odds),
    )


def draw_patients(studies: Studies, sizes: Ints, rng: np.random.Generator) -> Patients:
    study = np.repeat(np.arange(len(sizes)), sizes)
    count = len(study)
    age = np.round(studies.mean_age[study] + 12.6 * (rng.gamma(12, size=count) - 12) / np.sqrt(12))
    covariates = {"age": np.clip(age, 12, 85)}

    def draw(name: str, shift: Floats | float = 0.0) -> None:
        chance = expit(logit(studies.prevalence[name])[study] + shift)
        covariates[name] = (rng.random(count) < chance).astype(float)

    older = (covariates["age"] - AGE_MEAN) / AGE_SD
    draw("male", 0.2 * older)
    draw("afb")
    draw("hiv", -0.25 * older)
    draw("cavity", 0.9 * (covariates["afb"] - 0.745) - 0.5 * (covariates["hiv"] - 0.15))
    draw("past_tb", 0.2 * older)
    prevalence = studies.resistance[study] * (0.7 + 0.4 * covariates["past_tb"])[:, None]
    tested = (rng.random(prevalence.shape) < 0.8) & (prevalence > 0)
    return Patients(studies, study, covariates, tested, tested & (rng.random(prevalence.shape) < prevalence))


def indication(patients: Patients) -> Matrix:
    """How far each patient's condition and setting raise the log odds of each drug. Shape: (n, K)."""
    strength = {"age": 0.25, "male": 0.2, "afb": 0.4, "hiv": 0.6, "cavity": 0.5, "past_tb": 0.5}
    strength |= {"year": 0.2, "high_income": 0.4}
    drugs = patients.resistant.shape[1]
    slopes = np.array([size * _loadings(drugs, 3 + row) for row, size in enumerate(strength.values())])
    return np.column_stack([patients.centred(name) for name in strength]) @ slopes - 0.9 * patients.resistant


def choose(weights: Matrix, rng: np.random.Generator) -> Ints:
    """A column for each row, with probability proportional to its weight."""
    cumulative = weights.cumsum(axis=1)
    return (cumulative < rng.random((len(weights), 1)) * cumulative[:, -1:]).sum(axis=1)


@dataclass(frozen=True)
class Prescriptions:
    """What n patients took, and the chances from which it was drawn."""

    taken: Bools  # (n, K)
    standard: Matrix  # (n, 10) the chance that each common regimen is the patient's standard one
    follows: Floats  # (n,) the chance of getting that regimen unchanged
    log_odds: Matrix  # (n, K) otherwise, of each drug; IN_STANDARD is added for those in the standard regimen


def _standard_chances(patients: Patients, drugs: Formulary, need: Matrix, rng: np.random.Generator) -> Matrix:
    """Each study has favourites among the common regimens, and seldom one for which it lacks a drug."""
    lacking = (~patients.studies.available).astype(float) @ drugs.regimens.T
    users = np.array([patients for patients, _, _ in COMMON_REGIMENS.values()])
    favour = users * rng.gamma(1.0, size=lacking.shape) * 0.3**lacking
    favour[:, ~drugs.regimens.any(axis=1)] *= 0.4  # no drug at all is open to every study
    weights = favour[patients.study] * np.exp(0.5 * need @ drugs.regimens.T)
    return weights / weights.sum(axis=1, keepdims=True)


def prescribe(patients: Patients, need: Matrix, nested: bool, rng: np.random.Generator) -> Prescriptions:
    """Some patients get a standard regimen; the rest, a variation on it. `need` is as from `indication`."""
    drugs, available = formulary(need.shape[1]), patients.studies.available
    chances = _standard_chances(patients, drugs, need, rng)
    standard = drugs.regimens[choose(chances, rng)]
    log_odds = (drugs.tendency + rng.normal(0, 0.7, available.shape))[patients.study] + need
    varied = rng.random(need.shape) < expit(log_odds + IN_STANDARD * standard)
    lot, follows = rng.random(len(need)), rng.beta(6, 6, len(available))[patients.study]
    taken = np.where((lot < follows)[:, None], standard, varied) & available[patients.study]
    if nested:
        taken[:, drugs.names.index("AMK")] &= taken[:, drugs.names.index("KMA")]
    return Prescriptions(taken, chances, follows, log_odds)
