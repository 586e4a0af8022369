"""All 21 pairs of the Conference track, each by a featurizer and agents that have seen neither of its ontologies.

The featurizer is of the kind that `mapgym align` ships.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym.apps.align.featurizers import EquivalenceWithRules
from mapgym.experiments.findings import ExperimentRunner, Finding, SeedCounts
from mapgym.formats.ontologies.entities import CLASS, PROPERTY
from mapgym.graphs.interface import Counts
from mapgym.leaderboard.running.entrants import entrant
from mapgym.leaderboard.running.evaluation import evaluate
from mapgym.progress import track
from mapgym.tasks.ontology import benchmarks

ID = "OntologyAlign-Conference-v0"


def leave_both_out(
    agents: Sequence[str], seeds: int, *, properties: bool = False, embeddings: Any = False
) -> dict[str, np.ndarray]:
    """For each agent, `Counts` by seed and pair."""
    pairs = benchmarks.conference_pairs((CLASS, PROPERTY) if properties else (CLASS,))
    counts = {name: np.zeros((seeds, len(pairs), len(Counts()))) for name in agents}
    for place, (names, example) in enumerate(track(list(pairs.items()), "Leaving both ontologies out", least=0)):
        train = [other for others, other in pairs.items() if not set(names) & set(others)]
        env = gym.make(ID, instances=train, featurizer=EquivalenceWithRules.fit(train, embeddings=embeddings))
        for name in agents:
            for seed in range(seeds):
                agent = entrant(name).build()
                agent.fit(env, seed=seed)
                counts[name][seed, place] = evaluate(agent, ID, seed=seed, instances=[example]).counts[0]
    return counts


def conference(runner: ExperimentRunner) -> list[Finding]:
    finding = Finding("conference", "The Conference track, leaving both ontologies out", "links", against="greedy")
    agents = ["greedy"] if runner.quick else ["greedy", "ilp", "q-lambda:steps=10000", "samplerank:steps=10000"]
    settings = ["classes"] if runner.quick else ["classes", "with properties"]
    for done, setting in enumerate(settings):
        runner.say(f"conference: {setting}", done, len(settings))
        for name, counts in leave_both_out(agents, runner.seeds, properties=setting != "classes").items():
            finding.add_scores(setting, name.partition(":")[0], SeedCounts(counts, [""] * counts.shape[1]))
    return [finding]
