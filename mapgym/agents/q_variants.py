"""The agents that the paper proposes and never built. All run `QLambda.learn`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.agents.q_lambda import QLambda
from mapgym.agents.values import LinearValue, NeuralValue
from mapgym.baselines.samplerank import ROUNDING, SampleRank
from mapgym.envs.engine.meter import ROW_REWARDS
from mapgym.envs.engine.transition import KEEP
from mapgym.envs.observations import Observation
from mapgym.envs.rollout import run_policy
from mapgym.errors import check_integer
from mapgym.graphs.capabilities import Samplable
from mapgym.graphs.interface import Model
from mapgym.learning.ranking import best_row
from mapgym.tracks import GRAPH_ALIGNMENT, LEARNING, MAX_CUT, SEARCH
from mapgym.training.builtin import TunedDefaults
from mapgym.training.episodes import OWN
from mapgym.training.learner import factor_model
from mapgym.training.scales import Scales
from mapgym.training.settling import settled_row

NO_PRESETS: dict[str, dict[str, Any]] = {}
_ON_SEARCH, _ON_GRAPHS = dict(QLambda.DEFAULTS[SEARCH]), dict(QLambda.DEFAULTS[GRAPH_ALIGNMENT])
PRACTICE_SLACK = 4  # an episode of `QReward`'s practice has this many steps more than the instance has items


@dataclass(kw_only=True, eq=False)
class QMargin(QLambda):
    """Q(lambda) with SampleRank's ranking step beside the TD step."""

    NAME = "q-margin"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = NO_PRESETS
    DEFAULTS: ClassVar[TunedDefaults] = {
        SEARCH: _ON_SEARCH | {"alpha": 0.1, "rank_rate": 3e-6},
        MAX_CUT: QLambda.DEFAULTS[MAX_CUT],
        GRAPH_ALIGNMENT: _ON_GRAPHS | {"epsilon": 0.15, "rank_rate": 0.02},
    }

    rank_rate: float = 0.001


@dataclass(kw_only=True, eq=False)
class QNeural(QLambda):
    """Section 5: Q is a small network over each row, with `hidden` units."""

    NAME = "q-neural"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = NO_PRESETS
    DEFAULTS: ClassVar[TunedDefaults] = {
        SEARCH: _ON_SEARCH | {"alpha": 0.1},
        MAX_CUT: QLambda.DEFAULTS[MAX_CUT],
        GRAPH_ALIGNMENT: _ON_GRAPHS | {"alpha": 0.2},
    }

    hidden: int = 32

    def _check(self) -> None:
        super()._check()
        check_integer("hidden", self.hidden, 1)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        hidden = self.hidden
        return {"weights": (columns,), "inner": (columns, hidden), "offsets": (hidden,), "outer": (hidden,)}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        value = NeuralValue(self._q_scales(env, rng), self.hidden, rng)
        report = self._reporting(env, value.row_weights)
        return value.row_weights(self.learn(env, value, self._training_episodes(env, rng), rng, report))

    def act(self, observation: Observation) -> int:
        return self._greedy_row(observation, self._q, self._weights_for(observation))

    def _q(self, moves: np.ndarray) -> np.ndarray:
        learned = self.learned
        return moves @ learned["weights"] + np.tanh(moves @ learned["inner"] + learned["offsets"]) @ learned["outer"]


class _ModelReward(gym.Wrapper[Any, Any, Any, Any]):
    """Rewards a move by the change in the model's score, and remembers the best state so far."""

    def __init__(self, env: gym.Env, weights: np.ndarray, observation: Observation, *, settle: bool) -> None:
        super().__init__(env)
        self._settle = settle
        self._weights = weights
        self._observation = observation
        self.best = core(env).assignment
        self._score = 0.0  # relative to the best state's

    def back_to_best(self, options: dict[str, Any]) -> Observation:
        self._observation, _ = self.env.reset(options=options | {"start": self.best})
        self._score = 0.0
        return self._observation

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = float(self._observation["moves"][action] @ self._weights)
        self._observation, _, terminated, truncated, info = self.env.step(action)
        self._score += reward
        if self._score > ROUNDING:
            self.best = core(self.env).assignment
            self._score = 0.0
        return self._observation, reward, terminated, truncated, info

    def climb(self, weights: np.ndarray, observation: Observation) -> None:
        """Take the row that these weights like best, to the episode's end."""
        names = core(self.env).move_feature_names

        def act(observation: Observation) -> int:
            values = observation["moves"] @ weights
            values[KEEP] += ROUNDING
            if self._settle:
                return settled_row(values, observation, names, lambda moves: moves @ weights, weights)
            return best_row(values, observation["action_mask"])

        run_policy(self, observation, act)


@dataclass(kw_only=True, eq=False)
class QReward(QLambda):
    """Section 3.5's first approach. `fit` learns a reward with SampleRank, and Q(lambda) then learns on each instance.

    Q begins as the reward itself. It practises for `rounds` episodes, each from the best state so far, and then acts
    greedily. The answer is the state with the highest learned score. The budget and `starts` are SampleRank's.
    """

    NAME = "q-reward"
    TRACKS = (LEARNING,)
    NEEDS = Samplable
    WHY_NOT = "it learns a reward for test time, and here the true one is always known"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = NO_PRESETS
    DEFAULTS: ClassVar[TunedDefaults] = {GRAPH_ALIGNMENT: {"starts": (OWN,), "settle": False, "rounds": 1}}

    rounds: int = 3
    alpha: float = 0.05
    epsilon: float = 0.1
    move_cost: float = 0.0
    scale: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.supervision = ROW_REWARDS

    def _check(self) -> None:
        super()._check()
        check_integer("rounds", self.rounds, 0)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"weights": (columns,), "move_scales": (columns,), "state_scales": self.learned["state_scales"].shape}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        self._discount(env)  # so that the agent records the one that `solve` will use
        ranker = SampleRank(
            episodes=self.episodes,
            episode_steps=self.episode_steps,
            steps=self.steps,
            starts=self.starts,
            compiled=self.compiled,
            inference="climb",
        )
        ranker.reporter = self.reporter
        scales = ranker.scales(env, rng)

        def learned_from(weights: np.ndarray) -> dict[str, np.ndarray]:
            self.chosen |= ranker.chosen
            return {"weights": weights, "move_scales": scales.moves, "state_scales": scales.state}

        return learned_from(ranker.learn(env, rng, learned_from))

    def model(self, env: gym.Env) -> Model | None:
        return factor_model(env, self.learned["weights"])

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search = core(env)
        options = search.episode_options
        weights = self.learned["weights"]
        scales = Scales(self.learned["move_scales"], self.learned["state_scales"])
        rewarded = _ModelReward(env, weights, observation, settle=self.settle)
        value = LinearValue(scales, bias=True)
        value.theta[: len(weights)] = weights / scales.moves

        def practice() -> Iterator[Observation]:
            length = min(search.instance.size + PRACTICE_SLACK, search.max_steps)
            for _ in range(self.rounds):
                yield rewarded.back_to_best(options | {"patience": None, "max_steps": length})

        rewarded.climb(weights, observation)
        theta = self.learn(rewarded, value, practice(), np.random.default_rng(seed)) if self.rounds else value.theta
        rewarded.climb(value.row_weights(theta), rewarded.back_to_best(options))
        rewarded.climb(weights, rewarded.back_to_best(options))
        return rewarded.best
