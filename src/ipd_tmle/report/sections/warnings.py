"""Each concern in words: what was seen, and what to do."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ipd_tmle.describe import concerns as limits
from ipd_tmle.describe.concerns import Concern
from ipd_tmle.report.blocks import Notice
from ipd_tmle.report.numbers import counted, percent, plain
from ipd_tmle.report.view import View

MOST_NAMED = 15


class Wording(NamedTuple):
    title: str
    seen: str
    case: Callable[[View, Concern], str]
    remedy: str


def _drug(view: View, concern: Concern) -> str:
    return view.names.label(concern.subject)


def _estimate(view: View, concern: Concern) -> str:
    return view.names.finding(concern.subject, concern.detail)


_WORDING = {
    "confounded_by_study": Wording(
        "An average effect may reflect the studies, not the drug",
        f"It differs (p < {limits.BETWEEN_STUDIES_LEVEL}) from the effect among patients of the same study, "
        "which is",
        lambda view, one: f"{_drug(view, one)} ({view.scale.effect(one.value)})",
        "Use method: calibrated, which compares patients only within studies.",
    ),
    "benefit_despite_resistance": Wording(
        "A drug seems to work despite resistance",
        "The 95% interval leaves out zero in patients whose isolate is resistant to the drug",
        lambda view, one: f"{_drug(view, one)} ({view.scale.effect(one.value)})",
        "Suspect confounding in all of that drug's estimates, and look for what else set its users apart.",
    ),
    "one_study": Wording(
        "A finding leans on one study",
        f"Leaving out one study removes over {percent(limits.MOST_LOST_WITH_ONE_STUDY)} of the estimate",
        lambda view, one: f"{_estimate(view, one)} ({percent(one.value)})",
        "The plot of studies left out names it. Check its data, and report the estimate without it as well.",
    ),
    "imbalance": Wording(
        "Users and non-users still differ after weighting",
        f"The largest standardised difference is above {limits.MOST_IMBALANCE}",
        lambda view, one: f"{_drug(view, one)} ({plain(one.value, 2)})",
        "The drug's plot below shows in what. These estimates lean on the outcome model. See whether they "
        "hold in the sensitivity analyses.",
    ),
    "truncated": Wording(
        "Some patients had almost no chance of one treatment",
        f"The bound changed the weight of over {percent(limits.MOST_TRUNCATED)} of the patients compared",
        lambda view, one: f"{_drug(view, one)} ({percent(one.value)})",
        "For those patients the estimate leans on the outcome model. See whether it moves with the bound in "
        "the sensitivity analyses. The default method and population need no bound.",
    ),
    "effective_size": Wording(
        "An estimate rests on few patients",
        f"After weighting, a group is worth fewer than {limits.LEAST_EFFECTIVE_PATIENTS} patients",
        lambda view, one: f"{one.detail} of {_drug(view, one)} ({plain(one.value)})",
        "Read that drug's results as exploratory, and ask for fewer modifiers.",
    ),
    "miscalibrated": Wording(
        "A propensity model misjudges how common a drug is",
        "The mean score is far from the share of patients who took the drug",
        lambda view, one: f"{_drug(view, one)} ({plain(100 * one.value, signed=True)} points)",
        "Add study covariates that explain which studies had the drug.",
    ),
    "few_degrees": Wording(
        "A few studies carry an estimate",
        f"There are fewer than {limits.LEAST_DEGREES_OF_FREEDOM} degrees of freedom",
        lambda view, one: f"{_estimate(view, one)} ({plain(one.value, 1)})",
        "The interval is widened to allow for this. Quote it, never the estimate alone.",
    ),
    "imputation_noise": Wording(
        "More imputations would steady some estimates",
        f"The error from the number of imputations is over {percent(limits.MOST_IMPUTATION_NOISE)} of the "
        "standard error",
        lambda view, one: f"{_estimate(view, one)} ({percent(one.value)})",
        "Raise the imputations setting. Four times as many halves this error.",
    ),
    "much_missing": Wording(
        "A covariate is often missing",
        f"Over {percent(limits.MOST_MISSING)} of patients have no record",
        lambda view, one: f"{_drug(view, one)} ({percent(one.value)})",
        "Compare the estimates with the complete cases and the other imputer in the sensitivity analyses.",
    ),
    "wholly_missing": Wording(
        "Whole studies lack a covariate",
        "Its values there are borrowed from the other studies",
        lambda view, one: f"{_drug(view, one)} ({counted(one.value, 'study', 'studies')})",
        "Ask the investigators for it. Until then, compare with the complete cases, under Sensitivity.",
    ),
    "regimen_unavailable": Wording(
        "Most patients could not have had a regimen",
        f"Over {percent(limits.MOST_UNAVAILABLE)} of patients were in studies that lacked one of its drugs",
        lambda view, one: f"{view.names.regimen(one.subject)} ({percent(one.value)})",
        "Its estimate is carried over to those studies. Judge whether they resemble the ones that had it.",
    ),
    "regimen_imbalance": Wording(
        "Weighting leaves a regimen's patients unlike those they stand for",
        f"The largest standardised difference is above {limits.MOST_IMBALANCE}",
        lambda view, one: f"{view.names.regimen(one.subject)} ({plain(one.value, 2)})",
        "Its estimate leans on the outcome model. Run the regimen_methods target to see if methods agree.",
    ),
}


def warnings(view: View) -> list[Notice]:
    """One notice for each kind of concern, the gravest kind first."""
    cases = defaultdict(list)
    for concern in view.concerns:
        cases[concern.check].append(_WORDING[concern.check].case(view, concern))
    notices = []
    for check, wording in _WORDING.items():
        if named := cases[check]:
            rest = [f"and {len(named) - MOST_NAMED} more"] * (len(named) > MOST_NAMED)
            seen = f"{wording.seen}: {'; '.join(named[:MOST_NAMED] + rest)}."
            notices.append(Notice(wording.title, seen, wording.remedy))
    return notices
