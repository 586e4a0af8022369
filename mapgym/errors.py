"""The errors that mapgym raises on purpose, and the checks of arguments that raise them."""

import difflib
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


class MapgymError(Exception):
    """Base of mapgym's errors. The command line prints these without a traceback."""


class UsageError(MapgymError, ValueError):
    """An argument, option or action that cannot be used."""


class ConstraintError(UsageError):
    """An assignment breaks a hard constraint."""


class FileFormatError(UsageError):
    """A file is missing, damaged, or not of the expected kind."""


class NewerFormatError(FileFormatError):
    """A file is of a version that only a later mapgym reads."""


class MissingExtra(UsageError, ImportError):
    """An optional dependency is not installed."""


class UnsupportedNumba(MapgymError, ImportError):
    """The installed Numba cannot run the kernels."""


class ConcurrentUse(MapgymError, RuntimeError):
    """Two threads used one environment at the same time."""


class DataError(MapgymError):
    """A data set cannot be downloaded, or is not what it should be."""


class DivergenceError(MapgymError, ArithmeticError):
    """A learner's weights grew without bound."""


def unknown(what: str, name: object, known: Collection[str]) -> UsageError:
    """The error for a name outside `known`, with the nearest one as a hint."""
    close = difflib.get_close_matches(str(name), list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    choices = f"Choose from: {', '.join(known)}." if known else "There are none to choose from."
    return UsageError(f"Unknown {what} {name!r}.{hint} {choices}")


def check_choice(what: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise unknown(what, value, known)
    return value


def check_integer(what: str, value: Any, least: int, most: int = 2**62) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise UsageError(f"{what} must be at most {most:,}, not {int(value):,}.")
    return int(value)


def check_number(what: str, value: Any, least: float, most: float = math.inf, *, exclusive: bool = False) -> float:
    """A finite number from `least` to `most`; with `exclusive`, strictly between them."""
    if not isinstance(value, bool) and isinstance(value, Real):
        number = float(value)
        if math.isfinite(number) and (least < number < most if exclusive else least <= number <= most):
            return number
        if not math.isfinite(number) and (most == math.inf if number > 0 else least == -math.inf):
            raise UsageError(f"{what} must be a finite number, not {value!r}.")
    lower, upper = ("above", "below") if exclusive else ("at least", "at most")
    bounds = f"{lower} {least:g}" + (f" and {upper} {most:g}" if most < math.inf else "")
    raise UsageError(f"{what} must be a number {bounds}, not {value!r}.")


def check_flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{what} must be True or False, not {value!r}.")
    return value
