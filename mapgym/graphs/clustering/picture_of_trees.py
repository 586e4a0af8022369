"""An alignment: two trees that face each other, and the links between their items."""

import functools
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from mapgym.graphs.arrays import group_pairs
from mapgym.graphs.canvas import (
    FAINT,
    GREY,
    INK,
    MISSED,
    RIGHT,
    WRONG,
    Box,
    Canvas,
    Legend,
    ShownState,
    text_width,
    verdicts,
)

TREE, NAMES, LINE = 60, 440, 12  # pixels: the width of a tree and of the names, and the height of a name
MOST_LINKS = 5000
LONGEST_NAME = 40  # words
_ALONG = np.linspace(0, 1, 13)


class DrawnTree(NamedTuple):
    items: list[int]  # from top to bottom
    edges: list[tuple[float, float, float, float]]  # (depth, row) of a parent and of its child; depth 1 is an item's


def _side(parents: list[int | None], item_of: dict[int, int], wish: np.ndarray) -> DrawnTree:
    """Subtrees are sorted by the mean of their items' `wish`."""
    children, totals, depth = defaultdict(list), defaultdict(list), {}
    for node in item_of:
        chain = [node]
        while (parent := parents[chain[-1]]) is not None:
            chain.append(parent)
        for level, each in enumerate(reversed(chain)):
            if each not in depth:
                depth[each] = level
                children[parents[each]].append(each)
            totals[each].append(wish[item_of[node]])
    order, waiting = list[Any](), list[Any]([None])
    while waiting:
        order.append(current := waiting.pop())
        waiting += sorted(children[current], key=lambda each: -np.mean(totals[each]))
    row: dict[Any, float] = {node: place for place, node in enumerate(each for each in order if each in item_of)}
    for each in reversed(order[1:]):
        row.setdefault(each, float(np.mean([row[child] for child in children[each]] or [0])))
    deepest = max(max(depth.values(), default=0), 1)
    edges = [
        (depth[parent] / deepest, row[parent], 1.0 if child in item_of else depth[child] / deepest, row[child])
        for parent in order[1:]
        for child in children[parent]
    ]
    return DrawnTree([item_of[node] for node in order if node in item_of], edges)


@functools.lru_cache(maxsize=8)
def _layout(instance: Any) -> list[DrawnTree]:
    """Sources are ordered by their likeliest target, which keeps the links from crossing."""
    sides, wish = [], np.arange(instance.size, dtype=float)
    for number, name in ((1, "target"), (0, "source")):
        items, taxonomy = np.flatnonzero(instance.sides == number).tolist(), getattr(instance.problem, name, None)
        parents = [concept.parent for concept in taxonomy.concepts] if taxonomy else [None] * len(items)
        sides.append(
            _side(parents, dict(zip(taxonomy.items if taxonomy else range(len(items)), items, strict=True)), wish)
        )
        wish[sides[0].items] = np.arange(len(sides[0].items))
        for a, b in instance.pairs[np.argsort(instance.probability, kind="stable")].tolist():
            source, target = (b, a) if instance.sides[a] else (a, b)
            wish[source] = wish[target]
    return sides[::-1]


@functools.lru_cache(maxsize=4096)
def _shortened(name: str, size: int, width: int) -> str:
    """Words go from the middle, since the names of siblings often differ only at the end."""
    words = name.split()[:LONGEST_NAME]
    kept = len(words)
    while kept > 2 and text_width(name, size) > width:
        kept -= 1
        name = " ".join([*words[: kept // 2], "…", *words[kept // 2 - kept :]])
    return name


def paint(canvas: Canvas, box: Box, shown: ShownState) -> Legend:
    instance, answer = shown.instance, shown.assignment
    sources, targets = (np.flatnonzero(instance.sides == side) for side in (0, 1))
    left, right = group_pairs(answer[sources], answer[targets])
    links = np.column_stack([sources[left], targets[right]])
    linked, y, skipped = set(links.ravel().tolist()), np.zeros(instance.size), False
    for side, edge, sign in zip(_layout(instance), (box.left, box.right), (1, -1), strict=True):
        pitch = box.height / max(len(side.items), 1)
        y[side.items] = box.top + pitch * (np.arange(len(side.items)) + 0.5)
        for x0, row0, x1, row1 in side.edges:
            (x0, x1), (y0, y1) = (
                (edge + sign * TREE * x for x in (x0, x1)),
                (box.top + pitch * (r + 0.5) for r in (row0, row1)),
            )
            canvas.pen.line((x0, y0, x0, y1, x1, y1), GREY)
        every, size = int(np.ceil(LINE / pitch)), int(np.clip(pitch - 2, 11, 17))
        skipped |= every > 1
        for place, item in enumerate(side.items):
            colour, start, end = INK if item in linked else GREY, edge + sign * (TREE + 5), edge + sign * (TREE + NAMES)
            if place % every == 0:
                name = _shortened(instance.items[item], size, NAMES - 14)
                used = canvas.text(start, y[item], name, size, colour, width=NAMES - 14, align=sign < 0)
                canvas.pen.line((start + sign * (used + 4), y[item], end, y[item]), FAINT)
            canvas.dot(end, y[item], min(pitch / 3, 3), colour)

    xs = np.interp(_ALONG, (0, 1), (box.left + TREE + NAMES + 4, box.right - TREE - NAMES - 4))

    def connect(pairs: np.ndarray, colour: str) -> None:
        for a, b in pairs[:MOST_LINKS].tolist():
            source, target = (b, a) if instance.sides[a] else (a, b)
            ys = y[source] + (y[target] - y[source]) * _ALONG**2 * (3 - 2 * _ALONG)
            canvas.pen.line(np.column_stack([xs, ys]).ravel().tolist(), colour, 1 if skipped else 2)

    correct = np.ones(len(links), bool)
    if shown.gold is not None:
        correct, wanted = shown.gold.matches(links), shown.gold.cross_links(instance.sides)
        connect(wanted[answer[wanted[:, 0]] != answer[wanted[:, 1]]], MISSED)
    connect(links[correct], RIGHT)
    connect(links[~correct], WRONG)
    return {**({"not all names fit": None} if skipped else {}), **verdicts(shown)}
