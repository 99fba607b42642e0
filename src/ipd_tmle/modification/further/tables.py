"""Pool the answers to the further questions into tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields, replace

import numpy as np
import pandas as pd

from ipd_tmle.cohort.design import FEWEST_STUDIES
from ipd_tmle.config.options import Question
from ipd_tmle.estimation.comparison import Contrast
from ipd_tmle.estimation.population import NotEstimable
from ipd_tmle.estimation.questions import PAIR_CELLS
from ipd_tmle.inference.heterogeneity import Heterogeneity, heterogeneity
from ipd_tmle.inference.pooling import Pooled, pool
from ipd_tmle.inference.table import ESTIMATE_COLUMNS, STATUS_COLUMNS, Row, Tabulator, not_estimable
from ipd_tmle.modification.further.answers import FurtherAnswers
from ipd_tmle.modification.further.pairs import QUANTITIES, PairEffects
from ipd_tmle.modification.further.subgroups import RESISTANCE, RESISTANT
from ipd_tmle.modification.further.within import WithinStudy
from ipd_tmle.modification.modifiers import NOT_VARYING
from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.modification.tables import RISKS, Rows, coefficient_rows, gather, shared_terms, with_risks

AGAINST_POOLED = ("pooled_estimate", "difference", "difference_std_error", "difference_p_value")
COLUMNS = {
    "within_study": ("term", *ESTIMATE_COLUMNS, *AGAINST_POOLED, *STATUS_COLUMNS),
    "subgroup_effects": ("variable", "level", *RISKS, *ESTIMATE_COLUMNS, "warning", *STATUS_COLUMNS),
    "study_effects": ("study", *RISKS, *ESTIMATE_COLUMNS[:8], *STATUS_COLUMNS),
    "heterogeneity": ("studies", *(field.name for field in fields(Heterogeneity)), *STATUS_COLUMNS),
}
DESPITE_RESISTANCE = "The drug seems to work although the isolate is resistant to it, a sign of confounding."
CENTRED_INTERCEPT = "With centred modifiers, this is the average effect in studies with users and non-users."
IN_COMPARING_STUDIES = "All patients in the studies that have both users and non-users."
IN_ONE_STUDY = {
    True: "All patients of this study.",
    False: "This study's patients who could have had the drug or gone without it.",
}
IN_A_NEW_STUDY = "A new study like those that have an estimate of their own."


def further_tables(
    by_drug: Mapping[str, Sequence[FurtherAnswers | NotEstimable]],
    terms: Mapping[str, Sequence[str]],
    tabulator: Tabulator,
) -> dict[str, pd.DataFrame]:
    """For each drug, `by_drug` holds its result in each imputed set and `terms` the modifiers asked for."""
    answers = {
        drug: found
        for drug, sets in by_drug.items()
        if (found := [one for one in sets if isinstance(one, FurtherAnswers)])
    }
    within = _within_rows(answers, terms, tabulator)
    subgroups = {
        drug: [one.subgroups.effects for one in sets if one.subgroups.effects]
        for drug, sets in answers.items()
    }
    family = {drug: [one.difference for one in sets] for drug, sets in subgroups.items() if sets}
    pooled = tabulator.pooled(family, same_patients=True, of_effects=True)

    def rows(drug: str) -> Rows:
        first = by_drug[drug][0]
        obstacle = first if isinstance(first, NotEstimable) else first.within
        for term in (INTERCEPT, *terms[drug]):
            row = (
                not_estimable(obstacle.reason, obstacle.notes)
                if isinstance(obstacle, NotEstimable)
                else within[drug][term]
            )
            yield "within_study", {"term": term} | row
        if isinstance(first, NotEstimable):
            yield "heterogeneity", {"studies": 0} | not_estimable(first.reason, first.notes)
        else:
            yield from _subgroup_rows(first, subgroups[drug], pooled.get(drug), tabulator)
            yield from _study_rows(answers[drug], tabulator)

    return gather({drug: rows(drug) for drug in by_drug}, COLUMNS)


def pair_table(
    pairs: Mapping[Question, Sequence[PairEffects | NotEstimable]], tabulator: Tabulator
) -> pd.DataFrame:
    found = {
        pair: [one.estimates for one in sets if isinstance(one, PairEffects)] for pair, sets in pairs.items()
    }
    pooled = tabulator.pooled({pair: sets for pair, sets in found.items() if sets})
    rows = []
    for pair, (one, *_) in pairs.items():
        for k, quantity in enumerate(QUANTITIES):
            if isinstance(one, NotEstimable):
                row = not_estimable(one.reason, one.notes)
            elif quantity in PAIR_CELLS:
                row = tabulator.row(pooled[pair], k, "mean", one.scope) | {"p_value": np.nan}
            else:
                row = tabulator.row(pooled[pair], k, "difference of differences", one.scope)
            rows.append(
                {"first": pair.drugs[0].name, "second": pair.drugs[1].name, "quantity": quantity} | row
            )
    return pd.DataFrame(rows, columns=["first", "second", "quantity", *ESTIMATE_COLUMNS, *STATUS_COLUMNS])


def _within_rows(
    answers: Mapping[str, Sequence[FurtherAnswers]], asked: Mapping[str, Sequence[str]], tabulator: Tabulator
) -> dict[str, dict[str, Row]]:
    fits = {
        drug: found
        for drug, sets in answers.items()
        if (found := [one.within for one in sets if isinstance(one.within, WithinStudy)])
    }
    scopes = {drug: answers[drug][0].scope for drug in fits}
    if tabulator.as_published:
        scopes = {drug: replace(scope, population=IN_COMPARING_STUDIES) for drug, scope in scopes.items()}
    rows = coefficient_rows(
        {drug: [one.coefficients for one in sets] for drug, sets in fits.items()}, asked, scopes, tabulator
    )
    for drug, sets in fits.items():
        terms, positions = shared_terms([one.coefficients for one in sets])
        gap = pool([one.difference.take([0, *at]) for one, at in zip(sets, positions, strict=True)])
        for k, term in enumerate((INTERCEPT, *terms)):
            row, notes = rows[drug][term], scopes[drug].notes
            if term in sets[0].coefficients.between_studies:
                rows[drug][term] = not_estimable(NOT_VARYING, notes)
            elif row["status"] == "ok":
                row["note"] = " ".join(notes if k else (CENTRED_INTERCEPT, *notes))
                if k or tabulator.as_published:  # the default's average effect is itself within studies
                    values = (
                        row["estimate"] - gap.estimate[k],
                        gap.estimate[k],
                        gap.std_error[k],
                        gap.p_value[k],
                    )
                    row |= dict(zip(AGAINST_POOLED, values, strict=True))
    return rows


def _subgroup_rows(
    first: FurtherAnswers, sets: Sequence[Contrast], pooled: Pooled | None, tabulator: Tabulator
) -> Rows:
    estimated = [level for level, why in first.subgroups.levels.items() if why is None]
    for (variable, level), why in first.subgroups.levels.items():
        if why or pooled is None:
            row = not_estimable(str(why), first.scope.notes)
        else:
            k = estimated.index((variable, level))
            row = with_risks(tabulator.row(pooled, k, "difference", first.scope), sets, tabulator, k)
        # For a continuous outcome either direction counts, as nothing says which is better.
        seems_to_work = row.get("ci_low", 0) > 0 or (not tabulator.is_risk and row.get("ci_high", 0) < 0)
        warning = DESPITE_RESISTANCE if seems_to_work and (variable, level) == (RESISTANCE, RESISTANT) else ""
        yield "subgroup_effects", {"variable": variable, "level": level, "warning": warning} | row


def _study_rows(sets: Sequence[FurtherAnswers], tabulator: Tabulator) -> Rows:
    scope, estimated = sets[0].scope, []
    for study, effect in sets[0].by_study.items():
        if isinstance(effect, NotEstimable):
            row = not_estimable(effect.reason, scope.notes)
        else:
            by_set = [each for one in sets if isinstance(each := one.by_study[study], Contrast)]
            estimated.append(pool([each.difference for each in by_set]))
            own = replace(scope, studies=(study,), population=IN_ONE_STUDY[tabulator.as_published])
            row = with_risks(tabulator.row(estimated[-1], 0, "difference", own), by_set, tabulator)
        yield "study_effects", {"study": study} | row

    if len(estimated) < FEWEST_STUDIES:
        row = not_estimable(
            f"Fewer than {FEWEST_STUDIES} studies have an estimate of their own.", scope.notes
        )
    else:
        spread = heterogeneity(
            np.hstack([one.estimate for one in estimated]), np.hstack([one.std_error for one in estimated])
        )
        row = asdict(spread) | {"status": "ok", "note": " ".join(scope.notes), "population": IN_A_NEW_STUDY}
        row |= {
            name: tabulator.clipped(row[name], "difference") for name in ("prediction_low", "prediction_high")
        }
    yield "heterogeneity", {"studies": len(estimated)} | row
