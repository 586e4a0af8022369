"""All 21 pairs of the Conference track, each by a featurizer and agents that have seen neither of its ontologies."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.formats.entities import CLASS, PROPERTY
from mapgym.leaderboard.entrants import entrant
from mapgym.leaderboard.evaluation import evaluate
from mapgym.progress import track
from mapgym.tasks.ontology import EquivalenceFeaturizer, benchmarks

ID = "OntologyAlign-Conference-v0"


def leave_both_out(
    agents: Sequence[str], seeds: int, *, properties: bool = False, embeddings: Any = False
) -> dict[str, np.ndarray]:
    """For each agent, `Counts` by seed and pair."""
    pairs = benchmarks.conference_pairs((CLASS, PROPERTY) if properties else (CLASS,))
    counts = {name: np.zeros((seeds, len(pairs), 4)) for name in agents}
    for place, (names, example) in enumerate(track(list(pairs.items()), "Leaving both ontologies out", least=0)):
        train = [each for others, each in pairs.items() if not set(names) & set(others)]
        env = gym.make(ID, instances=train, featurizer=EquivalenceFeaturizer.fit(train, embeddings=embeddings))
        for name in agents:
            for seed in range(seeds):
                agent = entrant(name).build()
                agent.fit(env, seed=seed)
                counts[name][seed, place] = evaluate(agent, ID, seed=seed, instances=[example]).counts[0]
    return counts
