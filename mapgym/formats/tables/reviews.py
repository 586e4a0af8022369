"""A table of doubtful decisions, in whose first column the user says yes, no or runner-up."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats.tables.cells import key
from mapgym.formats.tables.delimited import SUFFIXES
from mapgym.formats.tables.reading import Table, read_table
from mapgym.formats.text import File

DECISION = "decision"
YES, NO, RUNNER_UP = "yes", "no", "runner-up"
_OWN_COLUMNS = ("record_row", "source_id")  # dedupe writes the first in its reviews, and align the second
_WORDS = {
    **dict.fromkeys(("yes", "y", "true", "1", "accept", "correct", "ok"), YES),
    **dict.fromkeys(("no", "n", "false", "0", "reject", "wrong"), NO),
    **dict.fromkeys(("runner up", "runnerup", "r", "2"), RUNNER_UP),
    **dict.fromkeys(("", "?"), ""),
}
Thing = TypeVar("Thing")
Pairs = list[tuple[Thing, Thing]]


def decided(
    table: Table, firsts: Sequence[Thing], seconds: Sequence[Thing], runners_up: Sequence[Thing]
) -> tuple[Pairs[Thing], Pairs[Thing]]:
    """The pairs that the user confirmed, and those refused. Rows left blank say nothing."""
    confirmed, refused = [], []
    for row, cell, first, second, other in zip(
        table.records, table.values(DECISION), firsts, seconds, runners_up, strict=True
    ):
        word = _WORDS.get(key(cell))
        if word is None or (word == RUNNER_UP and not other):
            cause = (
                f"the decision {cell!r} is not {YES}, {NO} or {RUNNER_UP}" if word is None else "it has no runner-up"
            )
            raise FileFormatError(f"{table.path}: row {row + 1}: {cause}.")
        confirmed += [(first, second if word == YES else other)] * (word in (YES, RUNNER_UP))
        refused += [(first, second)] * (word in (NO, RUNNER_UP))
    return confirmed, refused


def check_unedited(path: File) -> None:
    """A review that holds someone's decisions is never written over. Other tables may have a column of that name."""
    if Path(path).suffix.lower() not in SUFFIXES or not Path(path).is_file():
        return
    try:
        table = read_table(path, known={DECISION})
    except UsageError:
        return
    if any(table.find(name) is not None for name in _OWN_COLUMNS) and any(table.values(DECISION)):
        raise UsageError(f"{path} holds decisions. Feed them back with --reviewed {path}, and write to a new name.")
