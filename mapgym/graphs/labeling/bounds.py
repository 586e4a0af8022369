"""Upper bounds on the interacting factors, for the branch and bound of `exact`.

A pair of variables sends each of the two a *message*: a score for each label. The two messages add up to at least the
pair's table, entry by entry, so they can stand in for it. They come from MPLP (Globerson and Jaakkola, 2007), whose
updates make that bound tight. Once one of the two variables has a single label left, the table's own row is used.

The sequence factor is bounded by the best listed sequence that begins with the symbols which are settled.
"""

import numpy as np

from mapgym.compiled.jit import compiled, inlined, kernel
from mapgym.compiled.records import Floats, FloatTable, Ints, Longs, Record
from mapgym.graphs.labeling.interactions import (
    BASE,
    DIGIT_BITS,
    FIRST,
    LONGEST,
    SECOND,
    TABLE,
    Interactions,
    pair_score,
    sequence_score,
)

SWEEPS = 12  # of message passing
OPEN = -1  # in `Bounds.only_label`: the variable has several labels left


class Bounds(Record):
    messages: FloatTable  # rows 2p and 2p + 1 are those of pair p
    prefix_keys: Longs  # every beginning of a listed sequence, sorted
    prefix_values: Floats  # the best score of a sequence with that beginning, listed or not
    # Written by `write_hopes` and `sequence_bound`
    only_label: Ints  # by variable
    first_open: int  # the first variable whose symbol is not settled, or the number of variables
    # Scratch
    slack: Floats  # by variable


UNUSED = Bounds(
    messages=np.empty((0, 0)),
    prefix_keys=np.empty(0, np.int64),
    prefix_values=np.empty(0),
    only_label=np.empty(0, np.int32),
    first_open=0,
    slack=np.empty(0),
)


def bounds_of(scores: np.ndarray, interactions: Interactions) -> Bounds:
    size, labels = scores.shape
    messages = np.zeros((2 * len(interactions.pairs), labels))
    if len(messages):
        _pass_messages(interactions, scores.copy(), messages)
    keys, values = _prefixes(interactions)
    return Bounds(
        messages=messages,
        prefix_keys=keys,
        prefix_values=values,
        only_label=np.zeros(size, np.int32),
        first_open=0,
        slack=np.zeros(size),
    )


def root_hopes(bounds: Bounds, scores: np.ndarray, interactions: Interactions) -> np.ndarray:
    """Each label's score with its messages. The sum of a labeling's hopes is at least its local and pairwise scores."""
    hopes = scores.copy()
    if len(interactions.pairs):
        np.add.at(hopes, interactions.pairs[:, :TABLE].ravel(), bounds.messages)
    return hopes


def _prefixes(interactions: Interactions) -> tuple[np.ndarray, np.ndarray]:
    """Of the sequences that score above 0. One that is not listed scores 0, so no bound is lower."""
    gaining = interactions.values > 0
    if not gaining.any():
        return np.empty(0, np.int64), np.empty(0)
    best_first = np.argsort(-interactions.values[gaining])
    keys, values = interactions.keys[gaining][best_first], interactions.values[gaining][best_first]
    prefixes, firsts = np.unique(keys[:, None] >> DIGIT_BITS * np.arange(LONGEST + 1), return_index=True)
    return prefixes, values[firsts // (LONGEST + 1)]


@kernel
def _pass_messages(interactions: Interactions, hopes: np.ndarray, messages: np.ndarray) -> None:
    """`hopes` come in as the local scores."""
    pairs, tables = interactions.pairs, interactions.tables
    labels = hopes.shape[1]
    for _ in range(SWEEPS):
        for pair in range(len(pairs)):
            a, b, top = pairs[pair, FIRST], pairs[pair, SECOND], pairs[pair, TABLE] * labels
            to_a, to_b = 2 * pair + FIRST, 2 * pair + SECOND
            for label in range(labels):
                hopes[a, label] -= messages[to_a, label]
                hopes[b, label] -= messages[to_b, label]
                messages[to_a, label] = messages[to_b, label] = -np.inf
            # For now a message holds the most that the pair and its other variable can add to each label.
            for first in range(labels):
                if hopes[a, first] > -np.inf:
                    for second in range(labels):
                        entry = tables[top + first, second]
                        messages[to_a, first] = max(messages[to_a, first], entry + hopes[b, second])
                        messages[to_b, second] = max(messages[to_b, second], entry + hopes[a, first])
            for side in range(2):
                variable, row = pairs[pair, side], 2 * pair + side
                for label in range(labels):
                    hope = hopes[variable, label]
                    messages[row, label] = (messages[row, label] - hope) / 2 if hope > -np.inf else 0.0
                    hopes[variable, label] += messages[row, label]


@compiled
def write_hopes(bounds: Bounds, interactions: Interactions, scores: FloatTable, hopes: FloatTable) -> None:
    """Each label's score, with the most that its variable's pairs can add, given the labels that `scores` leave."""
    labels = scores.shape[1]
    for variable in range(len(scores)):
        left = 0
        for label in range(labels):
            hopes[variable, label] = scores[variable, label]
            if scores[variable, label] > -np.inf:
                bounds.only_label[variable] = OPEN if left else label
                left += 1
    pairs, tables = interactions.pairs, interactions.tables
    for pair in range(len(pairs)):
        a, b, top = pairs[pair, FIRST], pairs[pair, SECOND], pairs[pair, TABLE] * labels
        for label in range(labels):
            if bounds.only_label[a] != OPEN:
                hopes[b, label] += tables[top + bounds.only_label[a], label]
            elif bounds.only_label[b] != OPEN:
                hopes[a, label] += tables[top + label, bounds.only_label[b]]
            else:
                hopes[a, label] += bounds.messages[2 * pair + FIRST, label]
                hopes[b, label] += bounds.messages[2 * pair + SECOND, label]


@compiled
def sequence_bound(bounds: Bounds, interactions: Interactions, scores: FloatTable, labels: Ints) -> float:
    """`labels` is any labeling that `scores` allow."""
    size = len(scores)
    bounds.first_open = size
    if len(interactions.keys) == 0:
        return 0.0
    key = length = 0
    for variable in range(size):
        if variable == interactions.position and interactions.marker:
            key, length = key * BASE + interactions.marker, length + 1
        symbol = interactions.symbols[labels[variable]]
        for label in range(scores.shape[1]):
            if scores[variable, label] > -np.inf and interactions.symbols[label] != symbol:
                bounds.first_open = variable
                return _best_with_prefix(bounds, key) if length <= LONGEST else 0.0
        if symbol:
            key, length = key * BASE + symbol, length + 1
    return sequence_score(interactions, labels, size)


@inlined
def _best_with_prefix(bounds: Bounds, key: int) -> float:
    low, high = 0, len(bounds.prefix_keys)
    while low < high:
        middle = (low + high) // 2
        if bounds.prefix_keys[middle] == key:
            return bounds.prefix_values[middle]
        if bounds.prefix_keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return 0.0


@compiled
def loosest_variable(bounds: Bounds, interactions: Interactions, labels: Ints) -> tuple[int, float]:
    """The variable whose pairs' messages promise most beyond what these labels get, and by how much."""
    pairs = interactions.pairs
    for variable in range(len(bounds.slack)):
        bounds.slack[variable] = 0.0
    for pair in range(len(pairs)):
        a, b = pairs[pair, FIRST], pairs[pair, SECOND]
        if bounds.only_label[a] == OPEN and bounds.only_label[b] == OPEN:
            promised = bounds.messages[2 * pair + FIRST, labels[a]] + bounds.messages[2 * pair + SECOND, labels[b]]
            slack = promised - pair_score(interactions, pair, labels)
            bounds.slack[a] += slack
            bounds.slack[b] += slack
    loosest = 0
    for variable in range(len(bounds.slack)):
        if bounds.slack[variable] > bounds.slack[loosest]:
            loosest = variable
    return loosest, bounds.slack[loosest]
