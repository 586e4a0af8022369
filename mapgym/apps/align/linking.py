"""Choosing the links of two ontologies, given what the user knows and what another matcher has found."""

from typing import NamedTuple

import numpy as np

from mapgym.agent import Agent
from mapgym.apps import files
from mapgym.apps.align import rules
from mapgym.apps.align.false_friends import rest_on_false_friends
from mapgym.apps.align.sides import ItemPair, Said, Sides
from mapgym.apps.matching import feedback
from mapgym.apps.matching.search import search
from mapgym.graphs.arrays import components
from mapgym.learning.logistic import sigmoid
from mapgym.learning.neighbours import best_rival, find_pairs
from mapgym.progress import say
from mapgym.tasks.ontology import TaxonomyPair
from mapgym.tasks.pairwise import PairFeaturizer, Scored

SLOW_FROM = 10_000  # items. With fewer, no stage takes long enough to be worth a message.


class LinkedPairs(NamedTuple):
    """Each array has an entry for each pair that was compared."""

    pairs: np.ndarray
    chance: np.ndarray
    linked: np.ndarray
    is_open: np.ndarray  # the user has not decided it


def decide(
    problem: TaxonomyPair,
    sides: Sides,
    known: Said,
    begun: list[ItemPair] | None,
    agent: Agent,
    featurizer: PairFeaturizer,
    by_spelling: PairFeaturizer | None = None,
) -> LinkedPairs:
    """The agent is left with the featurizer that has learned from `known`.

    `by_spelling` goes with a featurizer that has an encoder, and has none.
    """

    def announce(stage: str) -> None:
        if problem.size >= SLOW_FROM:
            say(f"mapgym: {stage}")

    def scored_by(own: PairFeaturizer) -> Scored:
        scored = own.scored(problem)
        if floor is not None:
            scored = _no_lower_than(floor, scored)
        return own.rescored(_without_false_friends(scored, sides, by_meaning=bool(own.knowledge.embeddings)))

    announce(f"comparing {sides.count:,} concepts with {problem.size - sides.count:,}")
    floor = None if by_spelling is None else by_spelling.scored(problem)._replace(rows=np.empty(0))
    scored = scored_by(featurizer)
    if known:  # the weights are fitted before the known names join the glossary, which would give them away
        announce("learning from the known links")
        featurizer = feedback.learn(featurizer, scored, *_decided(problem, scored, known), sides=2)
        names = [(sides.entities[s].name, sides.entities[t].name) for s, t in known.linked]
        featurizer = featurizer.changed(glossary=sorted({*featurizer.knowledge.glossary, *names}))
        del scored  # frees the memory before the next is made
        scored = scored_by(featurizer)
    scored = scored._replace(rows=np.empty(0))  # they are large, and only learning reads them
    pairs = scored.evidence.pairs
    yes, no = _decided(problem, scored, known)
    logit = _with_opinion(scored.logit, pairs, feedback.among(pairs, begun or ()), problem)
    logit = feedback.settled(logit, yes, no)

    announce(f"choosing links among {len(pairs):,} pairs")
    files.use_featurizer(agent, featurizer)
    start = None
    if begun is not None:
        proposed = np.array(begun, np.int64).reshape(-1, 2)
        allowed = proposed[~feedback.among(proposed, pairs[no])]
        start = components(problem.size, np.array([*allowed, *sorted(known.linked)], np.int64).reshape(-1, 2))
    clusters = search(agent, featurizer.instance(problem, scored.evidence, logit), start)
    linked = _by_the_rules(clusters[pairs[:, 0]] == clusters[pairs[:, 1]], problem, scored, logit)
    return LinkedPairs(pairs, sigmoid(logit), yes | (linked & ~no), ~yes & ~no)


def _no_lower_than(by_spelling: Scored, scored: Scored) -> Scored:
    """An encoder may add links, but not remove any. It does not know that the patella is the kneecap."""
    rows = find_pairs(by_spelling.evidence.pairs, *scored.evidence.pairs.T)
    floor = np.append(by_spelling.unadapted, -np.inf)[rows]
    return scored._replace(unadapted=np.maximum(scored.unadapted, floor))


def _without_false_friends(scored: Scored, sides: Sides, *, by_meaning: bool) -> Scored:
    chosen = np.maximum(scored.unadapted, scored.logit) > rules.RULED_OUT
    chosen[chosen] = rest_on_false_friends(sides.entities, scored.evidence.pairs[chosen], by_meaning=by_meaning)
    return rules.doubted(scored, chosen) if chosen.any() else scored


def _decided(problem: TaxonomyPair, scored: Scored, known: Said) -> tuple[np.ndarray, np.ndarray]:
    """By pair: whether the user has confirmed it, and whether the user has ruled it out."""
    pairs = scored.evidence.pairs
    yes = feedback.among(pairs, known.linked)
    is_taken = np.isin(problem.exclusive_ends(pairs), np.array(list(known.linked))).any(axis=1)
    is_unmatched = np.isin(pairs, list(known.unmatched)).any(axis=1)
    return yes, ~yes & (feedback.among(pairs, known.refused) | is_taken | is_unmatched)


def _by_the_rules(linked: np.ndarray, problem: TaxonomyPair, scored: Scored, logit: np.ndarray) -> np.ndarray:
    """The featurizer's rules overrule the agent. The user's labels and another matcher can overrule them in turn."""
    if scored.refused is None:
        return linked
    ends = problem.exclusive_ends(scored.evidence.pairs)
    sure = np.zeros(len(logit), bool) if scored.sure is None else scored.sure & (logit > 0)
    for items in ends.T:
        sure &= logit > best_rival(items, logit, -np.inf)
    is_displaced = np.isin(ends, ends[sure]).any(axis=1)
    return sure | (linked & ~is_displaced & ~(scored.refused & (logit < 0)))


def _with_opinion(logit: np.ndarray, pairs: np.ndarray, proposed: np.ndarray, problem: TaxonomyPair) -> np.ndarray:
    """The logits, given another matcher's links. It is trusted as far as it agrees with the links that are sure.

    It may know what no name shows, so its other links are kept unless a sure one contradicts them. Matchers tend to
    make the same mistakes, so only half of the log likelihood ratio counts against a pair that it passed over.
    """
    chance = sigmoid(logit)
    hits, slips = (((weight * proposed).sum() + 0.5) / (weight.sum() + 1) for weight in (chance, 1 - chance))
    if not proposed.any() or hits <= slips:
        return logit
    sure = chance > 0.8
    claimed = np.isin(problem.exclusive_ends(pairs), pairs[sure]).any(axis=1)
    trust = (((proposed & sure).sum() + 1) / ((proposed & claimed).sum() + 2)) ** 2
    logit = logit + np.where(proposed, np.log(hits / slips), np.log((1 - hits) / (1 - slips)) / 2)
    return np.where(proposed & ~claimed, np.maximum(logit, np.log(trust / (1 - trust))), logit)
