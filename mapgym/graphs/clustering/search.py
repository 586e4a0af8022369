"""One clustering episode, as Python sees it."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mapgym.errors import UsageError
from mapgym.graphs.clustering import features as f
from mapgym.graphs.clustering import kernels
from mapgym.graphs.clustering.arrays import as_labels, canonical
from mapgym.graphs.clustering.change import no_change
from mapgym.graphs.clustering.graph import Graph
from mapgym.graphs.clustering.metrics import ClusteringGold
from mapgym.graphs.clustering.moves import no_moves
from mapgym.graphs.clustering.partition import NEVER, singletons
from mapgym.graphs.clustering.scorer import singleton_scorer
from mapgym.graphs.clustering.sweep import EXTERNAL, new_sweep
from mapgym.graphs.interface import Assignment, Move, Proposals, Search
from mapgym.graphs.native.jit import specialise


class ClusteringSearch(Search):
    def __init__(
        self,
        graph: Graph,
        start: Assignment,
        proposals: Proposals,
        gold: ClusteringGold | None,
        metric: str,
        rng: np.random.Generator,
    ) -> None:
        partition = singletons(graph)
        shapes = partition.phi[-len(f.SHAPE_NAMES) :]
        shapes[f.CLUSTERS] = shapes[f.UNPAIRED_ITEMS] = graph.size
        entries = proposals.rows + graph.size if proposals.proposer == "single" else proposals.rows * graph.size
        self._rows = proposals.rows
        self._episode = kernels.Episode(
            partition=partition,
            change=no_change(partition),
            moves=no_moves(proposals.rows, entries),
            sweep=new_sweep(proposals, graph.size, rng),
            scorer=singleton_scorer(gold, metric, graph.side, bool(graph.two_sided)),
            sums=np.zeros((f.AGGREGATES, graph.values.shape[1]), np.float32),
            made=np.zeros((1, graph.factors + len(f.MOVE_NAMES)), np.float32),
        )
        self._bind()
        self._jump_to(canonical(start))

    def _bind(self) -> None:
        self._advance = _advance_kernel(self._episode)

    def __getstate__(self) -> dict[str, Any]:
        return {"_episode": self._episode, "_rows": self._rows}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()

    def _jump_to(self, start: Assignment) -> None:
        """Go from singletons to the start in one move, which counts as nobody's recent one."""
        episode = self._episode
        items = np.flatnonzero(start != episode.partition.group)
        self._set_moves([(items, start[items], 0.0)])
        mode, episode.sweep.mode = episode.sweep.mode, EXTERNAL
        self.advance(1, episode.made.copy(), episode.made[0].copy(), np.empty(1, np.int8))
        episode.sweep.mode = mode
        episode.partition.moved_at[:] = NEVER

    def _set_moves(self, rows: Sequence[tuple[np.ndarray, np.ndarray, float]]) -> None:
        moves, end = self._episode.moves, 0
        for row, (items, groups, log_ratio) in enumerate(rows, start=1):
            start, end = end, end + len(items)
            moves.items[start:end], moves.groups[start:end] = items, groups
            moves.first[row + 1], moves.log_ratio[row] = end, log_ratio
        moves.rows, moves.entries = len(rows) + 1, end

    @property
    def assignment(self) -> Assignment:
        return self._episode.partition.group.astype(np.int64)

    def advance(self, row: int, moves: np.ndarray, averages: np.ndarray, mask: np.ndarray) -> float:
        return self._advance(self._episode, row, moves, averages, mask)

    def offer(self, proposed: Sequence[Move], moves: np.ndarray, mask: np.ndarray) -> None:
        current = self.assignment
        self._set_moves([_checked(move, current) for move in proposed])
        self.advance(kernels.AS_SET, moves, np.empty(0, np.float32), mask)

    def simulate(self, row: int) -> Assignment:
        moves, assignment = self._episode.moves, self.assignment
        entries = slice(moves.first[row], moves.first[row + 1])
        assignment[moves.items[entries]] = moves.groups[entries]
        return assignment

    def scores(self) -> NDArray[np.float64]:
        scores = np.empty(self._rows)
        kernels.score_rows(self._episode, scores)
        return scores


_compiled: list[Any] = []


def _advance_kernel(episode: kernels.Episode) -> Any:
    """Every episode has the same types, so the first one's machine code serves them all."""
    if not _compiled:
        _compiled.append(specialise(kernels.advance, episode, 0, episode.made, episode.made[0], np.empty(1, np.int8)))
    return _compiled[0]


def _checked(move: Move, assignment: Assignment) -> tuple[np.ndarray, np.ndarray, float]:
    """A user's move as the kernels need it: only items that do move, and free numbers for the new clusters."""
    size = len(assignment)
    items, groups = as_labels("A move's items", move.items), as_labels("A move's groups", move.groups)
    if len(items) != len(groups):
        raise UsageError(f"A move needs one group for each item, but has {len(items)} items and {len(groups)} groups.")
    if ((items < 0) | (items >= size)).any() or len(np.unique(items)) != len(items):
        raise UsageError(f"A move's items must be distinct and from 0 to {size - 1}, not {items.tolist()}.")
    if not isinstance(move.log_ratio, Real) or not math.isfinite(move.log_ratio):
        raise UsageError(f"A move's log_ratio must be a finite number, not {move.log_ratio!r}.")

    after = assignment.copy()
    after[items] = groups
    outside = (after < 0) | (after >= size)
    if outside.any():
        # Numbers that were free before the move come first, and then those that it frees.
        free = np.setdiff1d(np.arange(size), after)
        free = free[np.argsort(np.isin(free, assignment), kind="stable")]
        after[outside] = free[np.unique(after[outside], return_inverse=True)[1]]
    items = items[after[items] != assignment[items]]
    return items, after[items], float(move.log_ratio)
