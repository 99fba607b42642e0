"""Text files: their encoding, their separator and their rows."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from ipd_tmle.config import limits
from ipd_tmle.errors import InputError
from ipd_tmle.intake.sources import Grid

SEPARATORS = ",;\t|"
_SAMPLE = 5_000  # characters


def text_grid(path: Path, encoding: str | None) -> list[Grid]:
    import chardet

    notes = []
    if encoding is None:
        data = path.read_bytes()
        encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
        if encoding is None:
            raise InputError(f"{path} is not text. Give it the ending of its format, or save it as CSV.")
        if not (data.isascii() or encoding.lower().startswith("utf")):
            notes.append(f"Its encoding seems to be {encoding}. If any letter looks wrong, set `encoding`.")
    with path.open(encoding=encoding) as file:
        top = [line.replace("\0", "") for line in islice(file, limits.TITLE_ROWS + 20)]
    # Titles may fill the start of the file, but not the lines past their limit.
    samples = [_whole_lines(top), _whole_lines(top[limits.TITLE_ROWS :])]
    separator = " " if _is_spaced(top) else _separator(samples)
    rows = _split(path, encoding, separator)
    if _has_row_names(top, separator):
        rows = chain([["", *next(rows)]], rows)
    return [Grid("", rows, separator, notes=tuple(notes))]


def _whole_lines(lines: Sequence[str]) -> str:
    sample = ""
    for line in lines:
        if len(sample) < _SAMPLE:
            sample += line
    return sample[: 20 * _SAMPLE]


def _first_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    filled = [line[: 20 * _SAMPLE].rstrip("\n") for line in lines if line.strip()]
    return [
        next(csv.reader([line], delimiter=separator, skipinitialspace=True, escapechar="\\"))
        for line in filled
    ]


def _is_spaced(lines: Sequence[str]) -> bool:
    """Whether spaces separate the cells, as R's write.table() does by default."""
    header, *body = _first_rows(lines, " ") or [[]]
    is_even = {len(row) for row in body} in ({len(header)}, {len(header) + 1})
    unquoted = re.sub(r'"[^"]*"|(?<=\d),(?=\d)', "", "".join(lines[:2]))
    return is_even and len(header) > 2 and set(SEPARATORS).isdisjoint(unquoted)


def _has_row_names(lines: Sequence[str], separator: str) -> bool:
    """R's write.table() starts each row with its name in quotes, and gives that column no header."""
    header, *body = _first_rows(lines, separator) or [[]]
    return (
        {len(row) for row in body} == {len(header) + 1}
        and all(line.startswith('"') for line in lines if line.strip())
        and len({row[0] for row in body}) == len(body)
        and any(row[-1] for row in body)
    )


def _separator(samples: Sequence[str]) -> str:
    """The one under which the rows are most alike. Left to itself, CleverCSV would guess the quote too."""
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(separator, '"', "") for separator in SEPARATORS]
    per_line = [
        ((score.Q or 0) / (sample.count("\n") + 1), str(dialect.delimiter))
        for sample in (samples[0], *(later for later in samples[1:] if later.count("\n") > 2))
        for dialect, score in ConsistencyDetector().compute_consistency_scores(sample, dialects).items()
    ]
    return max(per_line, key=lambda scored: scored[0])[1]


def _split(path: Path, encoding: str, separator: str) -> Iterator[list[str]]:
    with path.open(encoding=encoding, newline="") as lines:
        # Without `strict`, a quote left open would swallow the patients after it.
        escape = "\\" if separator == " " else None  # as write.table() writes a quote inside a cell
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, escapechar=escape)
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                yield row
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line + 1}: a cell that starts with a quote does not end with one ({error}).\n"
                "Close or remove the quote."
            ) from None
        except UnicodeError:
            raise InputError(f"{path} is not {encoding} throughout. Save it as UTF-8.") from None
