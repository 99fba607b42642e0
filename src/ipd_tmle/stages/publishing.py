"""The shareable files: put in place by part, and taken away when the data or settings have moved on."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ipd_tmle.stages.files import write_whole
from ipd_tmle.stages.layout import Layout
from ipd_tmle.stages.ownership import Stamp, stamp


@dataclass(frozen=True)
class Publication:
    identity: str | None  # None while the files are being replaced
    files: list[str]
    stamps: dict[str, list[Stamp]] = field(default_factory=dict)


def publication(layout: Layout, part: str) -> Publication | None:
    record = _record(layout, part)
    return Publication(**json.loads(record.read_bytes())) if record.exists() else None


def is_published(layout: Layout, part: str, identity: str) -> bool:
    found = publication(layout, part)
    if found is None or found.identity != identity:
        return False
    return all((layout.root / name).exists() for name in found.files)


def publish(layout: Layout, part: str, identity: str, files: Mapping[str, bytes]) -> None:
    """Replace the part's files, and remove those of its earlier files that it no longer has."""
    earlier = publication(layout, part)
    dropped = sorted(set(earlier.files if earlier else ()) - set(files))
    _note(layout, part, Publication(None, [*dropped, *files]))
    for name in dropped:
        (layout.root / name).unlink(missing_ok=True)
    for name, content in files.items():
        write_whole(layout.root / name, content, scratch=layout.published)
    _note(layout, part, Publication(identity, sorted(files), {name: [stamp(files[name])] for name in files}))


def withdraw(layout: Layout, parts: Iterable[str]) -> None:
    for part in parts:
        found = publication(layout, part)
        for name in found.files if found else ():
            if (layout.root / name).exists():
                (layout.outdated / name).parent.mkdir(parents=True, exist_ok=True)
                (layout.root / name).replace(layout.outdated / name)
        _record(layout, part).unlink(missing_ok=True)


def _record(layout: Layout, part: str) -> Path:
    return layout.published / f"{part}.json"


def _note(layout: Layout, part: str, published: Publication) -> None:
    write_whole(_record(layout, part), json.dumps(asdict(published), indent=1).encode())
