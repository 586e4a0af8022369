"""Groups of dots for a picture: each is a spiral from its centre outwards, and they are packed in rows."""

import math

from mapgym.graphs.canvas import Box

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
NAMED = 64  # pixels: a place this wide gets a name

Point = tuple[float, float]


def radius(size: int) -> float:
    """In units of the space that a dot takes."""
    return 0.62 * math.sqrt(size - 1) + 0.6


def packed(sizes: list[int], box: Box) -> tuple[list[Point], float]:
    """The centres of groups that are sorted from the largest down, and the largest unit at which they fit."""
    unit = min(math.sqrt(box.width * box.height / sum(sizes) / 3.2), 70)
    while (centres := _centres(sizes, box, unit)) is None:
        unit *= 0.9
    return centres, unit


def _centres(sizes: list[int], box: Box, unit: float) -> list[Point] | None:
    """None if they do not fit."""
    centres, x, top, height = [], box.right, box.top, 0.0
    for size in sizes:
        side = (2 * radius(size) + 0.4) * unit
        if x + side > box.right:
            x, top, height = box.left, top + height, side + 16 * (side >= NAMED)
        if top + height > box.bottom:
            return None
        centres.append((x + side / 2, top + (height - 16 * (height >= NAMED + 16)) / 2))
        x += side
    return centres


def dots(size: int, x: float, y: float, unit: float) -> list[Point]:
    """Those of one group, the innermost first."""
    points = []
    for place in range(size):
        reach, angle = 0.6 * unit * math.sqrt(place + 0.5) * (size > 1), place * GOLDEN_ANGLE
        points.append((x + reach * math.cos(angle), y + reach * math.sin(angle)))
    return points
