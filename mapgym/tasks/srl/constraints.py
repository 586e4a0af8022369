"""The constraints on one predicate's arguments. Most depend only on their number, so predicates share them."""

import functools
import re
from collections.abc import Sequence

from mapgym.graphs.labeling import Constraint, any_of, has, total
from mapgym.tasks.labelwise import NULL
from mapgym.tasks.srl.sentences import Predicate

NAMES = ("no-overlap", "unique-core", "reference", "continuation", "frame")


def core_roles(labels: Sequence[str]) -> list[str]:
    return [label for label in labels if re.fullmatch("ARG[0-9]", label)]


def declare(predicate: Predicate, labels: tuple[str, ...]) -> list[Constraint]:
    constraints = list(_by_count(predicate.size, labels))
    if predicate.frame is not None:
        constraints.append(_frame(predicate.size, labels, predicate.frame))
    if predicate.spans is None and NULL in labels:
        spans = predicate.candidates  # none of them covers the predicate
        covering = {tuple(v for v, (a, b) in enumerate(spans) if a <= start < b) for start, _ in spans}
        constraints.append(_no_overlap(tuple(sorted(each for each in covering if len(each) > 1))))
    return constraints


@functools.lru_cache(maxsize=256)
def _by_count(size: int, labels: tuple[str, ...]) -> tuple[Constraint, ...]:
    variables = range(size)

    def with_base(prefix: str, earlier_only: bool) -> list:
        """Each label with the prefix needs the label without it."""
        return [
            has(v, label)
            >> any_of(has(u, label[2:]) for u in range(v if earlier_only else size) if label[2:] in labels and u != v)
            for label in labels
            if label.startswith(prefix)
            for v in variables
        ]

    return (
        Constraint("unique-core", (total(has(v, role) for v in variables) <= 1 for role in core_roles(labels))),
        Constraint("reference", with_base("R-", earlier_only=False)),
        Constraint("continuation", with_base("C-", earlier_only=True)),
    )


@functools.lru_cache(maxsize=2048)
def _frame(size: int, labels: tuple[str, ...], frame: str) -> Constraint:
    missing = [role for role in core_roles(labels) if role[-1] not in frame]
    return Constraint("frame", (~has(v, *missing) for v in range(size)))


@functools.lru_cache(maxsize=8192)
def _no_overlap(covering: tuple[tuple[int, ...], ...]) -> Constraint:
    return Constraint("no-overlap", (total(~has(v, NULL) for v in variables) <= 1 for variables in covering))
