"""A graph's matrix of weights, ordered by group. The weights that count towards the objective are the bright ones."""

import functools
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from mapgym.graphs.canvas import FAINT, GREY, INK, RIGHT, WRONG, Box, Canvas, Legend
from mapgym.graphs.interface import Assignment
from mapgym.progress import counted

MOST_CELLS = 148  # along a side. In a larger graph, a cell adds up the weights between two runs of items.
MOST_PAIRS = 300_000  # of a graph with more, a sample is drawn
MOST_OUTLINED = 400  # clusters
MOST_NAMED = 30  # items
SHADES = 4  # of each sign
FADED = 0.4  # the strength of the colours of the pairs that do not count
NAMES_WIDTH = 76


@functools.lru_cache(maxsize=4)
def _shown_pairs(graph: Any) -> tuple[np.ndarray, np.ndarray]:
    if len(graph.pairs) <= MOST_PAIRS:
        return graph.pairs, graph.weights
    chosen = np.random.default_rng(0).integers(len(graph.pairs), size=MOST_PAIRS)
    return graph.pairs[chosen], graph.weights[chosen]


def paint(canvas: Canvas, box: Box, graph: Any, state: Assignment, *, counts_inside: bool) -> Legend:
    """`counts_inside` says whether the pairs in a group count, or those between."""
    _, firsts, cluster, sizes = np.unique(state, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort((firsts[cluster], -sizes[cluster]))  # of the items: the largest cluster first
    cells = min(graph.size, MOST_CELLS)
    side = int(box.height)
    left, top = round(box.left + (box.width - side) / 2), round(box.top)
    cluster_of_cell = cluster[order[np.arange(cells) * graph.size // cells]]
    colours = _colours(_cell_sums(graph, order, cells), (cluster_of_cell[:, None] == cluster_of_cell) == counts_inside)
    canvas.image.paste(Image.fromarray(colours).resize((side, side), Image.Resampling.NEAREST), (left, top))
    canvas.pen.rectangle((left, top, left + side, top + side), outline=FAINT)

    pixels = side / graph.size  # for each item
    ends = np.cumsum(np.sort(sizes)[::-1][:MOST_OUTLINED]) * pixels
    for start, end in zip([0, *ends[:-1].tolist()], ends.tolist(), strict=True):
        canvas.pen.rectangle((left + start, top + start, left + end, top + end), outline=INK)
    if graph.size <= MOST_NAMED:
        for place, item in enumerate(order.tolist()):
            y = top + (place + 0.5) * pixels
            canvas.text(left - 6, y, graph.item_name(item), 11, GREY, width=NAMES_WIDTH - 6, align=1)
    for line, word in enumerate(counted(len(sizes), graph.GROUP).split()):
        canvas.text(left + side + 8, top + side - 24 + 16 * line, word, 12, GREY)
    return {f"weights, ordered by {graph.GROUP}": None, "positive": RIGHT, "negative": WRONG}


def _cell_sums(graph: Any, order: np.ndarray, cells: int) -> np.ndarray:
    pairs, weights = _shown_pairs(graph)
    cell = np.empty(graph.size, np.int64)
    cell[order] = np.arange(graph.size) * cells // graph.size
    sums = np.bincount(cell[pairs[:, 0]] * cells + cell[pairs[:, 1]], weights, cells * cells).reshape(cells, cells)
    return sums + sums.T


def _colours(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A few shades only, so that an animation stays small."""
    sizes = np.abs(sums)
    full = np.quantile(sizes[sizes > 0], 0.9) if sizes.any() else 1
    strength = np.ceil(np.minimum(sizes / full, 1) * SHADES) / SHADES
    strength[~counts] *= FADED
    hues = np.where(sums[..., None] > 0, ImageColor.getrgb(RIGHT), ImageColor.getrgb(WRONG))
    return (255 - strength[..., None] * (255 - hues)).round().astype(np.uint8)
