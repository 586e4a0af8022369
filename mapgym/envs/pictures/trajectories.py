"""The search track's picture: the current state beside the answer, and below them the objective's trajectory."""

import math

import numpy as np

from mapgym.envs.engine.trajectory import Trajectory
from mapgym.envs.pictures.scene import Scene
from mapgym.graphs.canvas import FAINT, GREY, HEIGHT, INK, MARGIN, WIDTH, WRONG, Box, Canvas, Legend, ShownState

BEST = "#009e73"
PANEL_TOP = 76
PANEL_BOTTOM = 520
RECENT_STEPS = 100
LABELS_WIDTH = 76  # left of a plot, for its values


def paint(canvas: Canvas, scene: Scene, trajectory: Trajectory) -> Legend:
    instance = scene.instance
    middle = WIDTH / 2
    current = Box(MARGIN, PANEL_TOP, middle - MARGIN, PANEL_BOTTOM)
    answer = Box(middle + MARGIN, PANEL_TOP, WIDTH - MARGIN, PANEL_BOTTOM)
    _title(canvas, current, f"Step {trajectory.steps:,}: objective {trajectory.values[-1]:.7g}", INK)
    verdict = trajectory.verdict
    _title(canvas, answer, f"Best so far: {trajectory.bests[-1]:.7g}" + (f", {verdict}" if verdict else ""), BEST)
    panel_legend = instance.paint(canvas, current, ShownState(instance, scene.assignment, best=trajectory.answer))
    instance.paint(canvas, answer, ShownState(instance, trajectory.answer, best=trajectory.answer))

    top = PANEL_BOTTOM + 14
    canvas.pen.line((MARGIN, top, WIDTH - MARGIN, top), FAINT)
    canvas.text(MARGIN, top + 16, trajectory.downhill_moves, 14, WRONG)
    legend = {"objective": INK, "best so far": BEST, "downhill move": WRONG}
    if trajectory.reference is not None:
        legend["best known"] = GREY
    canvas.legend(WIDTH - MARGIN, top + 16, legend)
    whole = Box(MARGIN + LABELS_WIDTH, top + 40, middle + 100, HEIGHT - 28)
    recent = Box(whole.right + MARGIN + LABELS_WIDTH, whole.top, WIDTH - MARGIN - 6, whole.bottom)
    span = max(1 << (trajectory.steps - 1).bit_length(), 8)  # a power of two, so that the axis seldom changes
    _plot(canvas, whole, trajectory, 0, span, trajectory.reference)
    _plot(canvas, recent, trajectory, max(trajectory.steps - RECENT_STEPS, 0), RECENT_STEPS, None)
    return panel_legend


def _title(canvas: Canvas, panel: Box, text: str, colour: str) -> None:
    canvas.text(panel.left + panel.width / 2, panel.top - 18, text, 16, colour, width=panel.width, align=0.5, bold=True)


def _plot(canvas: Canvas, box: Box, trajectory: Trajectory, first: int, span: int, reference: float | None) -> None:
    """`span` steps from `first`. Where there are more steps than pixels, evenly spaced ones stand for the rest."""
    steps = np.append(np.arange(first, trajectory.steps, math.ceil(span / box.width)), trajectory.steps)
    steps = steps[~np.isnan(trajectory.values[steps])]
    values = trajectory.values[steps]
    bests = trajectory.bests[steps]
    is_best_in_view = first == 0 or bests[-1] - values.max() <= np.ptp(values)  # else it would flatten the moves
    shown = np.concatenate([values, bests if is_best_in_view else [], [] if reference is None else [reference]])
    low, high = shown.min(), shown.max()

    def points(at: np.ndarray, heights: np.ndarray) -> list[tuple[float, float]]:
        xs = box.left + (at - first) / span * box.width
        ys = box.bottom - (heights - low) / ((high - low) or 1) * box.height
        return list(zip(xs.tolist(), ys.tolist(), strict=True))

    for level, y in {high: box.top, low: box.bottom}.items():
        canvas.pen.line((box.left, y, box.right, y), FAINT)
        canvas.text(box.left - 8, y, f"{level:.7g}", 12, GREY, align=1)
    canvas.text(box.left, box.bottom + 14, f"step {first:,}", 12, GREY)
    canvas.text(box.right, box.bottom + 14, f"{first + span:,}", 12, GREY, align=1)
    if reference is not None:
        canvas.pen.line(points(np.array([first, first + span]), np.full(2, reference)), GREY, 2)
    if is_best_in_view:
        canvas.pen.line(points(steps, bests), BEST, 3)
    line = points(steps, values)
    canvas.pen.line(line, INK, 1)
    downhill_so_far = np.append(0, np.cumsum(trajectory.changes < 0))[steps]
    for k in np.flatnonzero((np.diff(downhill_so_far) > 0) & (np.diff(values) < 0)).tolist():
        canvas.pen.line(line[k : k + 2], WRONG, 1)
        canvas.dot(*line[k + 1], 2.5 if span <= 2 * RECENT_STEPS else 1, WRONG)
    canvas.dot(*line[-1], 4, None, INK)
