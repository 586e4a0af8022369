"""Named constraints, compiled to linear rows. The rows drive the mask, both solvers and the validator.

A formula that is no single row gets gates: extra 0/1 values, each defined as "this row holds", that later rows can use.
That keeps the rows linear in the formula's length, where conjunctive normal form can be exponential.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mapgym.errors import UsageError, unknown
from mapgym.graphs.interface import Immutable
from mapgym.graphs.labeling.formulas import Formula, Junction, LinearSum, Literal, NotPositive, all_of, total
from mapgym.graphs.labeling.rows import GATE, GATED, NO_VARIABLE, PLAIN, Rows


class ConstraintRows(NamedTuple):
    """The rows of one constraint. Each is sum(coefficient * indicator) <= limit, with its terms sorted by variable."""

    lengths: np.ndarray
    variable: np.ndarray  # NO_VARIABLE for a gate, whose `label` is then how many rows back it is defined
    label: np.ndarray
    coefficient: np.ndarray
    limit: np.ndarray
    kind: np.ndarray
    variables: int  # one more than the highest that it mentions


class Constraint(Immutable):
    """A hard constraint: a formula, or several that must all hold. Errors and `relax` know it by its name."""

    def __init__(self, name: str, formula: Formula | Iterable[Formula]) -> None:
        if not isinstance(name, str) or not name:
            raise UsageError(f"A constraint takes a name and then its formula, not {name!r} first.")
        self.name = name
        self._rows: list[tuple[LinearSum, int]] = []
        self._require(all_of(formula if isinstance(formula, Iterable) else [formula]))
        self._blocks: dict[tuple[str, ...], ConstraintRows] = {}

    def __repr__(self) -> str:
        return f"<Constraint {self.name!r}: {len(self._rows)} rows>"

    def _require(self, formula: Formula) -> None:
        if isinstance(formula, NotPositive):
            self._rows.append((formula.linear, PLAIN))
        elif isinstance(formula, Literal):
            self._rows.append((~formula, PLAIN))
        elif isinstance(formula, Junction) and formula.every:
            for part in formula.parts:
                self._require(part)
        elif isinstance(formula, Junction):
            self._require_any(formula.parts)

    def _require_any(self, parts: list[Formula]) -> None:
        literals = [part for part in parts if isinstance(part, Literal)]
        others = [part for part in parts if not isinstance(part, Literal)]
        if len(others) == 1 and isinstance(others[0], Junction):  # a or (b and c) is (a or b) and (a or c)
            for part in others[0].parts:
                self._require(Junction(False, [*literals, part]))
        else:
            self._rows.append((1 - total(map(self._value, parts)), GATED if others else PLAIN))

    def _value(self, formula: Formula) -> LinearSum:
        """A sum that is 1 where the formula holds, and 0 elsewhere."""
        if isinstance(formula, Literal):
            return formula
        if isinstance(formula, Junction):
            row = (len(formula.parts) if formula.every else 1) - total(map(self._value, formula.parts))
        else:
            assert isinstance(formula, NotPositive)
            row = formula.whole()
        self._rows.append((row, GATE))
        return LinearSum({(NO_VARIABLE, len(self._rows) - 1): 1.0})

    def block(self, labels: tuple[str, ...]) -> ConstraintRows:
        if labels not in self._blocks:
            self._blocks[labels] = self._compile(labels)
        return self._blocks[labels]

    def _compile(self, labels: tuple[str, ...]) -> ConstraintRows:
        number = {label: index for index, label in enumerate(labels)}
        lengths = []
        terms = []
        for row, (linear, _) in enumerate(self._rows):
            row_terms = []
            for (mentioned, target), weight in linear.terms.items():
                if not weight:
                    continue
                if mentioned == NO_VARIABLE:  # a gate, and `target` is the row that defines it
                    row_terms.append((mentioned, row - target, weight))
                elif target in number:
                    row_terms.append((mentioned, number[target], weight))
                else:
                    raise unknown(f"label in the constraint {self.name!r}:", target, labels)
            lengths.append(len(row_terms))
            terms += sorted(row_terms)
        variable, label, coefficient = np.array(terms, float).reshape(-1, 3).T
        return ConstraintRows(
            np.array(lengths, np.int64),
            variable.astype(np.int32),
            label.astype(np.int32),
            coefficient.copy(),
            np.array([-linear.constant for linear, _ in self._rows], float),
            np.array([kind for _, kind in self._rows], np.int32),
            int(variable.max(initial=-1)) + 1,
        )


_NOTHING = Constraint("nothing", []).block(())


def forbidding(pairs: np.ndarray, forbidden: np.ndarray) -> ConstraintRows:
    """The rows that keep each (a, b, t) of `pairs` from the labels at which `forbidden[t]` is true.

    A row is for one pair and one label of a. Of that label and those of b that it excludes, at most one is taken.
    """
    a, b, table = pairs.T
    pair, first_label = np.nonzero(forbidden[table].any(axis=2))
    second_row, second_label = np.nonzero(forbidden[table[pair], first_label])
    row = np.concatenate([np.arange(len(pair)), second_row])
    variable = np.concatenate([a[pair], b[pair[second_row]]])
    label = np.concatenate([first_label, second_label])
    order = np.lexsort((variable, row))
    return ConstraintRows(
        lengths=np.bincount(row, minlength=len(pair)),
        variable=variable[order].astype(np.int32),
        label=label[order].astype(np.int32),
        coefficient=np.ones(len(order)),
        limit=np.ones(len(pair)),
        kind=np.full(len(pair), PLAIN, np.int32),
        variables=int(variable.max(initial=-1)) + 1,
    )


def pack(blocks: Sequence[ConstraintRows]) -> tuple[Rows, np.ndarray]:
    """The blocks as one table of rows, and the row at which each starts (and, last, where they end)."""
    parts = [_NOTHING, *blocks]
    rows = Rows(
        first=np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(),
        variable=np.concatenate([part.variable for part in parts]),
        label=np.concatenate([part.label for part in parts]),
        coefficient=np.concatenate([part.coefficient for part in parts]),
        limit=np.concatenate([part.limit for part in parts]),
        kind=np.concatenate([part.kind for part in parts]),
    )
    return rows, np.cumsum([0, *(len(block.limit) for block in blocks)])
