"""The code behind a step, found by following its imports, so that a change reruns just what uses it."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from ipd_tmle.stages.codec import fingerprint
from ipd_tmle.stages.files import PACKAGE, WORKFLOW

STEPS = "ipd_tmle.stages.steps"
RUNNER = ("ipd_tmle.stages.codec", "ipd_tmle.stages.memory")  # what every job uses beside its step
_PACKAGES = {"ipd_tmle": PACKAGE, "validation": WORKFLOW / "validation"}
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}
_FILE_READERS = {"jinja2", "importlib.resources"}


@cache
def source_hash(step: str, *modules: str) -> str:
    """Covers the step, what it and `modules` can import, their templates, and the libraries' versions."""
    code, imported = step_source(step)
    return modules_hash({*RUNNER, *imported, *modules}, code)


def modules_hash(modules: set[str], code: str = "") -> str:
    names = reach(modules)
    libraries = sorted({name.partition(".")[0] for name in names} - {*_PACKAGES} - sys.stdlib_module_names)
    ours = [(name, _digest(path, name)) for name in sorted(names) if (path := _file(name))]
    return fingerprint([code, ours, [(name, _version(name)) for name in libraries]])


@cache
def step_source(step: str) -> tuple[str, set[str]]:
    """The code and the imports of one function in `steps.py`, with the helpers that it calls."""
    body = _tree(STEPS).body
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    kept = [*(node for node in body if isinstance(node, ast.Import | ast.ImportFrom)), functions[step]]
    for node in kept:
        names = {name.id for name in ast.walk(node) if isinstance(name, ast.Name) and name.id[0] == "_"}
        kept += [helper for name, helper in functions.items() if name in names and helper not in kept]
    return "".join(map(ast.dump, kept)), {name for node in kept for name in imported_by(node, STEPS)}


def reach(modules: set[str]) -> set[str]:
    """The modules and whatever they import, inside functions too, through the project's own modules."""
    found, waiting = set(modules), list(modules)
    while waiting:
        new = _imports(waiting.pop()) - found
        found |= new
        waiting += new
    return found


@cache
def _file(module: str) -> Path | None:
    """None for a library, a name inside a module, or a package: no `__init__` holds any logic."""
    package, *inside = module.split(".")
    path = _PACKAGES[package].joinpath(*inside).with_suffix(".py") if package in _PACKAGES else None
    return path if path and path.is_file() else None


def _tree(module: str) -> ast.Module:
    return ast.parse(path.read_bytes() if (path := _file(module)) else "")


@cache
def _imports(module: str) -> frozenset[str]:
    return frozenset(imported_by(_tree(module), module))


def imported_by(node: ast.AST, module: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parent = module.split(".")[: -node.level] if node.level else []
        origin = ".".join([*parent, *filter(None, [node.module])])
        yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", None) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from imported_by(child, module)


@cache
def _digest(path: Path, module: str) -> str:
    digest = hashlib.sha256(path.read_bytes())
    if _imports(module) & _FILE_READERS or b"__file__" in path.read_bytes():
        for asset in sorted(path.parent.rglob("[!.]*")):
            if asset.is_file() and asset.suffix != ".py" and "__pycache__" not in asset.parts:
                digest.update(asset.read_bytes())
    return digest.hexdigest()


@cache
def _version(library: str) -> str | None:
    return next(
        (found.version for found in metadata.distributions(name=_DISTRIBUTIONS.get(library, library))), None
    )
