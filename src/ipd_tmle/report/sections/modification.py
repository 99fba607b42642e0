"""Every drug against every modifier: a heat map, forest plots and a table."""

from functools import partial

from ipd_tmle.describe.power import modifier_family
from ipd_tmle.report.blocks import Block, Fold, Heading, Picture, Section, Table, Text
from ipd_tmle.report.figures import effects
from ipd_tmle.report.figures.heat_map import heat_map
from ipd_tmle.report.numbers import counted
from ipd_tmle.report.sections import cells
from ipd_tmle.report.view import View, is_tested


def modification(view: View) -> Section:
    blocks: list[Block] = []
    if len(modifier_family(view.tables["effect_modification"])):
        caption = (
            "Drugs are across and modifiers down. Read only the boxed cells as findings: among so many, some "
            "of the others are dark by chance."
        )
        blocks = [
            Text(_explanation(view)),
            Picture("heat-map", partial(heat_map, view), caption, view.for_whom("effect_modification")),
            Heading("Each drug"),
            *(_forest(view, drug) for drug in view.estimated_drugs),
            Heading("Every modifier tested"),
            _table(view),
        ]
    return Section("modification", "Effect modification", blocks)


def _explanation(view: View) -> str:
    text = (
        "A modifier is a characteristic, or another drug, with which a drug's effect changes. Each number is "
        f"that change, in {view.scale.unit}, with the other modifiers held fixed."
    )
    if view.within_studies:
        text += (
            " It compares patients of the same study. A modifier that varies only between studies cannot be "
            "told from the studies' other differences, so it is not tested and is never a finding."
        )
    if view.continuous:
        return text
    return (
        f"{text} A positive number means more benefit, or less harm. On this absolute scale, a "
        "characteristic that only changes the chance of success can modify an effect: there is less to "
        "gain where nearly everyone does well."
    )


def _forest(view: View, drug: str) -> Fold:
    found = sum(row.drug == drug for row in view.discoveries)
    caption = (
        "The last row is no modifier: it is the drug's effect in a patient who has every modifier at its "
        "reference level or its mean, and who may be unlike any real one. An arrow ends an interval that "
        "runs off the scale."
    )
    name, whom = f"modifiers-{view.names.file_stem(drug)}", view.for_whom("effect_modification", drug=drug)
    picture = Picture(name, partial(effects.modifiers, view, drug), caption, whom)
    title = view.names.label(drug) + (f": {counted(found, 'modifier')} found" if found else "")
    return Fold(title, [picture], opened=bool(found) or len(view.estimated_drugs) <= 2)


def _table(view: View) -> Table:
    detectable = view.by_term("detectable_effects")
    chosen = [row for row in view.rows("effect_modification") if is_tested(row)]
    rows = [
        [
            view.names.label(row.drug),
            view.names.term(row.term).label,
            cells.estimate(view, row),
            *[cells.effect(view, view.truth.get((row.drug, row.term)))] * bool(view.truth),
            cells.p(row.p_value),
            cells.p(row.p_adjusted),
            cells.count(row.df, 1),
            cells.level(view, detectable[row.drug, row.term].detectable),
        ]
        for row in chosen
    ]
    columns = ["Drug", "Modifier", "Change (95% CI)", *["True value in all patients"] * bool(view.truth)]
    return Table(
        f"Change in each drug's effect, in {view.scale.unit}",
        [*columns, "p", "Adjusted p", "Degrees of freedom", "Could be missed"],
        rows,
        f"{view.for_whom('effect_modification')} "
        "In bold: survives adjustment. The intervals themselves are not adjusted. Could be missed: a true "
        "change smaller than this had less than an 80% chance of being found on its own.",
        searchable=True,
        marked=[row.significant for row in chosen],
        marked_as="Only those that survive adjustment",
    )
