"""Experiments that belong to neither paper: mapgym beside other published work, and under other options."""

from collections import defaultdict
from typing import Any

import gymnasium as gym
import numpy as np

import mapgym
from mapgym.experiments.findings import ExperimentRunner, Finding, SeedCounts
from mapgym.leaderboard.running.entrants import entrant

DBP15K = "GraphAlign-DBP15K-v0"
KNOWN = 0.2  # the share of the links that published work is given
PAIRS = ("ja-en", "fr-en")
GSET = "MaxCut-Gset-v0"
BEST_OF = 50  # as in published work
TRIAL_EFFORT = 10
LOCAL_ILP = "ilp:interactions=false"


def _train_and_test(name: str, env_id: str, seed: int, **options: Any) -> mapgym.Result:
    agent = entrant(name).build()
    agent.fit(gym.make(env_id, **options), seed=seed)
    return mapgym.evaluate(agent, env_id, seed=seed, **options)


def dbp15k(runner: ExperimentRunner) -> list[Finding]:
    finding = Finding("dbp15k", "DBP15K with a fifth of the links given", "pair")
    for agent in ("rule", "dagger"):
        results = [_train_and_test(agent, DBP15K, seed, known=KNOWN) for seed in range(runner.seeds)]
        both = SeedCounts.of_results(results)
        finding.add("both", agent, both)
        for pair in PAIRS:
            places = [place for place, name in enumerate(results[0].names) if name.startswith(pair)]
            finding.add(pair, agent, SeedCounts(both.counts[:, places], [both.groups[place] for place in places]))
    return [finding]


def gset(runner: ExperimentRunner) -> list[Finding]:
    """The agents that are shipped for `MaxCut-v0`, and one run of annealing in the seconds that the network takes."""
    agents = {
        name: mapgym.load_pretrained("MaxCut-v0", name) for name in ("tabu", "q-lambda", "policy-search", "anneal")
    }
    agents["rule"] = mapgym.make_agent("rule")
    results = defaultdict(list)
    for seed in range(runner.seeds):
        runner.say(f"gset: seed {seed}", seed, runner.seeds)
        for name, agent in agents.items():
            results[name].append(mapgym.evaluate(agent, GSET, seed=seed, best_of=BEST_OF))
        long_anneal = _annealer_for(results["policy-search"][-1].seconds, agents["anneal"])
        results["anneal, one run"].append(mapgym.evaluate(long_anneal, GSET, seed=seed))

    finding = Finding("gset", f"Gset, the best of {BEST_OF} episodes", "graphs", "gap in %")
    for name, by_seed in results.items():
        seconds = np.mean([result.seconds / len(result.names) for result in by_seed])
        finding.add_gap("all", name, SeedCounts.of_results(by_seed), seconds=float(seconds))
    return [finding]


def _annealer_for(seconds: float, shipped: Any) -> mapgym.Agent:
    """It has the shipped schedule, and the effort that a short trial shows to fill these seconds."""
    trial = mapgym.evaluate(mapgym.make_agent("anneal", effort=TRIAL_EFFORT, **shipped.chosen), GSET)
    return mapgym.make_agent("anneal", effort=round(TRIAL_EFFORT * seconds / trial.seconds), **shipped.chosen)


def options(runner: ExperimentRunner) -> list[Finding]:
    finding = Finding("options", "Options that change the features", "option")
    cases: list[tuple[str, str, dict[str, Any], str]] = [
        ("embeddings", "OntologyAlign-v0", {"embeddings": True}, "greedy"),
        ("minimal", "SRL-PropBank-v0", {"features": "minimal"}, LOCAL_ILP),
    ]
    for setting, env_id, given, baseline in cases:
        agents = {name: name for name in (baseline, "q-lambda", "samplerank")}
        for name, found in runner.run(agents, env_id, **given).items():
            finding.add(setting, name, found)

    result = _train_and_test(LOCAL_ILP, "EntityRelation-CoNLL04-v0", 0, auxiliary=False)  # every seed gives the same
    finding.add("no auxiliary", LOCAL_ILP, SeedCounts.of_results([result]), **result.extra)
    return [finding]
