"""A clustering: a ring for each cluster, and in it a dot for each item."""

from collections import defaultdict

import numpy as np

from mapgym.graphs import rosettes
from mapgym.graphs.canvas import FAINT, GREY, PALETTE, RIGHT, WRONG, Box, Canvas, Legend, ShownState
from mapgym.progress import counted


def paint(canvas: Canvas, box: Box, shown: ShownState) -> Legend:
    by_number = defaultdict(list)
    for item, number in enumerate(shown.assignment.tolist()):
        by_number[number].append(item)
    clusters = sorted(by_number.values(), key=lambda members: (-len(members), members[0]))
    centres, unit = rosettes.packed([len(members) for members in clusters], box)
    truth = None if shown.gold is None else np.unique(shown.gold.labels, return_inverse=True)[1]

    for members, (x, y) in zip(clusters, centres, strict=True):
        radius, mixed = rosettes.radius(len(members)) * unit, truth is not None and len(set(truth[members])) > 1
        if len(members) > 1:
            canvas.pen.ellipse(
                (x - radius, y - radius, x + radius, y + radius), "#f5f5f5", WRONG if mixed else FAINT, 2
            )
        for item, place in zip(members, rosettes.dots(len(members), x, y, unit), strict=True):
            colour = RIGHT if truth is None else PALETTE[truth[item] % len(PALETTE)]
            canvas.dot(*place, 0.3 * unit, colour)
        if (width := 2 * radius + 0.4 * unit) >= rosettes.NAMED:
            canvas.text(x, y + radius + 9, shown.instance.items[members[0]], 11, GREY, width=width - 6, align=0.5)
    legend: dict[str, str | None] = {counted(len(clusters), "cluster"): None}
    return legend if truth is None else legend | {"dots take their gold cluster's colour": None, "mixed": WRONG}
