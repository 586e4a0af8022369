"""Cluster editing, as in the PACE 2021 challenge: `p cep vertices edges`, and then the edges, with vertices from 1."""

import numpy as np

from mapgym.formats.models.edges import summed
from mapgym.formats.models.numbers import after_problem_line
from mapgym.formats.text import File
from mapgym.graphs.walks.instance import MOST_ITEMS
from mapgym.graphs.weighted.instance import MOST_PAIRS

ABSENT = -1.0  # to add an edge costs as much as to delete one


def parse_edges(text: str, path: File) -> tuple[list[str], np.ndarray]:
    """The vertices' names, and each edge once."""
    numbers = after_problem_line(text, path, "cep")
    vertices = range(1, numbers.integer("the number of vertices", 1, MOST_ITEMS, is_limit=True) + 1)
    count = numbers.integer("the number of edges", 0, MOST_PAIRS, is_limit=True)
    pairs, weights = numbers.rest_as_edges(count, vertices, has_weights=False)
    is_edge = pairs[:, 0] != pairs[:, 1]
    return list(map(str, vertices)), summed(len(vertices), pairs[is_edge], weights[is_edge])[0]
