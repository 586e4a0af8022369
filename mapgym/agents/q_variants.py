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
from mapgym.envs.meter import ROW_REWARDS
from mapgym.envs.observations import Observation
from mapgym.errors import check_integer
from mapgym.graphs.interface import Model
from mapgym.learning.ranking import best_row
from mapgym.training.learner import Scales, rows_of

NO_PRESETS: dict[str, dict[str, Any]] = {}


@dataclass(kw_only=True, eq=False)
class QMargin(QLambda):
    """Q(lambda) with SampleRank's ranking step beside the TD step."""

    NAME = "q-margin"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = NO_PRESETS

    rank_rate: float = 0.001


@dataclass(kw_only=True, eq=False)
class QNeural(QLambda):
    """Section 5: Q is a small network over each row, with `hidden` units."""

    NAME = "q-neural"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = NO_PRESETS

    hidden: int = 32

    def _check(self) -> None:
        super()._check()
        check_integer("hidden", self.hidden, 1)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        hidden = self.hidden
        return {"weights": (columns,), "inner": (columns, hidden), "offsets": (hidden,), "outer": (hidden,)}

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        value = NeuralValue(self._q_scales(env, rng), self.hidden, rng)
        return value.row_weights(self.learn(env, value, self._training_episodes(env, rng), rng))

    def act(self, observation: Observation) -> int:
        self.check_fitted()
        own, moves = self.learned, rows_of(self, observation, len(self.learned["weights"]))
        values = moves @ own["weights"] + np.tanh(moves @ own["inner"] + own["offsets"]) @ own["outer"]
        return best_row(values, observation["action_mask"])


class _ModelReward(gym.Wrapper[Any, Any, Any, Any]):
    """Rewards a move by the change in the model's score, and remembers the best state so far."""

    def __init__(self, env: gym.Env, weights: np.ndarray, observation: Observation) -> None:
        super().__init__(env)
        self._weights, self._seen = weights, observation
        self.best, self._score = core(env).assignment, 0.0  # the score is relative to the best state's

    def back_to_best(self, options: dict[str, Any]) -> Observation:
        self._seen, self._score = self.env.reset(options=options | {"start": self.best})[0], 0.0
        return self._seen

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = float(self._seen["moves"][action] @ self._weights)
        self._seen, _, terminated, truncated, info = self.env.step(action)
        self._score += reward
        if self._score > ROUNDING:
            self.best, self._score = core(self.env).assignment, 0.0
        return self._seen, reward, terminated, truncated, info


@dataclass(kw_only=True, eq=False)
class QReward(QLambda):
    """Section 3.5's first approach. `fit` learns a reward with SampleRank, and Q(lambda) then learns on each instance.

    Q begins as the reward itself. It practises for `rounds` episodes, each from the best state so far, and then acts
    greedily. The answer is the state with the highest learned score. The budget and `starts` are SampleRank's.
    """

    NAME = "q-reward"
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = NO_PRESETS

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
        shared = {name: getattr(self, name) for name in ("episodes", "episode_steps", "steps", "starts", "compiled")}
        ranker = SampleRank(**shared, inference="climb")
        scales = ranker._scales(env, rng)
        return ranker._fit(env, rng) | {"move_scales": scales.moves, "state_scales": scales.state}

    def model(self, env: gym.Env) -> Model | None:
        return SampleRank.model(self, env)  # type: ignore[arg-type]

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search, own = core(env), self.learned
        options, rewarded = search.episode_options, _ModelReward(env, own["weights"], observation)
        value = LinearValue(Scales(own["move_scales"], own["state_scales"]), bias=True)
        value.theta[: len(own["weights"])] = own["weights"] / own["move_scales"]

        def follow(weights: np.ndarray, seen: Observation) -> None:
            done = False
            while not done:
                values = seen["moves"] @ weights
                values[0] += ROUNDING
                seen, _, terminated, truncated, _ = rewarded.step(best_row(values, seen["action_mask"]))
                done = terminated or truncated

        def practice() -> Iterator[Observation]:
            length = min(search.instance.size + 4, search.max_steps)
            for _ in range(self.rounds):
                yield rewarded.back_to_best(options | {"patience": None, "max_steps": length})

        follow(own["weights"], observation)
        theta = self.learn(rewarded, value, practice(), np.random.default_rng(seed)) if self.rounds else value.theta
        follow(value.row_weights(theta), rewarded.back_to_best(options))
        follow(own["weights"], rewarded.back_to_best(options))
        return rewarded.best
