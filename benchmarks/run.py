"""Time ipd-tmle, and the same analysis in R, as whole processes.

A case is INPUT:ACTION, in any combination, or the name of a group. The figures for the action `r` are scaled
from two drugs and one imputed set. Real data is read from the folder that IPD_TMLE_REAL_DATA names.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from actions import ACTIONS, IN_R, Bench
from inputs import INPUTS, Unavailable
from measure import Usage
from targets import TARGETS, verdicts

# It happens once after installing, and so is not timed.
COMPILE_LASSO = "from ipd_tmle.learners.glm import fit_glm, np; fit_glm(np.eye(2), np.ones(2), lasso=1.0)"
GROUPS = {
    "targets": [case for target in TARGETS for case in (target.over, target.case) if case],
    "commands": [f"example:{action}" for action in ("init", "check", "analyse", "regimens", "report")],
    "shapes": ["continuous:all", "tiny:all", "widest:all", "tenfold:check", "by_hospital:check"],
    "studies": [
        f"example:{action}" for action in ("regimen_methods", "sensitivity", "calibration", "simulations")
    ],
}


def parse_arguments() -> argparse.Namespace:
    choices = {"Inputs": INPUTS, "Actions": [*ACTIONS, IN_R], "Groups": GROUPS}
    listing = " ".join(f"{title}: {', '.join(names)}." for title, names in choices.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing)
    parser.add_argument("cases", nargs="*", default=["targets"], metavar="CASE", help="default: targets")
    parser.add_argument("--repeats", type=int, default=1, help="report the median of this many runs")
    parser.add_argument("--rscript", default="Rscript", help="an R with mice, SuperLearner and glmnet")
    parser.add_argument("--first-release", metavar="PROGRAM", help="an `ipd-tmle` of version 0.1.0")
    parser.add_argument("--set", type=yaml.safe_load, default={}, help="config, as in '{imputations: 2}'")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the results and logs")
    arguments = parser.parse_args()
    arguments.cases = list(
        dict.fromkeys(case for name in arguments.cases for case in GROUPS.get(name, [name]))
    )
    for case in arguments.cases:
        name, _, action = case.partition(":")
        if name not in INPUTS or action not in choices["Actions"]:
            parser.error(f"there is no case {case}. {listing}")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists. Name a new folder.")
    return arguments


def run(arguments: argparse.Namespace, scratch: Path) -> bool:
    """Print each figure as it comes. False if a command failed."""
    bench = cache(
        lambda name: Bench(name, scratch, arguments.set, arguments.rscript, arguments.first_release)
    )
    measured: dict[str, Usage] = {}
    failed = False
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    if arguments.set:
        print(f"With {arguments.set}, so the targets are not judged.")
    print(f"{'case':30}{'wall s':>10}{'CPU s':>10}{'peak MB':>10}", flush=True)
    for case in arguments.cases:
        name, action = case.split(":")
        try:
            runs = [bench(name).time(action) for _ in range(arguments.repeats)]
        except Unavailable as reason:
            print(f"{case:30}skipped: {reason}", flush=True)
        except subprocess.CalledProcessError:
            log = max(bench(name).home.glob("*.log"), key=lambda path: path.stat().st_mtime)
            print(f"{case:30}FAILED:", *log.read_text().splitlines()[-20:], sep="\n    ", flush=True)
            failed = True
        else:
            wall, cpu, peak = measured[case] = Usage(*np.median(runs, axis=0))
            scaled = "  scaled from two drugs and one imputed set" if action == IN_R else ""
            print(f"{case:30}{wall:10.1f}{cpu:10.1f}{peak:10.0f}{scaled}", flush=True)
    if not arguments.set:
        print("", *verdicts(measured), sep="\n")
    return not failed


def main() -> int:
    arguments = parse_arguments()
    for program in filter(None, (sys.executable, arguments.first_release)):
        subprocess.run([Path(program).with_name("python"), "-c", COMPILE_LASSO], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if run(arguments, (arguments.keep or Path(scratch)).resolve()) else 1


if __name__ == "__main__":
    sys.exit(main())
