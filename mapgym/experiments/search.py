"""The experiments of Rohanimanesh, Wick, Singh and McCallum (2008)."""

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Chain
from mapgym.experiments.findings import Finding, Lab, Measure
from mapgym.graphs.interface import Counts
from mapgym.leaderboard.evaluation import evaluate
from mapgym.training.making import make_agent

TRAP, ALIGNMENT, DIRECTORIES = "ClusterTrap-v0", "OntologyAlign-v0", "OntologyAlign-WebDirectory-v0"
RL, SR = "q-lambda", "samplerank"


def downhill(lab: Lab) -> list[Finding]:
    path = Finding(
        "downhill-path", "Figure 3: the best path of single moves, for two clusters of 20", "moves", ordered=True
    )
    env = gym.make(TRAP, split="test").unwrapped
    instance, gold = env.instances[0], env.golds[0]  # type: ignore[attr-defined]
    answer = np.zeros(instance.size, int)
    for step, item in enumerate([None, *np.flatnonzero(gold.labels)]):
        answer[[] if item is None else item] = 1
        path.add(step, "best path", Measure(np.array([[gold.counts(instance, answer, "pairwise")]]), [""]))

    escapes = Finding(
        "downhill", "Escaping the trap, with 31 single moves per step", "items", "escape rate", ordered=True
    )
    agents = {
        RL: RL,
        f"{RL}, gamma 0": f"{RL}:gamma=0",
        "q-margin": "q-margin",
        SR: SR,
        f"{SR}, paper's form": f"{SR}:form=paper",
    }
    for size in (8,) if lab.quick else (8, 16, 24, 40, 80):
        for name, measure in lab.run(agents, TRAP, size=size, num_moves=32).items():
            escaped = np.apply_along_axis(lambda counts: Counts(*counts).f1 > 0.95, 2, measure.counts)
            counts = np.stack([escaped, np.ones_like(escaped)] * 2, axis=-1)
            escapes.add(size, name, measure._replace(counts=counts), F1=measure.pooled.f1)
    return [path, escapes]


def alignment(lab: Lab) -> list[Finding]:
    findings, limits = [], {"max_steps": 5} if lab.quick else {}
    for env_id in (ALIGNMENT,) if lab.quick else (ALIGNMENT, DIRECTORIES):
        name = "alignment" if env_id == ALIGNMENT else "alignment-directories"
        finding = Finding(name, f"Table 2, on {env_id}", "protocol", against="GA")
        ours = lab.run(
            {"RL": RL, "SR": SR, "GA": "greedy", "GLUE": "glue:rounds=0" if lab.quick else "glue"}, env_id, **limits
        )
        single = {"proposer": "single", "start": "greedy", **limits}
        paper = lab.run({"RL": f"{RL}:preset=paper"}, env_id, **single, num_moves="all")
        paper |= lab.run({"SR": f"{SR}:preset=paper"}, env_id, **single, num_moves=2)
        for protocol, measures in (("the paper's", ours | paper), ("our defaults", ours)):
            for system, measure in measures.items():
                finding.add_scores(protocol, system, measure)
        findings.append(finding)
    return findings


def restarts(lab: Lab) -> list[Finding]:
    """Each seed's agents run from ten random starts, whose counts are pooled."""
    finding, starts = Finding("restarts", f"Table 3, on {ALIGNMENT}", "start", against="SR"), 1 if lab.quick else 10
    found: dict[tuple[str, str], list[Measure]] = {}
    for seed in range(lab.seeds):
        lab.say(f"restarts: seed {seed}", seed, lab.seeds)
        agents = {name: make_agent(kind, steps=100 if lab.quick else None) for name, kind in (("RL", RL), ("SR", SR))}
        for agent in agents.values():
            agent.fit(gym.make(ALIGNMENT), seed=seed)
        for name, agent in agents.items():
            for start, solver in (("random", agent), ("where SR stopped", Chain(agents["SR"], agent))):
                results = [
                    evaluate(
                        solver, ALIGNMENT, seed=starts * seed + k, start="random", max_steps=5 if lab.quick else "auto"
                    )
                    for k in range(starts)
                ]
                found.setdefault((start, name), []).append(Measure.of(results))
    for (start, name), measures in sorted(found.items()):
        finding.add_scores(start, name, Measure(np.array([m.counts.sum(axis=0) for m in measures]), measures[0].groups))
    return [finding]


def rewards(lab: Lab) -> list[Finding]:
    title = f"{RL} under the three rewards of section 3.3"
    finding = Finding("rewards", title, "environment", against="delta", series="reward")
    for env_id in ("SRL-v0",) if lab.quick else (ALIGNMENT, "Coreference-v0", "SRL-v0"):
        for reward in ("delta", "distance", "goal"):
            finding.add(
                env_id, reward, lab.run({RL: RL}, env_id, **({} if reward == "delta" else {"reward": reward}))[RL]
            )
    return [finding]


def lookahead(lab: Lab) -> list[Finding]:
    finding = Finding("lookahead", f"{RL} beside itself with no lookahead", "environment", against="gamma 0")
    for env_id in ("SRL-v0",) if lab.quick else registry.ENVIRONMENTS:
        for name, measure in lab.run({"default": RL, "gamma 0": f"{RL}:gamma=0"}, env_id).items():
            finding.add(env_id, name, measure)
    return [finding]
