"""The labels that some variables must have."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Integral

import numpy as np

from mapgym.errors import UsageError, check_integer, unknown
from mapgym.graphs.factored.slices import all_labels
from mapgym.graphs.factored.tables import Tables

SUGGESTED_NAMES = 400


class Positions(Mapping[int, int]):
    """Evidence by the numbers of variables and labels, even in a model whose names are numbers too."""

    def __init__(self, labels: Mapping[int, int]) -> None:
        self._labels = dict(labels)

    def __getitem__(self, variable: int) -> int:
        return self._labels[variable]

    def __iter__(self) -> Iterator[int]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return repr(self._labels)


def numbered(
    evidence: object,
    domains: np.ndarray,
    names: Sequence[Hashable] | None,
    label_names: Sequence[Sequence[Hashable]] | None,
) -> dict[int, int]:
    """A user's evidence, checked. What is a name is taken as one, and any other whole number as a position."""
    if not isinstance(evidence, Mapping | None):
        raise UsageError(f"evidence must be a dict from variables to labels, not a {type(evidence).__name__}.")
    if not evidence:
        return {}
    if isinstance(evidence, Positions):
        names = label_names = None
    variables = _positions(names)
    checked = {}
    for key, label in evidence.items():
        variable = _position("variable", key, variables)
        variable = check_integer("A variable of the evidence", variable, 0, len(domains) - 1)
        name = variable if names is None else names[variable]
        if variable in checked:
            raise UsageError(f"The evidence names variable {name} twice.")
        if label_names is not None:
            label = _position(f"label of {name}:", label, _positions(label_names[variable]))
        what = f"The evidence's label for variable {name}"
        checked[variable] = check_integer(what, label, 0, int(domains[variable]) - 1)
    return dict(sorted(checked.items()))


def _positions(names: Sequence[Hashable] | None) -> dict[Hashable, int]:
    return {name: position for position, name in enumerate(names or ())}


def _position(what: str, given: object, positions: dict[Hashable, int]) -> object:
    if isinstance(given, Hashable) and given in positions:
        return positions[given]
    if isinstance(given, Integral) and str(given) in positions:  # a file's names are all text
        return positions[str(given)]
    if isinstance(given, str) and positions:
        raise unknown(what, given, [repr(name) for name in list(positions)[:SUGGESTED_NAMES]])
    return given


def allowed_labels(tables: Tables, evidence: Mapping[int, int]) -> np.ndarray:
    """By variable and label: whether it agrees with the evidence."""
    required = np.full(len(tables.domains), -1)
    required[list(evidence)] = list(evidence.values())
    required = np.repeat(required, tables.domains)
    return (required < 0) | (required == all_labels(tables))
