"""CoNLL's columns of brackets. A cell is any number of `(TYPE`, one `*`, then any number of `)` or `TYPE)`."""

import re
from collections.abc import Iterable, Sequence

from mapgym.errors import FileFormatError

CELL = re.compile(r"((?:\([^()*]+)*)\*((?:[^()*]*\))*)")


class RowError(FileFormatError):
    """A fault in one row of a sentence. The reader of the file turns the row into a line."""

    def __init__(self, problem: str, row: int = 0) -> None:
        super().__init__(problem)
        self.row = row


def read_brackets(column: Sequence[str]) -> list[tuple[int, int, str]]:
    """(start, end, type) for each bracket, in order of closing."""
    spans, opened = [], []
    for row, cell in enumerate(column):
        if cell == "*":
            continue
        if not (match := CELL.fullmatch(cell)):
            raise RowError(f"{cell!r} is not a bracket cell, such as (A0*, * or *)", row)
        opened += [(row, label) for label in match[1].split("(")[1:]]
        for closing in match[2].split(")")[:-1]:
            if not opened:
                raise RowError(f"{cell!r} closes a bracket that was never opened", row)
            start, label = opened.pop()
            if closing not in ("", label):
                raise RowError(f"{cell!r} closes {closing}, but the open bracket is {label}", row)
            spans.append((start, row + 1, label))
    if opened:
        raise RowError(f"the bracket ({opened[-1][1]} is never closed", opened[-1][0])
    return spans


def write_brackets(spans: Iterable[tuple[int, int, str]], length: int, *, named_ends: bool = False) -> list[str]:
    """Spans may nest, but must not cross. Of equal spans, the later is the outer."""
    column = ["*"] * length
    for start, end, label in sorted(spans, key=lambda span: span[1] - span[0]):
        column[start] = f"({label}{column[start]}"
        column[end - 1] += f"{label})" if named_ends else ")"
    return column
