"""Which files in a results folder the workflow wrote. It replaces, moves and deletes no others."""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ipd_tmle.disclosure.tables import TABLES
from ipd_tmle.errors import InputError
from ipd_tmle.stages.files import sha256, write_whole
from ipd_tmle.stages.layout import PROVENANCE, REPORT, Layout

Stamp = dict[str, Any]

_IGNORE_ALL = b"# Patients' data, written by ipd-tmle. Never commit or share this folder.\n*\n"
_REMEDY = "Move it, or give this analysis a folder of its own under `results`."

# What the first 2 KB of each kind of file hold.
_MARKS = {
    ".html": b'<link rel="icon" href="data:,">\n<title>',
    ".json": b'{\n  "inputs": [',
    ".svg": b"<svg font-family=\"'DejaVu Sans', Verdana",
    ".png": b"Matplotlib",
    ".xlsx": b"[Content_Types].xml",
}


@dataclass(frozen=True)
class Record:
    """What one part of the results put in the folder."""

    key: str | None  # of the code, settings and data behind it; None while its files are being replaced
    files: dict[str, list[Stamp]]  # each with its stamp and, while it is being replaced, its earlier one
    provenance: dict[str, Any] = field(default_factory=dict)


def stamp(path: Path) -> Stamp:
    """What a record keeps of a file, to know it again."""
    with path.open("rb") as file:
        return {"sha256": sha256(path), "size": path.stat().st_size, "start": file.read(32).hex()}


def check_folder(layout: Layout, inputs: Iterable[Path]) -> None:
    """Refuse a results folder in which a run would replace an input, or any other file of the user's."""
    try:
        if problems := list(_problems(layout, inputs)):
            raise InputError(*(f"results: {problem} {_REMEDY}" for problem in problems))
    except OSError as error:
        raise InputError(f"results: {error.filename}: {error.strerror}. Choose another folder.") from None


def _problems(layout: Layout, inputs: Iterable[Path]) -> Iterator[str]:
    for folder in (layout.root, layout.root / "tables", layout.root / "figures", layout.private):
        if os.path.lexists(folder) and not folder.is_dir():
            raise NotADirectoryError(0, "Not a directory", str(folder))
    names = layout.shared_files()
    written = {name: known for one in read_records(layout).values() for name, known in one.files.items()}
    written |= {PROVENANCE: []} if written else {}
    in_the_way = {(layout.root / name).resolve() for name in names}
    for path in inputs:
        if path.resolve().is_relative_to(layout.private.resolve()):
            yield f"The input {path} is in {layout.private}, where a run replaces and deletes files."
        elif path.resolve() in in_the_way:
            names = [name for name in names if (layout.root / name).resolve() != path.resolve()]
            yield f"A run would replace the input {path} with a result."
    # A copy of the shareable files comes without the records, so its report or provenance must speak for it.
    copied = any(_is_complete_result(layout.root / name) for name in (PROVENANCE, REPORT))
    for name in names:
        path = layout.root / name
        if path.is_symlink() or not path.is_file():
            yield f"A run would replace {path}, which is a link or a folder."
        elif stamps := written.get(name):
            if not any(_is_same_or_cut_short(path, known) for known in stamps):
                yield f"A run would replace {path}, which has been changed since ipd-tmle wrote it."
        elif not ((name in written or copied) and _looks_like_result(path)):
            yield f"A run would replace {path}, which ipd-tmle did not write."
    signs = (layout.private / "lock", layout.published, layout.cache / "intake")
    if any(layout.private.glob("*")) and not any(path.exists() for path in signs):
        yield f"A run would take over the folder {layout.private}, which ipd-tmle did not make."


def read_records(layout: Layout) -> dict[str, Record]:
    """By part, leaving out any that is damaged. Release 0.1.0 recorded its files' names alone."""
    records = {}
    for path in sorted(layout.published.glob("*.json")):
        with suppress(ValueError, KeyError, TypeError):
            found = json.loads(path.read_bytes())
            if "key" not in found:
                found = {"key": None, "files": {name: [] for name in found["files"]}}
            files = {name: stamps for name, stamps in dict(found["files"]).items() if layout.is_result(name)}
            records[path.stem] = Record(**found | {"files": files})
    return records


def _is_same_or_cut_short(path: Path, known: Stamp) -> bool:
    found = stamp(path)
    return found == known or (found["size"] < known["size"] and known["start"].startswith(found["start"]))


def _looks_like_result(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2048)
    if path.suffix == ".csv":
        header, table = set(start.decode(errors="replace").partition("\n")[0].split(",")), TABLES[path.stem]
        return set(table.keys) <= header and (table.simulated or header <= table.roles.keys())
    return _MARKS[path.suffix] in start or _MARKS[path.suffix].startswith(start)


def _is_complete_result(path: Path) -> bool:
    return path.is_file() and _looks_like_result(path) and b"ipd-tmle" in path.read_bytes()


def make_private(layout: Layout) -> None:
    """Hide `private/` from git and from other users. A setgid folder's group is meant to share it."""
    layout.root.mkdir(parents=True, exist_ok=True)
    layout.private.mkdir(mode=0o770, exist_ok=True)
    mode = stat.S_IMODE(layout.private.stat().st_mode)
    closed = mode & ~(stat.S_IRWXO if mode & stat.S_ISGID else stat.S_IRWXO | stat.S_IRWXG)
    if closed != mode:
        with suppress(PermissionError):  # a colleague's folder, or a file system without modes
            layout.private.chmod(closed)
    if not (layout.private / ".gitignore").exists():
        layout.published.mkdir(exist_ok=True)
        write_whole(layout.private / ".gitignore", _IGNORE_ALL)
