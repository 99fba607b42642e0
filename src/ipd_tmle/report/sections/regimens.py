"""Which regimen does best."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ipd_tmle.report.blocks import Block, Bullets, Fold, Heading, Number, Picture, Section, Table, Text
from ipd_tmle.report.figures import regimens as figures
from ipd_tmle.report.numbers import counted, plain
from ipd_tmle.report.sections import cells
from ipd_tmle.report.view import View


def best_regimens(view: View) -> str:
    """For the summary. A regimen is called the best only if the ranking's uncertainty allows no other."""
    if not view.has("regimens"):
        return ""
    ranked = sorted(view.ranks.values(), key=lambda row: row.rank)
    if len(ranked) < 2:
        return "Too few regimens have enough patients, and studies in common, to be ranked."
    [top] = view.rows("regimens", regimen=ranked[0].regimen)
    interval = view.scale.interval(top.ci_low, top.ci_high, signed=False)
    size = f": {view.scale.level(top.estimate)} {view.scale.unit} (95% CI {interval})" * (top.status == "ok")
    text = (
        f"Of {len(ranked)} regimens ranked, {view.outcome_in_words} was highest with "
        f"{view.names.regimen(top.regimen, in_full=True)}{size}."
    )
    rivals = sum(row.rank_low == 1 for row in ranked[1:])
    if rivals == len(ranked) - 1:
        return f"No regimen stands out: any could be the highest. {text} {regimens_for_whom(view)}"
    verdict = f"The data cannot tell it apart from {counted(rivals, 'other')}."
    return f"{text} {verdict if rivals else 'It is clearly above the others.'} {regimens_for_whom(view)}"


def regimens_for_whom(view: View, table: str = "regimens") -> str:
    """The ranked regimens share a population. Another's note gives its own."""
    said = (view.for_whom(table, regimen=regimen) for regimen in view.ranks)
    return next(filter(None, said), view.for_whom(table))


def regimens(view: View) -> Section:
    blocks: list[Block] = []
    if view.rows("regimens", status="ok"):
        caption = "The crude mark is what was seen among the patients who took the regimen."
        linked = "Two regimens are compared only through studies that gave both, or a chain of such studies. "
        whom = regimens_for_whom(view)
        whom += " An unranked regimen may be for other patients." * (whom != view.for_whom("regimens"))
        blocks += [
            Text(
                "A regimen is the exact set of these drugs that a patient took. Each estimate is the outcome "
                f"expected if a whole population had taken it. {linked * view.within_studies}"
                f"{best_regimens(view)}"
            ),
            Picture("regimens", partial(figures.regimens, view), caption, whom),
        ]
    if view.has("regimens"):
        blocks += [_table(view), *_notes(view), *_differences(view), *_support(view), *_methods(view)]
    return Section("regimens", "Regimens", blocks)


def _codes(view: View) -> dict[str, str]:
    """Short headings for regimens, by their place in the main table."""
    return {row.regimen: f"R{k}" for k, row in enumerate(view.rows("regimens"), start=1)}


def _coded(view: View) -> dict[str, str]:
    return {regimen: f"{code}: {view.names.regimen(regimen)}" for regimen, code in _codes(view).items()}


def _table(view: View) -> Table:
    labels, rows = _coded(view), []
    for row in view.rows("regimens"):
        ranking: list[str] = [Number("unranked"), Number("")]
        if rank := view.ranks.get(row.regimen):
            span = f"{plain(rank.rank)} ({plain(rank.rank_low)} to {plain(rank.rank_high)})"
            ranking = [Number(span, rank.rank), cells.share(np.clip(rank.probability_best, 1e-9, 1 - 1e-9))]
        crude = cells.level(view, row.observed)
        counts = [
            cells.count(row.patients),
            cells.or_withheld(cells.count(row.studies)),
            cells.or_withheld(crude) if row.status != "not_estimable" else crude,
        ]
        rows.append([labels[row.regimen], *counts, cells.estimate(view, row, signed=False), *ranking])
    columns = ["Regimen", "Patients", "Studies", "Crude", "Adjusted (95% CI)", "Rank (95% range)"]
    key = "; ".join(
        f"{name}: {label}" for name, label in view.names.drugs.items() if name.lower() != label.lower()
    )
    note = (
        f"{regimens_for_whom(view)} Rank 1 is the highest outcome. The chance of being first discounts "
        f"imprecise estimates, so it need not follow the ranks. {key}{'.' * bool(key)}"
    )
    return Table(f"Regimens, in {view.scale.unit}", [*columns, "Chance of being first"], rows, note)


def _notes(view: View) -> list[Block]:
    codes, by_note = _codes(view), defaultdict(list)
    for row in view.rows("regimens"):
        own = view.for_whom("regimens", regimen=row.regimen)
        if note := f"{cells.note(row)} {own * (own != regimens_for_whom(view))}".strip():
            by_note[note].append(codes[row.regimen])
    return [Bullets([Text(note, f"{', '.join(who)}.") for note, who in by_note.items()])] * bool(by_note)


def _differences(view: View) -> list[Block]:
    labels, chosen = _coded(view), view.rows("regimen_differences", status="ok")
    if not chosen:
        return []
    rows = [
        [labels[r.first], labels[r.second], cells.estimate(view, r), cells.p(r.p_adjusted)] for r in chosen
    ]
    clear = [bool(row.significant) for row in chosen]
    table = Table(
        f"First regimen minus second, in {view.scale.unit}",
        ["First", "Second", "Difference (95% CI)", "Adjusted p"],
        rows,
        f"{view.for_whom('regimen_differences')} "
        "In bold: survives Holm's adjustment for all the pairs. The intervals themselves are not adjusted.",
        searchable=True,
        marked=clear,
        marked_as="Only those that survive adjustment",
    )
    return [Fold(f"Differences between regimens: {sum(clear)} of {len(rows)} survive adjustment", [table])]


def _support(view: View) -> list[Block]:
    labels = _coded(view)
    rows = [
        [
            labels[row.regimen],
            cells.or_withheld(cells.share(row.share_unavailable)),
            cells.count(row.effective_patients),
            cells.or_withheld(cells.share(row.largest_study_share)),
            cells.or_withheld(cells.share(row.share_truncated)),
            cells.or_withheld(cells.count(row.largest_imbalance, 2)),
        ]
        for row in view.rows("regimens", status="ok")
    ]
    columns = ["Regimen", "Unavailable to", "Effective patients", "From one study", "Truncated", "Imbalance"]
    note = (
        "Unavailable to: patients whose study lacked one of its drugs. From one study: the largest study's "
        "share. Imbalance: the largest standardised difference from the patients whom the weighted users "
        "stand for."
    )
    blocks: list[Block] = [Table("Weights of the regimens", columns, rows, note)] * bool(rows)
    if view.has("regimen_characteristics"):
        blocks += _characteristics(view).in_parts(5)
    return [Fold("Who took each regimen, and how well weighting works", blocks)] * bool(blocks)


def _characteristics(view: View) -> Table:
    codes, by_label = _codes(view), defaultdict[str, dict[str, str]](dict)
    for row in view.rows("regimen_characteristics"):
        if row.level == "no" and view.names.is_yes_no(row.variable):
            continue
        label = view.names.label(row.variable)
        cell = cells.count_and_percent(row.patients, 100 * row.share) if row.level else cells.mean_and_sd(row)
        by_label[f"{label[0].upper()}{label[1:]}: {row.level or 'mean (SD)'}"][row.regimen] = cell
    rows = [
        [label, *(found.get(regimen, Number("")) for regimen in codes)] for label, found in by_label.items()
    ]
    return Table(
        "Patients on each regimen",
        ["", *codes.values()],
        rows,
        "Percentages are of all patients on the regimen.",
    )


def _methods(view: View) -> list[Block]:
    if not view.rows("regimen_methods", status="ok"):
        return []
    codes, whom = _codes(view), regimens_for_whom(view, "regimen_methods")
    grid: dict[tuple[float, str], dict[str, Any]] = defaultdict(dict)
    for row in view.rows("regimen_methods"):
        grid[row.truncation, _method(row)][row.regimen] = row
    blocks: list[Block] = [
        Heading("Other scores and estimators"),
        Text(
            "The same question by each method of Siddique et al. A regimen whose marks scatter widely has an "
            "estimate that depends on the method, whatever its interval says."
        ),
        Picture("regimen-methods", partial(figures.regimen_methods, view), "One mark per estimator.", whom),
    ]
    for truncation in sorted({truncation for truncation, _ in grid}):
        rows = [
            [method, *(_grid_cell(view, found.get(regimen)) for regimen in codes)]
            for (level, method), found in grid.items()
            if level == truncation
        ]
        title = f"Scores truncated at their {truncation:.0%} quantile" if truncation else "Every method"
        table = Table(f"{title}, in {view.scale.unit} (95% CI)", ["Method", *codes.values()], rows)
        blocks.append(Fold(title, table.in_parts(4)))
    order = defaultdict(list)
    for row in sorted(view.rows("regimen_method_ranking"), key=lambda row: row.rank):
        order[_method(row)].append(codes[row.regimen])
    ranking = Table("Highest first", ["Method", "Regimens"], [[k, ", ".join(v)] for k, v in order.items()])
    return [*blocks, Fold("The ranking by each method", [ranking])]


def _method(row: Any) -> str:
    return row.estimator if row.score == "none" else f"{row.estimator}, {row.score}"


def _grid_cell(view: View, row: Any) -> str:
    if row is None:
        return Number("")
    if row.status == "ok" and pd.isna(row.ci_low):
        return cells.or_withheld(cells.level(view, row.estimate))
    return cells.estimate(view, row, signed=False)
