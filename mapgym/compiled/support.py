"""Which versions of Numba mapgym runs on.

Nearly all of this package keeps to Numba's documented extension interface. The rest is listed in `INTERNALS`. A newer
Numba than the tested one is accepted if those are still there, and a small kernel gives the right answer.
"""

import contextlib
import importlib
import operator
import re
from collections.abc import Iterator

from mapgym.errors import UnsupportedNumba

OLDEST = (0, 68)
NEWEST_TESTED = (0, 68)

# Each undocumented name, as (module, attribute), and what it buys. Beside these, records are recognised by their
# `_numba_type_`, and `cache.KernelCache` takes the place of a dispatcher's `_cache`.
INTERNALS = {
    ("numba.core.cpu", "CPUTargetOptions._nrt"): "kernels without reference counting",
    ("numba.core.registry", "CPUDispatcher"): "functions with no wrapper for Python, which compile sooner",
    ("numba.core.typing.templates", "AttributeTemplate"): "a record's fields, with no compiled function for each",
    ("numba.core.compiler", "CompileResult._reduce"): "saving machine code with a checksum",
    ("numba.core.compiler", "CompileResult._rebuild"): "loading it",
    ("numba.core.serialize", "dumps"): "saving it as bytes",
}


@contextlib.contextmanager
def checked_numba() -> Iterator[bool]:
    """Yields whether the installed Numba is a tested one. Whatever fails inside is blamed on one that is not."""
    try:
        import numba
    except ImportError as error:
        raise _unsupported(f"Numba cannot be imported ({error})") from error
    name = f"Numba {numba.__version__}"
    version = tuple(int(number) for number in re.findall(r"\d+", numba.__version__)[:2])
    if version < OLDEST:
        raise _unsupported(f"{name} is too old")
    for module, attribute in INTERNALS:
        try:
            operator.attrgetter(attribute)(importlib.import_module(module))
        except (ImportError, AttributeError) as error:
            raise _unsupported(f"{name} has no {module}.{attribute}") from error
    if version <= NEWEST_TESTED:
        yield True
        return
    try:
        yield False
    except Exception as error:
        raise _unsupported(f"{name} cannot run mapgym's kernels ({type(error).__name__})") from error


def _unsupported(cause: str) -> UnsupportedNumba:
    tested = "{}.{}".format(*NEWEST_TESTED)
    return UnsupportedNumba(f'{cause}. mapgym is tested with Numba {tested}: run `pip install "numba=={tested}.*"`.')
