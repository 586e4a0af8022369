"""From a user's problem and what is already known of it to an answer, and to the decisions that are least certain."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.agent import Agent
from mapgym.graphs.clustering import ClusteringInstance
from mapgym.graphs.interface import Assignment
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import find_pairs, ranks
from mapgym.tasks.pairwise import PairFeaturizer, Scored

CERTAIN = 16.0  # the logit of a pair that the user has decided
ANCHOR = 60.0  # all unlabelled pairs together weigh as much as this many labelled ones
MOST_ROWS = 50_000  # of each kind, to learn from


def among(pairs: np.ndarray, chosen: Iterable[tuple[int, int]]) -> np.ndarray:
    """Which of `pairs` are chosen, in either order."""
    return find_pairs(np.sort(np.array(list(chosen), np.int64).reshape(-1, 2)), pairs[:, 0], pairs[:, 1]) >= 0


def learn(
    featurizer: PairFeaturizer,
    scored: Scored,
    yes: np.ndarray,
    no: np.ndarray,
    *,
    sides: int,
    volunteered: np.ndarray | bool = True,
) -> PairFeaturizer:
    """Adapt the featurizer to the pairs that are known. The others keep their present probabilities as targets.

    People label matches far more readily than the rest, and the fit must not take that for their true share. So the two
    rates are estimated from the pairs that the model is sure of, and their ratio is taken out. In a table, that
    holds only for `volunteered` pairs: a review picks its own by their scores, so their answers are fair as they stand.
    """
    chance, known = sigmoid(scored.logit), yes | no
    if not known.any():
        return featurizer
    pairs, picked = scored.evidence.pairs, known & volunteered
    touching = np.isin(pairs, pairs[picked]).any(axis=1) if sides == 1 else chance >= 0
    rates = [
        ((weight * picked)[touching].sum() + 0.5) / (weight[touching].sum() + 1) for weight in (chance, 1 - chance)
    ]
    counts = 1.0 * known
    if sides == 1:
        offset, targets = picked * math.log(rates[0] / rates[1]), chance
        counts[~known] = min(ANCHOR / max((chance * (1 - chance))[~known].sum() * 4, 1), 1)
    else:  # only the rivals of known links are known not to match, and the rest must stand in for true negatives
        offset, targets = 0.0, np.where(no, 0, chance)
        counts[~known] = 1
        targets = targets * (1 - rates[0]) / (1 - rates[0] * targets)
    for kind in (known, ~known):
        if (extra := int(kind.sum()) - MOST_ROWS) > 0:
            counts[np.random.default_rng(0).choice(np.flatnonzero(kind), extra, replace=False)] = 0
            counts[kind] *= kind.sum() / MOST_ROWS
    return featurizer.adapted(scored, np.where(known, yes, targets), counts, offset)


def settled(logit: np.ndarray, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    return np.where(yes, CERTAIN, np.where(no, -CERTAIN, np.clip(logit, 1 - CERTAIN, CERTAIN - 1)))


def search(agent: Agent, instance: ClusteringInstance, start: Assignment | None = None) -> Assignment:
    """The agent's answer, from `start` or else from the greedy one."""
    env = gym.make("Coreference-v0", instances=[instance], **agent.env_options)
    observation, _ = env.reset(
        seed=0, options={"start": instance.greedy() if start is None else instance.repair(start)}
    )
    return agent.refine(env, observation)


class Doubt(NamedTuple):
    """An item and its partner; or, where it has none, the likeliest that it could have."""

    item: int
    partner: int
    linked: bool
    confidence: float
    runner_up: int | None
    runner_up_confidence: float | None


def doubts(
    pairs: np.ndarray,
    chance: np.ndarray,
    linked: np.ndarray,
    cluster: np.ndarray,
    open_: np.ndarray,
    *,
    exclusive: bool,
) -> Iterator[Doubt]:
    """The least certain first. `pairs` run from the item that is asked about, and only `open_` ones are in question.

    Unless partners are `exclusive`, confirming one says nothing of a likely runner-up, so that is asked about instead.
    """
    item = pairs[:, 0]
    first = np.flatnonzero(ranks(item, chance + linked) == 0)
    chosen, second = np.full(len(cluster), -1), np.full(len(cluster), -1)
    chosen[item[first]] = cluster[pairs[first, 1]]
    others = np.flatnonzero(open_ & ~linked & (cluster[pairs[:, 1]] != chosen[item]))
    best = others[ranks(item[others], chance[others]) == 0]
    second[item[best]] = best
    first = first[open_[first]]
    runner_up = second[item[first]]
    rivalry = np.append(chance, 0)[runner_up]
    doubt = np.where(linked[first], np.maximum(1 - chance[first], rivalry), chance[first])
    if not exclusive:
        instead = linked[first] & (rivalry > np.maximum(1 - chance[first], 0.5))
        first, runner_up = np.where(instead, runner_up, first), np.where(instead, -1, runner_up)
    seen = set()
    for place in np.argsort(-doubt, kind="stable").tolist():
        (own, partner), row, other = pairs[first[place]].tolist(), first[place], runner_up[place]
        if (
            key := (frozenset((own, partner)) if linked[row] else frozenset(cluster[[own, partner]].tolist()))
        ) not in seen:
            seen.add(key)
            rival = (None, None) if other < 0 else (int(pairs[other, 1]), round(float(chance[other]), 4))
            yield Doubt(own, partner, bool(linked[row]), round(float(chance[row]), 4), *rival)
