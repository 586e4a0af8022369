"""Named records that Python and the kernels share.

A `Record` is declared like a dataclass, and its arrays are ordinary NumPy arrays. It also keeps a block of words with
their addresses and shapes, and a kernel receives only a pointer to that block. So a record costs one word to pass
whatever it holds, where a tuple is unpacked array by array; and unlike a Numba structref, it pickles.
"""

import ctypes
import operator
from typing import Annotated, Any, ClassVar, NamedTuple, dataclass_transform, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.arrayobj import make_array, populate_array
from numpy.typing import NDArray


class _Array(types.Array):
    """A record's array in a kernel. A negative index does not count from the end, which spares a test per access."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"record_array({dtype}, {ndim}d)")


# A record converts the arrays that it is given to these types.
Ints = Annotated[NDArray[Any], _Array(types.int32, 1)]
IntTable = Annotated[NDArray[Any], _Array(types.int32, 2)]
Longs = Annotated[NDArray[Any], _Array(types.int64, 1)]
Floats = Annotated[NDArray[Any], _Array(types.float64, 1)]
FloatTable = Annotated[NDArray[Any], _Array(types.float64, 2)]
LaneTable = Annotated[NDArray[Any], _Array(types.float32, 2)]

Fixed = Annotated[int, "never reassigned"]

_SCALARS: dict[Any, Any] = {int: types.int64, float: types.float64, Fixed: types.int64}
_CACHE_LINE = 64
_WORD = ir.IntType(64)


class _Field(NamedTuple):
    type: Any
    offset: int
    dtype: Any  # None for a record
    constant: bool


class _RecordType(types.Type):
    def __init__(self, name: str, fields: dict[str, _Field]) -> None:
        self.fields = fields
        super().__init__(name)


class _Scalar:
    """A number that lives in the record's block, so that both sides see each other's writes."""

    def __init__(self, offset: int, kind: np.dtype) -> None:
        self.offset, self.kind = offset, kind

    def __get__(self, record: Any, owner: type) -> Any:
        return self if record is None else record._block.view(self.kind).item(self.offset)

    def __set__(self, record: Any, value: float) -> None:
        record._block.view(self.kind)[self.offset] = value


@dataclass_transform(kw_only_default=True)
class Record:
    """Fields are `int`, `float`, other records, or the types above. Only the first two can be reassigned."""

    _numba_type_: ClassVar[_RecordType]

    def __init_subclass__(cls) -> None:
        fields, offset = {}, 0
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if name.startswith("_"):
                continue
            if hint in _SCALARS:
                kind, dtype = _SCALARS[hint], np.dtype(_SCALARS[hint].name)
                if hint is not Fixed:
                    setattr(cls, name, _Scalar(offset, dtype))
            elif hasattr(hint, "__metadata__"):
                kind, dtype = hint.__metadata__[0], np.dtype(hint.__metadata__[0].dtype.name)
            else:
                kind, dtype = hint._numba_type_, None
            fields[name] = _Field(kind, offset, dtype, constant=hint not in (int, float))
            offset += 1 + getattr(kind, "ndim", 0)
        cls._numba_type_ = _RecordType(f"{cls.__module__}.{cls.__name__}", fields)

    def __init__(self, **values: Any) -> None:
        fields, own = self._numba_type_.fields, vars(self)
        if values.keys() != fields.keys():
            raise TypeError(f"{type(self).__name__}: missing or unknown fields {sorted(values.keys() ^ fields.keys())}")
        words: list[int] = []
        for name, (kind, _, dtype, constant) in fields.items():
            value = values[name]
            if type(kind) is _Array:
                value = _as_declared(value, dtype)
                words += (_address(value), *value.shape)
            elif dtype is None:
                words.append(value._address)
            else:
                words.append(int(value) if dtype.kind == "i" else np.float64(value).view(np.int64).item())
            if constant:
                own[name] = value
        own["_block"] = np.array(words, np.int64)
        own["_address"] = _address(own["_block"])

    def __setattr__(self, name: str, value: Any) -> None:
        if not isinstance(getattr(type(self), name, None), _Scalar):
            raise AttributeError(f"{type(self).__name__}.{name} cannot be reassigned: kernels hold its address")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._numba_type_.fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Record.__init__(self, **state)


def _address(array: Any) -> int:
    """That of a writable contiguous array. This is several times faster than `array.ctypes.data`."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array)) if array.size else 0


def _as_declared(value: Any, dtype: np.dtype) -> np.ndarray:
    """`value` as a writable contiguous array. Lane tables start on a cache line."""
    array = np.ascontiguousarray(value, dtype)
    if not array.flags.writeable:
        array = array.copy()
    if dtype != np.float32 or _address(array) % _CACHE_LINE == 0:
        return array
    buffer = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -_address(buffer) % _CACHE_LINE
    aligned = buffer[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    aligned[...] = array
    return aligned


register_model(_RecordType)(models.OpaqueModel)
register_model(_Array)(models.ArrayModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _RecordType

    def generic_resolve(self, record: _RecordType, name: str) -> Any:
        return record.fields[name].type if name in record.fields else None


def _word(builder: Any, block: Any, offset: int, kind: Any) -> Any:
    words = builder.bitcast(block, _WORD.as_pointer())
    return builder.bitcast(builder.gep(words, [_WORD(offset)], inbounds=True), kind.as_pointer())


def _constant_word(builder: Any, block: Any, offset: int, kind: Any) -> Any:
    """A word that never changes, which lets LLVM lift its loads out of loops."""
    value = builder.load(_word(builder, block, offset, kind))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(_RecordType)
def _get_field(context: Any, builder: Any, record: _RecordType, block: Any, name: str) -> Any:
    kind, offset, _, constant = record.fields[name]
    if not constant:
        return builder.load(_word(builder, block, offset, context.get_data_type(kind)))
    if not isinstance(kind, _Array):
        return _constant_word(builder, block, offset, context.get_data_type(kind))
    array = make_array(kind)(context, builder)
    itemsize = _WORD(kind.dtype.bitwidth // 8)
    shape = [_constant_word(builder, block, offset + 1 + axis, _WORD) for axis in range(kind.ndim)]
    strides = [itemsize] if kind.ndim == 1 else [builder.mul(shape[1], itemsize), itemsize]
    data = _constant_word(builder, block, offset, array.data.type)
    populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(_RecordType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, offset, _, constant = signature.args[0].fields[name]
    if constant:
        raise TypeError(f"{signature.args[0]}.{name} cannot be reassigned")
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    builder.store(value, _word(builder, arguments[0], offset, value.type))


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index = signature.args[:2]
    index_types, indices = (
        (index, cgutils.unpack_tuple(builder, arguments[1])) if kind.ndim > 1 else ([index], arguments[1:2])
    )
    indices = [context.cast(builder, *each, types.intp) for each in zip(indices, index_types, strict=True)]
    array = make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, kind, array, indices, boundscheck=context.enable_boundscheck)


@lower_builtin(operator.getitem, _Array, types.Integer)
@lower_builtin(operator.getitem, _Array, types.BaseTuple)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_item(context, builder, signature, arguments))


@lower_builtin(operator.setitem, _Array, types.Integer, types.Any)
@lower_builtin(operator.setitem, _Array, types.BaseTuple, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _item(context, builder, signature, arguments))
    return context.get_dummy_value()


@intrinsic
def record_at(typing_context: Any, like: _RecordType, address: Any) -> Any:
    """In a kernel: the record with this `_address`, which must be of the same class as `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[1], context.get_value_type(like))

    return like(like, types.int64), generate


@unbox(_RecordType)
def _unbox(record: _RecordType, value: Any, boxer: Any) -> Any:
    address = boxer.pyapi.object_getattr_string(value, "_address")
    block = boxer.pyapi.long_as_voidptr(address)
    boxer.pyapi.decref(address)
    return NativeValue(block)
