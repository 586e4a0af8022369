"""The program that `toulbar2` starts. It imports nothing of mapgym, so that it starts quickly.

Its argument is the descriptor of a file with the model. It prints each better answer as a line of labels, and at last
"finished" if it has searched everything, or else "stopped". It ends when its input gives a line or ends.
"""

import contextlib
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
    around = model["around"].tolist()
    network = pytoulbar2.CFN(vns=FIRST_DESCENT if around else None, seed=int(model["seed"]))
    if model["eliminates"]:
        _choose_elimination(network.Option, float(np.quantile(model["domains"], 0.9)))
    for variable, labels in enumerate(model["domains"].tolist()):
        network.AddVariable(f"x{variable}", range(labels))
    with contextlib.suppress(network.Contradiction):  # which means that no answer is valid
        _add_factors(network, model)
        for variable, label in enumerate(around):
            network.CFN.wcsp.setBestValue(variable, label)
        if found := network.Solve(showSolutions=1):
            print("", *found[0], flush=True)
    return not network.Option.limited


def _choose_elimination(options: Any, typical_labels: float) -> None:
    """The more labels, the fewer neighbours an eliminated variable may have."""
    degree = int(math.log(MOST_ELIMINATED_ENTRIES, max(typical_labels, 2))) - 1
    if degree > 2:
        options.elimDegree_preprocessing = min(degree, MOST_ELIMINATED_DEGREE)
        options.elimSpaceMaxMB = ELIMINATION_MEGABYTES
        options.setVarOrder(MIN_FILL)


def _add_factors(network: Any, model: dict[str, Any]) -> None:
    import numpy as np

    domains, costs = model["domains"], model["costs"]
    for variable, label in model["evidence"].tolist():
        network.AddFunction([variable], np.where(np.arange(domains[variable]) == label, 0, np.inf).tolist())
    for factor, (start, size) in enumerate(zip(model["starts"].tolist(), model["sizes"].tolist(), strict=True)):
        scope = model["scopes"][model["scope_first"][factor] : model["scope_first"][factor + 1]].tolist()
        scope = [variable for variable in scope if domains[variable] > 1]  # toulbar2 can crash on the others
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
