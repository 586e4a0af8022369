"""Sixteen float32 values as one machine vector, so that a kernel treats sixteen features at once.

LLVM maps the vector onto whatever the processor has. Everything here works in compiled code only.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numba.np.arrayobj import make_array

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)


class Lanes(Protocol):
    def __add__(self, other: "Lanes") -> "Lanes": ...
    def __sub__(self, other: "Lanes") -> "Lanes": ...
    def __mul__(self, other: "Lanes") -> "Lanes": ...
    def __truediv__(self, other: "Lanes") -> "Lanes": ...


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _all(value: float) -> Any:
    return ir.Constant(_VECTOR, [value] * WIDTH)


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, WIDTH), [0] * WIDTH))


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any, column: Any) -> Any:
    array = make_array(kind)(context, builder, table)
    item = cgutils.get_item_pointer(
        context, builder, kind, array, [row, column], boundscheck=context.enable_boundscheck
    )
    return builder.bitcast(item, _VECTOR.as_pointer())


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _LANES(types.float32), lambda context, builder, signature, values: _broadcast(builder, values[0])


@intrinsic
def load(typing: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + WIDTH]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, table, *values), align=4)

    return _LANES(table, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    """`table[row, column : column + WIDTH] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, table, *values[:3]), align=4)

    return types.none(table, types.intp, types.intp, _LANES), generate


@intrinsic
def store_span(typing: Any, table: Any, row: Any, column: Any, lanes: Any, first: Any, last: Any) -> Any:
    """`table[row, column : column + last - first] = lanes[first:last]`. Nothing beside it is written."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector, low, high = values[3:]
        start = builder.bitcast(_address(context, builder, table, *values[:3]), ir.FloatType().as_pointer())
        address = builder.bitcast(builder.gep(start, [builder.neg(low)]), _VECTOR.as_pointer())
        index = ir.Constant(ir.VectorType(_INT, WIDTH), list(range(WIDTH)))
        mask = builder.and_(
            builder.icmp_signed(">=", index, _broadcast(builder, low)),
            builder.icmp_signed("<", index, _broadcast(builder, high)),
        )
        kind = ir.FunctionType(ir.VoidType(), [_VECTOR, address.type, _INT, mask.type])
        masked_store = cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.store.v{WIDTH}f32.p0")
        builder.call(masked_store, [vector, address, _INT(4), mask])

    return types.none(table, types.intp, types.intp, _LANES, types.int32, types.int32), generate


def _binary(name: str, emit: Callable[[Any, Any, Any], Any]) -> Callable[[Lanes, Lanes], Lanes]:
    def define(typing: Any, a: Any, b: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda context, builder, signature, values: emit(builder, *values)

    define.__name__ = define.__qualname__ = name
    return intrinsic(define)


# 1 where a > b, else 0. Nothing is above NaN, and NaN is above nothing.
above = _binary("above", lambda ll, a, b: ll.select(ll.fcmp_ordered(">", a, b), _all(1), _all(0)))
equal = _binary("equal", lambda ll, a, b: ll.select(ll.fcmp_ordered("==", a, b), _all(1), _all(0)))
# Where `b` is NaN, these three give `a`.
maximum = _binary("maximum", lambda ll, a, b: ll.select(ll.fcmp_ordered(">", b, a), b, a))
minimum = _binary("minimum", lambda ll, a, b: ll.select(ll.fcmp_ordered("<", b, a), b, a))
plus_known = _binary("plus_known", lambda ll, a, b: ll.select(ll.fcmp_ordered("ord", b, b), ll.fadd(a, b), a))


@intrinsic
def where(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a` where `condition` is positive, else `b`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", values[0], _all(0)), values[1], values[2])

    return _LANES(_LANES, _LANES, _LANES), generate


@intrinsic
def anywhere(typing: Any, condition: Any) -> Any:
    """Whether any lane is positive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", values[0], _all(0)), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, ir.IntType(WIDTH)(0))

    return types.boolean(_LANES), generate


def _define_operator(instruction: str, *operators: Any) -> None:
    function = _binary(instruction, lambda ll, a, b: getattr(ll, instruction)(a, b))

    def call(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures, annotations included
        return function(a, b)

    def select(a, b):  # type: ignore[no-untyped-def]
        return call if a == b == _LANES else None

    for each in operators:
        overload(each, jit_options={"forceinline": True, "_nrt": False})(select)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul)
_define_operator("fdiv", operator.truediv)
