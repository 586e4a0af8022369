"""A random feasible labeling: draw every label, and then mend broken rows at random."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Floats
from mapgym.compiled.rng import Rng, below
from mapgym.graphs.labeling.rows import PLAIN, SLACK, spread
from mapgym.graphs.labeling.state import Labeling, is_feasible, recount, relabel


@inlined
def scatter(labeling: Labeling, rng: Rng, by_label: Floats) -> bool:
    """False if the constraints are too tight for this, and a solver must do it."""
    rows, (size, labels) = labeling.rows, labeling.scores.shape
    for variable in range(size):
        labeling.labels[variable] = below(rng, labels)
        while labeling.scores[variable, labeling.labels[variable]] == -np.inf:
            labeling.labels[variable] = below(rng, labels)
    recount(labeling)
    row = 0
    for _ in range(20 + 8 * size):
        if not labeling.broken:
            break
        while rows.kind[row] != PLAIN or labeling.activity[row] <= rows.limit[row] + SLACK:
            row = (row + 1) % len(rows.limit)
        chosen, choices, term = (-1, 0), 0, rows.first[row]
        while term < rows.first[row + 1]:  # a change that lowers the row's sum, each as likely as the others
            variable = np.int64(rows.variable[term])  # type: ignore[assignment]
            term = spread(rows, term, rows.first[row + 1], by_label)
            for label in range(labels):
                if by_label[label] < by_label[labeling.labels[variable]] and labeling.scores[variable, label] > -np.inf:
                    choices += 1
                    chosen = (variable, label) if below(rng, choices) == 0 else chosen
        if not choices:
            break
        labeling.logged = 0
        relabel(labeling, chosen[0], chosen[1])
    return is_feasible(labeling)
