"""Random labeling problems whose constraints come with a plain Python definition."""

import itertools
import operator

import numpy as np

from mapgym.graphs.labeling import Constraint, LabelingInstance, LabelPairs, LabelSequence, SequenceScores, has

NAMES = ("O", "A", "B", "C")
FORBIDDEN = "forbidden label pairs"
COMPARISONS = [operator.le, operator.ge, operator.eq, operator.lt, operator.ne]


def random_formula(rng, size, depth):
    """A formula, and a function that says whether it holds of a list of label names."""
    kind = rng.integers(7 if depth else 2)
    if kind == 0:
        variable, labels = int(rng.integers(size)), [str(each) for each in rng.choice(NAMES, rng.integers(1, 3))]
        return has(variable, *labels), lambda names: names[variable] in labels
    if kind == 1:
        terms = [(int(rng.integers(-2, 3)), int(rng.integers(size)), str(rng.choice(NAMES))) for _ in range(4)]
        compare, limit = COMPARISONS[rng.integers(5)], rng.integers(-1, 4) / 2
        formula = compare(sum(weight * has(v, label) for weight, v, label in terms), limit)
        return formula, lambda names: compare(sum(weight * (names[v] == label) for weight, v, label in terms), limit)
    (a, first), (b, second) = random_formula(rng, size, depth - 1), random_formula(rng, size, depth - 1)
    return [
        (~a, lambda names: not first(names)),
        (a & b, lambda names: first(names) and second(names)),
        (a | b, lambda names: first(names) or second(names)),
        (a >> b, lambda names: not first(names) or second(names)),
        (a ^ b, lambda names: first(names) != second(names)),
    ][kind - 2]


def random_instance(seed, size, constraints=2, forbidden=0.0):
    """An instance with every kind of factor, and its constraints' plain definitions by name.

    `forbidden` is the share of the pair tables' entries that are -inf.
    """
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(size, 4))
    scores[:, 1:][rng.random((size, 3)) < 0.1] = -np.inf
    formulas = {f"c{number}": random_formula(rng, size, 3) for number in range(constraints)}
    pairs = [(a, b, rng.integers(2)) for a, b in itertools.permutations(range(size), 2) if rng.random() < 0.3]
    sequences = {tuple(rng.integers(1, 4, rng.integers(4)).tolist()): rng.normal() for _ in range(25)}
    tables = rng.normal(size=(2, 4, 4)) * (rng.random((2, 4, 4)) < 0.6)
    tables[np.random.default_rng([seed, 1]).random(tables.shape) < forbidden] = -np.inf
    instance = LabelingInstance(
        NAMES,
        scores,
        [Constraint(name, formula) for name, (formula, _) in formulas.items()],
        null="O" if seed % 3 else None,
        pairs=LabelPairs(pairs, tables),
        sequence=LabelSequence([0, 1, 2, 0], SequenceScores(sequences), 3 * (seed % 2), int(rng.integers(size + 1))),
        parents=[rng.integers(-1, variable) if variable else -1 for variable in range(size)],
        stages=rng.integers(3, size=size),
    )
    rules = {name: holds for name, (_, holds) in formulas.items()}
    if forbidden:
        rules[FORBIDDEN] = lambda names: all(
            tables[t, NAMES.index(names[a]), NAMES.index(names[b])] > -np.inf for a, b, t in pairs
        )
    return instance, rules


def feasible_states(instance, rules):
    domains = [np.flatnonzero(row > -np.inf).tolist() for row in instance.scores]
    states = itertools.product(*domains)
    return [state for state in states if all(holds([NAMES[label] for label in state]) for holds in rules.values())]


def phi(instance, state):
    """local, probability, label_pairs, label_sequence, labelled"""
    chosen = instance.scores[range(instance.size), list(state)]
    pairs = sequence = 0.0
    if instance.pairs:
        pairs = sum(instance.pairs.tables[table][state[a]][state[b]] for a, b, table in instance.pairs.pairs)
    if factor := instance.sequence:
        symbols = [factor.symbols[label] for label in state]
        symbols.insert(factor.position, factor.marker)
        sequence = factor.table.scores.get(tuple(symbol for symbol in symbols if symbol), 0.0)
    probability = (np.exp(chosen) / np.exp(instance.scores).sum(axis=1)).sum()
    return np.array(
        [chosen.sum(), probability, pairs, sequence, sum(instance.labels[s] != instance.null for s in state)]
    )


def f1(instance, state, gold):
    predicted = {
        (v, instance.labels[label]) for v, label in enumerate(state) if instance.labels[label] != instance.null
    }
    expected = {(v, label) for v, label in enumerate(gold.labels) if label != instance.null}
    both = len(predicted) + len(expected) + gold.missed
    return 2 * len(predicted & expected) / both if both else 1.0
