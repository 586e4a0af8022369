"""Lanes as Numba sees them: LLVM's vectors, which it maps onto whatever the processor has. See `lanes` for meanings."""

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from mapgym.compiled.jit import Function
from mapgym.compiled.record_types import item_pointer

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
_ALIGNMENT = 4  # bytes: a vector may start at any float


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


LANES = LanesType()
TABLE = types.Array  # as an operand: an array of float32 with two axes


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


class Operation(NamedTuple):
    """`emit(builder, *values)` writes the instructions. A table, row and column reach it as one address."""

    result: types.Type
    operands: tuple[Any, ...]
    emit: Callable[..., ir.Value | None]


def compiled_as(operation: Operation) -> Callable[[Function], Function]:
    """A decorator: in a kernel, a call of this function becomes the operation."""

    def define(function: Function) -> Function:
        _define(function, operation)
        return function

    return define


def _fits(argument: types.Type, operand: Any) -> bool:
    if operand is TABLE:
        return isinstance(argument, TABLE) and (argument.dtype, argument.ndim, argument.layout) == (
            types.float32,
            2,
            "C",
        )
    return argument == LANES if operand == LANES else isinstance(argument, types.Number)


def _define(function: Callable[..., Any], operation: Operation) -> None:
    result, operands, emit = operation

    @functools.wraps(function)  # Numba reads the parameters' names
    def result_type(*arguments: types.Type) -> types.Type | None:
        return result if len(arguments) == len(operands) and all(map(_fits, arguments, operands)) else None

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        values = [
            value if operand is TABLE else context.cast(builder, value, value_type, operand)
            for value, value_type, operand in zip(arguments, signature.args, operands, strict=True)
        ]
        if operands[0] is TABLE:
            table, row, column, *rest = values
            values = [item_pointer(context, builder, signature.args[0], table, [row, column]), *rest]
        value = emit(builder, *values)
        return context.get_dummy_value() if value is None else value

    type_callable(function)(lambda context: result_type)
    classes = [operand if operand in (TABLE, LANES) else types.Number for operand in operands]
    lower_builtin(function, *classes)(generate)


def _all(value: float) -> ir.Value:
    return ir.Constant(_VECTOR, [value] * WIDTH)


def _broadcast(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, WIDTH), [0] * WIDTH))


def _load(builder: ir.IRBuilder, address: ir.Value) -> ir.Value:
    return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=_ALIGNMENT)


def _store(builder: ir.IRBuilder, address: ir.Value, vector: ir.Value) -> None:
    builder.store(vector, builder.bitcast(address, _VECTOR.as_pointer()), align=_ALIGNMENT)


def _above(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), _all(1), _all(0))


def _equal(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("==", a, b), _all(1), _all(0))


def _maximum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _minimum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


def _plus_known(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("ord", b, b), builder.fadd(a, b), a)


def _where(builder: ir.IRBuilder, condition: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", condition, _all(0)), a, b)


def _anywhere(builder: ir.IRBuilder, condition: ir.Value) -> ir.Value:
    bits = builder.bitcast(builder.fcmp_ordered(">", condition, _all(0)), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, ir.IntType(WIDTH)(0))


_PLACE = (TABLE, types.intp, types.intp)

splat = Operation(LANES, (types.float32,), _broadcast)
load = Operation(LANES, _PLACE, _load)
store = Operation(types.none, (*_PLACE, LANES), _store)
above = Operation(LANES, (LANES, LANES), _above)
equal = Operation(LANES, (LANES, LANES), _equal)
maximum = Operation(LANES, (LANES, LANES), _maximum)
minimum = Operation(LANES, (LANES, LANES), _minimum)
plus_known = Operation(LANES, (LANES, LANES), _plus_known)
where = Operation(LANES, (LANES, LANES, LANES), _where)
anywhere = Operation(types.boolean, (LANES,), _anywhere)

for _operator, _instruction in (
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
    (operator.iadd, ir.IRBuilder.fadd),
    (operator.isub, ir.IRBuilder.fsub),
):
    _define(_operator, Operation(LANES, (LANES, LANES), _instruction))
