"""The jobs that lead from the data files to a cohort."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from ipd_tmle.cohort.model import Cohort
from ipd_tmle.config.settings import Settings
from ipd_tmle.errors import InputError
from ipd_tmle.intake.files import companions, data_files
from ipd_tmle.stages.files import load, sha256
from ipd_tmle.stages.fingerprint import fingerprint
from ipd_tmle.stages.order import Stored
from ipd_tmle.stages.shelf import Shelf

EXAMPLE_DATA = Path("data/example.csv")
EXAMPLE_TRUTH = Path("data/example_truth.csv")


class NotYet(Exception):
    """What follows cannot be planned until this job has run."""

    def __init__(self, result: Path) -> None:
        self.result = result


@dataclass(frozen=True)
class Source:
    """A cohort that is on disk, and is known by what it holds."""

    cohort: Cohort
    stored: Stored
    intake: Stored


class IntakeJobs:
    def __init__(self, settings: Settings, shelf: Shelf) -> None:
        self.settings, self.shelf = settings, shelf

    @property
    def uses_example(self) -> bool:
        return self.settings.synthetic and EXAMPLE_DATA in map(Path, self.settings.data)

    def example(self) -> Stored:
        return self.shelf.add("example", "example", {"data": EXAMPLE_DATA, "truth": EXAMPLE_TRUTH})

    @cached_property
    def files(self) -> dict[Path, dict[Path, str]]:
        """For each data file, its hash and that of any file that is read with it."""
        if self.uses_example and not EXAMPLE_DATA.exists():
            raise NotYet(EXAMPLE_DATA)
        return {path: _hashes(path, *companions(path)) for path in data_files(self.settings.data)}

    @cached_property
    def truth(self) -> dict[Path, str]:
        return _hashes(Path(self.settings.truth).expanduser()) if self.settings.truth else {}

    def cohort_job(self, settings: Settings) -> tuple[Stored, Stored]:
        """The checked cohort with its findings, then alone, so that a fit can load it without pandas."""
        options, extracts = settings.read_options(), []
        for path, hashes in self.files.items():
            arguments = {"path": path, "hashes": hashes, "options": options}
            extracts.append(self.shelf.add("read", path.stem, arguments))
        label = settings.outcome.column
        intake = self.shelf.add("clean", label, {"extracts": extracts, "settings": settings.for_cleaning()})
        return intake, self.shelf.add("cohort", label, {"intake": intake})

    def source(self, settings: Settings) -> Source:
        intake, stored = self.cohort_job(settings)
        if not stored.path.exists():
            raise NotYet(stored.path)
        cohort, identity = _loaded(stored.path)
        return Source(cohort, replace(stored, identity=identity), intake)


def input_files(settings: Settings) -> list[Path]:
    """The files that the config names. Any that are absent are reported when they are read."""
    files = [Path(settings.truth).expanduser()] if settings.truth else []
    for pattern in settings.data:
        with suppress(InputError):
            files += [file for path in data_files([pattern]) for file in (path, *companions(path))]
    return files


@cache
def _loaded(path: Path) -> tuple[Cohort, str]:
    cohort = load(path)
    return cohort, fingerprint(cohort)


def _hashes(*paths: Path) -> dict[Path, str]:
    try:
        return {path: sha256(path) for path in paths}
    except OSError as error:
        remedy = "Restore the file, or correct its path in the config."
        raise InputError(f"{error.filename}: {error.strerror}. {remedy}") from None
