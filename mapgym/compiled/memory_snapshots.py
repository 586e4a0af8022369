"""Saving what a record holds as bytes, and putting it back in place."""

import io
from collections.abc import Container, Iterator

import numpy as np

from mapgym.compiled.records import Record


class RecordMemory:
    """The numbers and arrays of a record and of the records inside it.

    `left_out` names fields as "Class.field". What one saves, another can load if its record has the same class and its
    arrays have the same shapes.
    """

    def __init__(self, record: Record, left_out: Container[str] = ()) -> None:
        pieces = _pieces(record, left_out, seen=set())
        self._views = [memoryview(piece.reshape(-1).view(np.uint8).data) for piece in pieces if piece.size]

    def save(self) -> bytes:
        return b"".join(self._views)

    def load(self, image: bytes) -> None:
        read_into = io.BytesIO(image).readinto
        for view in self._views:
            read_into(view)


def _pieces(record: Record, left_out: Container[str], seen: set[int]) -> Iterator[np.ndarray]:
    """A record's block also holds addresses, which must stay. So only its runs of numbers are taken."""
    seen.add(id(record))
    runs: list[list[int]] = []
    for name, slot in record._slots.items():
        if f"{type(record).__name__}.{name}" in left_out:
            continue
        value = getattr(record, name)
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, Record):
            if id(value) not in seen:
                yield from _pieces(value, left_out, seen)
        elif not slot.field.constant:
            if not runs or runs[-1][1] != slot.field.offset:
                runs.append([slot.field.offset, slot.field.offset])
            runs[-1][1] += 1
    for first, end in runs:
        yield record._block[first:end]
