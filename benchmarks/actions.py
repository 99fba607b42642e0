"""What can be timed on an input."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from inputs import INPUTS, Unavailable
from measure import Usage, measure
from paper import time_r

from ipd_tmle.config.load import parse_settings
from ipd_tmle.intake.build import from_table

PROGRAM = str(Path(sys.executable).with_name("ipd-tmle"))
ANALYSE = "import ipd_tmle; ipd_tmle.analyse('config.yaml', cores=2)"


@dataclass(frozen=True)
class Action:
    command: tuple[str, ...]
    after_a_run: bool = False  # timed on the results of the default target; otherwise on an empty folder
    first_release: bool = False  # run by version 0.1.0


def workflow(target: str, *options: str, cores: int = 2) -> tuple[str, ...]:
    return (PROGRAM, "run", target, "--cores", str(cores), "--configfile", "config.yaml", *options)


ACTIONS = {
    "all": Action(workflow("all")),
    "one_core": Action(workflow("all", cores=1)),
    "modification": Action(workflow("modification")),
    "first_all": Action(workflow("all"), first_release=True),
    "first_modification": Action(workflow("modification"), first_release=True),
    "regimens": Action(workflow("regimens")),
    "regimen_methods": Action(workflow("regimen_methods")),
    "calibration": Action(workflow("calibration")),
    "simulations": Action(workflow("simulations")),
    "dry_run": Action(workflow("all", "--dry-run")),
    "rerun": Action(workflow("all"), after_a_run=True),
    "report": Action(workflow("all", "--config", "false_discovery_rate=0.1"), after_a_run=True),
    "sensitivity": Action(workflow("sensitivity"), after_a_run=True),
    "init": Action((PROGRAM, "init", "data.csv")),
    "check": Action((PROGRAM, "check", "--configfile", "config.yaml")),
    "analyse": Action((sys.executable, "-c", ANALYSE)),
}
IN_R = "r"


def _for_first_release(config: dict[str, Any]) -> dict[str, Any]:
    """It had one outcome, with no label, and no named comparisons, so it has less to do."""
    outcome = {key: value for key, value in config["outcome"].items() if key != "label"}
    kept = {key: value for key, value in config.items() if key not in ("other_outcomes", "comparisons")}
    return kept | {"outcome": outcome}


class Bench:
    """One input, with a folder for each action timed on it."""

    def __init__(
        self, name: str, scratch: Path, overrides: dict[str, Any], rscript: str, first_release: str | None
    ) -> None:
        self.table, config = INPUTS[name]()
        self.config = config | overrides | {"data": "data.csv", "results": "results"}
        self.home, self.rscript, self.first_release = scratch / name, rscript, first_release

    def log(self, action: str) -> Path:
        return self.home / f"{action}.log"

    def time(self, action: str) -> Usage:
        folder = self.home / action
        shutil.rmtree(folder, ignore_errors=True)
        if action != IN_R and ACTIONS[action].after_a_run:
            return self._time_after_a_run(action)
        folder.mkdir(parents=True)
        if action == IN_R:
            settings = parse_settings(self.config)
            return time_r(
                from_table(self.table, settings).cohort, settings, self.rscript, folder, self.log(action)
            )
        command, config = ACTIONS[action].command, self.config
        if ACTIONS[action].first_release:
            if not self.first_release:
                raise Unavailable("name the `ipd-tmle` of version 0.1.0 with --first-release")
            command = (str(Path(self.first_release).absolute()), *command[1:])
            config = _for_first_release(config)
        self.table.to_csv(folder / "data.csv", index=False)
        (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return measure(command, folder, self.log(action))

    def _time_after_a_run(self, action: str) -> Usage:
        """The finished run is put back afterwards, so that no case gains from another's cached results."""
        finished, saved = self.home / "all", self.home / action
        if not (finished / "results" / "report.html").exists():
            self.time("all")
        shutil.copytree(finished, saved)
        try:
            return measure(ACTIONS[action].command, finished, self.log(action))
        finally:
            shutil.rmtree(finished)
            saved.rename(finished)
