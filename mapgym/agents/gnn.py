"""The agent that passes messages over the graph observation. It needs the `torch` extra, to train and to act."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, ClassVar

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.engine.meter import ROW_REWARDS
from mapgym.envs.engine.transition import BUDGET_LEFT, KEEP
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.envs.vector import SearchVectorEnv
from mapgym.errors import UsageError, check_integer, check_number
from mapgym.learning.ranking import best_rows
from mapgym.tracks import GRAPH_ALIGNMENT, SEARCH
from mapgym.training.builtin import BuiltinAgent, TunedDefaults
from mapgym.training.episodes import DEFAULT_STARTS, OWN, checked_starts, episode_length, resets
from mapgym.training.learner import batch_rows_of, rows_of
from mapgym.training.settling import LATE, undoing_of

if TYPE_CHECKING:
    from mapgym.agents.gnn_network import GraphNetwork

STEPS = 30_000


@dataclass(kw_only=True, eq=False)
class Gnn(BuiltinAgent):
    """A graph network values each row: it learns from the rewards of all the rows, and by TD(lambda) what follows.

    Hyperparameters:
        steps: the most training steps. If None, all of a leaderboard's budget, or 30,000 where there is none.
        envs, rollout: an update follows `rollout` steps of each of `envs` environments.
        hidden, layers: the network's width, and its rounds of messages.
        edges_per_node: it reads only the strongest edges, this many for each node.
        rate, decay: AdamW's learning rate, which falls to 0, and its weight decay.
        epsilon: the share of training steps that take a row at random.
        gamma, lam: TD(lambda)'s. At gamma=0 it only learns which rows are better than keeping.
        move_cost: a move must be valued this much above keeping.
        starts: as for `q-lambda`.
        device: where PyTorch trains and acts, such as "cuda". Files and results leave it out.
    """

    NAME = "gnn"
    LEARNS = True
    DEFAULTS: ClassVar[TunedDefaults] = {
        SEARCH: {
            "envs": 8,
            "rollout": 4,
            "edges_per_node": 2,
            "epsilon": 0.03,
            "gamma": 0.98,
            "move_cost": 0.0,
            "starts": (OWN,),
        },
        GRAPH_ALIGNMENT: {"starts": (OWN,), "envs": 4, "rollout": 2, "layers": 1, "edges_per_node": 2},
    }
    UNRECORDED = ("device",)
    supervision = ROW_REWARDS
    env_options = MappingProxyType({"observation": "graph", "pad_to": "instances"})

    steps: int | None = None
    envs: int = 32
    rollout: int = 1
    hidden: int = 32
    layers: int = 2
    edges_per_node: int = 4
    rate: float = 0.005
    decay: float = 0.01
    epsilon: float = 0.2
    gamma: float = 0.0
    lam: float = 0.9
    move_cost: float = 0.02
    starts: tuple[str, ...] = DEFAULT_STARTS
    device: str = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._built: tuple[Mapping[str, np.ndarray], GraphNetwork] | None = None  # with the weights that it holds

    def _check(self) -> None:
        if self.steps is not None:
            check_integer("steps, unless None,", self.steps, 1)
        for name, least in (("envs", 1), ("rollout", 1), ("hidden", 1), ("layers", 1), ("edges_per_node", 0)):
            check_integer(name, getattr(self, name), least)
        for name in ("epsilon", "gamma", "lam"):
            check_number(name, getattr(self, name), 0, 1)
        check_number("rate", self.rate, 0, exclusive=True)
        check_number("decay", self.decay, 0)
        check_number("move_cost", self.move_cost, 0)
        self.starts = checked_starts(self.starts)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        from mapgym.agents.gnn_network import GraphNetwork, Widths

        network = GraphNetwork(Widths.of_weights(self.learned)._replace(moves=columns), self.hidden, self.layers)
        return {name: array.shape for name, array in network.weights().items()}

    def load_libraries(self) -> None:
        from mapgym.agents.networks import load_optimizers

        load_optimizers()

    def _budget(self, env: SearchEnv) -> int:
        if env.steps_left is not None:
            return min(env.steps_left, self.steps or env.steps_left)
        if self.steps is None:
            self.chosen["steps"] = STEPS
        return self.steps or STEPS

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        from mapgym.agents.gnn_training import train

        search = core(env)
        _check_shows_graph(search)
        if env is not search and env.spec is not None and env.spec.additional_wrappers:
            raise UsageError("gnn trains on the native vector environment, which takes no wrappers.")
        steps = self._budget(search)
        envs = SearchVectorEnv.like(search, max(min(self.envs, steps), 1), autoreset_mode="SameStep")
        envs.episode_options = (
            options | {"max_steps": episode_length(search, options["instance"])}
            for options in resets(search, self.starts, rng)
        ).__next__
        try:
            return train(self, envs, steps, rng)
        finally:
            envs.close()

    def check_env(self, env: SearchEnv) -> None:
        from mapgym.agents.gnn_network import Widths

        _check_shows_graph(env)
        super().check_env(env)
        trained, offered = Widths.of_weights(self.learned), Widths.of_env(env)
        if (trained.nodes, trained.edges) != (offered.nodes, offered.edges) or trained.labels < offered.labels:
            raise UsageError("This gnn agent was trained on graphs with other features or labels. Train it on these.")

    def _network(self) -> "GraphNetwork":
        from mapgym.agents.gnn_network import GraphNetwork, Widths
        from mapgym.agents.networks import checked_device

        self.check_fitted()
        if self._built is None or self._built[0] is not self.learned:
            network = GraphNetwork(Widths.of_weights(self.learned), self.hidden, self.layers)
            network.adopt(self.learned)
            self._built = self.learned, network.to(checked_device(self.device))
        return self._built[1]

    def values(self, observation: Observation) -> np.ndarray:
        """Each row's value, before the mask."""
        rows_of(self, observation, self._network().widths.moves)
        return self._values(observation)[0]

    def _values(self, observations: Observation) -> np.ndarray:
        """By observation and row. It takes one observation too."""
        from mapgym.agents.graph_batches import join_graphs

        rewards, future = self._network().predict(join_graphs(observations, self.edges_per_node))
        return rewards + future if self.gamma else rewards

    def act(self, observation: Observation) -> int:
        rows_of(self, observation, self._network().widths.moves)
        return super().act(observation)  # `act_batch`, on a batch of one

    def act_batch(self, observations: Observation) -> np.ndarray:
        moves = batch_rows_of(self, observations, self._network().widths.moves)
        values = self._values(observations)
        values[:, KEEP] += self.move_cost
        masks = observations["action_mask"].copy()
        if (undoing := undoing_of(self.move_feature_names or ())) is not None:
            # A network can like both a move and its undoing. So late in an episode, items that just moved must stay.
            masks[(moves[:, :, undoing.recency] > 0) & (observations["state"][:, BUDGET_LEFT, None] < LATE)] = 0
            masks[:, KEEP] = 1
        return best_rows(values, masks)


def _check_shows_graph(env: SearchEnv) -> None:
    if env.options.observation != "graph":
        raise UsageError(
            "gnn reads the graph observation. Make the environment with gym.make(ID, observation='graph')."
        )
