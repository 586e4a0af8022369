"""Tables as people save them: delimited text or xlsx, perhaps under a title, with empty rows and columns."""

import csv
import datetime
import io
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mapgym.errors import FileFormatError, UsageError, unknown
from mapgym.formats import workbooks
from mapgym.formats.text import File, decode, read_bytes

SEPARATORS = (",", "\t", ";", "|")
SUFFIXES = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", ".xlsx": ""}
LONGEST_CELL = 1_000_000  # characters
SAMPLE = 200  # rows that decide the layout
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)


def key(name: str) -> str:
    """A column's name, whatever its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip() or name.strip()


def as_text(value: Any) -> str:
    """A spreadsheet's cell as it would be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


def guarded(text: str) -> str:
    """Text that a spreadsheet will not take for a formula. `unguarded` undoes it."""
    return f"'{text}" if re.match(f"'*({_FORMULA})", text) else text


def unguarded(text: str) -> str:
    return text[1:] if re.match(f"'+({_FORMULA})", text) else text


def _is_blank(row: Sequence[Any]) -> bool:
    for cell in row:  # noqa: SIM110 (a generator would double the time of reading a large table)
        if cell is not None and str(cell).strip():
            return False
    return True


def _filled(row: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row)


@dataclass
class Table:
    """`grid` is every row of the file, as it was."""

    path: File
    grid: list[list[Any]]
    header: int  # its index in `grid`, or -1 if there is none
    separator: str = ""  # empty for xlsx
    marked: bool = False  # it was saved for a program that needs a byte-order mark to see UTF-8
    newline: str = "\r\n"
    sheet: str | None = None

    def __post_init__(self) -> None:
        self.width = max(map(len, self.grid[max(self.header, 0) :]))
        given = [as_text(cell).strip() for cell in self.grid[self.header]] if self.header >= 0 else []
        self.names = given + [""] * (self.width - len(given)) if given else [str(k + 1) for k in range(self.width)]
        # The indices of the rows below the header that hold something. One that repeats the header is no record.
        self.records = [
            index
            for index in range(self.header + 1, len(self.grid))
            if not _is_blank(self.grid[index])
            and (self.header < 0 or self.width < 2 or self.grid[index] != self.grid[self.header])
        ]

    def column(self, index: int) -> list[str]:
        rows = (self.grid[number] for number in self.records)
        return [as_text(row[index]).strip() if index < len(row) else "" for row in rows]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that is there. Two of that name are an error."""
        for name in names:
            exact = [k for k, own in enumerate(self.names) if own == name]
            if found := exact or [k for k, own in enumerate(self.names) if key(own) == key(name)]:
                if len(found) > 1:
                    raise FileFormatError(f"{self.path} has {len(found)} columns named {name!r}. Rename all but one.")
                return found[0]
        return None

    def index(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise unknown(f"column of {self.path}:", name, list(filter(None, self.names)))
        return found

    def values(self, *names: str) -> list[str]:
        """That column's cells, or empty ones if there is none."""
        found = self.find(*names)
        return [""] * len(self.records) if found is None else self.column(found)


def read_table(path: File, *, sheet: str | None = None, header: bool = True, known: Collection[str] = ()) -> Table:
    """A row that has one of the `known` column names is the header. Otherwise it is the first of full width."""
    return table_from(read_bytes(path), path, sheet=sheet, header=header, known=known)


def table_from(
    data: bytes, path: File, *, sheet: str | None = None, header: bool = True, known: Collection[str] = ()
) -> Table:
    """`read_table`, of bytes that are at hand."""
    if workbooks.is_workbook(data, path):
        grid, sheet = workbooks.read(data, path, sheet)
        return Table(path, grid, _header(grid, known, path) if header else -1, sheet=sheet)
    text = decode(data, path)
    declared = _DECLARED_SEPARATOR.match(text)
    separator = separator_of(text, path, known)
    grid = delimited_rows(text, separator, path)
    if declared:
        grid[0] = [declared[0].strip('"\r\n')]
    top = _header([[]] * bool(declared) + grid[bool(declared) :], known, path) if header else bool(declared) - 1
    if not header and declared:
        grid, top = grid[1:], -1
    width = len(grid[top]) if header else max(map(len, grid))
    for number, row in enumerate(grid[top + 1 :], start=top + 2):
        if len(row) > width and not _is_blank(row[width:]):
            raise FileFormatError(
                f"{path}: row {number} has {len(row)} cells, but the header (row {top + 1}) has {width}. "
                f"A cell that holds {separator!r} needs double quotes around it."
            )
    marked = not data.isascii() and text.encode(errors="replace") != data
    return Table(path, grid, top, separator, marked, "\r\n" if text.partition("\n")[0].endswith("\r") else "\n")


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
    """The one that the text declares; or else that which cuts the most rows into equally many cells, and a header."""
    if declared := _DECLARED_SEPARATOR.match(text):
        return declared[1]
    expected, scores = SUFFIXES.get(Path(path).suffix.lower()) or ",", {}
    for separator in (each for each in SEPARATORS if each in text[:1_000_000]):
        try:
            reader = _reader(_without_long_preamble(text[:1_000_000]), separator, strict=False)
            rows = [row for row in itertools.islice(reader, SAMPLE) if _filled(row)]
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


def _header(grid: list[list[Any]], known: Collection[str], path: File) -> int:
    rows = list(itertools.islice(((index, row) for index, row in enumerate(grid) if _filled(row)), SAMPLE))
    if not rows:
        raise FileFormatError(f"{path} is empty.")
    used = sorted(_filled(row) for _, row in rows)[len(rows) * 3 // 4]
    uncommented = (
        (index, row) for index, row in enumerate(grid) if _filled(row) and not as_text(row[0]).startswith("#")
    )
    for index, row in [*rows[:60], *itertools.islice(uncommented, 60)]:
        if sum(key(as_text(cell)) in known for cell in row) >= min(len(known), 2, used) > 0:
            return index
    if used == 1 and _filled(rows[0][1]) == 1:  # a title stands apart from a single column
        gaps = [(a, b) for (a, _), (b, _) in itertools.pairwise(rows) if b > a + 1]
        wide = next((index for index, row in rows[:6] if _filled(row) > 1), None)
        return (
            wide if wide is not None else gaps[0][1] if len(gaps) == 1 and gaps[0][0] <= rows[0][0] + 2 else rows[0][0]
        )
    width = Counter(len(row) for _, row in rows).most_common(1)[0][0]

    def is_header(row: list[Any], least: float) -> bool:
        return _filled(row) >= max(least, min(used, 2)) and (len(row) >= width or _filled(row) >= used)

    # A line such as "Exported, 1 May" is no header if one with more names follows it.
    first = next((place for place, (_, row) in enumerate(rows) if is_header(row, 0.6 * used)), None)
    if first is None:
        return next(index for index, row in rows if _filled(row) >= min(used, 2))
    while first + 1 < min(len(rows), 10) and _filled(rows[first][1]) < _filled(rows[first + 1][1]):
        if looks_like_data(rows[first + 1][1]) or not (
            looks_like_data(rows[first][1]) or rows[first + 1][0] > rows[first][0] + 1
        ):
            break
        first += 1
    return rows[first][0]


def looks_like_data(row: Sequence[Any]) -> bool:
    """Whether a row has a number, a date or an address where a header has names."""
    return any(re.fullmatch(r"[\d\s./:+()-]*\d[\d\s./:+()-]*|\S+@\S+\.\w+", as_text(cell).strip()) for cell in row)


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
