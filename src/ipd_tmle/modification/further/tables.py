"""Pool the answers to the further questions into tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from ipd_tmle.cohort.design import FEWEST_STUDIES
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.comparison import Contrast
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.estimation.questions import PAIR_CELLS
from ipd_tmle.inference.heterogeneity import Heterogeneity, heterogeneity
from ipd_tmle.inference.pooling import pool, pool_by_name
from ipd_tmle.inference.table import ESTIMATE_COLUMNS, Row, estimate_rows, not_estimable
from ipd_tmle.modification.further.answers import FurtherAnswers
from ipd_tmle.modification.further.pairs import QUANTITIES, PairEffects
from ipd_tmle.modification.further.subgroups import RESISTANCE, RESISTANT
from ipd_tmle.modification.further.within import WithinStudy
from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.modification.tables import IN_SOME_SETS, RISKS, STATUS, Rows, contrast_rows, gather

AGAINST_POOLED = ("pooled_estimate", "difference", "difference_std_error", "difference_p_value")
COLUMNS = {
    "within_study": ("term", *ESTIMATE_COLUMNS, *AGAINST_POOLED, *STATUS),
    "subgroup_effects": ("variable", "level", *RISKS, *ESTIMATE_COLUMNS, "warning", *STATUS),
    "study_effects": ("study", *RISKS, *ESTIMATE_COLUMNS[:8], *STATUS),
    "heterogeneity": ("studies", *(field.name for field in fields(Heterogeneity)), *STATUS),
}
DESPITE_RESISTANCE = "The drug seems to work although the isolate is resistant to it, a sign of confounding."
CENTRED_INTERCEPT = "With centred modifiers, this is the average effect in studies with users and non-users."


def further_tables(
    by_drug: Mapping[str, Sequence[FurtherAnswers | NotEstimable]],
    terms: Mapping[str, Sequence[str]],
    *,
    continuous: bool,
) -> dict[str, pd.DataFrame]:
    """For each drug, `by_drug` holds its result in each imputed set and `terms` the modifiers asked for."""
    return gather(
        {drug: _drug_rows(sets, terms[drug], continuous) for drug, sets in by_drug.items()}, COLUMNS
    )


def pair_table(pairs: Mapping[Question, Sequence[PairEffects | NotEstimable]]) -> pd.DataFrame:
    rows = []
    for question, sets in pairs.items():
        one, (first, second) = sets[0], question.drugs
        if isinstance(one, NotEstimable):
            results = [not_estimable(one.reason, one.notes)] * len(QUANTITIES)
        else:
            pooled = pool([each.estimates for each in sets if isinstance(each, PairEffects)])
            results = estimate_rows(pooled, one.studies, one.notes)
        for quantity, row in zip(QUANTITIES, results, strict=True):
            untested = {"p_value": np.nan} if quantity in PAIR_CELLS else {}
            rows.append({"first": first.name, "second": second.name, "quantity": quantity} | row | untested)
    return pd.DataFrame(rows, columns=["first", "second", "quantity", *ESTIMATE_COLUMNS, *STATUS])


def _drug_rows(sets: Sequence[FurtherAnswers | NotEstimable], asked: Sequence[str], continuous: bool) -> Rows:
    if isinstance(first := sets[0], NotEstimable):
        row = not_estimable(first.reason, first.notes)
        yield from (("within_study", {"term": term} | row) for term in (INTERCEPT, *asked))
        yield "heterogeneity", {"studies": 0} | row
        return
    answers = [one for one in sets if isinstance(one, FurtherAnswers)]
    yield from _within_rows(answers, asked)
    yield from _subgroup_rows(answers, continuous)
    yield from _study_rows(answers)


def _within_rows(sets: Sequence[FurtherAnswers], asked: Sequence[str]) -> Rows:
    first = sets[0]
    rows: dict[str, Row] = {}
    if isinstance(first.within, NotEstimable):
        reasons = dict.fromkeys((INTERCEPT, *asked), first.within.reason)
    else:
        fits = [one.within for one in sets if isinstance(one.within, WithinStudy)]
        reasons = first.within.unsupported
        terms, pooled = pool_by_name([(fit.terms, fit.coefficients) for fit in fits])
        rows = dict(zip(terms, estimate_rows(pooled, first.studies, first.notes), strict=True))
        rows[INTERCEPT]["note"] = " ".join((CENTRED_INTERCEPT, *first.notes))
        _, gap = pool_by_name([(fit.terms, fit.difference) for fit in fits])
        for k, term in enumerate(terms):
            values = (
                rows[term]["estimate"] - gap.estimate[k],
                gap.estimate[k],
                gap.std_error[k],
                gap.p_value[k],
            )
            rows[term] |= dict(zip(AGAINST_POOLED, values, strict=True))
    for term in (INTERCEPT, *asked):
        row = rows.get(term) or not_estimable(reasons.get(term, IN_SOME_SETS), first.notes)
        yield "within_study", {"term": term} | row


def _subgroup_rows(sets: Sequence[FurtherAnswers], continuous: bool) -> Rows:
    first = sets[0]
    effects = [one.subgroups.effects for one in sets if one.subgroups.effects]
    estimated = iter(contrast_rows(effects, first.studies, first.notes) if effects else ())
    for (variable, level), why in first.subgroups.levels.items():
        row = not_estimable(why, first.notes) if why else next(estimated)
        suspect = (variable, level) == (RESISTANCE, RESISTANT) and _seems_to_work(row, continuous)
        yield (
            "subgroup_effects",
            {"variable": variable, "level": level, "warning": DESPITE_RESISTANCE if suspect else ""} | row,
        )


def _seems_to_work(row: Row, continuous: bool) -> bool:
    """For a continuous outcome either direction counts, as nothing says which is better."""
    return bool(row.get("ci_low", 0) > 0 or (continuous and row.get("ci_high", 0) < 0))


def _study_rows(sets: Sequence[FurtherAnswers]) -> Rows:
    first, estimated = sets[0], []
    for study, effect in first.by_study.items():
        if isinstance(effect, NotEstimable):
            yield "study_effects", {"study": study} | not_estimable(effect.reason, first.notes)
            continue
        by_set = [one.by_study[study] for one in sets]
        estimated += contrast_rows(
            [each for each in by_set if isinstance(each, Contrast)], [study], first.notes
        )
        yield "study_effects", {"study": study} | estimated[-1]

    if len(estimated) < FEWEST_STUDIES:
        row = not_estimable(
            f"Fewer than {FEWEST_STUDIES} studies have an estimate of their own.", first.notes
        )
    else:
        spread = heterogeneity(
            *(np.array([each[name] for each in estimated]) for name in ("estimate", "std_error"))
        )
        row = asdict(spread) | {"status": "ok", "note": " ".join(first.notes)}
    yield "heterogeneity", {"studies": len(estimated)} | row
