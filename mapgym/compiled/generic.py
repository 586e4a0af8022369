"""Functions with one compiled definition for each class of record.

They let a kernel be written once for all structures. The definition is chosen while compiling, so a call costs
nothing extra.
"""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

import numba
from numba import types
from numba.extending import lower_builtin, type_callable

from mapgym.compiled.jit import Function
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

    def definition_for(record: types.Type) -> types.Dispatcher | None:
        if isinstance(record, RecordType) and (definition := function.dispatch(record.record_class)) is not undefined:
            return numba.typeof(definition)
        return None

    # The call goes straight to the definition. `overload` would compile a function around it, with a copy of its code.
    @type_callable(function)
    def typer_in(context: Any) -> Callable[..., Any]:
        @functools.wraps(declaration)  # Numba reads the parameters' names
        def signature_of(*arguments: types.Type) -> Any:
            definition = definition_for(arguments[0])
            return None if definition is None else context.resolve_function_type(definition, arguments, {})

        return signature_of

    @lower_builtin(function, RecordType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(definition_for(signature.args[0]), signature)(builder, arguments)

    return cast(GenericFunction[Result_co], function)
