"""A clear conflict keeps two rows apart, unless the table's sure duplicates show that it is noise in its column."""

from collections.abc import Iterator

import numpy as np

from mapgym.apps.dedupe.caution.likely import LikelyPairs
from mapgym.apps.dedupe.caution.wording import unsupported
from mapgym.apps.dedupe.differences import cells
from mapgym.apps.dedupe.differences.cells import anywhere
from mapgym.graphs.arrays import components

# A witness is a sure duplicate that has the conflict. A pair is tidy if it has no other kind of difference.
FEWEST_WITNESSES, MANY_WITNESSES = 3, 12
# Shares of the sure duplicates that are witnesses
RARE = 0.01  # from here on, the conflict is excused in untidy pairs
USUAL = 0.03  # and from here on in tidy ones too
OCCASIONAL = 0.2  # beyond this the column does not agree as a rule, and perhaps the pairs are no duplicates
MOST_IN_CHAINS = 0.5  # the same within chains, whose ends differ more than closest pairs do
# The least shares of the pairs with the conflict that must be witnesses
MARKED, CHAINED, VOLATILE = 0.25, 0.4, 0.5

Conflict = tuple[int, int]  # a column, and one of the `cells.CONFLICTS`


def is_tidy(flags: np.ndarray) -> np.ndarray:
    """By pair: whether its rows are equal in all but their conflicts, as twins and a product's sizes are."""
    is_otherwise_unequal = (flags & cells.UNEQUAL > 0) & (flags & cells.CONFLICT == 0)
    return ~anywhere(flags, cells.MARKS | cells.WORDING) & ~is_otherwise_unequal.any(axis=1)


class Conflicts:
    """Which conflicts count in a table."""

    def __init__(self, likely: LikelyPairs) -> None:
        self._likely = likely
        self._standing = np.full(likely.flags.shape[1], cells.CONFLICT, np.uint32)  # by column
        self._standing_if_tidy = self._standing.copy()
        self._follow_the_user()
        self._excuse_volatile_columns()
        self._excuse_by_vouched_pairs()
        while True:  # each excuse makes more pairs sure, which may show more
            before = self._standing.copy()
            self._excuse_by_marked_pairs()
            self._excuse_by_chains()
            if (self._standing == before).all():
                break
        self._chain = self._chains(self._standing_if_tidy)

    def found(self, pairs: np.ndarray, flags: np.ndarray) -> np.ndarray:
        """By pair and column: whether there is a conflict that counts."""
        is_strict = is_tidy(flags) & (self._chain[pairs[:, 0]] != self._chain[pairs[:, 1]])
        return flags & np.where(is_strict[:, None], self._standing_if_tidy, self._standing) > 0

    def _chains(self, standing: np.ndarray) -> np.ndarray:
        """By item: its group of those that pairs join which would be merged, if these conflicts count."""
        likely = self._likely
        in_conflict = anywhere(likely.flags, standing)
        return components(likely.size, likely.pairs[~(in_conflict | unsupported(likely, in_conflict) | likely.apart)])

    def _has(self, conflict: Conflict) -> np.ndarray:
        column, kind = conflict
        return self._likely.flags[:, column] & kind > 0

    def _open(self) -> Iterator[Conflict]:
        """Those that occur, and are not yet excused in all pairs."""
        present = np.bitwise_or.reduce(self._likely.flags, axis=0) & self._standing_if_tidy
        for column, kinds in enumerate(present.tolist()):
            for kind in cells.CONFLICTS:
                if kinds & kind:
                    yield column, kind

    def _excuse(self, conflict: Conflict, *, if_tidy: bool) -> None:
        column, kind = conflict
        self._standing[column] &= ~np.uint32(kind)
        if if_tidy:
            self._standing_if_tidy[column] &= ~np.uint32(kind)

    def _follow_the_user(self) -> None:
        for conflict in self._open():
            has = self._has(conflict)
            confirmed, refused = has & self._likely.together, has & self._likely.apart
            if confirmed.sum() >= max(FEWEST_WITNESSES, 2 * refused.sum()):
                self._excuse(conflict, if_tidy=bool(is_tidy(self._likely.flags[confirmed]).any()))

    def _excuse_volatile_columns(self) -> None:
        """Prices, sources and dates of entry differ between most duplicates. So do a rent's dates, in tidy pairs.

        A name alone does not outweigh a date or a code: it may be one customer's, on two invoices.
        """
        likely = self._likely
        flags = likely.flags[likely.is_closest]
        differing, given = (np.count_nonzero(flags & kinds, axis=0) for kinds in (likely.changeable, cells.GIVEN))
        volatile = np.where(differing > OCCASIONAL * given, likely.changeable, 0)  # by column
        is_otherwise_fine = anywhere(flags, volatile) & ~anywhere(flags, self._standing & ~volatile)
        fewest_agreeing = 2 if volatile[~likely.is_quantity].any() else 1
        is_witness = likely.is_marked & (likely.agreeing_texts >= fewest_agreeing)
        witnesses = (is_otherwise_fine & is_witness[likely.is_closest]).sum()
        fewest = np.clip(likely.size / 3, FEWEST_WITNESSES, MANY_WITNESSES)
        if witnesses >= max(fewest, VOLATILE * is_otherwise_fine.sum(), MARKED * len(flags)):
            for column, kind in self._open():
                if volatile[column] & kind:
                    self._excuse((column, kind), if_tidy=True)

    def _excuse_by_vouched_pairs(self) -> None:
        """Two shops' prices differ whether or not the product is the same. Their model numbers seldom do.

        Between tables that have anchors, the logits already say how much each column's conflicts count.
        """
        likely = self._likely
        is_vouched, is_untidy = likely.is_vouched & likely.is_closest, ~is_tidy(likely.flags)
        for column, kind in self._open() if is_vouched.any() else ():
            has = self._has((column, kind))
            is_witness = has & is_vouched & (is_untidy | (kind == cells.NEAR_QUANTITY))
            if not likely.is_quantity[column] and kind & cells.NUMBERS and self._seldom_agrees(column, is_vouched):
                is_witness &= (likely.agreeing_texts >= 2) | anywhere(likely.flags, cells.SAME_CODE)
            witnesses = is_witness.sum()
            share = witnesses / is_vouched.sum()
            least = RARE if likely.is_anchor.any() else max(RARE, has[likely.is_closest].mean() / 2)
            if witnesses >= max(FEWEST_WITNESSES, MARKED * (has & is_vouched).sum()) and share >= least:
                self._excuse((column, kind), if_tidy=share >= USUAL)

    def _seldom_agrees(self, column: int, chosen: np.ndarray) -> bool:
        given, differing = (self._has((column, kinds))[chosen].sum() for kinds in (cells.GIVEN, cells.NUMBERS))
        return bool(given - differing < OCCASIONAL * given)

    def _excuse_by_marked_pairs(self) -> None:
        """What marked pairs have now and then, where nothing else speaks against them."""
        likely = self._likely
        flags, is_marked = likely.flags[likely.is_closest], likely.is_marked[likely.is_closest]
        in_conflict = flags & self._standing > 0
        count = in_conflict.sum(axis=1)
        for column, kind in self._open():
            is_otherwise_fine = (count == in_conflict[:, column]) & (flags[:, column] & cells.GIVEN > 0)
            has = is_otherwise_fine & (flags[:, column] & kind > 0)
            witnesses, sure = (has & is_marked).sum(), (is_otherwise_fine & is_marked).sum()
            if max(FEWEST_WITNESSES, MARKED * has.sum(), RARE * sure) <= witnesses <= OCCASIONAL * sure:
                self._excuse((column, kind), if_tidy=witnesses >= USUAL * sure)

    def _excuse_by_chains(self) -> None:
        """What rows have now and then that are joined by way of others, as the many citations of one paper are."""
        first, second = self._chains(self._standing)[self._likely.pairs].T
        is_chained = first == second
        for column, kind in self._open():
            has = self._has((column, kind))
            chains = first[has & is_chained]  # one for each witness
            sure = np.isin(first[is_chained & self._has((column, cells.GIVEN))], chains).sum()
            is_widespread = len(np.unique(chains)) >= FEWEST_WITNESSES or len(chains) >= MANY_WITNESSES
            if is_widespread and CHAINED * has.sum() <= len(chains) <= MOST_IN_CHAINS * sure:
                self._excuse((column, kind), if_tidy=False)
