import json
from typing import Any

from ipd_tmle.intake.build import Intake
from ipd_tmle.report.files import shared_provenance
from ipd_tmle.stages.layout import PROVENANCE
from ipd_tmle.stages.sharing import Tables, merged


def run(record: dict[str, Any], intake: Intake | None, tables: list[Tables]) -> dict[str, bytes]:
    cohort = intake.cohort if intake else None
    shared = shared_provenance(record, cohort, merged(tables), record["settings"]["small_count"])
    text = json.dumps(shared, indent=2, ensure_ascii=False)
    return {PROVENANCE: f"{text}\n".encode()}
