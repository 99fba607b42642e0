"""What can be varied about a simulated cohort."""

from dataclasses import dataclass
from typing import Literal

Availability = Literal["independent", "correlated", "by_size"]
Missing = Literal["none", "sporadic", "studies", "both"]


@dataclass(frozen=True)
class Modifier:
    """One unit of `term` adds `size` to the risk difference of `drug`.

    The term is a patient covariate (age in population standard deviations), another drug, `resistant` (to
    this drug) or `hiv_prevalence` (the study's, whatever the patient's own status).
    """

    drug: str
    term: str
    size: float


# Each is about five standard errors with 31 studies and complete data.
PLANTED = (
    Modifier("EMB", "cavity", -0.18),
    Modifier("CS", "male", 0.17),
    Modifier("OFX", "age", 0.095),
    Modifier("KMA", "afb", 0.19),
)


@dataclass(frozen=True)
class Scenario:
    """By default: the shape of Liu et al.'s data, complete, and no drug has any effect on anyone."""

    studies: int = 31
    size: float = 1.0
    """Multiplies every study's number of patients."""
    fixed_sizes: bool = False
    """Spread the sizes evenly over their distribution, in place of drawing them: 31 studies hold 9,290."""
    drugs: int = 15
    availability: Availability = "independent"
    """Given year and income, drugs are available independently, together, or more often in large studies."""
    nested: bool = False
    """Everyone on amikacin also takes kanamycin."""
    main_effects: bool = False
    """Drugs change the risk by -0.04 to 0.08 on average."""
    modifiers: tuple[Modifier, ...] = ()
    outcome_sd: float = 0.06
    """Between studies, of the baseline risk."""
    effect_sd: float = 0.0
    """Between studies, of each drug's risk difference."""
    slope_sd: float = 0.0
    """Between studies, of the first four drugs' modification by age and by sex, per standard deviation."""
    baseline: Literal["additive", "nonlinear"] = "additive"
    """`nonlinear` adds curves and products of what drives availability and prescribing."""
    missing: Missing = "none"
    continuous: bool = False
    """The outcome is the risk plus normal noise, so every truth is as for a binary outcome."""
