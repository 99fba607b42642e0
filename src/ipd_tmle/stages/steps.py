"""A function for each rule, whose arguments are the rule's inputs and params.

Each imports what it needs itself: a job pays for its imports, and reruns when any of them changes. A step
that takes a `folder` writes files that are then published. The others return their result, for the cache.
"""

from __future__ import annotations

import json
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ipd_tmle.errors import InputError
from ipd_tmle.stages.files import check_unchanged, import_study, sha256, write_whole

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from pandas import DataFrame

    from ipd_tmle.arrays import Floats
    from ipd_tmle.cohort.model import Cohort
    from ipd_tmle.config.data import DataSettings, ReadOptions
    from ipd_tmle.config.options import EstimateOptions, ImputationOptions, Part, Question
    from ipd_tmle.config.settings import Settings
    from ipd_tmle.imputation.model import Imputation
    from ipd_tmle.intake.build import Intake
    from ipd_tmle.intake.extract import Extract
    from ipd_tmle.regimens.options import GridOptions

    Tables = dict[str, DataFrame]
    Facts = dict[str, Any]  # for provenance.json
    Imputed = Iterable[dict[int, Imputation]]  # batches, each by the number of the set
    Fits = dict[Question, dict[int, Any]]  # by the question, then by the number of the set

EXAMPLE_DATA, EXAMPLE_TRUTH = Path("data/example.csv"), Path("data/example_truth.csv")
EXAMPLE_RECORD = Path("data/.example.json")


def example(paths: list[Path], code: str, folder: Path = Path()) -> None:
    from ipd_tmle.simulation.example import example_tables

    tables = dict(zip((EXAMPLE_DATA, EXAMPLE_TRUTH), example_tables(), strict=True))
    for path in paths:
        write_whole(folder / path, tables[path].to_csv(index=False, lineterminator="\n").encode())
    record = {"code": code, "hashes": [sha256(folder / path) for path in paths]}
    write_whole(folder / EXAMPLE_RECORD, json.dumps(record).encode())


def read(path: Path, hashes: Mapping[Path, str], options: ReadOptions) -> tuple[Extract, ...]:
    from ipd_tmle.intake.read import read_file

    extracts = read_file(path, options)
    check_unchanged(hashes)
    return extracts


def clean(extracts: Iterable[tuple[Extract, ...]], settings: DataSettings) -> Intake:
    from ipd_tmle.intake.build import assemble

    return assemble(chain.from_iterable(extracts), settings)


def cohort(intake: Intake, variant: str, settings: Settings) -> Cohort:
    """The patients alone, without the findings, so that a fit can load them without pandas."""
    from ipd_tmle.sensitivity.variants import variants

    [patients] = (one.patients for one in variants(intake.cohort, settings) if one.name == variant)
    return intake.cohort if patients is None else intake.cohort.rows(patients)


def impute(cohort: Cohort, options: ImputationOptions, sets: range) -> dict[int, Imputation]:
    from ipd_tmle.imputation import draw

    return {index: draw.impute(cohort, options, index) for index in sets}


def _completed(cohort: Cohort, imputations: Imputed, sets: range) -> Iterator[tuple[int, Cohort]]:
    for batch in imputations:
        yield from ((index, cohort.completed(one.draws)) for index, one in batch.items() if index in sets)


def propensity(cohort: Cohort, imputations: Imputed, question: Question, sets: range) -> Fits:
    from ipd_tmle.estimation.propensity import fit_propensity

    completed = _completed(cohort, imputations, sets)
    return {question: {index: fit_propensity(one, question) for index, one in completed}}


def outcome(
    cohort: Cohort, imputations: Imputed, questions: tuple[Question, ...], learners: Any, sets: range
) -> Fits:
    from ipd_tmle.estimation.outcome import fit_outcomes

    fits = {k: fit_outcomes(one, questions, learners) for k, one in _completed(cohort, imputations, sets)}
    return {question: {index: fits[index][question.name] for index in sets} for question in questions}


def estimate(
    cohort: Cohort,
    imputations: Imputed,
    propensity: Fits,
    outcome: Iterable[Fits],
    part: Part,
    questions: tuple[Question, ...],
    options: EstimateOptions,
    sets: range,
) -> dict[Question, list[Any]]:
    """`questions` differ only in their outcome."""
    from ipd_tmle.answers.estimate import estimate

    [scores] = propensity.values()
    predictions = {
        (one, k): fit for batch in outcome for one in questions for k, fit in batch.get(one, {}).items()
    }
    answers: dict[Question, list[Any]] = {one: [] for one in questions}
    for k, completed in _completed(cohort, imputations, sets):
        for one in questions:
            answers[one].append(estimate(part, completed, one, scores[k], predictions[one, k], options))
    return answers


def pool(cohort: Cohort, estimates: Iterable[dict[Question, list[Any]]], part: Part) -> Tables:
    from ipd_tmle.answers.pool import pool

    answers: dict[Question, list[Any]] = {}
    for question, block in chain.from_iterable(one.items() for one in estimates):
        answers.setdefault(question, []).extend(block)
    return pool(part, cohort, answers)


def adjust(tables: Tables, false_discovery_rate: float) -> Tables:
    from ipd_tmle.answers.adjust import adjust

    return adjust(tables, false_discovery_rate)


def regimen_grid(cohort: Cohort, imputations: Imputed, options: GridOptions, sets: range) -> list[Any]:
    from ipd_tmle.regimens.grid import estimate_grid

    return [estimate_grid(one, options) for _, one in _completed(cohort, imputations, sets)]


def regimen_bootstrap(
    cohort: Cohort, imputations: Imputed, options: GridOptions, sets: range, replicates: range
) -> Floats:
    from ipd_tmle.regimens.bootstrap import bootstrap_grid

    return bootstrap_grid([one for _, one in _completed(cohort, imputations, sets)], options, replicates)


def regimen_grid_pool(
    cohort: Cohort, estimates: Iterable[list[Any]], bootstrap: Iterable[Floats], options: GridOptions
) -> Tables:
    import numpy as np

    from ipd_tmle.regimens.grid_tables import method_tables

    draws = list(bootstrap)
    return method_tables(cohort, [*chain(*estimates)], options, np.concatenate(draws) if draws else None)


def compare_variants(
    cohorts: Iterable[Cohort], tables: Iterator[Tables], variants: list[Any], false_discovery_rate: float
) -> Tables:
    """Each variant's name, description, obstacle and `same_scale`. One with an obstacle has no tables."""
    from ipd_tmle.sensitivity.table import Analysed, sensitivity_tables

    analyses = [
        Analysed(name, description, cohort, obstacle or next(tables), same_scale)
        for cohort, (name, description, obstacle, same_scale) in zip(cohorts, variants, strict=True)
    ]
    return sensitivity_tables(analyses, false_discovery_rate)


def simulate(study: str, replicates: range, **given: object) -> DataFrame:
    return import_study(study).run_batch(replicates, **given)


def summarise(study: str, draws: Iterable[DataFrame]) -> Tables:
    import pandas as pd

    return import_study(study).summarise(pd.concat(draws, ignore_index=True))


def render_report(
    intake: Intake,
    imputations: Imputed,
    results: Iterable[Tables],
    truth: Mapping[Path, str],
    settings: Settings,
    record: Facts,
) -> tuple[dict[str, bytes], Facts]:
    """The page, its figures and workbook, and each table that no other part writes."""
    from ipd_tmle.describe.power import detectable_effects
    from ipd_tmle.imputation.diagnostics import imputation_tables
    from ipd_tmle.report.files import report_files
    from ipd_tmle.stages.shared import merged, part_files

    sets = [one for batch in imputations for one in batch.values()]
    tables = merged(intake, [imputation_tables(intake.cohort, sets), *results])
    tables["detectable_effects"] = detectable_effects(tables, settings.false_discovery_rate)
    if truth:
        tables["truth"] = _truth(*truth)
    check_unchanged(truth)
    files, facts = part_files("report", tables, intake, settings.small_count)
    return files | report_files(tables, settings, record | facts), facts


def _truth(path: Path) -> DataFrame:
    import pandas as pd

    columns = {"drug": str, "term": str, "truth": float}
    try:
        return pd.read_csv(
            path, usecols=list(columns), dtype=columns, keep_default_na=False, na_values={"truth": [""]}
        )
    except ValueError:
        remedy = "Correct it, or remove `truth` from the config."
        raise InputError(f"{path} must be a CSV with columns drug, term and truth. {remedy}") from None


def write_files(folder: Path, rendered: tuple[dict[str, bytes], Facts]) -> Facts:
    return _written(folder, *rendered)


def _written(folder: Path, files: dict[str, bytes], facts: Facts) -> Facts:
    for name, content in files.items():
        write_whole(folder / name, content)
    return facts


def write_tables(
    folder: Path, intake: Intake, results: Iterable[Tables], part: str, small_count: int
) -> Facts:
    from ipd_tmle.stages.shared import merged, part_files

    return _written(folder, *part_files(part, merged(intake, results), intake, small_count))


def write_simulations(folder: Path, results: Iterable[Tables]) -> Facts:
    from ipd_tmle.report.figures.liu import liu_figures
    from ipd_tmle.report.figures.style import render, style
    from ipd_tmle.stages.shared import merged, part_files

    tables = merged(None, results)
    files, facts = part_files("simulations", tables, None, small_count=0)
    with style():
        for name, figure in liu_figures(tables["liu_simulation"]):
            files |= {f"figures/{name}.{kind}": one for kind, one in render(figure, synthetic=True).items()}
    return _written(folder, files, facts)


def write_cohort(folder: Path, cohort: Cohort, name: str) -> None:
    from ipd_tmle.stages.patients import columns_of, write_rows

    write_rows([(folder / name, None, columns_of(cohort))])


def write_imputed(folder: Path, cohort: Cohort, imputations: Imputed, sets: range, name: str) -> None:
    from ipd_tmle.stages.patients import columns_of, write_rows

    write_rows((folder / name, k, columns_of(one)) for k, one in _completed(cohort, imputations, sets))


def write_fits(folder: Path, fits: Iterable[Fits], names: dict[Question, str]) -> None:
    """A question that is not estimable has no columns, and so no rows."""
    from ipd_tmle.stages.patients import write_rows

    write_rows(
        (folder / names[question], index, fit.columns() if hasattr(fit, "columns") else {})
        for batch in fits
        for question in batch.keys() & names.keys()
        for index, fit in batch[question].items()
    )
