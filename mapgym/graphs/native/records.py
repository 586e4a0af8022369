"""Named records that Python and the kernels share.

A `Record` is declared like a dataclass, and its arrays are ordinary NumPy arrays. It also keeps a block of words with
their addresses and shapes, and a kernel receives only a pointer to that block. So a record costs one word to pass
whatever it holds, where a tuple is unpacked array by array; and unlike a Numba structref, it pickles.
"""

from typing import Annotated, Any, ClassVar, NamedTuple, dataclass_transform, get_type_hints

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.arrayobj import make_array, populate_array
from numpy.typing import NDArray

# A record converts the arrays that it is given to these types.
Ints = Annotated[NDArray[Any], types.int32[::1]]
IntTable = Annotated[NDArray[Any], types.int32[:, ::1]]
Longs = Annotated[NDArray[Any], types.int64[::1]]
Floats = Annotated[NDArray[Any], types.float64[::1]]
FloatTable = Annotated[NDArray[Any], types.float64[:, ::1]]
LaneTable = Annotated[NDArray[Any], types.float32[:, ::1]]

_SCALARS = {int: types.int64, float: types.float64}
_CACHE_LINE = 64
_WORD = ir.IntType(64)


class _Field(NamedTuple):
    type: Any
    offset: int


class _RecordType(types.Type):
    def __init__(self, name: str, fields: dict[str, _Field]) -> None:
        self.fields = fields
        super().__init__(name)


class _Scalar:
    """A number that lives in the record's block, so that both sides see each other's writes."""

    def __init__(self, offset: int, kind: type) -> None:
        self.offset, self.kind = offset, kind

    def __get__(self, record: Any, owner: type) -> Any:
        return self if record is None else record._block.view(self.kind).item(self.offset)

    def __set__(self, record: Any, value: float) -> None:
        record._block.view(self.kind)[self.offset] = value


@dataclass_transform(kw_only_default=True)
class Record:
    """Fields are `int`, `float`, other records, or the array types above. Only numbers can be reassigned."""

    _numba_type_: ClassVar[_RecordType]
    _words: ClassVar[int]

    def __init_subclass__(cls) -> None:
        fields, offset = {}, 0
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if name.startswith("_"):
                continue
            if hint in _SCALARS:
                kind = _SCALARS[hint]
                setattr(cls, name, _Scalar(offset, np.int64 if hint is int else np.float64))
            else:
                kind = hint.__metadata__[0] if hasattr(hint, "__metadata__") else hint._numba_type_
            fields[name] = _Field(kind, offset)
            offset += 1 + getattr(kind, "ndim", 0)
        cls._numba_type_ = _RecordType(f"{cls.__module__}.{cls.__name__}", fields)
        cls._words = offset

    def __init__(self, **values: Any) -> None:
        fields = self._numba_type_.fields
        if values.keys() != fields.keys():
            raise TypeError(f"{type(self).__name__}: missing or unknown fields {sorted(values.keys() ^ fields.keys())}")
        block = np.zeros(self._words, np.int64)
        vars(self).update(_block=block, _address=block.ctypes.data)
        for name, (kind, offset) in fields.items():
            value = values[name]
            if isinstance(kind, types.Array):
                value = vars(self)[name] = _as_declared(value, kind)
                block[offset : offset + 1 + kind.ndim] = (value.ctypes.data, *value.shape)
            elif isinstance(kind, _RecordType):
                vars(self)[name] = value
                block[offset] = value._address
            else:
                setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if not isinstance(getattr(type(self), name, None), _Scalar):
            raise AttributeError(f"{type(self).__name__}.{name} cannot be reassigned: kernels hold its address")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._numba_type_.fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Record.__init__(self, **state)


def _as_declared(value: Any, kind: Any) -> np.ndarray:
    """`value` as a writable contiguous array of the field's type. Lane tables start on a cache line."""
    array = np.require(value, kind.dtype.name, ["C", "W"])
    if kind.dtype != types.float32 or array.ctypes.data % _CACHE_LINE == 0:
        return array
    buffer = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE
    aligned = buffer[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    aligned[...] = array
    return aligned


register_model(_RecordType)(models.OpaqueModel)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = _RecordType

    def generic_resolve(self, record: _RecordType, name: str) -> Any:
        return record.fields[name].type if name in record.fields else None


def _word(builder: Any, block: Any, offset: int, kind: Any) -> Any:
    words = builder.bitcast(block, _WORD.as_pointer())
    return builder.bitcast(builder.gep(words, [_WORD(offset)], inbounds=True), kind.as_pointer())


def _constant_word(builder: Any, block: Any, offset: int, kind: Any) -> Any:
    """Addresses and shapes never change, which lets LLVM lift their loads out of loops."""
    value = builder.load(_word(builder, block, offset, kind))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(_RecordType)
def _get_field(context: Any, builder: Any, record: _RecordType, block: Any, name: str) -> Any:
    kind, offset = record.fields[name]
    if isinstance(kind, _RecordType):
        return _constant_word(builder, block, offset, cgutils.voidptr_t)
    if not isinstance(kind, types.Array):
        return builder.load(_word(builder, block, offset, context.get_data_type(kind)))
    array = make_array(kind)(context, builder)
    itemsize = _WORD(kind.dtype.bitwidth // 8)
    shape = [_constant_word(builder, block, offset + 1 + axis, _WORD) for axis in range(kind.ndim)]
    strides = [itemsize] if kind.ndim == 1 else [builder.mul(shape[1], itemsize), itemsize]
    data = _constant_word(builder, block, offset, array.data.type)
    populate_array(array, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None)
    return array._getvalue()


@lower_setattr_generic(_RecordType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, offset = signature.args[0].fields[name]
    value = context.cast(builder, arguments[1], signature.args[1], kind)
    builder.store(value, _word(builder, arguments[0], offset, value.type))


@unbox(_RecordType)
def _unbox(record: _RecordType, value: Any, boxer: Any) -> Any:
    address = boxer.pyapi.object_getattr_string(value, "_address")
    block = boxer.pyapi.long_as_voidptr(address)
    boxer.pyapi.decref(address)
    return NativeValue(block)
