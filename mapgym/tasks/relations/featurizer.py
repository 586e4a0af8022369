"""From a sentence's mentions to a labeling instance."""

import functools
import itertools
from typing import Any

import numpy as np

import mapgym.tasks.relations.features as features
from mapgym.errors import UsageError
from mapgym.graphs.interface import Settings
from mapgym.graphs.labeling import Constraint, LabelingInstance, has
from mapgym.tasks.labelwise import LabelFeaturizer
from mapgym.tasks.relations.mentions import Mentions
from mapgym.tasks.task import Dataset

NAMES = ("argument-types",)
THRESHOLD = 0.35  # the constraint removes many false relations, so under it a lower bar pays. Chosen on dev.
NEIGHBOURS, SAME_HEAD, SAME_TAIL, REVERSED, HEAD_TYPE, TAIL_TYPE, TABLES = range(7)


class RelationFeaturizer(LabelFeaturizer):
    """A relation's arguments must have types that they have in training. Entities are stage 0, relations stage 1."""

    NAME = "relations"
    PROBLEM = Mentions
    PAIR_TABLES = TABLES
    THICKNESS = 2.5
    EPOCHS = 15

    features = staticmethod(features.extract)

    @classmethod
    def settings(cls) -> Settings:
        return {**super().settings(), "threshold": THRESHOLD}

    @staticmethod
    def kinds(problem: Mentions) -> list[int]:
        return [0] * len(problem.spans) + [1] * (problem.size - len(problem.spans))

    @staticmethod
    def notes(examples: Dataset) -> dict[str, list[list[str]]]:
        seen: dict[str, tuple[set[str], set[str]]] = {}
        for problem, gold in examples:
            types, relations = problem.read(gold.labels)
            for head, tail, label in relations:
                heads, tails = seen.setdefault(label, (set(), set()))
                heads.add(types[head])
                tails.add(types[tail])
        if not seen:
            raise UsageError("There is nothing to learn: the training data has no relations.")
        return {label: [sorted(heads), sorted(tails)] for label, (heads, tails) in sorted(seen.items())}

    def build(self, problem: Mentions, scores: np.ndarray) -> LabelingInstance:
        names = [" ".join(problem.words[start:end]) for start, end in problem.spans]
        signatures = tuple((label, *map(tuple, types)) for label, types in self.state["notes"].items())
        constraint, pairs = _structure(len(names) if problem.related else 0, signatures)
        instance = LabelingInstance(
            self.labels,
            scores,
            [constraint],
            items=names + [f"{names[head]} -> {names[tail]}" for head, tail in problem.pairs],
            null=self.null,
            pairs=self.pair_tables.with_pairs(pairs),
            stages=self.kinds(problem),
            name=problem.name,
        )
        instance.threshold = THRESHOLD
        instance.whole_threshold = 0.5  # the interacting factors are fitted on the scores as they stand
        return instance


@functools.lru_cache(maxsize=64)
def _structure(count: int, signatures: Any) -> tuple[Constraint, np.ndarray]:
    variable = {pair: count + index for index, pair in enumerate(itertools.permutations(range(count), 2))}
    rules = (
        has(relation, label) >> (has(head, *heads) & has(tail, *tails))
        for (head, tail), relation in variable.items()
        for label, heads, tails in signatures
    )
    pairs = [(mention - 1, mention, NEIGHBOURS) for mention in range(1, count)]
    for (head, tail), relation in variable.items():
        pairs += [(head, relation, HEAD_TYPE), (tail, relation, TAIL_TYPE)]
        others = {
            SAME_HEAD: (head, tail + 1),
            SAME_TAIL: (head + 1, tail),
            REVERSED: (tail, head) if head < tail else None,
        }
        pairs += [(relation, variable[pair], table) for table, pair in others.items() if pair in variable]
    return Constraint(NAMES[0], rules), np.array(pairs, np.int32).reshape(-1, 3)
