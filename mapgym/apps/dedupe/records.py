"""The rows of a table, as a problem."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.tasks.task import Problem

LONGEST_CELL = 1000  # characters of a cell that count


@dataclass(frozen=True, eq=False)
class Records(Problem):
    """`fields` holds each column's texts by its name. With `sides`, a cluster has at most one row of each side.

    `hints` are pairs of rows that are compared whatever their texts are.
    """

    fields: Mapping[str, Sequence[str]]
    name: str = "records"
    sides: Sequence[int] | None = None
    hints: Sequence[tuple[int, int]] = ()
    group: str = ""

    def __post_init__(self) -> None:
        if len({len(column) for column in self.fields.values()}) != 1:
            raise UsageError("Records need one or more columns, all of the same length.")

    @property
    def size(self) -> int:
        return len(next(iter(self.fields.values())))

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest([{k: list(v) for k, v in self.fields.items()}, self.name, self.sides, self.hints])

    def texts(self) -> list[str]:
        return [" | ".join(filter(None, row)) for row in zip(*self.fields.values(), strict=True)]
