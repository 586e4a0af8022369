"""A state as an RGB picture: the answer above, and below it the score so far."""

import numpy as np

from mapgym.envs.pictures import clusters, labels, scores, trajectories, trees
from mapgym.envs.pictures.canvas import HEIGHT, MARGIN, WIDTH, Box, Canvas, Scene

__all__ = ["Scene", "draw"]


def draw(scene: Scene) -> np.ndarray:
    canvas, instance = Canvas(), scene.instance
    canvas.text(MARGIN, 22, instance.name, 18, width=WIDTH // 2 - 2 * MARGIN, bold=True)
    if scene.trajectory is not None:
        canvas.legend(WIDTH - MARGIN, 22, trajectories.paint(canvas, scene, scene.trajectory))
        return np.array(canvas.image)
    box = Box(MARGIN, 50, WIDTH - MARGIN, HEIGHT - 130)
    if instance.STRUCTURE == "labeling":
        legend = labels.paint(canvas, box, scene)
    else:
        legend = (trees if getattr(instance, "two_sided", False) else clusters).paint(canvas, box, scene)
    canvas.legend(WIDTH - MARGIN, 22, legend)
    scores.paint(canvas, Box(MARGIN, HEIGHT - 112, WIDTH - MARGIN, HEIGHT - 14), scene)
    return np.array(canvas.image)
