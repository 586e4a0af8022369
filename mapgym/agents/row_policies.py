"""What `policy-search` and `dagger` share: a policy that takes the row with the highest value, and its weights."""

from dataclasses import dataclass

import numpy as np

from mapgym.agents import policy_kernel
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.capabilities import HasRule, require
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.columns import by_column
from mapgym.training.learner import batch_rows_of, rows_of
from mapgym.training.reporting import Learned

MOST_HIDDEN = 1024


def rule_weights(env: SearchEnv) -> np.ndarray:
    """Those of `rule`, by column."""
    weights = require(env.instances[0], HasRule, "A row policy").rule_weights()
    return by_column(weights, env.move_feature_names)


@dataclass(kw_only=True, eq=False)
class RowPolicyAgent(BuiltinAgent):
    """It learns the arrays of a `policy_kernel.RowValues`."""

    LEARNS = True

    hidden: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._built: tuple[Learned, policy_kernel.RowValues] | None = None  # with the weights that it holds

    def _check(self) -> None:
        check_integer("hidden", self.hidden, 0, MOST_HIDDEN)

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {"weights": (columns,)}
        if hidden := self.hidden:
            shapes |= {"inner": (hidden, columns), "offsets": (hidden,), "outer": (hidden,)}
            if "context" in self.learned:
                shapes["context"] = (hidden, self.learned["context"].shape[1])
        return shapes

    def _policy_for(self, state: np.ndarray) -> policy_kernel.RowValues:
        if "context" in self.learned and np.shape(state)[-1:] != self.learned["context"].shape[1:]:
            raise UsageError(f"This {self.name} agent was trained on a state of another length.")
        if self._built is None or self._built[0] is not self.learned:
            self._built = self.learned, policy_kernel.row_values(self.learned)
        return self._built[1]

    def act(self, observation: Observation) -> int:
        self.check_fitted()
        rows_of(self, observation, len(self.learned["weights"]))
        return policy_kernel.act(self._policy_for(observation["state"]), observation)

    def act_batch(self, observations: Observation) -> np.ndarray:
        self.check_fitted()
        moves, state = batch_rows_of(self, observations, len(self.learned["weights"])), observations["state"]
        chosen = np.empty(len(moves), np.int64)
        policy_kernel.choose_each(moves, state, observations["action_mask"], self._policy_for(state), chosen)
        return chosen
