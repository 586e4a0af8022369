"""A clustering as text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mapgym.graphs.interface import Assignment, printable


def describe(items: Sequence[str], sides: np.ndarray | None, assignment: Assignment) -> str:
    """The clusters, largest first and with their targets on top, and then the items that are alone."""
    clusters: dict[int, list[int]] = defaultdict(list)
    for item in np.argsort(-sides, kind="stable") if sides is not None else range(len(items)):
        clusters[int(assignment[item])].append(item)

    def line(item: int) -> str:
        side = "" if sides is None else ("source ", "target ")[sides[item]]
        return f"  {side}{printable(items[item])}"

    lines = []
    for number, members in sorted(clusters.items(), key=lambda cluster: (-len(cluster[1]), cluster[0])):
        if len(members) > 1:
            lines += [f"cluster {number} ({len(members)} items)", *map(line, members)]
    if alone := [members[0] for members in clusters.values() if len(members) == 1]:
        lines += [f"alone ({len(alone)})", *map(line, alone)]
    return "\n".join(lines)
