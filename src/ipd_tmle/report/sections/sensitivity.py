"""Whether the findings survive other defensible analyses."""

from collections import defaultdict
from functools import partial
from typing import Any

from ipd_tmle.describe.power import AVERAGE
from ipd_tmle.report.blocks import Block, Bullets, Heading, Number, Picture, Section, Table, Text
from ipd_tmle.report.figures.sensitivity import is_lost, other_scales
from ipd_tmle.report.figures.sensitivity import sensitivity as figure
from ipd_tmle.report.numbers import counted, listed
from ipd_tmle.report.sections import cells
from ipd_tmle.report.view import View

MOST_PANELS = 12


def fragile_findings(view: View) -> dict[tuple[str, str], str]:
    """For each finding that does not hold in every analysis, how and where it fails."""
    lost: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in filter(is_lost, view.rows("sensitivity", finding=True)):
        verdict = row.verdict.replace("sign reversed", "reversed in sign")
        lost[row.drug, row.term][verdict].append(f"“{row.description}”")
    return {
        finding: ", and ".join(f"{verdict} under {listed(analyses)}" for verdict, analyses in how.items())
        for finding, how in lost.items()
    }


def sensitivity(view: View) -> Section:
    blocks: list[Block] = []
    if view.of_interest and view.has("sensitivity"):
        blocks = [*_verdict(view), _plot(view), *_table(view).in_parts(9), *_e_values(view)]
    elif view.of_interest:
        blocks = [Text("These analyses have not been run. Run the sensitivity target to add them here.")]
    return Section("sensitivity", "Sensitivity", blocks)


def _verdict(view: View) -> list[Block]:
    findings, fragile = sum(row.significant for row in view.of_interest), fragile_findings(view)
    text = (
        "The analysis was repeated with one choice changed at a time. A finding is a modifier that survives "
        "adjustment, or an average effect whose interval leaves out zero. "
    )
    if not findings:
        return [Text(f"{text}The main analysis has none, so there is none to overturn.")]
    text += f"Of {counted(findings, 'finding')}, {findings - len(fragile)} held in every analysis."
    if not fragile:
        return [Text(text)]
    text += " With fewer patients a finding can lose significance though its estimate hardly moves."
    items = [Text(f"It is {how}.", f"{view.names.finding(*key)}.") for key, how in fragile.items()]
    return [Text(f"{text} These did not hold:"), Bullets(items)]


def _plot(view: View) -> Picture:
    findings = [row for row in view.of_interest if row.significant]
    chosen = [(row.drug, row.term) for row in findings or view.of_interest]
    caption = "The findings." if findings else "The average effects."
    if len(chosen) > MOST_PANELS:
        caption += f" The first {MOST_PANELS} of {len(chosen)} are drawn; the table has all."
    whom = view.for_whom("average_effects").replace("For whom", "For whom, main analysis", 1)
    picture = partial(figure, view, chosen[:MOST_PANELS])
    return Picture("sensitivity", picture, f"{caption} Each has its own scale.", whom)


def _table(view: View) -> Table:
    own = other_scales(view)
    variants = {row.variant: row.description for row in view.rows("sensitivity")}
    variants |= {name: f"{variants[name]} ({scale.unit})" for name, scale in own.items()}
    found = {(row.variant, row.drug, row.term): row for row in view.rows("sensitivity")}

    def cell(row: Any) -> Number:
        scale = own.get(row.variant, view.scale)
        return Number("✗ " * is_lost(row) + (scale.effect(row.estimate) or "n.e."), row.estimate)

    rows = [
        [
            view.names.finding(row.drug, row.term),
            *(cell(found[name, row.drug, row.term]) for name in variants),
        ]
        for row in view.of_interest
    ]
    note = (
        "In bold: a finding. ✗: it does not survive. n.e.: not estimable. sensitivity.csv has every term, "
        "with its interval and the population for whom it holds."
    )
    marked = [row.significant for row in view.of_interest]
    return Table(f"Estimates, in {view.scale.unit}", ["", *variants.values()], rows, note, marked=marked)


def _e_values(view: View) -> list[Block]:
    rows = [
        [
            view.names.label(row.drug),
            cells.estimate(view, row),
            *(cells.count(e, 2) for e in (row.e_value, row.e_value_ci)),
        ]
        for row in view.rows("sensitivity", variant="main", term=AVERAGE, status="ok")
    ]
    text = (
        "To explain an average effect away, something unrecorded would have to be tied to both the drug "
        "and the outcome by a risk ratio of at least the E-value. Near 1, very little would do."
    )
    text += " For a measured outcome it is an approximation." * view.continuous
    columns = ["Drug", "Average effect (95% CI)", "E-value", "E-value of the interval's nearer end"]
    table = Table("E-values", columns, rows, view.for_whom("average_effects"))
    return [Heading("How much confounding would it take?"), Text(text), table]
