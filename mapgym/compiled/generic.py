"""Functions with one compiled definition for each class of record.

They let a kernel be written once for all structures. The definition is chosen while compiling, so a call costs
nothing extra.
"""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

from numba.extending import overload

from mapgym.compiled.jit import OPTIONS, Function
from mapgym.compiled.record_types import RecordType

Result_co = TypeVar("Result_co", covariant=True)


class GenericFunction(Protocol[Result_co]):
    def __call__(self, record: Any, *arguments: Any) -> Result_co: ...

    def register(self, record_class: type) -> Callable[[Function], Function]:
        """A decorator for the compiled function that serves this class."""

    def dispatch(self, record_class: type) -> Callable[..., Result_co]:
        """That function."""


def generic(declaration: Callable[..., Result_co]) -> GenericFunction[Result_co]:
    """`functools.singledispatch` for kernels. The declaration gives only the name and the documentation."""

    @functools.wraps(declaration)
    def undefined(record: Any, *arguments: Any) -> Any:
        raise TypeError(f"{declaration.__name__} is not defined for {type(record).__name__}")

    function = functools.singledispatch(undefined)

    # Numba compares the signatures of these two, annotations included, so they have none.
    def choose(record, *arguments):  # type: ignore[no-untyped-def]
        if not isinstance(record, RecordType) or (definition := function.dispatch(record.record_class)) is undefined:
            return None

        def call(record, *arguments):  # type: ignore[no-untyped-def]
            return definition(record, *arguments)

        return call

    overload(function, jit_options={**OPTIONS, "forceinline": True})(choose)
    return cast(GenericFunction[Result_co], function)
