"""xlsx, through openpyxl. Text stays text: a cell that begins with = is never written as a formula."""

import errno
import gc
import io
import itertools
import os
import re
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mapgym.errors import FileFormatError, UsageError, unknown
from mapgym.formats.text import LARGEST_FILE, File

LONGEST_CELL, MOST_ROWS, MOST_CELLS = 32_767, 1_048_576, 50_000_000
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PADDING = re.compile(r'(0|\\0|"0+")(?=.*[0#])([0# -]|\\[\d ./-]|"[\d ./-]*")+')  # a number format that begins with 0


def is_workbook(data: bytes, path: File) -> bool:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileFormatError(f"{path} is an old .xls file, or is encrypted. Save it as .xlsx, without a password.")
    return data.startswith(b"PK\x03\x04")


def load(data: bytes, path: File, **options: bool) -> Any:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise FileFormatError(f"{path} is an archive, but no .xlsx workbook. Unpack it, or save it as .xlsx.")
            if sum(member.file_size for member in archive.infolist()) > LARGEST_FILE:
                raise FileFormatError(f"{path} unpacks to more than the limit of {LARGEST_FILE >> 30} GB.")
            for name in (each for each in archive.namelist() if each.endswith((".xml", ".rels"))):
                with archive.open(name) as member:
                    if b"<!DOCTYPE" in member.read(65_536).replace(b"\0", b""):
                        raise FileFormatError(f"{path} declares XML entities, which no workbook needs.")
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(data), **options)
    except FileFormatError:
        raise
    except Exception as error:  # openpyxl has no error of its own for damage
        raise FileFormatError(f"{path} is a truncated or damaged workbook ({error}).") from None


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str) and "_x00" in value:  # a carriage return is _x000D_, and openpyxl leaves that as it is
        return re.sub("_x000([9AD])_", lambda code: chr(int(code[1], 16)), value)
    if type(value) is int and value >= 0 and _PADDING.fullmatch(cell.number_format):
        return _padded(value, cell.number_format)
    return value


def _padded(number: int, number_format: str) -> str:
    """A postcode, say, whose leading zero is only in the cell's format."""
    digits, parts = list(str(number)), []
    places = re.findall(r'"[^"]*"|\\.|.', number_format)
    for left, place in reversed(list(enumerate(places))):
        if place not in ("0", "#"):
            parts.append(place.strip('"\\'))
        elif {"0", "#"}.isdisjoint(places[:left]):  # the first place takes all the digits that remain
            parts.append("".join(digits) or place.strip("#"))
        else:
            parts.append(digits.pop() if digits else place.strip("#"))
    return "".join(reversed(parts))


def cells_of(sheet: Any) -> Iterator[Any]:
    """Of a sheet that was loaded as read-only."""
    sheet.reset_dimensions()
    return itertools.chain.from_iterable(sheet.iter_rows())


def _grid(sheet: Any, path: File) -> list[list[Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    grid, cells = list[list[Any]](), 0
    try:
        with warnings.catch_warnings(action="ignore"):  # about formatting that it skips
            for row in sheet.iter_rows():
                values = list(map(_value, row))
                cells += len(values) + 1
                if cells > MOST_CELLS:
                    raise ValueError(f"it has more than the limit of {MOST_CELLS:,} cells")
                last = max((place for place, value in enumerate(values, start=1) if value is not None), default=0)
                grid.append(values[:last])
    except Exception as error:
        raise FileFormatError(f"Cannot read the sheet {sheet.title!r} of {path}: {error}.") from None
    while grid and not grid[-1]:
        grid.pop()
    width = max(map(len, grid), default=0)
    return [row + [None] * (width - len(row)) if row else row for row in grid]


def read(data: bytes, path: File, name: str | None) -> tuple[list[list[Any]], str]:
    """The values of the named sheet, or of the only visible one that holds a table; and its name."""
    sheets = {sheet.title: sheet for sheet in load(data, path, read_only=True, data_only=True).worksheets}
    if name is not None:
        if name not in sheets:
            raise unknown(f"sheet of {path}:", name, sheets)
        return _grid(sheets[name], path), name
    grids = {title: _grid(sheet, path) for title, sheet in sheets.items() if sheet.sheet_state == "visible"}
    filled = [title for title, grid in grids.items() if grid]
    tables = [title for title in filled if len(grids[title]) > 1 and max(map(len, grids[title])) > 1] or filled
    if len(tables) > 1:
        raise UsageError(f"{path} has tables on several sheets: {', '.join(tables)}. Choose one with --sheet.")
    if not tables:
        raise FileFormatError(f"{path} is empty.")
    return grids[tables[0]], tables[0]


def saved(build: Callable[[], Any], path: File) -> bytes:
    """The file of the workbook that `build` makes. openpyxl writes each sheet to a temporary file on the way."""
    written = io.BytesIO()
    try:
        build().save(written)
        if _has_whole_sheets(written):
            return written.getvalue()
        cause = "a temporary file was cut short, as on a full disk"
    except OSError as error:
        cause = error.strerror or str(error)
    except Exception as error:
        if not str(error).startswith("IO_"):  # as lxml reports a failed write. openpyxl uses it where it is installed.
            raise
        cause = os.strerror(getattr(errno, str(error).removeprefix("IO_"), errno.EIO))
    _discard_writers()
    folder = f"the temporary folder {tempfile.tempdir}" if tempfile.tempdir else "a temporary folder"
    raise FileFormatError(
        f"Cannot write {path}: {cause}. A workbook is put together in {folder}. Make room there, set TMPDIR to "
        "another folder, or write a .csv."
    )


def _has_whole_sheets(written: io.BytesIO) -> bool:
    """lxml says nothing if it is the last part of a file that cannot be written."""
    with zipfile.ZipFile(written) as archive:
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        return all(archive.read(name).rstrip().endswith(b"</worksheet>") for name in sheets)


def _discard_writers() -> None:
    """A writer that was left half way fails again when it is collected, and Python would print that traceback."""
    hook = sys.unraisablehook
    sys.unraisablehook = lambda unraisable: None
    try:
        gc.collect()
    finally:
        sys.unraisablehook = hook


def new(rows: Sequence[Sequence[Any]], path: File) -> bytes:
    check_rows(rows, path)
    return saved(lambda: _workbook_of(rows), path)


def check_rows(rows: Sequence[Sequence[Any]], path: File) -> None:
    """Raise if a workbook cannot hold them."""
    if len(rows) > MOST_ROWS:
        raise UsageError(f"{path} would have {len(rows):,} rows, which is more than xlsx holds. Write a .csv.")
    for number, row in enumerate(rows, start=1):
        for text in (value for value in row if isinstance(value, str)):
            if illegal := _NOT_IN_XML.search(text):
                cause = f"the control character U+{ord(illegal[0]):04X}"
            elif len(text) > LONGEST_CELL:
                cause = f"more than {LONGEST_CELL:,} characters in a cell"
            else:
                continue
            raise UsageError(f"Row {number} has {cause}, which {path} cannot hold. Write a .csv.")


def _workbook_of(rows: Sequence[Sequence[Any]]) -> Any:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value.startswith(("=", "#")):
            return None if value == "" else value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"
        return text

    for row in rows:
        sheet.append(list(map(cell, row)))
    return workbook
