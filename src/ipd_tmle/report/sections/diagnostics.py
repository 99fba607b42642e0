"""Can it be believed?"""

from functools import partial

import pandas as pd

from ipd_tmle.describe.concerns import largest_imbalance
from ipd_tmle.report.blocks import Block, Fold, Heading, Number, Picture, Section, Table, Text
from ipd_tmle.report.figures import diagnostics as figures
from ipd_tmle.report.numbers import measure
from ipd_tmle.report.sections import cells
from ipd_tmle.report.sections.calibration import calibration
from ipd_tmle.report.sections.warnings import warnings
from ipd_tmle.report.view import View

ARMS = {"treated": "Users", "untreated": "Non-users", "all": "All patients"}


def diagnostics(view: View) -> Section:
    blocks: list[Block] = [*warnings(view)]
    if view.estimated_drugs:
        blocks = blocks or [
            Text("No check raised a warning. None of them can detect unrecorded confounding.")
        ]
    blocks += [*_weights(view), *_influence(view), *_imputation(view), *_fallbacks(view), *calibration(view)]
    return Section("diagnostics", "Can it be believed?", blocks)


def _weights(view: View) -> list[Block]:
    if not view.has("propensity_summary"):
        return []
    worst = {drug: abs(row.after) for drug, row in largest_imbalance(view.tables).items()}
    rows = [
        [
            view.names.label(row.drug),
            *(cells.or_withheld(cells.share(value)) for value in (row.share_treated, row.mean)),
            cells.or_withheld(cells.share(row.share_truncated, 1)),
            *(cells.count(size) for size in (row.effective_treated, row.effective_untreated)),
            cells.count(worst.get(row.drug), 2),
        ]
        for row in view.rows("propensity_summary")
    ]
    columns = ["Drug", "Took it", "Mean score", "Bounded", "Effective users", "Effective non-users"]
    note = (
        "The mean score should be near the share who took the drug. Bounded: a bound changed the weight. "
        "Effective: the number of equally weighted patients that would be as informative. Imbalance: the "
        "largest standardised difference after weighting; under 0.1 is good."
    )
    return [
        Heading("Are users and non-users comparable?"),
        Text(
            "The propensity score is a patient's chance of taking the drug, given their study and what was "
            "recorded of them. Patients are weighted by it so that users and non-users look alike. Near 0 or "
            "1 there is almost no one to compare with."
            + " All of this is among the studies that had both users and non-users."
            * view.within_studies
        ),
        Picture(
            "propensity-scores", partial(figures.propensity_scores, view), "Averaged over the imputed sets."
        ),
        Table("Weights", [*columns, "Imbalance"], rows, note),
        *(_of_drug(view, row.drug) for row in view.rows("propensity_summary")),
    ]


def _of_drug(view: View, drug: str) -> Fold:
    caption = (
        "Left: the two histograms should cover the same range. Right: the variables that differ most between "
        "users and non-users; the band marks a difference under 0.1. Small counts are not drawn."
    )
    rows = [
        [ARMS[row.arm], row.learner, cells.count(row.weight, 2), cells.count(row.cv_risk, 4)]
        for row in view.rows("learner_weights", drug=drug)
    ]
    columns = ["Outcome model for", "Learner", "Weight", "Cross-validated risk"]
    label = view.names.label(drug)
    return Fold(
        label,
        [
            Picture(
                f"weighting-{view.names.file_stem(drug)}", partial(figures.weighting, view, drug), caption
            ),
            Table(f"{label}: the learners", columns, rows, "Lower risk is better prediction."),
        ],
    )


def _influence(view: View) -> list[Block]:
    if not view.has("leave_one_out") or not view.of_interest or len(view.studies) < 2:
        return []
    caption = (
        "Average effects and the modifiers found. At the right is the study whose removal moves the estimate "
        "most, and the move. The outcome and propensity models are not refitted."
    )
    draw, whom = partial(figures.leave_one_out, view), view.for_whom("average_effects")
    return [Heading("Does one study decide it?"), Picture("leave-one-out", draw, caption, whom)]


def _imputation(view: View) -> list[Block]:
    compared = [row for row in view.rows("imputation_comparison") if pd.notna(row.observed + row.imputed)]
    blocks: list[Block] = []
    if view.has("imputation_trace") and view.tables["imputation_trace"]["mean"].notna().any():
        caption = (
            "The lines should mingle, with no common drift. A category is traced by its levels' positions."
        )
        blocks.append(Picture("imputation-traces", partial(figures.imputation_traces, view), caption))
    if shares := [row for row in compared if row.level]:
        caption = (
            "A gap is no fault in itself: patients with no record may really differ. Ask if it is plausible."
        )
        blocks.append(Picture("imputed-values", partial(figures.imputed_shares, view, shares), caption))
    means = [
        [
            view.names.label(row.variable),
            *(Number(measure(mean), mean) for mean in (row.observed, row.imputed)),
        ]
        for row in compared
        if not row.level
    ]
    if means:
        blocks.append(Table("Means of measurements", ["Covariate", "Observed", "Imputed"], means))
    return [Heading("Are the imputed values plausible?"), *blocks] if blocks else []


def _fallbacks(view: View) -> list[Block]:
    rows = [
        [view.names.label(row.drug), row.stage, row.message, cells.count(row.sets)]
        for row in view.rows("fallbacks")
    ]
    if not rows:
        return []
    text = (
        "Where a model could not be fitted as planned, a simpler one took its place. Read those drugs with "
        "care."
    )
    table = Table("Fallbacks", ["Drug", "Model", "What happened", "Imputed sets"], rows)
    return [
        Heading("Did every model fit?"),
        Text(text),
        Fold("The fallbacks taken", [table], len(rows) <= 10),
    ]
