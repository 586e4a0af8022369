"""Bringing the content of older agent files and featurizer files up to date. No other code knows their forms.

Version 2 of both formats differs from version 1 in the names of four featurizers. The earliest agent files of version
1 also lack the hyperparameter `settle`, and the values that `fit` chose.
"""

from typing import Any

_FEATURIZER_NAMES = {
    "ontology-2": "crosswalk-with-rules",
    "equivalence-2": "equivalence-with-rules",
    "records": "text-columns",
    "records-2": "typed-columns",
}
# For a file that is older than a hyperparameter: the value with which its agent behaves as it did
_BEFORE_ADDED = {
    "q-lambda": {"settle": False},
    "q-margin": {"settle": False},
    "q-neural": {"settle": False},
    "q-reward": {"settle": False},
    "ppo": {"settle": False},
}


def current_agent(state: dict[str, Any]) -> dict[str, Any]:
    """The content of an agent file, in today's form but for its featurizer."""
    if "chain" in state:
        return {"chain": [current_agent(member) for member in state["chain"]]}
    hyperparameters = {**_BEFORE_ADDED.get(state["agent"], {}), **state["hyperparameters"]}
    return {"chosen": {}, **state, "hyperparameters": hyperparameters}


def current_featurizer(state: dict[str, Any]) -> dict[str, Any]:
    """A stored featurizer, in today's form.

    Its digest covers its name, and a store's runs refer to it by the digest that it had. So a store keeps, checks and
    copies the content as it was written, and this is applied only when a featurizer is made of it.
    """
    return {**state, "name": _FEATURIZER_NAMES.get(state["name"], state["name"])}
