"""The base of the agents that learn linear weights by stepping."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import Agent, core
from mapgym.envs import rollout
from mapgym.envs.observations import Observation
from mapgym.errors import UsageError, check_flag, check_integer
from mapgym.graphs.capabilities import WeightedFactors, tuning_of
from mapgym.graphs.interface import Model
from mapgym.tracks import GRAPH_ALIGNMENT, MAX_CUT, SEARCH
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.columns import is_factor
from mapgym.training.episodes import DEFAULT_STARTS, checked_starts, episode_length, resets
from mapgym.training.reporting import Learned, episode_score
from mapgym.training.scales import Scales, measured_scales, unit_scales

STEPS = 50_000
EXHAUSTIVE_STEPS = 24_000
TUNED_STEPS = {SEARCH: 300_000, MAX_CUT: 300_000, GRAPH_ALIGNMENT: 300_000}

# A training loop calls this after each episode, with a function that gives the weights that it would return now.
AfterEpisode = Callable[[Callable[[], np.ndarray]], None]


def rows_of(agent: Agent, observation: Observation, columns: int) -> np.ndarray:
    """`moves`, once it is known to be what the agent was trained on."""
    if not isinstance(observation, dict) or observation["moves"].ndim != 2:
        raise UsageError(
            "act takes the observation of a single environment: the dict that reset and step return first."
        )
    return _with_columns(agent, observation["moves"], columns)


def batch_rows_of(agent: Agent, observations: Observation, columns: int) -> np.ndarray:
    """`rows_of`, for a batch. Kernels check no bounds, so this also checks that its arrays fit each other."""
    shape = np.shape(observations.get("moves", ())) if isinstance(observations, dict) else ()
    if (
        len(shape) != 3
        or observations["action_mask"].shape != shape[:2]
        or observations["state"].shape[:-1] != shape[:1]
    ):
        raise UsageError(
            "act_batch takes the observations of a vector environment: a dict of arrays with a row for each."
        )
    return _with_columns(agent, observations["moves"], columns)


def _with_columns(agent: Agent, moves: np.ndarray, columns: int) -> np.ndarray:
    if moves.shape[-1] != columns:
        raise UsageError(f"This {agent.name} agent was trained on {columns} move features, not {moves.shape[-1]}.")
    return moves


def factor_model(env: gym.Env, weights: np.ndarray) -> Model | None:
    """The model that weighs the factors so. None where the ILP cannot express them, as in a clustering."""
    search = core(env)
    if not issubclass(search.instance_class, WeightedFactors):
        return None
    return Model(0.5, dict(zip(search.factor_names, weights[is_factor(search)].tolist(), strict=True)))


@dataclass(kw_only=True, eq=False)
class SteppingLearner(BuiltinAgent):
    """A linear agent that learns by stepping. As in the paper, training episodes have a fixed length.

    Hyperparameters:
        episodes, steps: training stops when either is spent. With neither, it takes 50,000 steps, or 24,000 of the far
            dearer ones of `num_moves="all"`; on the search track and on graph alignment, 300,000. The environment's
            own budget overrides both.
        episode_steps: the length of an episode; None for a few steps per item, or a whole one on those two.
        starts: the starts that episodes take in turn. "own" is the environment's.
        scale: shrink the columns whose root mean square is above 1.
        average: return the mean of the weights over training, in place of the last.
        compiled: train in a compiled loop where the environment allows. False takes the readable one, through `step`.
    """

    LEARNS = True

    episodes: int | None = None
    episode_steps: int | None = None
    steps: int | None = None
    starts: tuple[str, ...] = DEFAULT_STARTS
    scale: bool = True
    average: bool = True
    compiled: bool = True

    def _check(self) -> None:
        for name in ("episodes", "episode_steps", "steps"):
            if getattr(self, name) is not None:
                check_integer(f"{name}, unless None,", getattr(self, name), 1)
        check_flag("scale", self.scale)
        check_flag("average", self.average)
        check_flag("compiled", self.compiled)
        self.starts = checked_starts(self.starts)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (columns,)}

    def _weights_for(self, observation: Observation) -> np.ndarray:
        self.check_fitted()
        rows_of(self, observation, len(self.learned["weights"]))
        return self.learned["weights"]

    def _trains_compiled(self, env: gym.Env) -> bool:
        return self.compiled and rollout.can_compile(env)

    def _training_episodes(self, env: gym.Env, rng: np.random.Generator, per_item: int = 2) -> Iterator[Observation]:
        """Reset `env` for each episode of the budget, and yield its first observation."""
        search = core(env)
        steps_left, episodes = self._budget(env)
        self.reporter.plan(steps_left, episodes)
        if not steps_left:
            return
        for options in itertools.islice(resets(search, self.starts, rng), episodes):
            length = self.episode_steps or episode_length(search, options["instance"], per_item)
            options["max_steps"] = min(length, steps_left)
            observation, _ = env.reset(seed=int(rng.integers(2**31)), options=options)
            yield observation
            steps_left -= search.steps
            if steps_left <= 0:
                return

    def _reporting(self, env: gym.Env, learned_from: Callable[[np.ndarray], Learned]) -> AfterEpisode:
        search = core(env)

        def report(weights: Callable[[], np.ndarray]) -> None:
            self.reporter.advance(search.steps, [episode_score(search)], lambda: learned_from(weights()))

        return report

    def _budget(self, env: gym.Env) -> tuple[float, int | None]:
        """The most steps and the most episodes."""
        search = core(env)
        if search.steps_left is not None:
            return search.steps_left, None
        if self.steps is None and self.episodes is None:
            steps = EXHAUSTIVE_STEPS if search.proposals.exhaustive else STEPS
            steps = TUNED_STEPS.get(tuning_of(search.instance_class), steps)
            self.chosen["steps"] = steps
            return steps, None
        return self.steps or math.inf, self.episodes

    def scales(self, env: gym.Env, rng: np.random.Generator) -> Scales:
        if not isinstance(env.observation_space, gym.spaces.Dict):
            raise UsageError(
                f"{self.name} reads the environment's own observations, so a wrapper must not flatten them."
            )
        return measured_scales(env, self.starts, rng) if self.scale else unit_scales(env)
