"""A task of your own: group the spellings of a word. docs/development/contributing.md explains it."""

import difflib
import itertools
from dataclasses import dataclass

import numpy as np

from mapgym import storage
from mapgym.graphs.clustering import ClusteringGold, ClusteringInstance, PairFeature
from mapgym.learning.logistic import sigmoid
from mapgym.tasks.generating import generated_split, made_up_words, mistyped, seeded
from mapgym.tasks.pairwise import Evidence, Knowledge, PairFeaturizer, background, logit_feature
from mapgym.tasks.task import Example, Problem, Task

LIKELY = 0.02  # a pair with at least this probability is a candidate


@dataclass(frozen=True, eq=False)
class Spellings(Problem):
    words: tuple[str, ...]
    name: str

    @property
    def size(self) -> int:
        return len(self.words)

    @property
    def digest(self) -> str:
        return storage.digest([self.words, self.name])


def generate(seed: int, *, size: int, noise: float) -> Example:
    rng = seeded("spellings", seed)
    originals = rng.choices(made_up_words(rng, max(size // 4, 2)), k=size)
    words = [mistyped(rng, word) if rng.random() < noise else word for word in originals]
    return Example(Spellings(tuple(words), f"spellings-{seed}"), ClusteringGold(originals))


class SpellingFeaturizer(PairFeaturizer):
    NAME = "spellings"
    PROBLEM = Spellings

    @classmethod
    def settings(cls) -> dict[str, object]:
        return {**super().settings(), "likely": LIKELY}

    @staticmethod
    def _evidence(problem: Spellings, knowledge: Knowledge) -> Evidence:
        pairs = np.array(list(itertools.combinations(range(problem.size), 2)))
        words = list(itertools.combinations(problem.words, 2))
        columns = {
            "likeness": np.array([difflib.SequenceMatcher(None, a, b).ratio() for a, b in words]),
            "same_initial": np.array([float(a[0] == b[0]) for a, b in words]),
        }
        return Evidence(pairs, columns)

    @staticmethod
    def _instance(problem: Spellings, evidence: Evidence, logit: np.ndarray) -> ClusteringInstance:
        kept = sigmoid(logit) >= LIKELY
        return ClusteringInstance(
            problem.words,
            evidence.pairs[kept],
            sigmoid(logit[kept]),
            [PairFeature("likeness", evidence.columns["likeness"][kept]), logit_feature(logit[kept])],
            background=background(logit[~kept]),
            name=problem.name,
        )


SPELLINGS = Task(
    load=generated_split(generate, items=400),
    featurizer=SpellingFeaturizer,
    defaults={"metric": "pairwise", "start": "singletons"},
    settings={"size": 40, "noise": 0.7},
)


def main() -> None:
    from mapgym import compare
    from mapgym.envs.parts import assemble
    from mapgym.envs.search import SearchEnv

    train = SearchEnv(assemble(SPELLINGS))
    dev = SearchEnv(assemble(SPELLINGS, split="dev"))
    instances = {
        "train": list(zip(train.instances, train.golds, strict=True)),
        "dev": list(zip(dev.instances, dev.golds, strict=True)),
    }
    # Until the task has an id of its own, it borrows that of another clustering.
    agents = ["q-lambda:steps=5000", "random"]
    options = {"metric": "pairwise"}
    print(compare(agents, "Coreference-v0", instances=instances, options=options, split="dev", seeds=1, workers=0))


if __name__ == "__main__":
    main()
