"""Four questions that a guideline panel asks next."""

from functools import partial

from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.report.blocks import Block, Bullets, Fold, Heading, Number, Picture, Section, Table, Text
from ipd_tmle.report.figures import effects
from ipd_tmle.report.numbers import listed
from ipd_tmle.report.sections import cells
from ipd_tmle.report.view import View

MOST_COMPARED = 20
FEWEST_COMPARED = 8


def further(view: View) -> Section:
    blocks = [*_within_study(view), *_subgroups(view), *_studies(view), *_pairs(view)]
    return Section("further", "Further questions", blocks)


def _within_study(view: View) -> list[Block]:
    within = view.by_term("within_study")
    pairs = [
        (row, within[row.drug, row.term])
        for row in view.rows("effect_modification", status="ok")
        if row.term != INTERCEPT and (row.drug, row.term) in within
    ]
    if view.within_studies or not pairs:  # the default's modifiers are already judged within studies
        return []
    found = [pooled.significant or inside.significant for pooled, inside in pairs]
    ranked = sorted(
        pairs, key=lambda pair: (not (pair[0].significant or pair[1].significant), pair[0].p_value)
    )
    shown = ranked[: min(max(sum(found), FEWEST_COMPARED), MOST_COMPARED)]
    rows = [
        [
            view.names.label(pooled.drug),
            view.names.term(pooled.term).label,
            cells.estimate(view, pooled),
            cells.estimate(view, inside),
            cells.p(inside.p_adjusted),
            cells.p(inside.difference_p_value),
        ]
        for pooled, inside in pairs
    ]
    table = Table(
        f"Change in each drug's effect, in {view.scale.unit}",
        [
            "Drug",
            "Modifier",
            "Pooled (95% CI)",
            "Within studies (95% CI)",
            "Adjusted p, within",
            "p, difference",
        ],
        rows,
        "In bold: survives adjustment in either analysis. The p-values of the differences are not adjusted.",
        searchable=True,
        marked=found,
        marked_as="Only those that survive adjustment",
    )
    return [
        Heading("Is it the patient or the study?"),
        Text(
            "A modifier may only mark the studies in which a drug did well. The within-study estimate "
            "compares patients of the same study, in studies with both users and non-users. If the two "
            "estimates disagree, the within-study one is the better guide to an individual patient."
        ),
        Picture(
            "within-study",
            partial(effects.within_study, view, shown),
            "Modifiers that survive adjustment in either analysis (★) come first; any others are those with "
            "the smallest pooled p-values, and are no findings.",
            view.for_whom("within_study").replace("For whom", "For whom, within studies", 1),
        ),
        Fold("All within-study estimates", [table]),
    ]


def _subgroups(view: View) -> list[Block]:
    drugs = [drug for drug in view.estimated_drugs if view.rows("subgroup_effects", drug=drug, status="ok")]
    if not drugs:
        return []
    return [
        Heading("How large is the effect in my patients?"),
        Text(
            "These are the drug's effects in each part of its population, with whatever else differs there. "
            "None is adjusted for multiple testing, and a clear effect in one group but not in another does "
            "not show that the groups differ. A drug should do little against an isolate that is resistant "
            "to it: an effect there is a sign of confounding, and is flagged."
        ),
        *(_subgroups_of(view, drug) for drug in drugs),
    ]


def _subgroups_of(view: View, drug: str) -> Fold:
    chosen = view.rows("subgroup_effects", drug=drug)
    rows = [
        [
            effects.subgroup_label(view, row) + " ⚠" * bool(cells.words(row.warning)),
            cells.level(view, row.risk_treated),
            cells.level(view, row.risk_untreated),
            cells.estimate(view, row),
        ]
        for row in chosen
    ]
    flagged = "".join(f"⚠ {row.warning}" for row in chosen if cells.words(row.warning))
    label, columns = view.names.label(drug), ["Subgroup", "With it", "Without it", "Difference (95% CI)"]
    caption = "The table adds both outcomes, and the subgroups by co-medication."
    name, whom = f"subgroups-{view.names.file_stem(drug)}", view.for_whom("subgroup_effects", drug=drug)
    return Fold(
        label + ": ⚠ seems to work despite resistance" * bool(flagged),
        [
            Picture(name, partial(effects.subgroups, view, drug), caption, whom),
            Table(f"{label} by subgroup, in {view.scale.unit}", columns, rows, f"{whom} {flagged}"),
        ],
    )


def _studies(view: View) -> list[Block]:
    drugs = [drug for drug in view.estimated_drugs if view.rows("study_effects", drug=drug, status="ok")]
    if not drugs and not view.rows("heterogeneity", status="ok"):
        return []
    rows = [
        [
            view.names.label(row.drug),
            cells.count(row.studies),
            cells.effect(view, row.estimate),
            cells.level(view, row.between_study_sd),
            Number(view.scale.interval(row.prediction_low, row.prediction_high), row.prediction_low),
        ]
        for row in view.rows("heterogeneity", status="ok")
    ]
    columns = ["Drug", "Studies", "Typical study", "Spread (SD)", "Range for a new setting"]
    blocks: list[Block] = [
        Heading("Do studies agree?"),
        Text(
            "Each study with enough users and non-users has an estimate of its own. The range for a new "
            "setting (a 95% prediction interval) says where the drug's true effect may lie in a place like "
            "these. If it spans zero, the effect could go either way there, whatever the average."
        ),
    ]
    if rows:
        note = "The typical study is a random-effects mean. In the average effect, large studies count more."
        blocks.append(Table(f"Effects across studies, in {view.scale.unit}", columns, rows, note))
    lacking = [row.drug for row in view.rows("heterogeneity", status="not_estimable")]
    if labels := [view.names.label(drug) for drug in lacking if drug in view.estimated_drugs]:
        blocks.append(Text(f"Too few studies have an estimate to give a range for {listed(labels)}."))
    caption = (
        "Not drawn: studies with too few patients, and those withheld so as not to give away a small count. "
        "Any range for a new setting includes the withheld; study_effects.csv lists all."
    )
    for drug in drugs:
        whom = view.for_whom("study_effects", drug=drug).replace("For whom", "For whom, in each study", 1)
        picture = Picture(
            f"studies-{view.names.file_stem(drug)}", partial(effects.studies, view, drug), caption, whom
        )
        blocks.append(Fold(view.names.label(drug), [picture]))
    return blocks


def _pairs(view: View) -> list[Block]:
    items = []
    for row in view.rows("pair_effects", quantity="interaction"):
        text = f"Not estimable. {cells.note(row)}"
        if row.status == "ok":
            verdict = "There is no clear interaction"
            if row.ci_low > 0 or row.ci_high < 0:
                verdict = f"The joint effect is {'above' if row.estimate > 0 else 'below'} the sum of the two"
            text = f"{verdict}: {view.scale.estimate(row)} {view.scale.unit}. {cells.note(row)}"
        items.append(Text(text, f"{view.names.label(row.first)} and {view.names.label(row.second)}."))
    if not items:
        return []
    blocks: list[Block] = [
        Heading("Do two drugs help each other?"),
        Text(
            "The interaction is the effect of both drugs together, less the effect of each alone. It is zero "
            f"if their effects simply add. Its 95% interval is in brackets. {view.for_whom('pair_effects')}"
        ),
        Bullets(items),
    ]
    if view.rows("pair_effects", status="ok"):
        caption = "The outcome of the same patients under each combination, with their other drugs unchanged."
        blocks.append(Picture("pairs", partial(effects.pairs, view), caption, view.for_whom("pair_effects")))
    return blocks
