"""The pairs that the classifier would merge, with their differences."""

import functools
from dataclasses import dataclass

import numpy as np

from mapgym.apps.dedupe.differences import cells
from mapgym.apps.dedupe.differences.cells import anywhere
from mapgym.learning.neighbours import best_rank

CODED_PAIRS, CODED_ROWS = 0.15, 0.04  # how many closest pairs must share a code: a share of them all, or of the rows


@dataclass(frozen=True)
class LikelyPairs:
    """Those that the user has decided are among them. From `pairs` on, each array has an entry for each pair."""

    size: int  # the number of items
    repeats: int  # the number of further rows, which equal one of them
    is_quantity: np.ndarray  # by column
    is_category: np.ndarray  # by column: whether it has only a few values
    pairs: np.ndarray
    logit: np.ndarray
    flags: np.ndarray  # by pair and column
    together: np.ndarray
    apart: np.ndarray
    is_anchor: np.ndarray  # between two tables that are linked one to one

    @property
    def changeable(self) -> np.ndarray:
        """By column: the conflicts that a thing's second entry could have as a rule. Another name is none of them."""
        return np.where(self.is_category, cells.NUMBERS | cells.OTHER_WORD, cells.NUMBERS).astype(np.uint32)

    @functools.cached_property
    def is_closest(self) -> np.ndarray:
        """Whether one of its rows has no partner that differs less. These pairs stand for the table.

        Of twelve monthly payments in two spellings, the closest have one spelling, and so bear no mark.
        """
        costs = ((cells.CONFLICT, 4), (cells.WORDING, 2), (cells.MARKS, 1))
        cost = sum(weight * np.count_nonzero(self.flags & kinds, axis=1) for kinds, weight in costs)
        closeness = np.where(self.apart, -np.inf, self.logit / 100 - cost)
        return (best_rank(self.pairs, closeness) == 0) & ~self.apart

    @functools.cached_property
    def is_vouched(self) -> np.ndarray:
        """Whether it is sure whatever its differences: an anchor, or a pair with the same rare code.

        A few variants share a rare code in any catalogue, so codes vouch only where many pairs have one.
        """
        has_code = anywhere(self.flags, cells.SAME_CODE)
        enough = min(CODED_PAIRS * self.is_closest.sum(), CODED_ROWS * self.size)
        return self.is_anchor | (has_code & (has_code[self.is_closest].sum() >= enough))

    @functools.cached_property
    def is_marked(self) -> np.ndarray:
        """Whether it bears the marks of a second entry, which variants of one entry seldom do."""
        return anywhere(self.flags, cells.RESPELLED | cells.SLIP)

    @functools.cached_property
    def agreeing_texts(self) -> np.ndarray:
        """The number of columns, quantities aside, in which its rows resemble each other."""
        return np.count_nonzero(self.flags[:, ~self.is_quantity] & (cells.AGREES | cells.MARKS), axis=1)
