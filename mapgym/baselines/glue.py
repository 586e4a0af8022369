"""GLUE (Doan, Madhavan, Domingos and Halevy, 2002): match concepts by how their instances classify each other."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from mapgym.agent import core
from mapgym.envs.engine.meter import LABELS
from mapgym.envs.observations import Observation
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.interface import Assignment, Counts, Instance
from mapgym.learning import text
from mapgym.learning.logistic import sigmoid
from mapgym.tasks.ontology import Taxonomy, TaxonomyPair
from mapgym.tasks.ontology.wording import spaced
from mapgym.tracks import LEARNING
from mapgym.training.builtin import BuiltinAgent

# What `fit` chooses among: smoothing, the content learner's share, the neighbours' weight, and the least similarity.
SMOOTHINGS, SHARES, WEIGHTS, THRESHOLDS = (0.01, 0.1, 1.0), (0.3, 0.6, 0.9), (0, 1, 3), (0, 0.05, 0.1, 0.2, 0.3, 0.45)
MOST_CELLS = 2 * 10**8


class _Side(NamedTuple):
    holds: sparse.csr_array  # by item and instance, descendants' included
    contents: list[str]
    names: list[str]  # each instance's full name: those of the concepts above it
    parent: sparse.csr_array  # by item and item
    lineage: sparse.csr_array  # an item and its ancestors


def _side(taxonomy: Taxonomy) -> _Side:
    """A concept's own name counts as one more instance of it, so that one without any can still be matched."""
    place, names = (
        {concept: item for item, concept in enumerate(taxonomy.items)},
        [spaced(c.name) for c in taxonomy.concepts],
    )
    chains = [[concept, *taxonomy.ancestors[concept]] for concept in taxonomy.items]
    owners = [(chain, own) for chain in chains for own in (names[chain[0]], *taxonomy.concepts[chain[0]].instances)]

    def matrix(lists: list[list[int]]) -> sparse.csr_array:
        entries = [(row, place[each]) for row, own in enumerate(lists) for each in own if each in place]
        return sparse.csr_array(
            (np.ones(len(entries)), tuple(np.array(entries, int).reshape(-1, 2).T)), (len(lists), len(place))
        )

    return _Side(
        matrix([chain for chain, _ in owners]).T.tocsr(),
        [text.plain(own) for _, own in owners],
        [" ".join(names[each] for each in chain) for chain, _ in owners],
        matrix([chain[1:2] for chain in chains]),
        matrix(chains),
    )


def _naive_bayes(holds: sparse.csr_array, own: list[str], others: list[str], smoothing: float) -> np.ndarray:
    """For each item, the probability that each of the other side's instances is one of its own."""
    counts = sparse.csr_array(
        CountVectorizer(analyzer=lambda each: text.stems(each) or [""]).fit_transform(own + others)
    )
    taught, asked = counts[: len(own)], counts[len(own) :]
    known = np.flatnonzero(taught.sum(axis=0))
    inside = (holds @ taught[:, known]).toarray() + smoothing
    outside = taught[:, known].sum(axis=0) - inside + 2 * smoothing
    evidence = np.log(inside / inside.sum(axis=1, keepdims=True)) - np.log(outside / outside.sum(axis=1, keepdims=True))
    members = holds.sum(axis=1)
    return sigmoid((asked[:, known] @ evidence.T + np.log((members + 0.5) / (len(own) - members + 0.5))).T)


class _Matcher:
    def __init__(self, instance: Instance) -> None:
        if not isinstance(problem := instance.problem, TaxonomyPair):
            raise UsageError("glue aligns taxonomies, so it runs only on the OntologyAlign ids.")
        self._one_to_one, self._sides = problem.one_to_one, (_side(problem.source), _side(problem.target))
        if max(side.holds.shape[0] for side in self._sides) * max(len(side.names) for side in self._sides) > MOST_CELLS:
            raise UsageError(
                f"{instance.name!r} is too large for glue, which compares every concept with every instance."
            )

    def learners(self, smoothing: float) -> list[list[np.ndarray]]:
        """By direction: the content learner's verdicts, and the name learner's."""
        return [
            [
                _naive_bayes(own.holds, getattr(own, part), getattr(other, part), smoothing)
                for part in ("contents", "names")
            ]
            for own, other in (self._sides, self._sides[::-1])
        ]

    def jaccard(self, learners: list[list[np.ndarray]], share: float) -> np.ndarray:
        """P(A and B) / P(A or B), over the instances of both sides."""
        source, target = (side.holds for side in self._sides)
        in_source, in_target = (share * content + (1 - share) * name for content, name in learners)
        both = source @ in_target.T + (target @ in_source.T).T
        sizes = [own.sum(axis=1) + guessed.sum(axis=1) for own, guessed in ((source, in_source), (target, in_target))]
        return both / (sizes[0][:, None] + sizes[1] - both)

    def relaxed(self, similarity: np.ndarray, weight: float, rounds: int) -> np.ndarray:
        """Relaxation labeling: a target gains where the source's parent, children and siblings are labelled near it."""
        source, target = self._sides
        children, scores = np.maximum(source.parent.sum(axis=0), 1)[:, None], similarity
        for _ in range(rounds if weight else 0):
            belief = scores**2 / ((scores**2).sum(axis=1, keepdims=True) + 1e-12)
            above = (target.lineage @ (source.parent @ belief).T).T
            below = source.parent.T @ belief @ target.lineage / children
            families = belief @ target.parent
            beside = (source.parent @ (source.parent.T @ families) - families).clip(0) / np.maximum(
                source.parent @ children - 1, 1
            )
            scores = similarity * 2 * sigmoid(weight * (above + below + beside @ target.parent.T - 1))
        return scores

    def answer(self, scores: np.ndarray, threshold: float) -> Assignment:
        count = len(scores)
        answer, best, taken = np.arange(sum(scores.shape)), scores.argmax(axis=1), set()
        for source in np.argsort(-scores.max(axis=1), kind="stable").tolist():
            if scores[source, best[source]] > threshold and not (self._one_to_one and best[source] in taken):
                answer[source] = count + best[source]
                taken.add(best[source])
        return answer


@dataclass(kw_only=True, eq=False)
class Glue(BuiltinAgent):
    """It reads the taxonomies themselves, and none of the shared features. `fit` chooses four settings by F1."""

    NAME = "glue"
    TRACKS = (LEARNING,)
    WHY_NOT = "it aligns taxonomies"
    LEARNS = True
    supervision = LABELS

    rounds: int = 5

    def _check(self) -> None:
        check_integer("rounds", self.rounds, 0)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"settings": (4,)}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        search, counts = core(env), dict[tuple[float, ...], list[Counts]]()
        for instance, gold in zip(search.instances, search.golds or (), strict=True):
            matcher = _Matcher(instance)
            for smoothing in SMOOTHINGS:
                learners = matcher.learners(smoothing)
                for share, weight in itertools.product(SHARES, WEIGHTS):
                    scores = matcher.relaxed(matcher.jaccard(learners, share), weight, self.rounds)
                    for threshold in THRESHOLDS:
                        found = gold.counts(instance, matcher.answer(scores, threshold), search.metric)
                        counts.setdefault((smoothing, share, weight, threshold), []).append(found)
        return {"settings": np.array(max(counts, key=lambda settings: Counts.pooled(counts[settings]).f1), float)}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        instance, (smoothing, share, weight, threshold) = core(env).instance, self.learned["settings"].tolist()
        matcher = _Matcher(instance)
        scores = matcher.relaxed(matcher.jaccard(matcher.learners(smoothing), share), weight, self.rounds)
        return instance.repair(matcher.answer(scores, threshold))
