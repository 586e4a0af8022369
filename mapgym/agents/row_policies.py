"""What `policy-search` and `dagger` share: a policy that takes the row with the highest value, and its weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mapgym.agents import policy_kernel
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.capabilities import HasRule
from mapgym.training.builtin import BuiltinAgent
from mapgym.training.learner import rows_of
from mapgym.training.reporting import Learned

MOST_HIDDEN = 1024


def rule_weights(env: SearchEnv) -> np.ndarray:
    """By column: those of `rule` where the structure has one, and otherwise those of `climb`."""
    instance: Any = env.instances[0]
    weights = instance.rule_weights() if isinstance(instance, HasRule) else instance.score_weights()
    return np.array([weights.get(name, 0.0) for name in env.move_feature_names])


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

    def act(self, observation: Observation) -> int:
        self.check_fitted()
        rows_of(self, observation, len(self.learned["weights"]))
        if "context" in self.learned and np.shape(observation["state"]) != self.learned["context"].shape[1:]:
            raise UsageError(f"This {self.name} agent was trained on a state of another length.")
        if self._built is None or self._built[0] is not self.learned:
            self._built = self.learned, policy_kernel.row_values(self.learned)
        return policy_kernel.act(self._built[1], observation)
