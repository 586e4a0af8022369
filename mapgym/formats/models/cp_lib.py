"""CP-Lib's files: the number of items, and then the weights above the diagonal, row by row."""

import math

import numpy as np

from mapgym.errors import FileFormatError
from mapgym.formats.models.numbers import Numbers, without_comments
from mapgym.formats.text import File
from mapgym.graphs.walks.instance import LARGEST_WEIGHT
from mapgym.graphs.weighted.instance import MOST_PAIRS

LARGEST_SIZE = (1 + math.isqrt(1 + 8 * MOST_PAIRS)) // 2  # the most items whose pairs are within the limit


def parse_weights(text: str, path: File) -> tuple[int, np.ndarray, np.ndarray]:
    """The number of items, the pairs whose weight is not 0, and their weights."""
    numbers = Numbers(without_comments(text), path)
    if numbers.at_end():
        raise FileFormatError(f"{path} is empty but for comments.")
    size = numbers.integer("the number of items of a CP-Lib file", 1, LARGEST_SIZE, is_limit=True)
    count = size * (size - 1) // 2
    weights = numbers.take(count)
    if len(weights) < count:
        raise numbers.error(
            f"the file ends after {len(weights):,} of the {count:,} weights that a CP-Lib file of {size:,} items has. "
            "It may be truncated."
        )
    numbers.check_end(
        f"the {count:,} weights that a CP-Lib file of {size:,} items has. It lists only those above the diagonal"
    )
    if (unusable := ~(np.abs(weights) <= LARGEST_WEIGHT)).any():
        place = 1 + int(unusable.argmax())
        raise numbers.error(
            f"a weight must be a finite number of size at most {LARGEST_WEIGHT:g}, not {numbers.word(place)}.", place
        )
    given = weights != 0
    firsts, seconds = np.triu_indices(size, 1)
    return size, np.column_stack([firsts[given], seconds[given]]), weights[given]
