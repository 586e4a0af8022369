"""The differences of pairs of rows, column by column."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mapgym.apps.dedupe.columns import measures
from mapgym.apps.dedupe.differences import cells
from mapgym.apps.dedupe.differences.tokens import tokens
from mapgym.apps.dedupe.records import Records
from mapgym.apps.dedupe.rewriting import long_columns, with_quantities
from mapgym.learning import text

NEAR = 1.5  # the largest ratio of two quantities that differ by a little
SAME_SPOT = 0.002  # degrees, or some 200 m
SHORTEST_CODE, RAREST = 5, 3  # a code vouches for a pair if it has so many characters, and at most so many rows have it
COMMON = 0.02  # a value that this share of the rows have, and more than a few, does not identify one
TELLING = 0.75  # a column alone identifies rows if its values vary this much, beside the most varied one
MOST_CATEGORIES = 20  # so many values fill nearly all of a column such as a source or a status


class _TextColumn:
    """`numbers`, `cells`, `is_given` and `is_common` go by row. Equal cells have the same number."""

    def __init__(self, column: Sequence[str]) -> None:
        distinct, self.numbers = text.numbered(column)
        by_number = list(map(tokens, distinct))
        self.cells = [by_number[number] for number in self.numbers.tolist()]
        self.is_given = np.array(list(map(bool, by_number)))[self.numbers]
        uses = np.bincount(self.numbers)[self.numbers]
        commonest = np.sort(np.bincount(self.numbers[self.is_given]))[::-1][: min(MOST_CATEGORIES, len(column) // 4)]
        self.is_category = commonest.sum() >= 0.9 * self.is_given.sum()
        self.variety = len(np.unique(self.numbers[self.is_given])) / max(self.is_given.sum(), 1)
        self.is_common = uses > max(COMMON * len(column), RAREST)


class RowComparison:
    """Says how pairs of a table's rows differ."""

    def __init__(self, problem: Records) -> None:
        columns, self._quantities = with_quantities(problem.fields)
        texts = {name: column for name, column in columns.items() if name not in self._quantities}
        self._long = long_columns(texts)
        self._texts = {name: _TextColumn(column) for name, column in texts.items()}
        self._rows = _by_row(list(self._texts.values()))
        self._uses = Counter(itertools.chain.from_iterable(self._rows))
        short = [column for name, column in self._texts.items() if name not in self._long]
        uses = Counter(itertools.chain.from_iterable(_by_row(short))) if self._long else self._uses
        self._rare_codes = {token for token, count in uses.items() if 1 < count <= RAREST and _is_code(token)}
        self._forms = {name: _forms(columns[name], measure) for name, measure in self._quantities.items()}
        self.names = [*self._texts, *self._quantities]
        self.is_quantity = np.arange(len(self.names)) >= len(self._texts)
        variety = np.array([column.variety for column in self._texts.values()] + [0] * len(self._quantities))
        self._is_telling = variety >= TELLING * variety.max()
        self.is_category = np.array([name in self._texts and self._texts[name].is_category for name in self.names])

    def flags(self, pairs: np.ndarray) -> np.ndarray:
        """Those of `cells`, by pair and column."""
        texts = [self._of_texts(name, pairs) for name in self._texts]
        quantities = [self._of_quantities(name, pairs) for name in self._quantities]
        flags = np.column_stack([*texts, *quantities]).astype(np.uint32)
        is_lone_slip = ~cells.anywhere(flags, cells.AGREES | cells.SWAPPED_LETTERS)
        is_lone_slip &= np.count_nonzero(flags & cells.SLIP, axis=1) == 1
        is_given = flags & cells.GIVEN > 0
        is_lone_column = (is_given.sum(axis=1) == 1) & ~(is_given & self._is_telling).any(axis=1)
        is_thin = is_lone_slip | is_lone_column
        return np.where(is_thin[:, None] & is_given, flags & ~np.uint32(cells.MARKS) | cells.TOO_LITTLE, flags)

    def _of_texts(self, name: str, pairs: np.ndarray) -> np.ndarray:
        column = self._texts[name]
        compared = cells.compared_descriptions if name in self._long else cells.compared
        is_given = column.is_given[pairs].all(axis=1)
        is_equal = column.numbers[pairs[:, 0]] == column.numbers[pairs[:, 1]]
        flags = (is_given & is_equal & ~column.is_common[pairs[:, 0]]) * cells.AGREES
        differing = np.flatnonzero(is_given & ~is_equal)
        for place, (i, j) in zip(differing.tolist(), pairs[differing].tolist(), strict=True):
            first = cells.CellInRow(column.cells[i], self._rows[i])
            second = cells.CellInRow(column.cells[j], self._rows[j])
            flags[place] = compared(first, second, self._uses, self._rare_codes)
        return flags | is_given * cells.GIVEN | ~is_equal * cells.UNEQUAL

    def _of_quantities(self, name: str, pairs: np.ndarray) -> np.ndarray:
        measure = self._quantities[name]
        first, second = measure.written[pairs].T
        distance = np.abs(first - second)
        if measure.are_degrees and len(self._quantities) > 1:
            is_same = (distance <= SAME_SPOT) | ((distance <= measures.FAR) & (measure.closeness(pairs) >= 2))
            flags = np.where(is_same, cells.AGREES, cells.OTHER_NUMBER)
        else:
            is_near = distance <= (NEAR - 1) * np.minimum(np.abs(first), np.abs(second))
            flags = np.select([distance == 0, is_near], [cells.AGREES, cells.NEAR_QUANTITY], cells.OTHER_NUMBER)
        is_equal = (distance == 0) | (np.isnan(first) & np.isnan(second))
        flags = np.where(np.isnan(distance), 0, flags | cells.GIVEN) | ~is_equal * cells.UNEQUAL
        forms = self._forms[name][pairs]
        has_other_form = (forms >= 0).all(axis=1) & (forms[:, 0] != forms[:, 1])
        return np.where(has_other_form, cells.GIVEN | cells.UNEQUAL | cells.OTHER_NUMBER, flags)


def _forms(column: Sequence[str], measure: measures.Measure) -> np.ndarray:
    """By row: a number for its unit, since 5 mg is not 5 g, or -1 if it has none. A range or a fraction has its own."""
    units = text.each_distinct(lambda cell: "".join(re.findall(r"[^\W\d]|[$€£¥]", cell)).casefold(), column)
    if measure.are_degrees:  # the letters are compass points
        units = [""] * len(column)
    for row in np.flatnonzero(np.isnan(measure.written)).tolist():
        units[row] = column[row] if re.search(r"\d", column[row]) else ""
    return text.numbered(["", *units])[1][1:] - 1


def _by_row(columns: Sequence[_TextColumn]) -> list[frozenset[str]]:
    rows = zip(*(column.cells for column in columns), strict=True)
    return [frozenset(itertools.chain.from_iterable(row)) for row in rows]


def _is_code(token: str) -> bool:
    """Letters and digits, as in a model number. A number with its unit is none."""
    return len(token) >= SHORTEST_CODE and not token.isalpha() and not re.fullmatch(r"[\d.]+[a-z]*", token)
