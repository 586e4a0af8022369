"""Random graphs of the three families of Gset, with unit or ±1 weights. The seeds take the kinds in turn."""

import numpy as np

from mapgym.errors import check_choice, check_integer
from mapgym.graphs.cut import MaxCut
from mapgym.tasks.search_track import LARGEST, distinct_pairs, grid_pairs, random_pairs, seeded_stream

FAMILIES = ("random", "toroidal", "planar")
# A family, and whether its weights have signs. With unit weights, most tori would have all their edges cut.
KINDS = (("random", False), ("random", True), ("toroidal", True), ("planar", False), ("planar", True))
DEGREES = (48, 20, 10, 6)  # of the random family, in turn


def cut_graph(seed: int, size: int = 400, family: str | None = None) -> MaxCut:
    size = check_integer("size", size, 2, LARGEST)
    if family is not None:
        check_choice("family", family, FAMILIES)
    stream = seeded_stream("cut graph", seed)
    kinds = [kind for kind in KINDS if family in (None, kind[0])]
    turn, place = divmod(seed, len(kinds))
    family, has_signs = kinds[place]
    if family == "random":
        pairs = random_pairs(stream, size, DEGREES[turn % len(DEGREES)])
    elif family == "toroidal":
        pairs = grid_pairs(size, wrapped=True)
    else:
        pairs = distinct_pairs(np.concatenate([_triangulation(stream, size), _triangulation(stream, size)]), size)
    weights = np.where(stream.random_sample(len(pairs)) < 0.5, 1.0, -1.0) if has_signs else np.ones(len(pairs))
    return MaxCut(size, pairs, weights, name=f"{family}-{seed}", family=family)


def _triangulation(stream: np.random.RandomState, size: int) -> np.ndarray:
    """A planar graph in which each vertex is put into a random face, and joined to its three corners.

    Early vertices become hubs. A graph of the planar family is the union of two of these, as Gset's are of two
    planar graphs.
    """
    faces = [(0, 1, 2), (0, 1, 2)]
    corners: list[int] = []
    chosen = (stream.random_sample(max(size - 3, 0)) * np.arange(2, 2 * size - 4, 2)).astype(np.int64)
    for vertex, face in enumerate(chosen.tolist(), start=3):
        a, b, c = faces[face]
        corners += a, b, c
        faces[face] = a, b, vertex
        faces += (b, c, vertex), (a, c, vertex)
    later = np.column_stack([np.array(corners, np.int64), np.arange(3, size).repeat(3)])
    return np.concatenate([np.column_stack(np.triu_indices(min(size, 3), 1)), later])
