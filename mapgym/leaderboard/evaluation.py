"""Scoring an agent: blind episodes first, and the gold only afterwards."""

import inspect
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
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
    extra: dict[str, float]  # the task's further scores, and the agent's own figures averaged over the instances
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
        for method, arguments in (("fit", ["env"]), ("solve", ["env", "observation"])):
            try:
                inspect.signature(getattr(agent, method)).bind(*arguments, seed=0)
            except TypeError:
                raise UsageError(
                    f"{agent.name} must define {method}(self, {', '.join(arguments)}, *, seed=0)."
                ) from None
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
    if options.get("instances") is not None:  # without their gold, and with any constraints already applied
        options |= {"instances": judge.instances, "constraints": None, "relax": ()}
    env = gym.make(env_id, **options, blind=True)

    scored, reports, started = [], defaultdict(list), time.perf_counter()
    for index in range(len(judge.instances)):
        env_seed, agent_seed = seeds.integers(2**31, size=2).tolist()
        observation, _ = env.reset(seed=env_seed, options={"instance": index})
        instance = core(env).instance
        answer = instance.as_assignment(solver.solve(env, observation, seed=agent_seed))
        scored.append((instance.name, answer, bool(instance.violations(answer))))
        for name, value in solver.report().items():
            reports[name].append(value)
    seconds = time.perf_counter() - started
    env.close()

    names, answers, invalid = zip(*scored, strict=True)
    counts, parts = [], []
    for instance, gold, answer in zip(judge.instances, judge.golds, answers, strict=True):
        counts.append(gold.counts(instance, answer, judge.metric))
        parts.append(gold.breakdown(instance, answer))
    total = Counts.pooled(counts)
    return Result(
        env=env_id,
        split=split,
        metric=judge.metric,
        f1=total.f1,
        precision=total.precision,
        recall=total.recall,
        invalid=sum(invalid),
        seconds=seconds,
        extra={name: float(np.mean(values)) for name, values in reports.items()} | further_scores(parts),
        names=names,
        counts=tuple(counts),
        answers=answers,
    )


def further_scores(breakdowns: Iterable[dict[str, Counts]]) -> dict[str, float]:
    """`group_f1` for each group of `Gold.breakdown`, and `group_macro_f1`, the mean over its labels, if it has them."""
    groups: dict[str, dict[str, list[Counts]]] = defaultdict(lambda: defaultdict(list))
    for breakdown in breakdowns:
        for name, counts in breakdown.items():
            groups[name.partition("/")[0]][name].append(counts)
    scores = {}
    for group, by_label in sorted(groups.items()):
        pooled = [Counts.pooled(each) for each in by_label.values()]
        scores[f"{group}_f1"] = Counts.pooled(pooled).f1
        if group not in by_label:
            scores[f"{group}_macro_f1"] = float(np.mean([each.f1 for each in pooled]))
    return scores
