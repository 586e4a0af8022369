"""Rows as a file: CSV, TSV or xlsx."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mapgym.errors import UsageError
from mapgym.formats.tables import workbooks
from mapgym.formats.tables.cells import (
    as_text,
    guarded,
)
from mapgym.formats.tables.delimited import (
    SUFFIXES,
)
from mapgym.formats.tables.reading import Table
from mapgym.formats.text import File


def check_suffix(path: File) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise UsageError(f"The name {path} must end in .csv, .tsv or .xlsx, which picks the format.")


def table_bytes(path: File, rows: Sequence[Sequence[Any]], like: Table | None = None) -> bytes:
    """The file for `path`'s suffix. One with the suffix of `like` also takes its separator and line ends."""
    check_suffix(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        return workbooks.new(rows, path)
    same = like is not None and like.separator and like.width > 1 and Path(like.path).suffix.lower() == suffix
    separator = like.separator if like and same else SUFFIXES[suffix]
    lines: list[str] = []
    for row in rows:
        if len(row) == 1 and not lines and re.fullmatch("sep=.", as_text(row[0]), re.IGNORECASE):
            lines.append(f"sep={separator}")
            continue
        line = io.StringIO()
        csv.writer(line, delimiter=separator).writerow(map(as_text, row))  # with CRLF, so both CR and LF are quoted
        lines.append(line.getvalue()[:-2])
    text = "".join(line + (like.newline if like else "\n") for line in lines)
    marked = like.marked or (not like.separator and not text.isascii()) if like else not text.isascii()
    return text.encode("utf-8-sig" if marked else "utf-8", "replace")


def report_bytes(path: File, rows: Sequence[Sequence[Any]]) -> bytes:
    """A table of mapgym's own, in which no user's text can become a formula."""
    if Path(path).suffix.lower() != ".xlsx":
        rows = [[guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return table_bytes(path, rows)
