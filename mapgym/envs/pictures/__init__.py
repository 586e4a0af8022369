"""A state as an RGB picture: the structure's own drawing of the answer above, and below it the score so far."""

import numpy as np

from mapgym.envs.pictures import scores, trajectories
from mapgym.envs.pictures.scene import Scene
from mapgym.graphs.canvas import HEIGHT, MARGIN, WIDTH, Box, Canvas, ShownState
from mapgym.graphs.capabilities import Drawable, require

__all__ = ["Scene", "draw"]


def draw(scene: Scene) -> np.ndarray:
    instance = require(scene.instance, Drawable, "Drawing an episode")
    canvas = Canvas()
    canvas.text(MARGIN, 22, scene.instance.name, 18, width=WIDTH // 2 - 2 * MARGIN, bold=True)
    if scene.trajectory is None:
        box = Box(MARGIN, 50, WIDTH - MARGIN, HEIGHT - 130)
        legend = instance.paint(canvas, box, ShownState(instance, scene.assignment, scene.gold))
        scores.paint(canvas, Box(MARGIN, HEIGHT - 112, WIDTH - MARGIN, HEIGHT - 14), scene)
    else:
        legend = trajectories.paint(canvas, scene, scene.trajectory)
    canvas.legend(WIDTH - MARGIN, 22, legend)
    return np.array(canvas.image)
