"""What a reader must know beside a regimen's estimate."""

from ipd_tmle.cohort.design import FEWEST_STUDIES, has_few_studies
from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.options import EstimateOptions
from ipd_tmle.estimation.regimens.selection import Regimen
from ipd_tmle.regimens.diagnostics import Diagnostics

THESE_STUDIES_ONLY = f"With fewer than {FEWEST_STUDIES} studies, the results describe these studies only."
INDEPENDENT_PATIENTS = "The interval treats patients as independent, and ignores differences between studies."
LASSO = "The outcome model overfitted, so the lasso was used."
FEWEST_STUDIES_FOR_INTERVAL = 4
WORRYING_TRUNCATION = 0.2
WORRYING_IMBALANCE = 0.5


def has_interval(cohort: Cohort, regimen: Regimen, options: EstimateOptions) -> bool:
    independent = has_few_studies(cohort) or options.variance == "unclustered"
    return bool(independent or regimen.given.sum() >= FEWEST_STUDIES_FOR_INTERVAL)


def design_notes(cohort: Cohort, options: EstimateOptions) -> list[str]:
    """What holds for every row."""
    if has_few_studies(cohort):
        return [THESE_STUDIES_ONLY]
    return [INDEPENDENT_PATIENTS] if options.variance == "unclustered" else []


def support_notes(cohort: Cohort, regimen: Regimen, options: EstimateOptions) -> list[str]:
    notes, studies = design_notes(cohort, options), int(regimen.given.sum())
    if regimen.obstacle:
        return [regimen.obstacle, *(notes if has_few_studies(cohort) else ())]
    used = "Only one study" if studies == 1 else f"Only {studies} studies"
    if not regimen.population.all():
        notes.append(f"{used} gave this regimen, and its estimate is for the patients there.")
    elif studies < FEWEST_STUDIES_FOR_INTERVAL and not has_few_studies(cohort):
        lacks = "" if has_interval(cohort, regimen, options) else ", too few for a between-study interval"
        notes.append(f"{used} gave this regimen{lacks}: its estimate may reflect where it was given.")
    return notes


def overlap_notes(diagnostics: Diagnostics, position: int, options: EstimateOptions) -> list[str]:
    """Where weighting cannot make a regimen's users stand for the cohort."""
    reasons, truncated = [], diagnostics.share_truncated[position]
    if truncated > max(WORRYING_TRUNCATION, options.truncation + 0.01):
        reasons.append(f"{truncated:.0%} of patients had almost no chance of this regimen")
    if (gap := diagnostics.largest_imbalance[position]) > WORRYING_IMBALANCE:
        variable = diagnostics.variables[abs(diagnostics.after[position]).argmax()]
        reasons.append(
            f"weighted, its users differ from the cohort in {variable} by {gap:.1f} standard deviations"
        )
    return [f"The estimate leans on the outcome model: {'; '.join(reasons)}."] if reasons else []
