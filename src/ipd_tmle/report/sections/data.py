"""Who the patients were, what they took and what was not recorded."""

from collections import defaultdict
from functools import partial
from typing import Any

import pandas as pd

from ipd_tmle.describe.tables import MEASURED, MISSING
from ipd_tmle.intake.findings import NO_OUTCOME
from ipd_tmle.report.blocks import Block, Fold, Heading, Number, Picture, Section, Table, Text
from ipd_tmle.report.figures.flow import flow_diagram
from ipd_tmle.report.numbers import WITHHELD, counted, listed, percent, plain
from ipd_tmle.report.sections import cells
from ipd_tmle.report.view import View, records

EXACT = "The analyst has the exact tables, in private/tables."
MOST_FINDINGS = 200
NONE = "\N{EN DASH}"


def data(view: View) -> Section:
    blocks = [*_flow(view), *_patients(view), *_drugs(view), *_missing(view), *_integrity(view)]
    rounded = [] if view.rounding.is_off else [Text(f"{view.rounding.in_words} {EXACT}")]
    return Section("data", "The data", [*rounded, *blocks])


def _flow(view: View) -> list[Block]:
    if not view.has("flow"):
        return []
    caption = "Each patient is counted at the first step that excludes them."
    blocks: list[Block] = [Picture("patient-flow", partial(flow_diagram, view), caption)]
    if excluded := view.rows("exclusions"):
        rows = [
            [cells.words(r.study) or "Each other study", r.step, cells.count(r.patients)] for r in excluded
        ]
        table = Table("Patients excluded", ["Study", "Reason", "Patients"], rows)
        blocks.append(Fold("Exclusions by study", [table]))
    return blocks


def _label(view: View, row: Any) -> str:
    name = view.names.label(row.variable)
    if row.role == "outcome":
        name = view.settings.outcome.column if view.continuous else "Outcome"
    if row.level == "yes" and view.names.is_yes_no(row.variable):
        return name
    return f"{name}: " + {MEASURED: "mean (SD)", MISSING: "not recorded"}.get(row.level, row.level)


def _value(row: Any) -> Number:
    if row.level == MEASURED and pd.notna(row.mean):
        return cells.mean_and_sd(row)
    if row.at_level == 0 and (row.level == MEASURED or pd.isna(row.percent)) and row.level != MISSING:
        return Number(NONE)
    return Number(WITHHELD) if row.level == MEASURED else cells.count_and_percent(row.at_level, row.percent)


def _described(view: View, table: str) -> list[Any]:
    """Rows worth printing: not the "no" of a yes/no variable, which its "yes" implies."""
    return [
        row
        for row in records(view.tables[table].rename(columns={"count": "at_level"}))
        if (row.role, row.level) != ("outcome", "failure")
        and not (row.level == "no" and view.names.is_yes_no(row.variable))
    ]


def _note(view: View) -> str:
    return "A level's percentage is of the patients with a record."


def _patients(view: View) -> list[Block]:
    overall, resistance = [], defaultdict(list)
    for row in _described(view, "characteristics"):
        if row.role == "resistance":
            resistance[view.names.label(row.variable)].append(_value(row))
        else:
            overall.append([_label(view, row), _value(row)])
    everyone = f"The cohort: {view.patients()}"
    tables = [Table(everyone, ["Characteristic", "Patients (%)"], overall, _note(view))]
    if resistance:
        rows = [[drug, *found, Number("0")][:4] for drug, found in resistance.items()]
        note = "Susceptible and resistant are percentages of those tested; untested is of all patients."
        tables.append(Table("Susceptibility", ["Drug", "Susceptible", "Resistant", "Untested"], rows, note))
    return [
        Heading("The patients"),
        *tables,
        Fold("Characteristics by study", [*_by_group(view, "study"), *_study_covariates(view)]),
        Fold("Characteristics of each drug's users", _by_group(view, "drug")),
    ]


def _by_group(view: View, group: str) -> list[Table]:
    """Blanks, and a study's own covariates, have tables of their own."""
    by_name: dict[str, list[str]] = {}
    labels: dict[tuple[str, str, str], str] = {}
    for row in _described(view, f"characteristics_by_{group}"):
        if row.level == MISSING or (row.role, row.level) == ("resistance", "susceptible"):
            continue
        if (group, row.role) != ("study", "study_covariate"):
            name = getattr(row, group)
            label = view.names.label(name) if group == "drug" else name
            by_name.setdefault(name, [label, cells.count(row.patients)]).append(_value(row))
            labels[row.role, row.variable, row.level] = _label(view, row)
    columns, note = (
        [group.title(), "Patients", *labels.values()],
        _note(view) + " A dash: no record." * view.rounding.is_off,
    )
    return Table(f"Patients by {group}", columns, [*by_name.values()], note).in_parts(5)


def _study_covariates(view: View) -> list[Table]:
    names = list(view.settings.study_covariates)
    values = {study: dict.fromkeys(names, WITHHELD) for study in view.studies}
    for row in _described(view, "characteristics_by_study"):
        if row.role == "study_covariate" and not isinstance(row.patients, str):
            if row.level == "yes" and row.at_level != row.patients:
                values[row.study][row.variable] = "no"
            elif row.at_level == row.patients:
                shown = {MEASURED: f"{row.mean:g}", MISSING: NONE}
                values[row.study][row.variable] = shown.get(row.level, row.level)
    rows = [[study, *found.values()] for study, found in values.items()]
    table = Table("The studies", ["Study", *map(view.names.label, names)], rows)
    return table.in_parts(5) if names else []


def _drugs(view: View) -> list[Block]:
    drugs, names = [row.drug for row in view.rows("drug_use")], view.names
    use = [
        [
            names.label(row.drug) + f" ({row.drug})" * (names.label(row.drug).lower() != row.drug.lower()),
            cells.count_and_percent(row.users, row.percent),
            cells.or_withheld(cells.count(row.studies)),
        ]
        for row in view.rows("drug_use")
    ]
    by_study: dict[str, list[str]] = defaultdict(list)
    for row in view.rows("availability"):
        absent = pd.notna(row.available) and not row.available
        text = NONE if absent else percent(row.percent / 100) or plain(row.users)
        by_study[row.study].append(Number(text, row.percent, row.percent / 100))
    by_drug: dict[str, list[str]] = defaultdict(list)
    for row in view.rows("co_prescription"):
        by_drug[row.first].append(Number(plain(row.patients), row.patients, row.percent_of_first / 100))
    availability = Table(
        "Share of each study's patients who took each drug",
        ["Study", *drugs],
        [[study, *row] for study, row in by_study.items()],
        "A dash: nobody in the study took the drug, so it counts as unavailable. A number with no % is "
        "a count of patients.",
    )
    together = Table(
        "Patients who took both drugs",
        ["Drug", *drugs],
        [[drug, *row] for drug, row in by_drug.items()],
        "The diagonal counts each drug's users. A darker cell is a larger share of the row's users. ",
    )
    width = max(4, min(15, 75 // max(map(len, drugs))))
    return [
        Heading("The drugs"),
        Table("Use of each drug", ["Drug", "Users (%)", "Studies that had it"], use),
        Fold("Availability by study", availability.in_parts(width)),
        Fold("Co-prescription", together.in_parts(width), opened=True),
    ]


def _missing(view: View) -> list[Block]:
    blocks: list[Block] = []
    by_study: dict[str, list[str]] = defaultdict(list)
    blanks = [row for row in _described(view, "characteristics_by_study") if row.level == MISSING]
    labels = {row.variable: view.names.label(row.variable) for row in blanks if row.role != "resistance"}
    for row in blanks:
        if row.role != "resistance":
            cell = _value(row)
            by_study[row.study].append(Number(cell, cell.order, row.percent / 100))
    if labels:
        rows = [[study, *row] for study, row in by_study.items()]
        table = Table("Patients with no record", ["Study", *labels.values()], rows)
        blocks.append(Fold("Missing covariates by study", table.in_parts(6)))
    lost = any(row.patients_excluded != 0 for row in view.rows("flow", step=NO_OUTCOME))
    for kind, heading in (("study", "Study"), ("drug", "Drug")):
        if lost and (chosen := view.rows("missing_outcomes", kind=kind)):
            rows = [
                [
                    view.names.label(row.name) if kind == "drug" else row.name,
                    *map(cells.count, (row.patients, row.missing)),
                ]
                for row in chosen
            ]
            columns = [heading, "Eligible patients", "No outcome"]
            table = Table("Patients with no outcome", columns, rows)
            blocks.append(Fold(f"Missing outcomes by {kind}", [table]))
    text = (
        "Missing covariates are imputed. Patients with no outcome are left out, which biases an estimate if "
        "their outcomes differ by treatment."
    )
    return [
        Heading("What is missing"),
        Text(text if blocks else "No covariate or outcome is missing."),
        *blocks,
    ]


def _integrity(view: View) -> list[Block]:
    if "integrity" not in view.tables:
        return []
    found = [row for row in view.rows("integrity") if pd.notna(row.message)]
    withheld = [row.kind.replace("_", " ") for row in view.rows("integrity") if pd.isna(row.message)]
    blocks: list[Block] = [Heading("Integrity of the data")]
    if withheld:
        text = f"Findings about very few patients of one study cannot be shared ({listed(withheld)})."
        blocks.append(Text(f"{text} The check command prints them."))
    if not found:
        return [*blocks, Text(f"The checks of the data found nothing {'else ' * bool(withheld)}to report.")]
    # The rarest kinds come first, so that a flood of one kind hides no other.
    frequency = view.tables["integrity"]["kind"].value_counts().to_dict()
    shown = sorted(found, key=lambda row: frequency[row.kind])[:MOST_FINDINGS]
    rows = [[row.message, cells.count(row.patients)] for row in shown]
    note = f"These are the first {MOST_FINDINGS}; integrity.csv has all. " * (len(found) > len(shown))
    table = Table("Findings about the data", ["Finding", "Patients"], rows, note)
    title = f"{counted(len(found), 'finding')} to check against the source"
    return [*blocks, Fold(title, [table], opened=len(found) <= 10)]
