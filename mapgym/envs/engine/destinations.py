"""Where a vector environment writes its results: to fresh arrays, or to the caller's."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mapgym.envs.observations import Observation, RowObserver
from mapgym.errors import UsageError


class Destinations(NamedTuple):
    """None stands for fresh arrays at each step."""

    observations: Observation | None = None
    rewards: np.ndarray | None = None
    terminated: np.ndarray | None = None
    truncated: np.ndarray | None = None

    def checked(self, observer: RowObserver, count: int) -> "Destinations":
        """Kernels check no bounds, so this does. They write to views, which the caller cannot reshape later."""
        for name, kinds in (("rewards", "f"), ("terminated", "biuf"), ("truncated", "biuf")):
            array = getattr(self, name)
            if array is not None and not (_is_writable(array, (count,)) and array.dtype.kind in kinds):
                what = "floats" if kinds == "f" else "Booleans or numbers"
                raise UsageError(f"{name} must be a writable NumPy array of {count} {what}, not {_described(array)}.")
        given = [array for array in (self.rewards, self.terminated, self.truncated) if array is not None]
        if any(np.shares_memory(*pair) for pair in itertools.combinations(given, 2)):
            raise UsageError("rewards, terminated and truncated each need an array of their own.")
        if self.observations is None:
            return self
        names = [name for name, _, _ in observer.layout]
        if not isinstance(self.observations, Mapping) or self.observations.keys() != set(names):
            raise UsageError(f"observations must be a dict with an array for each of {', '.join(names)}.")
        for name, shape, dtype in observer.layout:
            array = self.observations[name]
            if not (_is_writable(array, (count, *shape)) and array.dtype == dtype and array.flags.carray):
                raise UsageError(
                    f"observations[{name!r}] must be a writable, contiguous NumPy array of {dtype} with the shape "
                    f"{(count, *shape)}, not {_described(array)}. For a tensor on the CPU, pass tensor.numpy()."
                )
        if any(np.may_share_memory(*pair) for pair in itertools.combinations(self.observations.values(), 2)):
            raise UsageError("The arrays of observations must not overlap.")
        return self._replace(observations={name: self.observations[name].view(np.ndarray) for name in names})


def delivered(values: np.ndarray, destination: np.ndarray | None) -> np.ndarray:
    if destination is None:
        return values
    destination[...] = values
    return destination


def _is_writable(array: Any, shape: tuple[int, ...]) -> bool:
    return isinstance(array, np.ndarray) and array.shape == shape and array.flags.writeable


def _described(array: Any) -> str:
    if not isinstance(array, np.ndarray):
        return f"a {type(array).__name__}"
    flaw = "a read-only" if not array.flags.writeable else "a strided" if not array.flags.carray else "an"
    return f"{flaw} array of {array.dtype} with the shape {array.shape}"
