"""What the rules ask about a run: its settings, each job's command, and which results are due.

There is no checkpoint. Fits are named for what the cleaned cohort holds, so new data are cleaned once in
memory before any job is listed. A dry run is therefore exact, and shows any mistake in the data.
"""

import json
import logging
import math
import os
import re
import shlex
import sys
from collections.abc import Callable
from functools import cached_property, wraps
from pathlib import Path
from typing import IO, Any

from snakemake.io import ancient
from snakemake.logging import logger
from snakemake.utils import update_config

from ipd_tmle.config.load import parse_settings, read_config
from ipd_tmle.errors import InputError
from ipd_tmle.stages.analysis import span
from ipd_tmle.stages.codec import encode
from ipd_tmle.stages.files import WORKFLOW
from ipd_tmle.stages.inputs import Inputs
from ipd_tmle.stages.jobs import CHANGED, Job, Jobs
from ipd_tmle.stages.layout import PROVENANCE, Layout
from ipd_tmle.stages.memory import KEEP_FREED_MEMORY, collect_garbage_less_often
from ipd_tmle.stages.ownership import check_folder, make_private, read_records
from ipd_tmle.stages.publishing import Publication, damaged, left_over, lock, provenance_file, set_aside
from ipd_tmle.stages.terminal import show_progress


def plainly(function: Callable[..., Any]) -> Callable[..., Any]:
    """Stop with the message alone: Snakemake wraps any other exception in a traceback."""

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except InputError as error:
            print(f"\n{error}\n", file=sys.stderr)
            raise SystemExit(1) from None

    return call


class Driver:
    @plainly
    def __init__(self, workflow: Any, rules: Any) -> None:
        """A user's config replaces the example's. A module has only the config that it is given."""
        collect_garbage_less_often()
        files, given = workflow.overwrite_configfiles, workflow.config_settings.config
        if not workflow.modifier.is_main_snakefile():
            files, given = [], workflow.config
        files = files or ([] if given is workflow.config and given else [WORKFLOW / "config" / "config.yaml"])
        config: dict[str, Any] = {}
        for one in (*map(read_config, files), given):
            update_config(config, one)
        self.settings = parse_settings(config, ", ".join(Path(file).name for file in files) or "The config")
        if set("{}") & set(self.settings.results):
            raise InputError("results: Snakemake cannot use a folder with { or } in its name. Rename it.")
        if workflow.modifier.path_modifier.prefix:
            raise InputError(
                "Remove the module's `prefix`, and name its folder under `results` in its config."
            )
        self.workflow, self.inputs = workflow, Inputs(self.settings)
        self.jobs = Jobs(rules, self.inputs)
        self.layout = Layout(Path(self.settings.results).expanduser())
        if workflow.is_main_process:
            check_folder(self.layout, [*map(Path, files), *self.inputs.named()])
        self.records = read_records(self.layout)
        self._due: dict[str, bool] = {}
        self._lock: IO[bytes] | None = None
        logger.addFilter(_is_news)
        show_progress(workflow)
        logging.raiseExceptions = False  # on a full disk, each line for the log would print a traceback

    def call(self, rule: str, step: str | None = None) -> Callable[..., str]:
        """The command of a rule's job. Snakemake does not track a param that takes `output`."""
        self.jobs.steps[rule] = step or rule

        commands: dict[str, str] = {}  # by output, since Snakemake asks for each several times

        def command(wildcards: Any, output: Any) -> str:
            job = plainly(self.jobs.job)(rule, wildcards)
            if job.path and job.path != Path(output[0]):
                sys.exit(CHANGED)
            if (part := rule.removeprefix("publish_")) != rule:
                return _command(job, self._publication(part, job))
            if output[0] not in commands:
                commands[output[0]] = _command(job, job.path)
            return commands[output[0]]

        return command

    def needs(self, mb: int, seconds: int, cells: int | None = None) -> dict[str, Callable[..., int]]:
        """A job's resources, from what a million cells need in one set or replicate. A retry doubles them."""

        def size(wildcards: Any) -> float:
            return (cells or plainly(self.jobs.analysis)().cells) / 1e6

        def minutes(wildcards: Any, attempt: int) -> int:
            passes = len(span(wildcards.get("replicates") or wildcards.get("sets") or "1-1"))
            fits = (
                len(self.jobs.analysis(wildcards).sharing_outcome[wildcards.group])
                if wildcards.get("group")
                else 1
            )
            return (5 + math.ceil(seconds * size(wildcards) * passes * fits / 60)) << (attempt - 1)

        return {
            "mem_mb": lambda wildcards, attempt: (600 + math.ceil(mb * size(wildcards))) << (attempt - 1),
            "runtime": minutes,
        }

    # The parts of the results. Their files have fixed names, so a record holds the key of each.

    def _key(self, part: str) -> str:
        return self.jobs.job(f"publish_{part}", {}).key

    def is_valid(self, part: str) -> bool:
        """Whether the part was published from the present data, settings and code."""
        key = self.records[part].key if part in self.records else None
        return bool(key) and f"publish_{part}" in self.jobs.steps and key == self._key(part)

    @plainly
    def due(self, part: str) -> str:
        """A flag that is made again when the part is due, which makes Snakemake publish it."""
        flag = str(self.layout.published / f"{part}.due")
        if part not in self._due and self.workflow.is_main_process:
            self._key(part)
            is_current = self.is_valid(part) and not damaged(self.layout, self.records[part])
            self._due[part] = not (is_current and (any(self._due.values()) or self._is_settled))
            self.workflow.dag.forcefiles.update(map(str, self.inputs.to_generate))
            if self.workflow.executor_plugin and not self.workflow.dryrun:
                self._prepare(part)
                _lift_the_default_rate_limit(self.workflow)
        if not self._due.get(part):
            return ancient(flag)
        self.workflow.dag.forcefiles.add(flag)
        return flag

    @cached_property
    def _is_settled(self) -> bool:
        """Whether the folder holds nothing outdated, and its provenance is that of the present run."""
        keys, path = self._keys(), self.layout.root / PROVENANCE
        expected = provenance_file(self._run(keys), self.records)
        found = path.read_bytes() if path.exists() else None
        return (
            keys.keys() == self.records.keys()
            and found == expected
            and not left_over(self.layout, self.records, keys)
        )

    def _keys(self) -> dict[str, str]:
        parts = [*filter(self.is_valid, self.records), *self._due]
        return {part: self._key(part) for part in parts}

    def _run(self, keys: dict[str, str]) -> dict[str, Any]:
        return self.inputs.provenance(with_data=bool(keys.keys() - {"simulations"}))

    @plainly
    def _publication(self, part: str, job: Job) -> Publication:
        keys, cached = self._keys(), []
        if keys.keys() - {"simulations"}:
            cleaned = [Path(self.jobs.result("clean", {"analysis": name})) for name in self.jobs.variants]
            read = [path for one in cleaned for path in self.jobs.by_path[one].inputs["extracts"]]
            cached = [self.jobs.cohort_key, *(path.stem for path in (*cleaned, *read))]
        return Publication(self.layout, part, job.sources, keys, self._run(keys), sorted(set(cached)))

    def _prepare(self, part: str) -> None:
        """Lock the folder. A finished one may be read-only, and then needs no lock."""
        if self._due[part] and self.workflow.touch:
            raise InputError(
                "--touch cannot bring these results up to date, since dates play no part. Run without it."
            )
        if not (self._due[part] or os.access(self.layout.private, os.W_OK)):
            return
        try:
            make_private(self.layout)
            self._lock = self._lock or lock(self.layout.private / "lock", wait=False)
            for name in (
                damaged(self.layout, self.records[part])
                if part in self.records and self.records[part].key
                else ()
            ):
                set_aside(self.layout, name)  # in case the user shortened it
        except OSError as error:
            raise InputError(
                f"results: {self.layout.root}: {error.strerror}. Choose another folder."
            ) from None


def _lift_the_default_rate_limit(workflow: Any) -> None:
    """On one machine it protects nothing, and costs time that grows as the square of the number of jobs.

    With any limit, each finished job makes Snakemake's scheduler wake once more every second.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduling_settings.max_jobs_per_timespan = None


def _command(job: Job, output: Publication | Path | None) -> str:
    call = {"step": job.step, "inputs": job.inputs, "params": job.params, "output": output}
    python = shlex.join([sys.executable, "-P", "-m", "ipd_tmle.stages"])
    return f"printf %s {shlex.quote(json.dumps(encode(call, {})))} | {KEEP_FREED_MEMORY} {python}"


def _is_news(record: logging.LogRecord) -> bool:
    """A failed job's own output is shown, so Snakemake's traceback and the job's long command add nothing.

    Nor does its warning that provenance.json, which every part updates, appeared during the run.
    """
    message, runner = str(record.msg), "ipd_tmle.stages"
    if record.levelno >= logging.ERROR and runner in (getattr(record, "shellcmd", None) or ""):
        record.shellcmd = None
    if record.levelno >= logging.ERROR and (
        full := re.search(r"No space left on device|Disk quota exceeded", message)
    ):
        record.msg, record.args = f"{full[0]}. Make room, then run the same command again.", ()
    is_traceback = getattr(record, "exception", None) == "RuleException" and runner in message
    return not (is_traceback or ("when the DAG was created" in message and PROVENANCE in message))
