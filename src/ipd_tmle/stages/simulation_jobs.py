"""The jobs of the simulation studies. A replicate is seeded by its number, so batching changes no result."""

from importlib import import_module
from typing import Any

from ipd_tmle.stages.analysis_jobs import AnalysisJobs
from ipd_tmle.stages.order import Stored
from ipd_tmle.stages.shelf import Shelf, batches, span

OWN_DATA = "ipd_tmle.simulation.own_data"
REDRAW_BATCH = 10
SIMULATED_CELLS = 400_000  # in the largest simulated cohort, which is like the example


def simulation_jobs(shelf: Shelf, replicates: int | None) -> list[Stored]:
    return [
        _study(shelf, study, batches(replicates or import_module(study).REPLICATES, batch), {})
        for study, batch in import_module("validation.studies").STUDIES.items()
    ]


def calibration_job(main: AnalysisJobs) -> Stored:
    given = {"cohort": main.stored, "options": import_module(OWN_DATA).RedrawOptions.of(main.settings)}
    redraws = batches(main.settings.calibration_replicates, REDRAW_BATCH)
    return _study(main.shelf, OWN_DATA, redraws, given)


def _study(shelf: Shelf, study: str, replicates: list[range], given: dict[str, Any]) -> Stored:
    name = study.rpartition(".")[2]
    draws = []
    for batch in replicates:
        arguments = {"study": study, "replicates": batch} | given
        draws.append(
            shelf.add("simulate", f"{name} {span(batch)}", arguments, passes=len(batch), imports=[study])
        )
    return shelf.add("summarise", name, {"study": study, "draws": draws}, imports=[study])
