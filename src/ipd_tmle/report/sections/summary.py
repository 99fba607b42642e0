"""The top of the page: what limits every result, then the answer in a few lines."""

from typing import Any

from ipd_tmle.describe.concerns import confounded_by_study
from ipd_tmle.describe.power import AVERAGE, modifier_family, typical_detectable
from ipd_tmle.modification.support import INTERCEPT
from ipd_tmle.report.blocks import Bullets, Notice, Text
from ipd_tmle.report.numbers import counted, listed, plain
from ipd_tmle.report.sections import cells
from ipd_tmle.report.sections.calibration import is_miscalibrated
from ipd_tmle.report.sections.regimens import best_regimens
from ipd_tmle.report.sections.sensitivity import fragile_findings
from ipd_tmle.report.view import View, is_tested


def notices(view: View) -> list[Notice]:
    blocks = []
    if view.settings.synthetic:
        text = "No patient here is real, and the results say nothing about real drugs."
        blocks.append(Notice("This report is made from synthetic data", text))
    if view.few_studies:
        text = (
            f"The data comes from {counted(len(view.studies), 'study', 'studies')} "
            f"({listed(view.studies)}). That is too few to learn how effects vary between settings, so the "
            "intervals allow for chance among patients only, and say nothing about other places."
        )
        blocks.append(Notice("The results describe these studies only", text))
    elif (variance := view.settings.variance_rule()) in ("sandwich", "unclustered"):
        cause = {
            "sandwich": "They use the published sandwich variance, which is too small when studies are few "
            "or unequal in size.",
            "unclustered": "They treat patients from one study as independent.",
        }[variance]
        remedy = "For conclusions, use method: calibrated and leave variance unset."
        blocks.append(
            Notice("The intervals may be too narrow", f"{cause} Many of the findings may be false.", remedy)
        )
    return blocks


def in_brief(view: View) -> Bullets:
    items = [_population(view), _averages(view)] if view.rows("average_effects", status="ok") else []
    items += [_modifiers(view)] if view.estimated_drugs else []
    items += [Text(text, "Regimens.") for text in [best_regimens(view)] if text]
    items += _not_estimable(view)
    if view.estimated_drugs:
        items.append(_trust(view))
    return Bullets(items)


def _population(view: View) -> Text:
    how = "Patients are compared only with others of their own study."
    if not view.within_studies and not view.few_studies:
        how = "As in the papers, patients of different studies are compared, which can mislead."
    return Text(
        f"{view.for_whom('average_effects').removeprefix('For whom: ')} {how}", "The drugs' effects hold for"
    )


def _averages(view: View) -> Text:
    rows = sorted((row for row in view.of_interest if row.term == AVERAGE), key=lambda r: -abs(r.estimate))
    raised, lowered = (
        [row for row in rows if row.significant and (row.estimate > 0) == up] for up in (True, False)
    )

    def moved(chosen: list[Any], verb: str) -> str:
        drugs = [
            f"{view.names.label(row.drug)} ({view.scale.effect(row.estimate)}; "
            f"{view.scale.interval(row.ci_low, row.ci_high)})"
            for row in chosen
        ]
        return f"{verb} with {listed(drugs, 6)}"

    parts = [moved(chosen, verb) for chosen, verb in ((raised, "higher"), (lowered, "lower")) if chosen]
    if not parts:
        text = (
            f"No drug had a clear effect on {view.outcome_in_words}: every 95% interval includes no effect. "
            "That does not show that there is none."
        )
        return Text(text + _cautions(view, []), "On average.")
    text = (
        f"After adjustment, {view.outcome_in_words} was {', and '.join(parts)}. The figures are "
        f"{view.scale.unit}, with 95% intervals."
    )
    if unclear := len(rows) - len(raised) - len(lowered):
        text += f" For {counted(unclear, 'other drug')}, the interval includes no effect."
    if len(rows) >= 5:
        text += f" Among {len(rows)} drugs, one can look effective or harmful by chance."
    return Text(text + _cautions(view, [row.drug for row in raised + lowered]), "On average.")


def caveats(view: View) -> dict[str, str]:
    """What must be read beside a drug's average effect, for the drugs that have any."""
    said = {row.drug: cells.note(row) for row in view.rows("average_effects", status="ok")}
    for drug, within in confounded_by_study(view.tables).items():
        said[drug] = (
            f"Among patients of the same study the effect is {view.scale.estimate(within)}, which is "
            f"clearly different: the average may reflect which studies used the drug. {said.get(drug, '')}"
        )
    return {drug: text.strip() for drug, text in said.items() if text}


def _cautions(view: View, quoted: list[str]) -> str:
    confounded, noted = confounded_by_study(view.tables), caveats(view)
    text = ""
    if confounded:
        drugs = listed([view.names.label(drug) for drug in confounded])
        text = f" For {drugs}, patients of the same study give a different answer."
    if others := [view.names.label(drug) for drug in quoted if drug in noted and drug not in confounded]:
        text += f" Read the note (†) below on {listed(others)}."
    return text


def _modifiers(view: View) -> Text:
    tested, found = len(modifier_family(view.tables["effect_modification"])), view.discoveries
    typical = typical_detectable(view.tables["detectable_effects"])
    if typical is None:
        return Text("No modifier of any drug's effect could be tested.", "Modifiers.")
    if not found:
        text = (
            f"Nothing was found: of {counted(tested, 'possible modifier')}, none survived adjustment for "
            f"multiple testing. A change in effect of less than about {view.scale.level(typical[1])} "
            f"{view.scale.unit} could well have been missed."
        )
        return Text(text, "Modifiers.")
    claims = [claim(view, row) for row in found[:5]] + ["The rest are listed below."] * (len(found) > 5)
    survived = f"Of {counted(tested, 'possible modifier')}, {plain(len(found))} survived adjustment for"
    return Text(f"{survived} multiple testing. {' '.join(claims)}", "Modifiers.")


def claim(view: View, row: Any) -> str:
    """Whether more of a measured outcome is better is not known, so no such claim is made of one."""
    drug, where = view.names.label(row.drug), view.names.term(row.term).where
    if view.continuous:
        shift = "upwards" if row.estimate > 0 else "downwards"
        return f"The effect of {drug} on {view.outcome_in_words} appears to shift {shift} {where}."
    return f"{drug} appears to work {'better' if row.estimate > 0 else 'less well'} {where}."


def _not_estimable(view: View) -> list[Text]:
    drugs = [view.names.label(row.drug) for row in view.rows("average_effects", status="not_estimable")]
    if not view.estimated_drugs:
        return [Text("The data cannot support an estimate for any drug.", "Nothing could be estimated.")]
    parts = [f"the effect of {listed(drugs)}"] if drugs else []
    if terms := unsupported_terms(view):
        parts.append(counted(len(terms), f"{'further ' * bool(drugs)}modifier"))
    text = f"The data cannot settle {', or '.join(parts)}. The reasons are given below."
    return [Text(text, "Left open.")] if parts else []


def unsupported_terms(view: View) -> list[Any]:
    """The modifiers that have no estimate, or one that only compares whole studies."""
    rows = (row for row in view.rows("effect_modification") if row.term != INTERCEPT and not is_tested(row))
    return [row for row in rows if row.drug in view.estimated_drugs]


def _trust(view: View) -> Text:
    text = (
        "Unless drugs were given at random, a difference between patients that was not recorded could "
        "explain any of this."
    )
    if kinds := len({concern.check for concern in view.concerns}):
        text += f" The checks under “Can it be believed?” raised {counted(kinds, 'warning')}."
    if fragile := fragile_findings(view):
        text += f" {counted(len(fragile), 'finding')} did not hold in every sensitivity analysis."
    if is_miscalibrated(view):
        text += " On redrawn outcomes the intervals were too narrow."
    return Text(text, "How far to trust it.")
