"""Columns of ids. Some number a file's rows, some are issued for each record, and some identify a thing anywhere."""

import enum
import re
from collections.abc import Sequence

from mapgym.formats.tables import key

# The row's own number or key; and clusters, from a gold standard or an earlier run
_OF_THE_ROW = re.compile(
    r"(id|ids|uuid|guid|uid|pk|idx|rowid|rownum|cluster|cluster id)( \d+)?|unnamed .*"
    r"|(row|record|rec) (id|index|no|nr|num|number)|label true|true label|true id|source table"
)
_ID = re.compile(r"(.* )?(id|uuid|guid|uid)( \d+)?|id .*")
_OFFICIAL = re.compile(r"(.* )?(tax|vat|national|passport|serial|ssn|isbn|doi|ean|gtin|upc)( .*)?")
_COUNTED = re.compile(r"(\D{0,20})(\d{1,18})(?:\.0*)?")
_RANDOM = re.compile(r"\{?[0-9a-fA-F-]{16,}\}?")
SHORTEST_IDENTIFIER = 6  # characters. Two tables could share a shorter one by chance.


class IdKind(enum.Enum):
    OF_THE_ROW = enum.auto()  # by its name
    ROW_NUMBER = enum.auto()  # by its values: 1, 2, 3 and so on, which could also be the houses of a street
    ISSUED = enum.auto()  # a new one for each record, as invoices and customers get


def id_kind(name: str, cells: Sequence[str]) -> IdKind | None:
    """None for a column that describes a thing, as a tax id does."""
    name = _words(name)
    if _OF_THE_ROW.fullmatch(name):
        return IdKind.OF_THE_ROW
    filled = [cell for cell in cells if cell]
    if _OFFICIAL.fullmatch(name) or len(set(filled)) < 0.8 * len(filled):
        return None
    if len(cells) > 1 and any(_counts_from(first, cells) for first in (0, 1)):
        return IdKind.ROW_NUMBER
    is_random = all(_RANDOM.fullmatch(cell) and not cell.isdigit() for cell in filled)
    is_issued = _ID.fullmatch(name) or (len(set(filled)) == len(filled) > 2 and (is_random or _counts_up(filled)))
    return IdKind.ISSUED if is_issued else None


def shared_identifiers(name: str, first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """The rows of two tables that have the same id in this column, if it is one that identifies things anywhere."""
    name = _words(name)
    if not (_ID.fullmatch(name) or _OFFICIAL.fullmatch(name)):
        return []
    rows = []
    for cells in (first, second):
        ids = [(re.sub(r"\W", "", cell).casefold(), row) for row, cell in enumerate(cells)]
        ids = [(text, row) for text, row in ids if len(text) >= SHORTEST_IDENTIFIER and re.search("[1-9]", text)]
        if len(dict(ids)) < len(ids) or _counts_up([text for text, _ in ids]):
            return []
        rows.append(dict(ids))
    return [(row, rows[1][text]) for text, row in rows[0].items() if text in rows[1]]


def _words(name: str) -> str:
    return key(re.sub("(?<=[a-z])(?=I[Dd]$)", " ", name))


def _counts_from(first: int, cells: Sequence[str]) -> bool:
    return all(re.sub(r"^0+(?=\d)|\.0*$", "", cell) == str(number) for number, cell in enumerate(cells, first))


def _counts_up(cells: Sequence[str]) -> bool:
    """In any order, perhaps after a prefix, and with few gaps. One cell may be something else."""
    parts = [match for cell in cells if (match := _COUNTED.fullmatch(cell))]
    if len(parts) < max(len(cells) - 1, 2) or len({part[1] for part in parts}) > 1:
        return False
    numbers = [int(part[2]) for part in parts]
    return max(numbers) - min(numbers) < 3 * len(numbers)
