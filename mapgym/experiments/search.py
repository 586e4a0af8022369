"""The experiments of Rohanimanesh, Wick, Singh and McCallum (2008)."""

from collections import defaultdict
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Chain, core
from mapgym.experiments.findings import F1, QUICK_TRAIN_STEPS, ExperimentRunner, Finding, SeedCounts
from mapgym.leaderboard.running.evaluation import evaluate, examples
from mapgym.tracks import SEARCH
from mapgym.training.making import make_agent

TRAP = "ClusterTrap-v0"
ALIGNMENT = "OntologyAlign-v0"
DIRECTORIES = "OntologyAlign-WebDirectory-v0"
GRAPHS = "GraphAlign-v0"
GRAPH_SIZE, QUICK_GRAPH_SIZE = 250, 10
RL = "q-lambda"
SR = "samplerank"
ESCAPED = 0.95  # an answer with a higher F1 has left the trap
RESTARTS = 10
QUICK_TEST_STEPS = 5


def downhill(runner: ExperimentRunner) -> list[Finding]:
    return [_best_path(), _escape_rates(runner)]


def _best_path() -> Finding:
    """From one cluster, the items of the second true cluster leave one at a time."""
    title = "Figure 3: the best path of single moves, for two clusters of 20"
    finding = Finding("downhill-path", title, "moves", ordered=True)
    env = core(gym.make(TRAP, split="test"))
    instance, gold = next(examples(env))
    leavers = np.flatnonzero(gold.labels)  # type: ignore[attr-defined]
    for moves in range(len(leavers) + 1):
        answer = np.zeros(instance.size, int)
        answer[leavers[:moves]] = 1
        counts = env.objective.tally(instance, gold, answer)
        finding.add(moves, "best path", SeedCounts(np.array([[counts]]), [""]))
    return finding


def _escape_rates(runner: ExperimentRunner) -> Finding:
    title = "Escaping the trap, with 31 single moves per step"
    finding = Finding("downhill", title, "items", "escape rate", ordered=True)
    agents = {
        RL: RL,
        f"{RL}, gamma 0": f"{RL}:gamma=0",
        "q-margin": "q-margin",
        SR: SR,
        f"{SR}, paper's form": f"{SR}:form=paper",
    }
    sizes = (8,) if runner.quick else (8, 16, 24, 40, 80)
    for size in sizes:
        for name, found in runner.run(agents, TRAP, size=size, num_moves=32).items():
            # With each instance as one prediction that is right or wrong, the pooled F1 is the share that are right.
            escaped = F1.pool(found.counts) > ESCAPED
            one = np.ones_like(escaped)
            escapes = SeedCounts(np.stack([escaped, one, escaped, one], axis=-1), found.groups)
            finding.add(size, name, escapes, F1=found.pooled.f1)
    return finding


def alignment(runner: ExperimentRunner) -> list[Finding]:
    findings = [_alignment(runner, "alignment", ALIGNMENT)]
    if not runner.quick:
        findings.append(_alignment(runner, "alignment-directories", DIRECTORIES))
    return findings


def _alignment(runner: ExperimentRunner, name: str, env_id: str, **options: Any) -> Finding:
    finding = Finding(name, f"Table 2, on {env_id}", "protocol", against="GA")
    limits = options | ({"max_steps": QUICK_TEST_STEPS} if runner.quick else {})
    agents = {"RL": RL, "SR": SR, "GA": "greedy"}
    if env_id != GRAPHS:  # which have no text for GLUE to read
        agents["GLUE"] = "glue:rounds=0" if runner.quick else "glue"
    ours = runner.run(agents, env_id, **limits)
    single_moves = {"proposer": "single", "start": "greedy", **limits}
    papers = dict(ours)  # GA and GLUE take no steps, so the protocol is the same to them
    papers |= runner.run({"RL": f"{RL}:preset=paper"}, env_id, **single_moves, num_moves="all")
    papers |= runner.run({"SR": f"{SR}:preset=paper"}, env_id, **single_moves, num_moves=2)
    for protocol, by_system in {"the paper's": papers, "our defaults": ours}.items():
        for system, found in by_system.items():
            finding.add_scores(protocol, system, found)
    return finding


def restarts(runner: ExperimentRunner) -> list[Finding]:
    return [_restarts(runner, "restarts", ALIGNMENT)]


def graph_alignment(runner: ExperimentRunner) -> list[Finding]:
    """The pairs are smaller than the id's own, since the paper's RL weighs every single move at every step."""
    size = QUICK_GRAPH_SIZE if runner.quick else GRAPH_SIZE
    return [
        _alignment(runner, "graph-alignment", GRAPHS, size=size),
        _restarts(runner, "graph-alignment-restarts", GRAPHS, size=size),
    ]


def _restarts(runner: ExperimentRunner, title: str, env_id: str, **options: Any) -> Finding:
    """Each seed's agents run from ten random starts, whose counts are pooled."""
    finding = Finding(title, f"Table 3, on {env_id}", "start", against="SR")
    starts = 1 if runner.quick else RESTARTS
    train_steps = QUICK_TRAIN_STEPS if runner.quick else None
    max_steps = QUICK_TEST_STEPS if runner.quick else "auto"
    test_options: dict[str, Any] = options | {"start": "random", "max_steps": max_steps}
    by_seed: dict[tuple[str, str], list[SeedCounts]] = defaultdict(list)
    for seed in range(runner.seeds):
        runner.say(f"{title}: seed {seed}", seed, runner.seeds)
        agents = {"RL": make_agent(RL, steps=train_steps), "SR": make_agent(SR, steps=train_steps)}
        for agent in agents.values():
            agent.fit(gym.make(env_id, **options), seed=seed)
        for name, agent in agents.items():
            for start, solver in {"random": agent, "where SR stopped": Chain(agents["SR"], agent)}.items():
                results = [
                    evaluate(solver, env_id, seed=starts * seed + restart, **test_options) for restart in range(starts)
                ]
                by_seed[start, name].append(SeedCounts.of_results(results))
    for (start, name), seeds in sorted(by_seed.items()):
        pooled_over_starts = np.array([found.counts.sum(axis=0) for found in seeds])
        finding.add_scores(start, name, SeedCounts(pooled_over_starts, seeds[0].groups))
    return finding


def rewards(runner: ExperimentRunner) -> list[Finding]:
    title = f"{RL} under the three rewards of section 3.3"
    finding = Finding("rewards", title, "environment", against="delta", series="reward")
    env_ids = ("SRL-v0",) if runner.quick else (ALIGNMENT, "Coreference-v0", "SRL-v0")
    for env_id in env_ids:
        for reward in ("delta", "distance", "goal"):
            options = {} if reward == "delta" else {"reward": reward}  # the default's jobs serve other experiments too
            finding.add(env_id, reward, runner.run({RL: RL}, env_id, **options)[RL])
    return [finding]


def lookahead(runner: ExperimentRunner) -> list[Finding]:
    """Each track has a table of its own."""
    title = f"{RL} beside itself with no lookahead"
    learning = Finding("lookahead", title, "environment", against="gamma 0")
    search = Finding("lookahead-search", f"{title}, on the search track", "environment", "gap in %", against="gamma 0")
    env_ids = ["SRL-v0", "CliquePartition-v0"] if runner.quick else list(registry.ENVIRONMENTS)
    for env_id in env_ids:
        is_search = registry.track_of(env_id) == SEARCH
        limits = {"max_steps": QUICK_TEST_STEPS} if runner.quick and is_search else {}
        for name, found in runner.run({"default": RL, "gamma 0": f"{RL}:gamma=0"}, env_id, **limits).items():
            if is_search:
                search.add_gap(env_id, name, found)
            else:
                learning.add(env_id, name, found)
    return [learning, search]
