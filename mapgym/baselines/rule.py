"""The best policy that we can write by hand: what a learner must beat to show that learning was needed."""

from collections.abc import Mapping
from dataclasses import dataclass

from mapgym.baselines.climb import Climb
from mapgym.graphs.capabilities import HasRule, require
from mapgym.graphs.interface import Instance
from mapgym.tracks import LEARNING


@dataclass(kw_only=True, eq=False)
class Rule(Climb):
    """Takes the row that the structure's rule likes best, and keeps when it likes none. It learns nothing."""

    NAME = "rule"
    TRACKS = (LEARNING,)
    NEEDS = HasRule
    WHY_NOT = "it has no rule for those structures"

    def _weights_of(self, instance: Instance) -> Mapping[str, float]:
        return require(instance, HasRule, self.NAME).rule_weights()
