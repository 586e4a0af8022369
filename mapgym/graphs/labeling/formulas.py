"""Statements about a labeling: sums of "variable has label" indicators, their comparisons, and Boolean formulas.

has(0, "ARG0") + has(1, "ARG0") <= 1
has(2, "R-ARG0") >> (has(0, "ARG0") | has(1, "ARG0"))
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from numbers import Real
from typing import Any

from mapgym.errors import UsageError, check_integer

Term = tuple[int, str]  # variable, label


class Formula(ABC):
    """True or false of a labeling. Combine with `&`, `|`, `^`, `~` and `>>` (implies)."""

    @abstractmethod
    def __invert__(self) -> "Formula": ...

    def __and__(self, other: "Formula") -> "Formula":
        return all_of([self, other])

    def __or__(self, other: "Formula") -> "Formula":
        return any_of([self, other])

    def __rshift__(self, other: "Formula") -> "Formula":
        return ~self | other

    def __xor__(self, other: "Formula") -> "Formula":
        return (self | other) & (~self | ~other)

    def __bool__(self) -> bool:
        raise UsageError("A formula has no truth value yet. Use &, | and ~, and put each comparison in brackets.")


class LinearSum:
    """A weighted sum of indicators, plus a constant. `<=`, `>=` and `==` make a formula of it."""

    def __init__(self, terms: dict[Any, float], constant: float = 0.0) -> None:
        self.terms, self.constant = terms, constant

    def __add__(self, other: "LinearSum | float") -> "LinearSum":
        return total([self, other])

    __radd__ = __add__

    def __mul__(self, factor: float) -> "LinearSum":
        factor = _number(factor)
        return LinearSum({term: weight * factor for term, weight in self.terms.items()}, self.constant * factor)

    __rmul__ = __mul__

    def __neg__(self) -> "LinearSum":
        return self * -1

    def __sub__(self, other: "LinearSum | float") -> "LinearSum":
        return self + -other

    def __rsub__(self, other: float) -> "LinearSum":
        return -self + other

    def __le__(self, other: "LinearSum | float") -> Formula:
        return NotPositive(self - other)

    def __ge__(self, other: "LinearSum | float") -> Formula:
        return NotPositive(other - self)

    def __lt__(self, other: "LinearSum | float") -> Formula:
        return ~(self >= other)

    def __gt__(self, other: "LinearSum | float") -> Formula:
        return ~(self <= other)

    def __eq__(self, other: Any) -> Formula:  # type: ignore[override]
        return (self <= other) & (self >= other)

    def __ne__(self, other: Any) -> Formula:  # type: ignore[override]
        return ~(self == other)


class Literal(LinearSum, Formula):
    """A sum that is always 0 or 1, and so also a formula."""

    def __invert__(self) -> "Literal":
        return Literal({term: -weight for term, weight in self.terms.items()}, 1 - self.constant)


class NotPositive(Formula):
    def __init__(self, linear: LinearSum) -> None:
        self.linear = linear

    def __invert__(self) -> Formula:
        return NotPositive(1 - self.whole())

    def whole(self) -> LinearSum:
        """The same comparison in whole numbers, so that being false means being at least 1."""
        if not all(float(weight).is_integer() for weight in self.linear.terms.values()):
            raise UsageError("A comparison that is strict, negated or inside an `|` needs whole-number coefficients.")
        return LinearSum(self.linear.terms, math.ceil(self.linear.constant))


class Junction(Formula):
    """All of the parts, or any of them."""

    def __init__(self, every: bool, parts: Iterable[Formula]) -> None:
        self.every, self.parts = every, list[Formula]()
        for part in parts:
            if not isinstance(part, Formula):
                raise UsageError(f"Expected a formula, such as has(0, 'A') or a comparison of sums, not {part!r}.")
            self.parts += part.parts if isinstance(part, Junction) and part.every == every else [part]

    def __invert__(self) -> Formula:
        return Junction(not self.every, (~part for part in self.parts))


def has(variable: int, *labels: str) -> Literal:
    """The variable has one of these labels."""
    if not all(isinstance(label, str) for label in labels):
        raise UsageError(f"has takes a variable's index and the names of labels, not {labels!r}.")
    index = variable if type(variable) is int and variable >= 0 else check_integer("A variable", variable, 0)
    return Literal({(index, label): 1.0 for label in labels})


def total(parts: Iterable[LinearSum | float]) -> LinearSum:
    """The sum, in linear time."""
    result = LinearSum({})
    for part in parts:
        if isinstance(part, LinearSum):
            for term, weight in part.terms.items():
                result.terms[term] = result.terms.get(term, 0.0) + weight
        result.constant += part.constant if isinstance(part, LinearSum) else _number(part)
    return result


def all_of(parts: Iterable[Formula]) -> Formula:
    return Junction(True, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return Junction(False, parts)


def _number(value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise UsageError(f"Indicators add to each other and to finite numbers, and multiply by those, not {value!r}.")
    return float(value)
