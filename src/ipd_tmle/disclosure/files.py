"""The tables of a results folder, as bytes by their path in it."""

from collections.abc import Mapping

import pandas as pd

from ipd_tmle.disclosure.csv_text import csv_text
from ipd_tmle.disclosure.protect import protect

Tables = Mapping[str, pd.DataFrame]


def table_files(tables: Tables, small_count: int) -> dict[str, bytes]:
    """Each table exact in `private/tables/` and, if it is declared, protected in `tables/`.

    No table's protection reads another. Tables of estimates and diagnostics must first have been through
    `describe.sizes.with_sizes`, or whatever needs a size that they lack is withheld.
    """
    versions = {"tables": protect(tables, small_count), "private/tables": tables}
    return {
        f"{folder}/{name}.csv": csv_text(table).encode()
        for folder, version in versions.items()
        for name, table in version.items()
    }
