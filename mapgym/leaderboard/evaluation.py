"""Scoring an agent: blind episodes first, and the gold only afterwards."""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from mapgym import registry
from mapgym.agent import Agent, core
from mapgym.envs.search import Observation
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.interface import Assignment, Counts


@dataclass(frozen=True)
class Result:
    """An agent's scores on one split. `f1`, `precision` and `recall` run from 0 to 1 and are pooled over it."""

    env: str
    split: str
    metric: str
    f1: float
    precision: float
    recall: float
    invalid: int  # the answers that break a constraint; they are scored as they are
    seconds: float
    extra: dict[str, float]  # the agent's own figures, averaged over the instances
    # One entry per instance
    names: tuple[str, ...] = field(repr=False)
    counts: tuple[Counts, ...] = field(repr=False)
    answers: tuple[Assignment, ...] = field(repr=False, compare=False)


class _Policy(Agent):
    def __init__(self, choose: Callable[[Observation], Any]) -> None:
        self._choose = choose

    def act(self, observation: Observation) -> int:
        return self._choose(observation)


def as_agent(agent: Any) -> Agent:
    """An `Agent`; a model with Stable-Baselines3's `predict`; or a function from observation to action."""
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, type):
        raise UsageError(f"Expected an agent, not the class {agent.__name__}. Call it first.")
    if hasattr(agent, "predict"):
        masked = "action_masks" in inspect.signature(agent.predict).parameters

        def choose(observation: Observation) -> Any:
            mask = {"action_masks": observation["action_mask"].astype(bool)} if masked else {}
            return agent.predict(observation, deterministic=True, **mask)[0]

        return _Policy(choose)
    if callable(agent):
        return _Policy(agent)
    hint = " Use mapgym.make_agent for a name, or mapgym.load_agent for a file." if isinstance(agent, str) else ""
    raise UsageError(f"Expected an Agent, a model with predict, or a function of the observation, not {agent!r}.{hint}")


def evaluate(agent: Any, env_id: str, split: str = "test", seed: int = 0, **options: Any) -> Result:
    """Run the agent once on every instance of a split. Further keywords go to `gym.make`."""
    solver, env_id = as_agent(agent), registry.environment_id(env_id)
    seeds = np.random.default_rng(check_integer("seed", seed, 0))
    if "blind" in options:
        raise UsageError("evaluate takes no `blind` option: the agent's episodes always are.")
    options = {"featurizer": solver.featurizer, **options, "split": split}
    judge = core(gym.make(env_id, **options))
    if judge.golds is None:
        raise UsageError("evaluate needs gold to score against. Pass each of `instances` paired with its gold.")
    if options.get("instances") is not None:
        options["instances"] = judge.instances  # without their gold
    env = gym.make(env_id, **options, blind=True)

    answers, reports, started = [], defaultdict(list), time.perf_counter()
    for index, instance in enumerate(judge.instances):
        env_seed, agent_seed = seeds.integers(2**31, size=2).tolist()
        observation, _ = env.reset(seed=env_seed, options={"instance": index})
        answers.append(instance.as_assignment(solver.solve(env, observation, seed=agent_seed)))
        for name, value in solver.report().items():
            reports[name].append(value)
    seconds = time.perf_counter() - started
    env.close()

    scored = list(zip(judge.instances, judge.golds, answers, strict=True))
    counts = tuple(gold.counts(instance, answer, judge.metric) for instance, gold, answer in scored)
    total = Counts.pooled(counts)
    return Result(
        env=env_id,
        split=split,
        metric=judge.metric,
        f1=total.f1,
        precision=total.precision,
        recall=total.recall,
        invalid=sum(bool(instance.violations(answer)) for instance, _, answer in scored),
        seconds=seconds,
        extra={name: float(np.mean(values)) for name, values in reports.items()},
        names=tuple(instance.name for instance in judge.instances),
        counts=counts,
        answers=tuple(answers),
    )
