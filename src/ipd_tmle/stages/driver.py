"""What the rules call: it answers Snakemake's questions from the plan."""

import atexit
import logging
import shlex
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from snakemake.io import ancient
from snakemake.logging import logger
from snakemake.utils import update_config

from ipd_tmle.config.load import parse_settings, read_config
from ipd_tmle.errors import InputError
from ipd_tmle.stages import upkeep
from ipd_tmle.stages.files import load, store
from ipd_tmle.stages.fingerprint import fingerprint
from ipd_tmle.stages.intake_jobs import EXAMPLE_DATA, EXAMPLE_TRUTH, NotYet, input_files
from ipd_tmle.stages.layout import REPORT
from ipd_tmle.stages.order import Order
from ipd_tmle.stages.ownership import check_folder, make_private
from ipd_tmle.stages.plan import PARTS, TARGETS, Plan

Wildcards = Any
Files = Callable[[Wildcards], list[str]]

# Otherwise glibc hands each temporary array back to the system, which takes a fifth of a short job's time.
_KEEP_FREED_MEMORY = f"MALLOC_TOP_PAD_={64 * 2**20}"


@contextmanager
def _plainly() -> Iterator[None]:
    """Snakemake wraps any other exception in a traceback, and after a checkpoint drops this one's text."""
    try:
        yield
    except InputError as error:
        print(f"\n{error}\n", file=sys.stderr)
        raise SystemExit(1) from None


class Driver:
    parts = PARTS
    example_files = (str(EXAMPLE_DATA), str(EXAMPLE_TRUTH))

    def __init__(self, workflow: Any, checkpoints: Any, example_config: Path) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        files = workflow.overwrite_configfiles or [example_config]  # a user's config replaces the example's
        config: dict[str, Any] = {}
        with _plainly():
            for given in (*map(read_config, files), workflow.config_settings.config):
                update_config(config, given)
            settings = parse_settings(config, source=", ".join(Path(file).name for file in files))
            if set("{}") & set(settings.results):
                raise InputError("results: Snakemake cannot use a folder with { or } in its name. Rename it.")
        self.plan = Plan(settings, lambda: workflow.dag_settings.targets or ["all"])
        self.layout = self.plan.layout
        if workflow.is_main_process:
            with _plainly():
                check_folder(self.layout, [*map(Path, files), *input_files(settings)])
        self._run = uuid.uuid4().hex[:8]
        self._lock: IO[bytes] | None = None
        logger.addFilter(_is_news)

    # The patterns of a rule's files.

    @property
    def result(self) -> str:
        return str(self.layout.result("{shelf}", "{stage}", "{job}"))

    @property
    def log(self) -> str:
        return str(self.layout.log("{shelf}", "{stage}", "{job}"))

    def shared(self, part: str) -> list[str]:
        return [str(self.layout.root / name) for name in PARTS[part]]

    def local_log(self, name: str) -> str:
        return str(self.layout.logs / f"{name}.log")

    @property
    def due(self) -> str:
        return str(self.layout.published / "{part}.{run}.due")

    # One job of a cached stage.

    def inputs(self, wildcards: Wildcards) -> list[str]:
        return self._inputs(self._order(wildcards))

    def command(self, wildcards: Wildcards, output: object) -> str:
        """Snakemake does not track a param that takes `output`, so moving Python reruns nothing."""
        return _command(self._order(wildcards))

    def memory_mb(self, wildcards: Wildcards, attempt: int) -> int:
        """Each retry asks for twice as much."""
        return self._order(wildcards).memory_mb * 2 ** (attempt - 1)

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self._order(wildcards).minutes * 2 ** (attempt - 1)

    def _order(self, wildcards: Wildcards) -> Order:
        """A cluster node plans nothing: it reads what the main process wrote."""
        result = self.layout.result(wildcards.shelf, wildcards.stage, wildcards.job)
        return self.plan.orders.get(result) or load(_order_file(result))

    def _inputs(self, order: Order) -> list[str]:
        """The job's own name already covers what its inputs hold, so their dates mean nothing."""
        self._issue(order)
        return [ancient(name) for name in order.inputs]

    def _issue(self, order: Order) -> None:
        if self.workflow.is_main_process and self.workflow.executor_plugin and not self.workflow.dryrun:
            path = _order_file(order.output)
            if not path.exists() or fingerprint(load(path)) != fingerprint(order):
                self.lock_folder()
                store(path, order)

    # The jobs whose outputs have fixed names.

    def example_identity(self, wildcards: Wildcards) -> str:
        return self.plan.intake.example().identity

    def example_command(self, wildcards: Wildcards, output: object) -> str:
        order = self.plan.orders[self.plan.intake.example().path]
        self._issue(order)
        return _command(order)

    def target_inputs(self, target: str) -> Files:
        def files(wildcards: Wildcards) -> list[str]:
            return [name for part in TARGETS[target] for name in (*self._if_due(part), *self.shared(part))]

        return files

    def publish_inputs(self, part: str) -> Files:
        return lambda wildcards: [*self._if_due(part), *self._inputs(self._publish(part))]

    def publish_command(self, part: str) -> Callable[[Wildcards, object], str]:
        return lambda wildcards, output: _command(self._publish(part))

    def publish_identity(self, part: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: self._publish(part).output.stem

    def _if_due(self, part: str) -> list[str]:
        """A flag that no earlier run made, so the part's rule runs even if `.snakemake/` is lost."""
        self._publish(part)
        if self.layout.private.exists() and self.workflow.executor_plugin and not self.workflow.dryrun:
            with suppress(OSError):  # a finished folder may be read-only
                make_private(self.layout)
        return [] if self.plan.is_current(part) else [self.due.format(part=part, run=self._run)]

    def _publish(self, part: str) -> Order:
        """Asking a checkpoint for its output makes Snakemake run it, then ask again."""
        if self.plan.intake.uses_example and self.plan.requested != set(TARGETS["simulations"]):
            self.checkpoints.example.get()
        try:
            with _plainly():
                return self.plan.orders[self.plan.publish(part).path]
        except NotYet as waiting:
            shelf, stage, job = waiting.result.with_suffix("").parts[-3:]
            self.checkpoints.cohort.get(shelf=shelf, stage=stage, job=job)
            raise

    # Before and after a run that has something to do.

    def lock_folder(self) -> None:
        with _plainly():
            self._lock = self._lock or upkeep.lock(self.layout)

    def finish(self) -> None:
        with _plainly():
            outdated = upkeep.withdraw_outdated(self.plan)
            upkeep.forget_earlier_data(self.plan)
        if outdated:
            moved = f"Moved to {self.layout.outdated}, since the data, settings or code have changed"
            logger.warning(f"{moved}: {', '.join(outdated)}. Run their targets to renew them.")
        for flag in self.layout.published.glob("*.due"):
            flag.unlink()
        for what, name in (("The report is", REPORT), ("The tables are in", "tables")):
            if (path := self.layout.root / name).exists():
                atexit.register(print, what, path.absolute(), file=sys.stderr)  # after Snakemake's last words


def _order_file(result: Path) -> Path:
    return result.with_suffix(".order")


def _command(order: Order) -> str:
    """Jobs run in the Python that runs Snakemake, whether or not it is on the PATH."""
    job = [sys.executable, "-P", "-m", "ipd_tmle.stages", str(_order_file(order.output))]
    return f"{_KEEP_FREED_MEMORY} {shlex.join(job)}"


def _is_news(record: logging.LogRecord) -> bool:
    """A failed job's own output is shown. Snakemake's own traceback adds only that the command failed."""
    return getattr(record, "exception", None) != "RuleException"
