"""Records and generic functions, from Python and from kernels."""

import copy
import gc
import pickle

import numpy as np
import pytest

from mapgym.compiled.generic import generic
from mapgym.compiled.jit import compiled, kernel
from mapgym.compiled.records import Fixed, Floats, IntTable, LaneTable, Part, Record, RecordList, entry


class Square(Record):
    side: float


class Strip(Record):
    cells: Floats


class Plot(Record):
    shape: Part
    visits: int
    price: float
    number: Fixed
    grid: IntTable


@generic
def area(shape):
    """That of a shape."""


@area.register(Square)
@compiled
def _square_area(square):
    return square.side**2


@area.register(Strip)
@compiled
def _strip_area(strip):
    return float(len(strip.cells))


@kernel
def visit(plot):
    plot.visits += 1
    plot.grid[1, 2] += plot.number
    return plot.price * area(plot.shape)


@kernel
def visit_all(plots, count):
    total = 0.0
    for index in range(count):
        total += visit(entry(plots, index))
    return total


def new_plot(shape, price=2.0):
    return Plot(shape=shape, visits=0, price=price, number=7, grid=np.zeros((2, 3)))


def test_python_and_kernels_see_each_others_writes():
    plot = new_plot(Square(side=3.0))
    assert visit(plot) == 18
    plot.price = 0.5
    plot.shape.side = 2
    assert visit(plot) == 2
    assert plot.visits == 2
    assert plot.grid.tolist() == [[0, 0, 0], [0, 0, 14]]


def test_a_kernel_is_compiled_for_the_class_of_each_part():
    assert [visit(new_plot(shape)) for shape in (Square(side=3.0), Strip(cells=np.ones(4)))] == [18, 8]


def test_a_part_is_replaced_only_by_one_of_its_class():
    plot = new_plot(Square(side=3.0))
    plot.shape = Square(side=5.0)
    gc.collect()
    assert visit(plot) == 50
    with pytest.raises(TypeError, match=r"holds a .*Square"):
        plot.shape = Strip(cells=np.ones(4))


@pytest.mark.parametrize("name", ["grid", "number", "stranger"])
def test_what_a_kernel_holds_the_address_of_cannot_be_reassigned(name):
    with pytest.raises(AttributeError, match="cannot be reassigned"):
        setattr(new_plot(Square(side=1.0)), name, 1)


def test_missing_fields_and_unknown_types_are_named():
    with pytest.raises(TypeError, match=r"\['side', 'width'\]"):
        Square(width=1.0)
    with pytest.raises(TypeError, match=r"cannot be a .*str"):

        class Named(Record):
            name: str


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_has_memory_of_its_own(clone):
    plots = [new_plot(Square(side=1.0), price) for price in (1.0, 10.0)]
    copied_plots, copied_list = clone((plots, RecordList(plots)))
    assert visit_all(copied_list, 2) == 11
    assert [plot.visits for plot in (*plots, *copied_plots)] == [0, 0, 1, 1]


def test_a_list_refuses_records_of_different_types():
    with pytest.raises(TypeError, match="all of one type"):
        RecordList([new_plot(Square(side=1.0)), new_plot(Strip(cells=np.ones(1)))])


def test_two_classes_of_one_name_are_two_types():
    @kernel
    def read(record):
        return record.wanted

    class Twice(Record):
        wanted: int

    first = Twice(wanted=1)

    class Twice(Record):
        other: int
        wanted: int

    assert [read(first), read(Twice(other=5, wanted=2))] == [1, 2]


def test_a_function_takes_a_plain_array_and_then_a_records():
    @kernel
    def last(values):
        return values[len(values) - 1]

    @kernel
    def last_cell(strip):
        return last(strip.cells)

    assert [last(np.arange(3.0)), last_cell(Strip(cells=np.arange(5)))] == [2, 4]


def test_lane_tables_start_on_a_cache_line_and_read_only_arrays_are_copied():
    class Tables(Record):
        lanes: LaneTable
        cells: Floats

    frozen = np.ones(3)
    frozen.flags.writeable = False
    tables = Tables(lanes=np.ones(33, np.float32)[1:].reshape(2, 16), cells=frozen)
    assert tables.lanes.ctypes.data % 64 == 0
    assert tables.lanes.sum() == 32
    assert not np.shares_memory(tables.cells, frozen)
