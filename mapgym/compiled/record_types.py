"""Records as Numba sees them: a pointer to a block of words, and the machine code that reads and writes its fields.

A number takes one word of the block, and so does the address of another record. An array takes its address, and then
one word for each axis.
"""

import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

_WORD = ir.IntType(64)


class ArrayType(types.Array):
    """A record's array in a kernel. A negative index does not count from the end, which spares a test per access."""

    def __init__(self, dtype: types.Type, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"record_array({dtype}, {ndim}d)")


class Field(NamedTuple):
    type: types.Type
    offset: int  # in words
    constant: bool  # a kernel cannot assign it, and may assume that it stays the same during a call


class RecordType(types.Type):
    """`parts` are the types of the records that this one's `Part` fields hold."""

    def __init__(self, record_class: type, fields: Mapping[str, Field], parts: tuple["RecordType", ...]) -> None:
        self.record_class = record_class
        self.fields = fields
        self.parts = parts
        name = f"{record_class.__module__}.{record_class.__name__}"
        super().__init__(f"{name}[{', '.join(map(str, parts))}]" if parts else name)

    @property
    def key(self) -> tuple[object, ...]:
        """Numba treats types with equal keys as one. A name would not do: a notebook can define a class twice."""
        return self.record_class, self.parts

    @property
    def is_built_in(self) -> bool:
        return self.name.startswith("mapgym.") and all(part.is_built_in for part in self.parts)


register_model(RecordType)(models.OpaqueModel)
register_model(ArrayType)(models.ArrayModel)


@lower_cast(ArrayType, types.Array)
@lower_cast(types.Array, ArrayType)
@lower_cast(ArrayType, ArrayType)
def _same_array(context: Any, builder: ir.IRBuilder, source: types.Array, target: types.Array, array: ir.Value) -> Any:
    """The two are laid out alike, so a function that was compiled for one takes the other."""
    return array


@unbox(RecordType)
def _unbox(record: RecordType, value: Any, boxer: Any) -> NativeValue:
    address = boxer.pyapi.object_getattr_string(value, "_address")
    block = boxer.pyapi.long_as_voidptr(address)
    boxer.pyapi.decref(address)
    return NativeValue(block)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record: RecordType, name: str) -> types.Type | None:
        return record.fields[name].type if name in record.fields else None


def _word_pointer(builder: ir.IRBuilder, block: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    words = builder.bitcast(block, _WORD.as_pointer())
    return builder.bitcast(builder.gep(words, [_WORD(offset)], inbounds=True), kind.as_pointer())


def _constant_word(builder: ir.IRBuilder, block: ir.Value, offset: int, kind: ir.Type) -> ir.Value:
    """A word that never changes, which lets LLVM lift its loads out of loops."""
    value = builder.load(_word_pointer(builder, block, offset, kind))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: ir.IRBuilder, record: RecordType, block: ir.Value, name: str) -> ir.Value:
    kind, offset, constant = record.fields[name]
    if not constant:
        return builder.load(_word_pointer(builder, block, offset, context.get_data_type(kind)))
    if not isinstance(kind, ArrayType):
        return _constant_word(builder, block, offset, context.get_data_type(kind))
    array = context.make_array(kind)(context, builder)
    itemsize = _WORD(kind.dtype.bitwidth // 8)
    shape = [_constant_word(builder, block, offset + 1 + axis, _WORD) for axis in range(kind.ndim)]
    strides = [itemsize] if kind.ndim == 1 else [builder.mul(shape[1], itemsize), itemsize]
    data = _constant_word(builder, block, offset, array.data.type)
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(RecordType)
def _set_field(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any, name: str) -> None:
    record, value_type = signature.args
    block, value = arguments
    kind, offset, constant = record.fields[name]
    if constant:
        raise TypeError(f"{record}.{name} cannot be reassigned")
    value = context.cast(builder, value, value_type, kind)
    builder.store(value, _word_pointer(builder, block, offset, value.type))


def item_pointer(context: Any, builder: ir.IRBuilder, kind: types.Array, array: ir.Value, indices: Any) -> ir.Value:
    """The address of `array[indices]`. Under `NUMBA_BOUNDSCHECK=1`, an index that is negative or too large raises."""
    fields = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, fields, indices, boundscheck=context.enable_boundscheck)


def _indexed(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    kind, index_type = signature.args[:2]
    array, index = arguments[:2]
    if kind.ndim == 1:
        typed_indices = [(index, index_type)]
    else:
        typed_indices = list(zip(cgutils.unpack_tuple(builder, index), index_type, strict=True))
    indices = [context.cast(builder, value, value_type, types.intp) for value, value_type in typed_indices]
    return item_pointer(context, builder, kind, array, indices)


@lower_builtin(operator.getitem, ArrayType, types.Integer)
@lower_builtin(operator.getitem, ArrayType, types.BaseTuple)
def _get_item(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    return builder.load(_indexed(context, builder, signature, arguments))


@lower_builtin(operator.setitem, ArrayType, types.Integer, types.Any)
@lower_builtin(operator.setitem, ArrayType, types.BaseTuple, types.Any)
def _set_item(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    kind, _, value_type = signature.args
    value = context.cast(builder, arguments[2], value_type, kind.dtype)
    builder.store(value, _indexed(context, builder, signature, arguments))
    return context.get_dummy_value()


@intrinsic
def record_at(typing_context: Any, like: RecordType, address: types.Integer) -> Any:
    """The record at this address, which must be of the same type as `like`."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return builder.inttoptr(arguments[1], context.get_value_type(like))

    return like(like, types.int64), generate
