"""Named records that Python and the kernels share.

A `Record` is declared like a dataclass, and its arrays are ordinary NumPy arrays. It also keeps a block of words with
their addresses and shapes, and a kernel receives only a pointer to that block. So a record costs one word to pass
whatever it holds, where a tuple is unpacked array by array; and unlike a Numba structref, it pickles.
"""

import ctypes
import math
import struct
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple, dataclass_transform, get_type_hints

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from mapgym.compiled.interpreted import INTERPRETED, widened
from mapgym.compiled.jit import inlined
from mapgym.compiled.record_types import ArrayType, Field, RecordType, record_at

# A record converts the arrays that it is given to these types.
Bytes = Annotated[NDArray[Any], ArrayType(types.int8, 1)]
Ints = Annotated[NDArray[Any], ArrayType(types.int32, 1)]
IntTable = Annotated[NDArray[Any], ArrayType(types.int32, 2)]
Longs = Annotated[NDArray[Any], ArrayType(types.int64, 1)]
Floats = Annotated[NDArray[Any], ArrayType(types.float64, 1)]
Floats32 = Annotated[NDArray[Any], ArrayType(types.float32, 1)]
FloatTable = Annotated[NDArray[Any], ArrayType(types.float64, 2)]
LaneTable = Annotated[NDArray[Any], ArrayType(types.float32, 2)]

Fixed = Annotated[int, "never reassigned"]
# A record of any class, for which the kernels are then compiled. Python may replace it by another of that class.
Part = Annotated[Any, "a record of any class"]

_NUMBERS: dict[object, types.Type] = {int: types.int64, float: types.float64, Fixed: types.int64}
_CACHE_LINE = 64  # bytes


class _Slot(NamedTuple):
    """How Python fills one field."""

    field: Field  # a part's has no type
    dtype: np.dtype | None  # None for a record


class _Number:
    """A number that lives in the record's block, so that both sides see each other's writes."""

    def __init__(self, offset: int, dtype: np.dtype) -> None:
        self._offset = offset
        self._dtype = dtype
        self._read = struct.Struct(dtype.char).unpack_from

    def __get__(self, record: "Record | None", owner: type) -> Any:
        return self if record is None else self._read(record._block.data, self._offset * self._dtype.itemsize)[0]

    def __set__(self, record: "Record", value: float) -> None:
        record._block.view(self._dtype)[self._offset] = value


@dataclass_transform(kw_only_default=True)
class Record:
    """Fields are `int`, `float`, other records, or the types above. Kernels can reassign only the first two."""

    _slots: ClassVar[dict[str, _Slot]]
    _parts: ClassVar[tuple[str, ...]]
    _numba_type_: ClassVar[RecordType]  # Numba looks for this name. A record with parts has one of its own.
    _block: ClassVar[np.ndarray]  # these two are set for each record, and are no fields
    _address: ClassVar[int]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls._slots = {}
        offset = 0
        for name, hint in hints.items():
            if name.startswith("_"):
                continue
            cls._slots[name] = slot = _slot(hint, offset)
            if not slot.field.constant:
                setattr(cls, name, _Number(offset, np.dtype(slot.dtype)))
            offset += 1 + getattr(slot.field.type, "ndim", 0)
        cls._parts = tuple(name for name, hint in hints.items() if hint is Part)
        if not cls._parts:
            cls._numba_type_ = _record_type(cls, ())

    def __init__(self, **values: Any) -> None:
        if values.keys() != self._slots.keys():
            names = sorted(values.keys() ^ self._slots.keys())
            raise TypeError(f"{type(self).__name__}: missing or unknown fields {names}")
        attributes = vars(self)
        words: list[int] = []
        for name, ((kind, _, constant), dtype) in self._slots.items():
            value = values[name]
            if dtype is None:
                words.append(value._address)
            elif type(kind) is ArrayType:
                value = _as_declared(value, dtype)
                words += (_address_of(value), *value.shape)
            elif dtype.kind == "i":
                value = int(value)
                words.append(value)
            else:
                words.append(np.float64(value).view(np.int64).item())
            if constant:
                attributes[name] = value
        attributes["_block"] = np.array(words, np.int64)
        attributes["_address"] = _address_of(self._block)
        if self._parts:
            part_types = tuple(values[name]._numba_type_ for name in self._parts)
            attributes["_numba_type_"] = _record_type(type(self), part_types)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._parts:
            self._replace_part(name, value)
        elif name in self._slots and not self._slots[name].field.constant:
            super().__setattr__(name, value)
        else:
            raise AttributeError(f"{type(self).__name__}.{name} cannot be reassigned: kernels hold its address")

    def _replace_part(self, name: str, part: "Record") -> None:
        field = self._numba_type_.fields[name]
        if part._numba_type_ is not field.type:
            raise TypeError(f"{type(self).__name__}.{name} holds a {field.type}, not a {part._numba_type_}")
        attributes = vars(self)  # first, since Ctrl-C can arrive at any call, and the two writes must not be parted
        self._block[field.offset] = part._address
        attributes[name] = part

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._slots}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Record.__init__(self, **state)


def _slot(hint: Any, offset: int) -> _Slot:
    if hint is Part:
        return _Slot(Field(None, offset, constant=True), None)
    if hint in _NUMBERS:
        kind = _NUMBERS[hint]
        return _Slot(Field(kind, offset, constant=hint is Fixed), np.dtype(kind.name))
    if isinstance(hint, type) and issubclass(hint, Record) and not hint._parts:
        return _Slot(Field(hint._numba_type_, offset, constant=True), None)
    kind = getattr(hint, "__metadata__", [None])[0]
    if not isinstance(kind, ArrayType):
        raise TypeError(f"A record's field cannot be a {hint!r}. See the types in {__name__}.")
    return _Slot(Field(kind, offset, constant=True), np.dtype(kind.dtype.name))


def _record_type(record_class: type[Record], part_types: tuple[RecordType, ...]) -> RecordType:
    fields = {name: slot.field for name, slot in record_class._slots.items()}
    for name, part_type in zip(record_class._parts, part_types, strict=True):
        fields[name] = fields[name]._replace(type=part_type)
    return RecordType(record_class, fields, part_types)


def _address_of(array: Any) -> int:
    """That of a writable contiguous array. This is several times faster than `array.ctypes.data`."""
    return ctypes.addressof(ctypes.c_char.from_buffer(array)) if array.size else 0


def zero_table(shape: tuple[int, ...]) -> np.ndarray:
    """A lane table that a record takes without a copy. So the rows that nothing writes to take no memory."""
    size = math.prod(shape) * np.dtype(np.float32).itemsize
    buffer = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -_address_of(buffer) % _CACHE_LINE
    return buffer[start : start + size].view(np.float32).reshape(shape)


def _as_declared(value: ArrayLike, dtype: np.dtype) -> np.ndarray:
    """`value` as a writable contiguous array. Lane tables start on a cache line."""
    array = np.ascontiguousarray(value, dtype)
    if not array.flags.writeable:
        array = array.copy()
    if dtype != np.float32 or _address_of(array) % _CACHE_LINE == 0:
        return widened(array) if INTERPRETED else array
    aligned = zero_table(array.shape)
    aligned[...] = array
    return aligned


class RecordList(Record):
    """Records of one type, which a kernel reaches through `entry`. The list keeps them alive."""

    first: Part
    addresses: Longs

    def __init__(self, records: Sequence[Record]) -> None:
        if len({record._numba_type_ for record in records}) != 1:
            raise TypeError("A RecordList holds one or more records, all of one type.")
        super().__init__(first=records[0], addresses=[record._address for record in records])
        vars(self)["_records"] = tuple(records)

    def __reduce__(self) -> tuple[Any, ...]:
        return RecordList, (vars(self)["_records"],)


@inlined
def entry(records: RecordList, index: int) -> Any:
    if INTERPRETED:  # a constant, so Numba drops this branch
        return vars(records)["_records"][index]
    return record_at(records.first, records.addresses[index])
