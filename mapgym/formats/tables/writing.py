"""Rows as a file: CSV, TSV or xlsx."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mapgym.errors import UsageError
from mapgym.formats.tables import workbooks
from mapgym.formats.tables.cells import as_text, guarded
from mapgym.formats.tables.delimited import SUFFIXES
from mapgym.formats.tables.reading import Table
from mapgym.formats.text import File, encode


def check_suffix(path: File) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise UsageError(f"The name {path} must end in .csv, .tsv or .xlsx, which picks the format.")


def table_bytes(path: File, rows: Sequence[Sequence[Any]], sources: Sequence[Table] = ()) -> bytes:
    """The file for `path`'s suffix, in the encoding of the `sources` that its rows come from.

    It has the line ends of the first of them, and its separator too if their suffixes are the same.
    """
    check_suffix(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        return workbooks.new(rows, path)
    like = sources[0] if sources else None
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
    return encode(text, _shared_encoding(sources), otherwise="utf-8-sig")  # spreadsheets need the mark to see UTF-8


def _shared_encoding(sources: Sequence[Table]) -> str:
    """ASCII if there is none."""
    encodings = {table.encoding for table in sources} - {"ascii"}
    return encodings.pop() if len(encodings) == 1 and "" not in encodings else "ascii"


def report_bytes(path: File, rows: Sequence[Sequence[Any]]) -> bytes:
    """A table of mapgym's own, in which no user's text can become a formula."""
    if Path(path).suffix.lower() != ".xlsx":
        rows = [[guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return table_bytes(path, rows)
