"""A small kernel that uses records, generic functions and lanes, to try a version of Numba that was never tested."""

import numpy as np

from mapgym.compiled.generic import generic
from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.lanes import WIDTH, load, splat, store
from mapgym.compiled.records import LaneTable, Part, Record


class Vector(Record):
    values: LaneTable


class Holder(Record):
    table: Part
    first: float


@generic
def _double(table: Record) -> None:
    """Double a table's values."""


@_double.register(Vector)
@inlined
def _double_table(table: Vector) -> None:
    store(table.values, 0, 0, load(table.values, 0, 0) * splat(2))


@kernel
def _try_out(holder: Holder) -> None:
    _double(holder.table)
    holder.first = holder.table.values[0, 0]


def run() -> None:
    holder = Holder(table=Vector(values=np.ones((1, WIDTH))), first=0.0)
    _try_out(holder)
    if holder.first != 2 or (holder.table.values != 2).any():
        raise ArithmeticError("a kernel gave a wrong answer")
