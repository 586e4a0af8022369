"""The program that `toulbar2` starts. It imports nothing of mapgym, so that it starts quickly.

Its argument is the descriptor of a file with the model. It prints each better answer as a line of labels, and at last
"finished" if it has searched everything, or else "stopped". It ends when its input gives a line or ends.
"""

import contextlib
import itertools
import math
import os
import signal
import sys
from typing import Any

FIRST_DESCENT = -4  # toulbar2's number for a neighbourhood search that starts with a depth-first descent
MIN_FILL = "-3"  # and that for an order of elimination
MOST_ELIMINATED_DEGREE = 8
MOST_ELIMINATED_ENTRIES = 20_000  # of a table that elimination makes of typical variables
ELIMINATION_MEGABYTES = 200
LEAST_ELIMINATED = 0.75  # of the variables. The large tables that it leaves slow the search on the others.


def main() -> None:
    """toulbar2 holds the GIL, so it runs in a child, while this process watches the input."""
    child = os.fork()
    if child == 0:
        print("finished" if search(int(sys.argv[1])) else "stopped", flush=True)
    else:
        os.close(sys.stdout.fileno())
        sys.stdin.readline()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    os._exit(0)


def search(descriptor: int) -> bool:
    import numpy as np
    import pytoulbar2

    with open(descriptor, "rb") as file:
        file.seek(0)
        model = dict(np.load(file))
    around, scopes = model["around"].tolist(), _scopes(model)
    network = pytoulbar2.CFN(vns=FIRST_DESCENT if around else None, seed=int(model["seed"]))
    if model["eliminates"]:
        _choose_elimination(network.Option, model["domains"].tolist(), scopes)
    for variable, labels in enumerate(model["domains"].tolist()):
        network.AddVariable(f"x{variable}", range(labels))
    with contextlib.suppress(network.Contradiction):  # which means that no answer is valid
        _add_factors(network, model, scopes)
        for variable, label in enumerate(around):
            network.CFN.wcsp.setBestValue(variable, label)
        if found := network.Solve(showSolutions=1):
            print("", *found[0], flush=True)
    return not network.Option.limited


def _choose_elimination(options: Any, domains: list[int], scopes: list[list[int]]) -> None:
    """The more labels, the fewer neighbours an eliminated variable may have."""
    typical_labels = max(sorted(domains)[len(domains) * 9 // 10], 2)
    degree = min(int(math.log(MOST_ELIMINATED_ENTRIES, typical_labels)) - 1, MOST_ELIMINATED_DEGREE)
    if degree > 2 and _eliminated_share(scopes, degree) >= LEAST_ELIMINATED:
        options.elimDegree_preprocessing = degree
        options.elimSpaceMaxMB = ELIMINATION_MEGABYTES
        options.setVarOrder(MIN_FILL)


def _eliminated_share(scopes: list[list[int]], most_neighbours: int) -> float:
    """If those with the fewest neighbours go first, and an eliminated variable's neighbours become each other's."""
    neighbours: dict[int, set[int]] = {}
    for scope in scopes:
        for variable in scope:
            neighbours.setdefault(variable, set()).update(scope)
    size = len(neighbours)
    for degree in [*range(most_neighbours + 1), most_neighbours]:
        for variable in list(neighbours):
            if len(neighbours[variable]) <= degree + 1:
                others = neighbours.pop(variable) - {variable}
                for other in others:
                    neighbours[other] |= others
                    neighbours[other].remove(variable)
    return 1 - len(neighbours) / max(size, 1)


def _scopes(model: dict[str, Any]) -> list[list[int]]:
    """Without the variables that have one label, on which toulbar2 can crash."""
    domains, variables = model["domains"].tolist(), model["scopes"].tolist()
    spans = itertools.pairwise(model["scope_first"].tolist())
    return [[variable for variable in variables[first:end] if domains[variable] > 1] for first, end in spans]


def _add_factors(network: Any, model: dict[str, Any], scopes: list[list[int]]) -> None:
    import numpy as np

    domains, costs = model["domains"], model["costs"]
    for variable, label in model["evidence"].tolist():
        network.AddFunction([variable], np.where(np.arange(domains[variable]) == label, 0, np.inf).tolist())
    for scope, start, size in zip(scopes, model["starts"].tolist(), model["sizes"].tolist(), strict=True):
        table = costs[start : start + size]
        if np.isinf(table).all():
            raise network.Contradiction
        if not table.any():
            continue
        if len(scope) <= 3:
            network.AddFunction(scope, table.tolist())
        else:  # toulbar2 keeps these as lists of the entries that differ from a default
            values, counts = np.unique(table, return_counts=True)
            default = float(values[counts.argmax()])
            listed = np.argwhere(table.reshape(domains[scope]) != default)
            network.AddCompactFunction(scope, default, listed.tolist(), table[table != default].tolist())


if __name__ == "__main__":
    main()
