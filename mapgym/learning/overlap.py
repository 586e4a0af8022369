"""Matching the words of two texts loosely, in compiled code."""

import numpy as np

from mapgym.compiled.jit import inlined, kernel

LENGTH, FIRST_LETTER, SIGNATURE, IS_CODE = 0, 1, 4, 5  # columns of `letters`; the first three letters are there


@inlined
def _bits(value: int) -> int:
    count = 0
    while value:
        value, count = value & (value - 1), count + 1
    return count


@inlined
def _alike(letters: np.ndarray, a: int, b: int) -> bool:
    """The same word; or one is a short beginning of the other; or they share half their pairs of letters."""
    if a == b or letters[a, IS_CODE] or letters[b, IS_CODE]:
        return a == b
    shorter, begins = min(letters[a, LENGTH], letters[b, LENGTH]), True
    for k in range(min(shorter, 3)):
        begins &= letters[a, FIRST_LETTER + k] == letters[b, FIRST_LETTER + k]
    shared = _bits(letters[a, SIGNATURE] & letters[b, SIGNATURE])
    return (begins and shorter <= 4) or 2 * shared >= 1 + max(letters[a, LENGTH], letters[b, LENGTH])


@kernel
def write_leftovers(
    first: np.ndarray, words: np.ndarray, letters: np.ndarray, weights: np.ndarray, pairs: np.ndarray, found: np.ndarray
) -> None:
    """For each pair and side: the share of its weight that has no partner, the heaviest such word, and such codes."""
    for row in range(len(pairs)):
        for side in range(2):
            own, other, total = pairs[row, side], pairs[row, 1 - side], 1e-9
            for entry in range(first[own], first[own + 1]):
                word, partner = words[entry], first[other]
                while partner < first[other + 1] and not _alike(letters, word, words[partner]):
                    partner += 1
                total += weights[word]
                if partner == first[other + 1]:
                    found[row, side, 0] += weights[word]
                    found[row, side, 1] = max(found[row, side, 1], weights[word])
                    found[row, side, 2] += letters[word, IS_CODE]
            found[row, side, 0] /= total
