"""`ipd-tmle run`: Snakemake, on the workflow that came with the package."""

import argparse
import hashlib
import os
from pathlib import Path
from tempfile import TemporaryFile

import yaml

from ipd_tmle.config.load import read_config
from ipd_tmle.errors import InputError
from ipd_tmle.stages.files import SNAKEFILE, WORKFLOW, write_whole
from ipd_tmle.stages.memory import collect_garbage_less_often


def main(arguments: list[str]) -> int:
    collect_garbage_less_often()
    from snakemake.cli import main as snakemake

    parser = argparse.ArgumentParser(prog="ipd-tmle run", add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    state = parser.parse_known_args(arguments)[0].directory.absolute() / ".snakemake"
    if not {"--help", "-h", "--version"} & set(arguments) and (reason := _unwritable(state)):
        remedy = "Run from a folder that you can write to, or name one with --directory."
        raise InputError(f"Snakemake cannot keep its records in {state}: {reason}. {remedy}")
    if _unwritable(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snakemake")):
        os.environ["XDG_CACHE_HOME"] = str(state / "cache")
    arguments = _with_plain_configs(arguments, state)
    try:
        snakemake(["--snakefile", SNAKEFILE, *map(_shipped, arguments)])
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _unwritable(folder: Path) -> str | None:
    """Why the folder can take no file, as when it is read-only or its disk is full."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as probe:
            probe.write(bytes(2**16))
    except OSError as error:
        return error.strerror
    return None


def _shipped(word: str) -> str:
    """`profiles/slurm` names the shipped profile in any folder that has none of its own."""
    option, equals, path = word.rpartition("=")
    if path.startswith("profiles/") and not Path(path).exists() and (WORKFLOW / path).exists():
        return f"{option}{equals}{WORKFLOW / path}"
    return word


def _with_plain_configs(arguments: list[str], state: Path) -> list[str]:
    """Snakemake opens them before the workflow can, with a stricter reader and a traceback for a mistake.

    So each is checked here, and Snakemake is given a copy that it can read.
    """
    parser = argparse.ArgumentParser(prog="ipd-tmle run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", default=[])
    given, others = parser.parse_known_args(arguments)
    copies = []
    for position, name in enumerate(given.configfile):
        if position and not Path(name).exists():
            raise InputError(f"There is no config file {name}. If it is a target, put it before the options.")
        content = yaml.safe_dump(read_config(name), sort_keys=False).encode()
        copies.append(state / "configs" / hashlib.sha256(content).hexdigest()[:16] / Path(name).name)
        write_whole(copies[-1], content)
    targets = others.index("--") if "--" in others else len(others)
    option = ["--configfile", *map(str, copies)] if copies else []
    return [*others[:targets], *option, *others[targets:]]
