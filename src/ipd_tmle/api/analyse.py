"""The one function that runs an analysis from Python."""

from collections.abc import Collection, Mapping
from os import PathLike, fspath
from typing import Any

import pandas as pd

from ipd_tmle.analysis import EVERYTHING, Wanted, answer_requests, description, requests_for
from ipd_tmle.answers.adjust import adjust
from ipd_tmle.api.cores import check_cores, over_sets
from ipd_tmle.api.data import Data
from ipd_tmle.api.results import Results
from ipd_tmle.api.run import Run
from ipd_tmle.config.load import load_settings, parse_settings
from ipd_tmle.config.settings import Settings
from ipd_tmle.config.text import listing, quote, suggestion
from ipd_tmle.errors import InputError
from ipd_tmle.imputation.draw import sets_needed

Config = Mapping[str, Any] | str | PathLike[str]


def analyse(
    table: pd.DataFrame | Config | None = None,
    settings: Config | None = None,
    parts: Wanted | Collection[Wanted] = EVERYTHING,
    *,
    cores: int = 1,
    progress: bool | None = None,
) -> Results:
    """Estimate each drug's effect, and how it differs between patients, from several studies.

    The estimand is a difference in risk: the chance of success if patients took a drug, less that if they did
    not (for a continuous outcome, the difference in means). By default it is averaged over the patients who
    could have had either treatment in their own study; `population: everyone` averages it over all. Effect
    modification is the best linear approximation to that difference, given the modifiers. Named comparisons,
    pairs of drugs and regimens are contrasted in the same way. All of these are causal effects only if the
    covariates, resistance, other drugs and study account for who was given what.

    Missing covariates are multiply imputed. In each imputed set, a model of the outcome and a propensity
    score are combined by targeted maximum likelihood estimation (TMLE). Intervals allow for differences
    between studies, the sets are pooled by Rubin's rules, and the modifiers' tests are adjusted by
    Benjamini-Hochberg. The numbers are exactly those of the workflow.

    Parameters
    ----------
    table : pandas.DataFrame, optional
        A row for each patient. With joined tables, a mapping of "patients", "episodes" and "resistance_tests"
        to DataFrames. A table that is not given is read from the files that the settings name, so
        `analyse("my.yaml")` is enough.
    settings : mapping or path
        A config file, or a mapping with the same keys. Its `learners` may include any scikit-learn
        classifier, regressor or pipeline, which is cloned, seeded and cross-fitted.
    parts : str or list of str, optional
        Which of "description", "modification", "further", "comparisons", "regimens" and "tailoring" to work
        out. By default all of them, which the report needs.
    cores : int, default 1
        How many imputed sets to work on at once, or -1 for one on each core. It changes no number.
    progress : bool, optional
        Whether to show progress. By default it is shown in a terminal or a notebook.

    Returns
    -------
    Results
        The tables, as attributes. It also displays a summary, and has `figures`, `with_sensitivity` and
        `save`. Nothing is written until `save` is called.

    Raises
    ------
    InputError
        For a mistake in the data or the settings, with its cause and remedy.

    Examples
    --------
    The example's data are synthetic. Two imputed sets are enough to try it, but not to report.

    >>> import ipd_tmle
    >>> table, settings = ipd_tmle.example()
    >>> settings |= {"analyse": ["EMB"], "imputations": 2}
    >>> results = ipd_tmle.analyse(table, settings, "modification")
    >>> effect = results.average_effects.set_index("drug").loc["EMB"]
    >>> bool(effect.ci_low < effect.estimate < effect.ci_high)
    True
    >>> results.effect_modification.term.tolist()[:3]
    ['intercept', 'age', 'male']
    """
    given: Any = table
    if settings is None and not _holds_patients(table):
        given, settings = None, given
    wanted = _checked_parts(parts)
    check_cores(cores)
    parsed = _checked_settings(settings)
    data = Data(given, parsed)
    cohort, requests = data.intake.cohort, requests_for(parsed, wanted)
    with over_sets(sets_needed(cohort, parsed.imputations), cores, progress) as each:
        imputations, pooled = answer_requests(cohort, parsed, requests, each)
    by_part: dict[str, Any] = {
        request.part: adjust(tables, parsed.false_discovery_rate)
        for request, tables in zip(requests, pooled, strict=True)
    }
    if "description" in wanted:
        by_part["description"] = description(cohort, imputations)
    return Results(Run(data, parsed, imputations, by_part))


def _holds_patients(table: object) -> bool:
    values = table.values() if isinstance(table, Mapping) else [table]
    return any(isinstance(value, pd.DataFrame) for value in values)


def _checked_parts(parts: Wanted | Collection[Wanted]) -> tuple[Wanted, ...]:
    wanted = (parts,) if isinstance(parts, str) else tuple(parts)
    for name in map(str, wanted):
        if name == "sensitivity":
            raise InputError('parts: "sensitivity" is not a part. Call `with_sensitivity()` on the results.')
        if name not in EVERYTHING:
            raise InputError(f"parts: {quote(name)} is not a part. {suggestion(name, EVERYTHING)}")
    if not wanted:
        raise InputError(f"parts: the list is empty. Choose from {listing(EVERYTHING)}.")
    return wanted


def _checked_settings(settings: Config | None) -> Settings:
    if isinstance(settings, str | PathLike):
        return load_settings(fspath(settings))
    if settings is None:
        raise InputError("No settings were given. Give a config's path, or a mapping with the same keys.")
    return parse_settings(settings)
