"""The best answer and the lowest bound so far, and the time that is left. Both cores report to it."""

import math
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mapgym.apps.solve.results import SolveResult
from mapgym.graphs.budget import UNLIMITED, Budget
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.walks.instance import WalkInstance

SolveProgress = Callable[[float, float], object]  # given the seconds so far, and the best objective


class _ScoredAnswer(NamedTuple):
    """One value, so that Ctrl-C cannot come between the two."""

    assignment: Assignment
    objective: float


class Incumbent:
    def __init__(self, model: WalkInstance, seconds: float, progress: SolveProgress | None = None) -> None:
        self.model = model
        self.seconds = seconds
        self.budget = Budget(UNLIMITED, seconds)  # a proof cancels it
        self.bound = math.inf
        self.improved_at = 0.0  # in seconds
        self._progress = progress
        self._started: float | None = None
        self._caller = threading.current_thread()
        self._lock = threading.Lock()
        first = model.plain_answer()
        self.best = _ScoredAnswer(first, model.objective(first))

    def start_clock(self) -> None:
        self._started = time.monotonic()
        self.budget = Budget(UNLIMITED, self.seconds)

    @property
    def elapsed(self) -> float:
        return 0.0 if self._started is None else time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return self.budget.seconds_left

    def has_passed(self, share: float, since: float = 0.0) -> bool:
        """This share of all the time, since so many seconds had elapsed."""
        return self.elapsed > since + share * self.seconds

    @property
    def is_valid(self) -> bool:
        return self.best.objective > self.model.must_exceed

    @property
    def proven(self) -> bool:
        """That the best answer is optimal, or that no answer is valid."""
        return max(self.best.objective, self.model.must_exceed) >= self.bound

    @property
    def is_done(self) -> bool:
        return self.proven or self.seconds_left <= 0

    def offer(self, assignment: Assignment, objective: float | None = None) -> None:
        if objective is None:
            objective = self.model.objective(assignment)
        with self._lock:
            if objective > self.best.objective:
                self.best = _ScoredAnswer(assignment, objective)
                self.improved_at = self.elapsed
        self._stop_if_proven()
        self.show_progress()

    def lower_bound(self, bound: float) -> None:
        with self._lock:
            self.bound = min(self.bound, bound)
        self._stop_if_proven()

    def _stop_if_proven(self) -> None:
        if self.proven:
            self.budget.cancel()

    def accept(self, solution: Solution) -> None:
        """The ILP's answer and bound."""
        self.offer(solution.assignment)
        self.lower_bound(solution.bound)

    def show_progress(self) -> None:
        """The user's function is called only on the user's thread."""
        if self._progress is not None and threading.current_thread() is self._caller:
            self._progress(self.elapsed, self.best.objective)

    def result(self) -> SolveResult | None:
        """None without a valid answer, and before the search has begun."""
        if not self.is_valid or self._started is None:
            return None
        assignment, objective = self.best
        assignment = self.model.renumbered(assignment)
        bound = max(self.bound, objective) if self.bound < math.inf else None
        return SolveResult(assignment.astype(np.int64), objective, self.proven, bound, self.elapsed, self.model)
