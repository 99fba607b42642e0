import os
from pathlib import Path

from ipd_tmle.simulation.example import example_tables
from ipd_tmle.stages.files import write_whole


def run(data: Path, truth: Path) -> None:
    """A file that is already there may be the user's own, or edited, so it stays."""
    for path, table in zip((data, truth), example_tables(), strict=True):
        if not os.path.lexists(path):
            write_whole(path, table.to_csv(index=False, lineterminator="\n").encode())
