"""Random numbers inside kernels: the SplitMix64 generator, whose whole state is one integer."""

import numpy as np

from mapgym.compiled.jit import inlined, kernel
from mapgym.compiled.records import Record


class Rng(Record):
    state: int


def stream_of(rng: np.random.Generator) -> Rng:
    """One that is seeded by a draw from NumPy's."""
    return Rng(state=int(rng.integers(2**63)))


@inlined
def uniform(rng: Rng) -> float:
    """A draw from [0, 1)."""
    bits = np.uint64(np.int64(rng.state)) + np.uint64(0x9E3779B97F4A7C15)
    rng.state = np.int64(bits)  # type: ignore[assignment]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def below(rng: Rng, count: int) -> int:
    """A draw from 0 to `count - 1`."""
    return int(uniform(rng) * count)


@kernel
def shuffle_around(rng: Rng, values: np.ndarray, pivot: int) -> None:
    """Shuffle the values before `pivot`, and those after it. Each stays on its side."""
    for place in range(len(values)):
        if place != pivot:
            first = 0 if place < pivot else pivot + 1
            other = first + below(rng, place - first + 1)
            values[place], values[other] = values[other], values[place]
