"""A results folder in order: one run at a time, nothing stale on show, no earlier data in the cache."""

import fcntl
import shutil
from contextlib import suppress
from typing import IO

from ipd_tmle.errors import InputError
from ipd_tmle.stages.intake_jobs import NotYet
from ipd_tmle.stages.layout import INTAKE_SHELF, Layout
from ipd_tmle.stages.ownership import make_private
from ipd_tmle.stages.plan import PARTS, Plan
from ipd_tmle.stages.publishing import publication, withdraw


def lock(layout: Layout) -> IO[bytes]:
    """The system holds the lock while the file is open, so even a killed run leaves none behind."""
    try:
        make_private(layout)
        file = (layout.private / "lock").open("ab")
    except OSError as error:
        raise InputError(f"results: {error.filename}: {error.strerror}. Choose another folder.") from None
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        remedy = "Wait for it, or give this analysis its own folder under `results`."
        raise InputError(f"Another run is writing to {layout.root}. {remedy}") from None
    except OSError:
        pass  # some cluster file systems have no locks
    return file


def withdraw_outdated(plan: Plan) -> list[str]:
    """Move away the parts that were made from other data, settings or code, and name them."""
    outdated = [part for part in PARTS if publication(plan.layout, part) and not plan.is_current(part)]
    withdraw(plan.layout, outdated)
    return outdated


def forget_earlier_data(plan: Plan) -> None:
    """Delete the copies of earlier versions of the data, and what was fitted to them."""
    with suppress(NotYet):
        current = plan.main.shelf.name
        for outcome in plan.settings.other_outcomes.values():
            plan.intake.cohort_job(plan.settings.model_copy(update={"outcome": outcome}))
        jobs = {result.stem for result in plan.orders}
        for folder in (plan.layout.cache, plan.layout.logs):
            for shelf in folder.glob("[0-9a-f]" * len(current)):
                if shelf.name != current:
                    shutil.rmtree(shelf)
            for path in folder.glob(f"{INTAKE_SHELF}/*/*"):
                if path.stem not in jobs:
                    path.unlink()
