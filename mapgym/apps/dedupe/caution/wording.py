"""Rows that are worded differently are merged only as far as the table's sure duplicates are loosely written too.

"IBM Research" and "IBM Research, San Jose" are one thing, and "rib" and "rib cartilage" are two. Nothing in such a
pair tells which it is, but a list of affiliations is full of plain duplicates, and a list of bones has none.
"""

import numpy as np

from mapgym.apps.dedupe.caution.likely import LikelyPairs
from mapgym.apps.dedupe.differences import cells
from mapgym.apps.dedupe.differences.cells import anywhere

PER_WITNESS = 6  # a table may have this many unsure pairs for each witness, before their wording is doubted
PER_TYPO = 2  # and this many that hang on one letter for each sure duplicate with a mark
LOOSE = cells.WORDING | cells.SAME_CODE


def unsupported(likely: LikelyPairs, in_conflict: np.ndarray) -> np.ndarray:
    """By pair: whether its wording puts it in doubt."""
    is_sure = _is_sure(likely) & ~in_conflict
    hangs_on_a_letter = is_sure & _hangs_on_a_letter(likely)
    marked = (is_sure & ~hangs_on_a_letter & likely.is_marked & likely.is_closest).sum()
    if PER_TYPO * marked < (hangs_on_a_letter & likely.is_closest).sum():
        is_sure &= ~hangs_on_a_letter
    witnesses = (likely.is_closest & ~in_conflict & _shows_loose_writing(likely.flags, is_sure)).sum()
    witnesses += min(likely.repeats, witnesses)  # exact copies alone do not show that anything is ever reworded
    support = PER_WITNESS * witnesses / max((likely.is_closest & ~is_sure).sum(), 1)
    if support >= 1 or likely.is_anchor.any():
        return np.zeros(len(is_sure), bool)
    logits = np.sort(likely.logit[likely.is_closest & ~is_sure & ~in_conflict])[::-1]
    believed = int(support**3 * len(logits))  # the likeliest. A few chance witnesses must count for next to nothing.
    return ~is_sure & (likely.logit <= (logits[believed] if believed else np.inf))


def _hangs_on_a_letter(likely: LikelyPairs) -> np.ndarray:
    """Whether its only mark is a letter for another, in rows that say little: sodium nitrate and sodium nitrite."""
    is_only_mark = np.count_nonzero(likely.flags & cells.MARKS, axis=1) == 1
    is_only_mark &= anywhere(likely.flags, cells.OTHER_LETTER) & ~anywhere(likely.flags, cells.RESPELLED)
    return is_only_mark & (likely.agreeing_texts <= 3) & ~likely.is_vouched & ~likely.together


def _shows_loose_writing(flags: np.ndarray, is_sure: np.ndarray) -> np.ndarray:
    """A typing error shows only that there are typing errors. One more word in a long text does as a witness."""
    is_only_mistyped = anywhere(flags, cells.SLIP) & ~anywhere(flags, cells.RESPELLED | LOOSE)
    differs_much = ((flags & LOOSE > 0) & (flags & cells.NEARLY_ALL == 0)).any(axis=1)
    return (is_sure & ~is_only_mistyped) | (anywhere(flags, LOOSE) & ~differs_much)


def _is_sure(likely: LikelyPairs) -> np.ndarray:
    """If it has no conflict. One row may say more than the other, where another column bears a mark."""
    flags = likely.flags
    is_marked_elsewhere = ((flags & cells.MARKS > 0) & (flags & LOOSE == 0)).any(axis=1)
    only_says_more = ~anywhere(flags, cells.REWORDED | cells.SAME_CODE)
    return ~anywhere(flags, LOOSE) | (only_says_more & is_marked_elsewhere) | likely.is_vouched | likely.together
