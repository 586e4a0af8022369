"""A fitted featurizer as plain values, for agent files and result stores."""

from typing import Any

from mapgym import registry
from mapgym.errors import check_choice
from mapgym.tasks.task import Featurizer
from mapgym.training.migration import current_featurizer


def featurizer_state(featurizer: Featurizer | None) -> dict[str, Any] | None:
    return None if featurizer is None else {"name": featurizer.NAME, "state": featurizer.to_state()}


def featurizer_from(state: dict[str, Any]) -> Featurizer:
    state = current_featurizer(state)
    kind = registry.FEATURIZERS[check_choice("featurizer", state["name"], registry.FEATURIZERS)]
    return registry.resolve(kind).from_state(state["state"])
