"""From a predicate to a labeling instance."""

import functools
from typing import Any

import numpy as np

import mapgym.tasks.srl.constraints as constraints
import mapgym.tasks.srl.features as features
import mapgym.tasks.srl.syntax as syntax
from mapgym.errors import UsageError
from mapgym.graphs.interface import Settings
from mapgym.graphs.labeling import LabelingInstance, LabelPairs, LabelSequence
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
        if setting(problem) != (own := self.state["notes"]["setting"]):
            raise UsageError(
                f"The model was trained with {describe(own)}, but {problem.name!r} has {describe(setting(problem))}."
            )

    @functools.cached_property
    def _symbols(self) -> np.ndarray:
        core = constraints.core_roles(self.labels)
        return np.array([1 + int(label[-1]) if label in core else 0 for label in self.labels], np.int32)

    def build(self, problem: Predicate, scores: np.ndarray) -> LabelingInstance:
        spans, words = problem.candidates, problem.sentence.words
        before = sum(start < problem.position for start, _ in spans)
        parents = [
            next((u for u in range(v - 1, -1, -1) if spans[u][1] >= end), -1) for v, (_, end) in enumerate(spans)
        ]
        pairs = [(v - 1, v, (v >= before) + (v > before)) for v in range(1, len(spans))]
        return LabelingInstance(
            self.labels,
            scores,
            constraints.declare(problem, self.labels),
            items=[" ".join(words[start:end]) for start, end in spans],
            null=self.null,
            pairs=LabelPairs(pairs, self.tables),
            sequence=LabelSequence(self._symbols, self.sequences, _VOICE_SYMBOLS[features.voice(problem)], before),
            parents=parents,
            name=f"{problem.name} {words[problem.position]}",
        )
