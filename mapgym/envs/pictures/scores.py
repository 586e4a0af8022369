"""The score so far, with its downhill moves."""

import numpy as np

from mapgym.envs.pictures.scene import Scene
from mapgym.graphs.canvas import FAINT, GREY, INK, WRONG, Box, Canvas
from mapgym.progress import counted


def paint(canvas: Canvas, box: Box, scene: Scene) -> None:
    scores, steps = np.array(scene.scores), len(scene.scores) - 1
    canvas.pen.line((box.left, box.top - 8, box.right, box.top - 8), FAINT)
    canvas.text(box.left, box.top + 48, f"step {steps:,}", 14, GREY)
    if scene.gold is None:
        canvas.text(box.left, box.top + 18, "blind: no score", 20, GREY)
        return
    downhill = np.flatnonzero(np.diff(scores) < -1e-12)
    canvas.text(box.left, box.top + 18, f"{scene.metric} {scene.label} {scores[-1]:.3f}", 20, bold=True)
    canvas.text(box.left, box.top + 70, counted(len(downhill), "downhill move"), 14, WRONG)

    plot = Box(box.left + 300, box.top + 6, box.right - 6, box.bottom - 6)
    low, high = np.floor(scores.min() * 10) / 10, np.ceil(scores.max() * 10) / 10
    low, high = (low, high) if high > low else (0.0, 1.0)
    for level, y in ((low, plot.bottom), (high, plot.top)):
        canvas.pen.line((plot.left, y, plot.right, y), FAINT)
        canvas.text(plot.left - 8, y, f"{level:.1f}", 12, GREY, align=1)
    xs = plot.left + np.arange(len(scores)) * plot.width / max(1 << (steps - 1).bit_length(), 8)  # rescales seldom
    points = list(zip(xs.tolist(), (plot.bottom - (scores - low) / (high - low) * plot.height).tolist(), strict=True))
    canvas.pen.line(points, INK, 2)
    for step in downhill.tolist():
        canvas.pen.line(points[step : step + 2], WRONG, 2)
        canvas.dot(*points[step + 1], 3 if len(downhill) < 100 else 1.5, WRONG)
    canvas.dot(*points[-1], 4, None, INK)
