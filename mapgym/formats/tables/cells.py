"""A table's cells: as text, as the names of columns, and kept from becoming formulas."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

_FORMULA = r"\s*[=+\-@]|[\t\r]"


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


def is_blank(row: Sequence[Any]) -> bool:
    for cell in row:  # noqa: SIM110 (a generator would double the time of reading a large table)
        if cell is not None and str(cell).strip():
            return False
    return True


def count_filled(row: Sequence[Any]) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row)


def looks_like_data(row: Sequence[Any]) -> bool:
    """Whether a row has a number, a date or an address where a header has names."""
    return any(re.fullmatch(r"[\d\s./:+()-]*\d[\d\s./:+()-]*|\S+@\S+\.\w+", as_text(cell).strip()) for cell in row)
