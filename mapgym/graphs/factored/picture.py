"""A factor graph's labels: a cell for each variable, in the model's own grid if it is one."""

import colorsys
import functools
import math
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from mapgym.graphs.canvas import INK, PALETTE, Box, Canvas, Legend
from mapgym.graphs.interface import Assignment

FORBIDDEN = "#e0001b"
TINT = 0.55  # of the labels' colours, so that text and marks show on them
MOST_COLOURS = 40
MOST_MARKS = 6_400  # of each kind
LARGEST_CELL = 150  # pixels
NAMED_CELL = 54  # a cell this wide has its variable's name,
NUMBERED_CELL = 18  # and one this wide its label
GOLDEN_TURN = 0.381966


def legend(model: Any) -> Legend:
    entries: dict[str, str | None] = {"a colour for each label": None, "dot: differs from the best": None}
    if _has_zeros(model):
        entries["cross: forbidden"] = FORBIDDEN
    return entries


@functools.lru_cache(maxsize=4)
def _has_zeros(model: Any) -> bool:
    return bool(np.isneginf(model.tables.entries).any())


@functools.lru_cache(maxsize=4)
def grid_width(model: Any) -> int | None:
    """If the variables are numbered row by row in a grid, many pairs of neighbours are its width apart."""
    tables = model.tables
    firsts = tables.scope_first[:-1][tables.arities == 2]
    distances = np.abs(tables.scopes[firsts] - tables.scopes[firsts + 1])
    counts = np.bincount(distances, minlength=3)
    width = 2 + int(counts[2:].argmax())
    is_grid = len(distances) > 0 and min(counts[1], counts[width]) >= len(distances) / 3
    return width if is_grid and 1 / 16 <= width**2 / model.size <= 16 else None


@functools.cache
def _label_colours() -> np.ndarray:
    colours = [ImageColor.getrgb(colour) for colour in PALETTE[:-1]]
    for turn in range(MOST_COLOURS - len(colours)):
        red, green, blue = colorsys.hsv_to_rgb(turn * GOLDEN_TURN % 1, 0.9, 0.6 + 0.35 * (turn % 2))
        colours.append((int(255 * red), int(255 * green), int(255 * blue)))
    return (255 - TINT * (255 - np.array(colours))).round().astype(np.uint8)


def paint(canvas: Canvas, box: Box, model: Any, state: Assignment, answer: Assignment) -> None:
    columns = grid_width(model) or min(math.ceil(math.sqrt(model.size * box.width / box.height)), model.size)
    rows = math.ceil(model.size / columns)
    cell = min(box.width / columns, box.height / rows, LARGEST_CELL)
    if cell > 8:
        cell = math.floor(cell)
    width, height = max(round(columns * cell), 1), max(round(rows * cell), 1)
    left, top = round(box.left + (box.width - width) / 2), round(box.top + (box.height - height) / 2)
    colours = np.full((rows * columns, 3), 255, np.uint8)
    colours[: model.size] = _label_colours()[state % MOST_COLOURS]
    grid = Image.fromarray(colours.reshape(rows, columns, 3))
    canvas.image.paste(grid.resize((width, height), Image.Resampling.NEAREST), (left, top))

    def centre(variable: int) -> tuple[float, float]:
        row, column = divmod(variable, columns)
        return left + (column + 0.5) * cell, top + (row + 0.5) * cell

    has_text = cell >= NUMBERED_CELL
    if has_text:
        for variable, label in enumerate(state.tolist()):
            _write(canvas, centre(variable), cell, model, variable, label)
    offset = 0.34 * cell if has_text else 0  # to a corner, clear of the text
    for variable in np.flatnonzero(state != answer)[:MOST_MARKS].tolist():
        x, y = centre(variable)
        canvas.dot(x + offset, y - offset, min(max(cell / 8, 1), 5), INK)
    for variable in _in_forbidden_combinations(model, state)[:MOST_MARKS].tolist():
        x, y = centre(variable)
        reach = max(0.42 * cell, 2)
        canvas.pen.line((x - reach, y - reach, x + reach, y + reach), FORBIDDEN, 2)
        canvas.pen.line((x - reach, y + reach, x + reach, y - reach), FORBIDDEN, 2)


def _write(canvas: Canvas, centre: tuple[float, float], cell: float, model: Any, variable: int, label: int) -> None:
    x, y = centre
    canvas.pen.rectangle((x - cell / 2, y - cell / 2, x + cell / 2, y + cell / 2), outline="white")
    if cell < NAMED_CELL:
        canvas.text(x, y, str(label), 11, width=cell, align=0.5)
        return
    size = 11 if cell < 2 * NAMED_CELL else 15
    canvas.text(x, y - 0.7 * size, model.item_name(variable), size, width=cell - 6, align=0.5)
    canvas.text(x, y + 0.7 * size, model.label_name(variable, label), size, width=cell - 6, align=0.5, bold=True)


def _in_forbidden_combinations(model: Any, state: Assignment) -> np.ndarray:
    if not _has_zeros(model):
        return np.empty(0, np.int64)
    tables = model.tables
    is_forbidden = np.isneginf(tables.entries[tables.selected(state)])
    return np.unique(tables.scopes[is_forbidden[tables.owners]])
