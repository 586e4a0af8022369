"""The course of an episode on the search track, and how it reads as text."""

import math
from array import array
from typing import Any, NamedTuple

import numpy as np

from mapgym.envs.objectives import percent
from mapgym.graphs.interface import Assignment
from mapgym.progress import counted

BARS = "\u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"
TEXT_COLUMNS = 60
ROUNDING = 1e-9  # in the instance's unit: a smaller loss is no downhill move


class TrajectoryRecorder:
    """The objective and its best, at the start and after each step. Both are NaN for the steps of a compiled loop."""

    def __init__(self) -> None:
        self.values = array("d")
        self.bests = array("d")

    def note(self, step: int, value: float, best: float) -> None:
        for series, number in ((self.values, value), (self.bests, best)):
            del series[step:]
            series.extend([math.nan] * (step - len(series)))
            series.append(number)


class Trajectory(NamedTuple):
    """An episode so far. Its values have a penalty for each forbidden combination, so they are finite."""

    instance: Any  # a `GivenObjective`
    values: np.ndarray  # as `TrajectoryRecorder` has them
    bests: np.ndarray
    answer: Assignment  # the best state visited
    reference: float | None

    @property
    def steps(self) -> int:
        return len(self.values) - 1

    @property
    def changes(self) -> np.ndarray:
        """For each step: 1 if it went uphill, -1 if downhill, and 0 if neither or if it was not seen."""
        gains = np.diff(self.values) / self.instance.unit
        return (gains > ROUNDING).astype(np.int8) - (gains < -ROUNDING)

    @property
    def downhill_moves(self) -> str:
        text = counted(int((self.changes < 0).sum()), "downhill move")
        if np.isnan(self.values).any():
            text += " outside compiled loops"
        return text

    @property
    def verdict(self) -> str:
        """On the answer. Empty if it is valid and there is no reference."""
        if self.instance.objective(self.answer) == -math.inf:
            return "invalid: it holds a forbidden combination"
        if self.reference is None:
            return ""
        return f"gap {percent(1 - self.instance.score(self.answer, self.reference))}"

    def summary(self) -> str:
        best = f"best {self.bests[-1]:.7g}"
        if verdict := self.verdict:
            best += f" ({verdict})"
        return f"objective {self.values[-1]:.7g}, {best}, {self.downhill_moves}"

    def chart(self) -> str:
        """The whole episode on one scale; then its last steps on their own, with a mark under each downhill move."""
        shown = np.linspace(0, self.steps, min(len(self.values), TEXT_COLUMNS)).round().astype(int)
        objective, best = _bars(np.array([self.values[shown], self.bests[shown]]))
        (recent,) = _bars(self.values[None, -TEXT_COLUMNS:])
        is_downhill = np.append(False, self.changes < 0)[-TEXT_COLUMNS:]
        lines = {
            "objective": objective,
            "best": best,
            "last steps": recent,
            "downhill": "".join(np.where(is_downhill, "v", " ")),
        }
        return "\n".join(f"{name:<11}{line}".rstrip() for name, line in lines.items())


def _bars(series: np.ndarray) -> list[str]:
    """A line for each row, all on one scale. NaN leaves a blank."""
    low, high = np.nanmin(series), np.nanmax(series)
    levels = (series - low) / ((high - low) or 1) * (len(BARS) - 1)
    return ["".join(" " if math.isnan(level) else BARS[round(level)] for level in row) for row in levels.tolist()]
