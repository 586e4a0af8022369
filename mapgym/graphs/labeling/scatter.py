"""A random feasible labeling: draw every label, and then mend broken rows at random."""

import numpy as np

from mapgym.compiled.jit import inlined
from mapgym.compiled.records import Floats
from mapgym.compiled.rng import Rng, below
from mapgym.graphs.labeling.board import Board, is_feasible, recount, relabel
from mapgym.graphs.labeling.rows import PLAIN, SLACK, spread


@inlined
def scatter(board: Board, rng: Rng, by_label: Floats) -> bool:
    """False if the constraints are too tight for this, and a solver must do it."""
    rows, (size, labels) = board.rows, board.scores.shape
    for variable in range(size):
        board.labels[variable] = below(rng, labels)
        while board.scores[variable, board.labels[variable]] == -np.inf:
            board.labels[variable] = below(rng, labels)
    recount(board)
    row = 0
    for _ in range(20 + 8 * size):
        if not board.broken:
            break
        while rows.kind[row] != PLAIN or board.activity[row] <= rows.limit[row] + SLACK:
            row = (row + 1) % len(rows.limit)
        chosen, choices, term = (-1, 0), 0, rows.first[row]
        while term < rows.first[row + 1]:  # a change that lowers the row's sum, each as likely as the others
            variable = np.int64(rows.variable[term])  # type: ignore[assignment]
            term = spread(rows, term, rows.first[row + 1], by_label)
            for label in range(labels):
                if by_label[label] < by_label[board.labels[variable]] and board.scores[variable, label] > -np.inf:
                    choices += 1
                    chosen = (variable, label) if below(rng, choices) == 0 else chosen
        if not choices:
            break
        relabel(board, chosen[0], chosen[1])
    return is_feasible(board)
