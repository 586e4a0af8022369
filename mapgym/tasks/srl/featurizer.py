"""From a predicate to a labeling instance."""

import functools
from typing import Any

import numpy as np

import mapgym.tasks.srl.constraints as constraints
import mapgym.tasks.srl.features as features
import mapgym.tasks.srl.syntax as syntax
from mapgym.errors import UsageError
from mapgym.graphs.interface import Settings
from mapgym.graphs.labeling import LabelingInstance, LabelPairs, LabelSequence, SequenceScores
from mapgym.tasks.labelwise import LabelFeaturizer
from mapgym.tasks.srl.sentences import Predicate
from mapgym.tasks.task import Dataset

_VOICE_SYMBOLS = {"active": 11, "passive": 12, "other": 13}  # core roles are 1 to 10
_SYNTAX = {"phrases": "a phrase-structure parse", "dependencies": "a dependency parse", "none": "no parse"}


def setting(predicate: Predicate) -> dict[str, Any]:
    return {"syntax": predicate.sentence.syntax, "given": predicate.spans is not None}


def describe(setting: dict[str, Any]) -> str:
    return f"{_SYNTAX[setting['syntax']]} and boundaries {'given' if setting['given'] else 'to find'}"


class RoleFeaturizer(LabelFeaturizer):
    """Label pairs are of neighbouring candidates: before the predicate, around it, or after it. The sequence is that of
    the core roles, with the predicate's voice in its place."""

    NAME = "roles"
    PROBLEM = Predicate
    FEATURE_SETS = ("rich", "unlexical", "minimal")
    PAIR_TABLES = 3
    THICKNESS = 2.0
    EPOCHS = 10

    @classmethod
    def settings(cls) -> Settings:
        return {**super().settings(), "longest_run": syntax.LONGEST_RUN}

    @staticmethod
    def features(problem: Predicate, feature_set: str) -> list[list[str]]:
        return features.extract(problem, feature_set)

    @staticmethod
    def notes(examples: Dataset) -> dict[str, Any]:
        frames, first = {}, setting(examples.problems[0])
        for predicate in examples.problems:
            if setting(predicate) != first:
                raise UsageError(f"Some predicates have {describe(first)}, and some {describe(setting(predicate))}.")
            if predicate.frame is not None:
                frames[predicate.roleset] = predicate.frame
        return {"setting": first, "frames": frames}

    def check(self, problem: Any) -> None:
        super().check(problem)
        if setting(problem) != (trained := self.state["notes"]["setting"]):
            found = describe(setting(problem))
            raise UsageError(f"The model was trained with {describe(trained)}, but {problem.name!r} has {found}.")

    def build(self, problem: Predicate, scores: np.ndarray) -> LabelingInstance:
        spans, words = problem.candidates, problem.sentence.words
        before = sum(start < problem.position for start, _ in spans)
        parents = [
            next((u for u in range(v - 1, -1, -1) if spans[u][1] >= end), -1) for v, (_, end) in enumerate(spans)
        ]
        return LabelingInstance(
            self.labels,
            scores,
            constraints.declare(problem, self.labels),
            items=[" ".join(words[start:end]) for start, end in spans],
            null=self.null,
            pairs=_neighbours(self.pair_tables, len(spans), before),
            sequence=_role_sequence(self.labels, self.sequences, features.voice(problem), before),
            parents=parents,
            name=f"{problem.name} {words[problem.position]}",
        )


# Many predicates have the same factors, and sharing them spares their checks.
@functools.lru_cache(maxsize=2048)
def _neighbours(tables: LabelPairs, candidates: int, before: int) -> LabelPairs:
    """`before` candidates precede the predicate. A pair's table is the number of its two that follow the predicate."""
    return tables.with_pairs([(v - 1, v, (v >= before) + (v > before)) for v in range(1, candidates)])


@functools.lru_cache(maxsize=512)
def _role_sequence(labels: tuple[str, ...], scores: SequenceScores, voice: str, before: int) -> LabelSequence:
    core = constraints.core_roles(labels)
    symbols = [1 + int(label[-1]) if label in core else 0 for label in labels]
    return LabelSequence(symbols, scores, _VOICE_SYMBOLS[voice], before)
