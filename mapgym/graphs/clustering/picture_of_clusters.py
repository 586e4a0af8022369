"""A clustering: a ring for each cluster, and in it a dot for each item."""

import math
from collections import defaultdict

import numpy as np

from mapgym.graphs.canvas import FAINT, GREY, PALETTE, RIGHT, WRONG, Box, Canvas, Legend, ShownState
from mapgym.progress import counted

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
NAMED = 64  # pixels: a place this wide gets a name


def _radius(size: int) -> float:
    """In units of the space that a dot takes."""
    return 0.62 * math.sqrt(size - 1) + 0.6


def _places(sizes: list[int], box: Box, unit: float) -> list[tuple[float, float]] | None:
    """The centres, in rows from the largest down; None if they do not fit."""
    centres, x, top, height = [], box.right, box.top, 0.0
    for size in sizes:
        side = (2 * _radius(size) + 0.4) * unit
        if x + side > box.right:
            x, top, height = box.left, top + height, side + 16 * (side >= NAMED)
        if top + height > box.bottom:
            return None
        centres.append((x + side / 2, top + (height - 16 * (height >= NAMED + 16)) / 2))
        x += side
    return centres


def paint(canvas: Canvas, box: Box, shown: ShownState) -> Legend:
    by_number = defaultdict(list)
    for item, number in enumerate(shown.assignment.tolist()):
        by_number[number].append(item)
    clusters = sorted(by_number.values(), key=lambda members: (-len(members), members[0]))
    unit = min(math.sqrt(box.width * box.height / shown.instance.size / 3.2), 70)
    while (centres := _places([len(members) for members in clusters], box, unit)) is None:
        unit *= 0.9
    truth = None if shown.gold is None else np.unique(shown.gold.labels, return_inverse=True)[1]

    for members, (x, y) in zip(clusters, centres, strict=True):
        radius, mixed = _radius(len(members)) * unit, truth is not None and len(set(truth[members])) > 1
        if len(members) > 1:
            canvas.pen.ellipse(
                (x - radius, y - radius, x + radius, y + radius), "#f5f5f5", WRONG if mixed else FAINT, 2
            )
        for place, item in enumerate(members):
            reach, angle = 0.6 * unit * math.sqrt(place + 0.5) * (len(members) > 1), place * GOLDEN_ANGLE
            colour = RIGHT if truth is None else PALETTE[truth[item] % len(PALETTE)]
            canvas.dot(x + reach * math.cos(angle), y + reach * math.sin(angle), 0.3 * unit, colour)
        if (width := 2 * radius + 0.4 * unit) >= NAMED:
            canvas.text(x, y + radius + 9, shown.instance.items[members[0]], 11, GREY, width=width - 6, align=0.5)
    legend: dict[str, str | None] = {counted(len(clusters), "cluster"): None}
    return legend if truth is None else legend | {"dots take their gold cluster's colour": None, "mixed": WRONG}
