"""The words of two rows that find no partner in the other, even allowing for typing errors and abbreviations."""

import functools
import math
import operator
import zlib
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mapgym.learning import text
from mapgym.learning.overlap import write_leftovers

MOST_WORDS = 60  # of a row
COLUMNS = ("left.share.least", "left.share.most", "left.rarest.least", "left.rarest.most", "left.both", "left.codes")


def _signature(word: str) -> int:
    """A bit for each pair of neighbouring letters."""
    padded = f"^{word}$"
    return sum(set(map(_bit, map(operator.add, padded, padded[1:]))))


@functools.lru_cache(10_000)
def _bit(letters: str) -> int:
    return 1 << zlib.crc32(letters.encode(errors="replace")) % 63


def leftovers(rows: Sequence[str], pairs: np.ndarray) -> dict[str, np.ndarray]:
    """A code is a word with a digit in it, such as a model number. Only an equal one is its partner."""
    by_row = [tuple(dict.fromkeys(row.split()[:MOST_WORDS])) for row in rows]
    first = np.cumsum([0, *map(len, by_row)])
    vocabulary, words = text.numbered([word for own in by_row for word in own])
    uses = sparse.csr_array((np.ones(len(words)), words, first), (len(rows), len(vocabulary) + 1)).sum(axis=0)
    weights = np.log((len(rows) + 20) / np.maximum(uses, 1)) / math.log(len(rows) + 20)
    letters = [
        [len(word), *map(ord, word[:3].ljust(3)), _signature(word), any(map(str.isdigit, word))] for word in vocabulary
    ]
    found = np.zeros((len(pairs), 2, 3))
    write_leftovers(
        first, words, np.array(letters, np.int64).reshape(-1, 6), weights, np.ascontiguousarray(pairs), found
    )
    (shares, rarest, coded), both = found.transpose(2, 1, 0), found[:, :, 0].min(axis=1) > 0
    values = (
        shares.min(axis=0),
        shares.max(axis=0),
        rarest.min(axis=0),
        rarest.max(axis=0),
        both,
        coded.min(axis=0) > 0,
    )
    return {name: each.astype(np.float32) for name, each in zip(COLUMNS, values, strict=True)}
