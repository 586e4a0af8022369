"""What the parts of a pair featurizer hand to each other."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Evidence(NamedTuple):
    """A problem's shortlisted pairs of items, and what can be said of each before anything is fitted."""

    pairs: np.ndarray
    columns: dict[str, np.ndarray]
    extra: Any = None  # whatever else the task wants to keep between its steps
    local: Mapping[str, np.ndarray] = {}  # columns that only this problem has. Only `adapted` gives them weights.
    for_rules: Any = None  # what only the rules read


class Knowledge(NamedTuple):
    """What evidence draws on, beside the problem."""

    embeddings: str = ""  # the encoder's name
    glossary: tuple[tuple[str, str], ...] = ()  # pairs of names that mean the same


class Scored(NamedTuple):
    """The evidence, and what the classifier and the rules have made of it."""

    evidence: Evidence
    rows: np.ndarray  # the last round's input
    unadapted: np.ndarray  # the logit before anything that a user's labels taught
    logit: np.ndarray
    # By pair, where a featurizer has rules: those that it links whatever an agent thinks, and those that it does not
    sure: np.ndarray | None = None
    refused: np.ndarray | None = None
