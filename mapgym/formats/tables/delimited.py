"""Delimited text: which separator it has, and its rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from mapgym.errors import FileFormatError
from mapgym.formats.tables.cells import count_filled, key
from mapgym.formats.text import File

SEPARATORS = (",", "\t", ";", "|")
SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".xlsx": ""}
LONGEST_CELL = 1_000_000  # characters
SAMPLE = 200  # rows that decide the layout
DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)


def _reader(text: str, separator: str, *, strict: bool, quoted: bool = True) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    spaced = quoted and f'{separator} "' in text[:100_000] and f'{separator}"' not in text[:100_000]
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, strict=strict, quoting=quoting, skipinitialspace=spaced
    )


def delimited_rows(text: str, separator: str, path: File) -> list[list[str]]:
    """Tab- and pipe-separated files often have quotes that quote nothing. In others, a stray one swallows rows."""
    reader, rows, line = _reader(text, separator, strict=True), [], 1
    try:
        for row in reader:
            rows.append(row)
            line = reader.line_num + 1
        return rows
    except csv.Error as error:
        if "field larger" in str(error):
            raise FileFormatError(
                f"{path}:{line}: a quote is never closed, or a cell passes the limit of {LONGEST_CELL:,} characters."
            ) from None
        if separator in "\t|" and max(map(len, text.splitlines())) < LONGEST_CELL:
            return list(_reader(text, separator, strict=False, quoted=False))
        raise FileFormatError(
            f"{path}:{line}: a quoted cell is not closed properly. A double quote inside one must be written twice."
        ) from None


def _without_long_preamble(text: str) -> str:
    """Comments above the header, as SSSOM has them, could fill a whole sample."""
    return re.sub(r"\A(?:#[^\r\n]*[\r\n]+){20,}+(?=.)", "", text)


def separator_of(text: str, path: File, known: Collection[str]) -> str:
    """The one that the text declares; or else that which cuts the most rows into equally many cells, and a header.

    The sniffers of `csv` and CleverCSV would cut a single column of names such as "Lee, Ann" in two.
    """
    if declared := DECLARED_SEPARATOR.match(text):
        return declared[1]
    expected, scores = SUFFIXES.get(Path(path).suffix.lower()) or ",", {}
    for separator in (each for each in SEPARATORS if each in text[:1_000_000]):
        try:
            reader = _reader(_without_long_preamble(text[:1_000_000]), separator, strict=False)
            rows = [row for row in itertools.islice(reader, SAMPLE) if count_filled(row)]
        except csv.Error:
            continue
        spaced = all(cell.startswith(" ") for row in rows for cell in row[1:])
        if spaced and rows and len(rows[0]) == 1 and not re.match(r"[^\r\n]*\r?\n\s*\n", text):
            continue  # one column, whose cells have commas as prose does
        body = [row for row in rows if not row[0].startswith("#")] or rows
        widths = Counter(len(row) for row in body if len(row) > 1)
        if widths:
            width, count = widths.most_common(1)[0]
            heading = next(row for row in rows if len(row) == width)
            named = any(key(cell) in known for row in rows[:30] if len(row) > 1 for cell in row)
            wordy = sum(not re.fullmatch(r"[^,;|\t]{0,60}", cell) for cell in heading)
            scores[separator] = (named, widths.total() / len(body) > 0.6, not wordy, round(count / len(body), 1), width)
    best = max(scores, key=lambda each: (scores[each], each == expected), default=expected)
    if best in scores and any(scores[best][:2]):
        return best
    # A single column. If its cells are quoted, the usual separator reads them too.
    unused = (each for each in (expected, *SEPARATORS) if each not in text or (each not in scores and '"' in text))
    return next(unused, "\x1f")
