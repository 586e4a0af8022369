"""A column of numbers as people write them: with a decimal point or a decimal comma, and perhaps in groups of three."""

import re
from collections.abc import Callable, Sequence

from mapgym.errors import FileFormatError

Cell = str | float  # a workbook's numbers need no parsing


def _pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group_mark} '\u2019\xa0\u202f]\d{{3}})+)"
    return re.compile(rf"[-+\u2212]?({whole}([{decimal_mark}]\d*)?|[{decimal_mark}]\d+)([eE][-+]?\d+)?", re.ASCII)


_WITH_POINT = _pattern(".", ",")
_WITH_COMMA = _pattern(",", ".")
_SPACERS = {"\N{MINUS SIGN}": "-", **dict.fromkeys(" '\u2019\xa0\u202f")}
_FROM_POINT = str.maketrans({**_SPACERS, ",": None})
_FROM_COMMA = str.maketrans({**_SPACERS, ".": None, ",": "."})


def is_decimal(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(_WITH_POINT.fullmatch(cell) or _WITH_COMMA.fullmatch(cell))


def parse_column(
    cells: Sequence[Cell], refuse: Callable[[int, str], FileFormatError], *, expect_commas: bool = False
) -> list[float]:
    """One decimal mark holds for the whole column. `refuse` makes the error for an index and a cause.

    Where both marks fit, "1,234" is ambiguous. So is "1.234", but only with `expect_commas`.
    """
    texts = [(index, cell) for index, cell in enumerate(cells) if isinstance(cell, str)]
    no_point = next((index for index, text in texts if not _WITH_POINT.fullmatch(text)), None)
    no_comma = next((index for index, text in texts if not _WITH_COMMA.fullmatch(text)), None)
    if no_point is not None and no_comma is not None:
        for index, text in texts:
            if not is_decimal(text):
                raise refuse(index, f"{text[:40]!r} is not a number.")
        first, second = sorted([no_point, no_comma])
        raise refuse(second, f"{cells[second]!r} has another decimal mark than {cells[first]!r} above. Use one mark.")
    if no_point is None and no_comma is None:
        for index, text in texts:
            if "," in text or (expect_commas and "." in text):
                raise refuse(
                    index,
                    f"{text!r} is ambiguous: it may mean {text.translate(_FROM_POINT)} or "
                    f"{text.translate(_FROM_COMMA)}. Drop the separator of thousands, or add a fourth decimal.",
                )
    plain = _FROM_POINT if no_point is None else _FROM_COMMA
    return [float(cell.translate(plain)) if isinstance(cell, str) else cell for cell in cells]
