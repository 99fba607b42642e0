from pathlib import Path
from typing import Any

import pandas as pd

from ipd_tmle.config.settings import Settings
from ipd_tmle.describe.power import detectable_effects
from ipd_tmle.errors import InputError
from ipd_tmle.imputation.diagnostics import imputation_tables
from ipd_tmle.imputation.model import Imputation
from ipd_tmle.intake.build import Intake
from ipd_tmle.report.files import report_files, shared_provenance
from ipd_tmle.stages.inputs import check_unchanged
from ipd_tmle.stages.sharing import Tables, csv_files, description, merged


def run(
    intake: Intake,
    imputations: list[Imputation],
    modification: Tables,
    further: Tables,
    others: list[Tables],
    written_elsewhere: tuple[str, ...],
    truth: dict[Path, str],
    settings: Settings,
    record: dict[str, Any],
) -> dict[str, bytes]:
    """The page, its figures and workbook, and each table that no other part writes."""
    own = merged([description(intake), imputation_tables(intake.cohort, imputations), modification, further])
    own["detectable_effects"] = detectable_effects(modification, settings.false_discovery_rate)
    if truth:
        own["truth"] = _truth(*truth)
    check_unchanged(truth)
    tables = merged([own, *others])
    files = csv_files(tables, [name for name in own if name not in written_elsewhere], settings.small_count)
    provenance = shared_provenance(record, intake.cohort, tables, settings.small_count)
    return files | report_files(tables, settings, provenance)


def _truth(path: Path) -> pd.DataFrame:
    columns = {"drug": str, "term": str, "truth": float}
    try:
        return pd.read_csv(
            path, usecols=list(columns), dtype=columns, keep_default_na=False, na_values={"truth": [""]}
        )
    except ValueError:
        remedy = "Correct it, or remove `truth` from the config."
        raise InputError(f"{path} must be a CSV with columns drug, term and truth. {remedy}") from None
