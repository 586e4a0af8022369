"""One labeling episode, as Python sees it."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mapgym.errors import UsageError
from mapgym.graphs.compiled_search import CompiledSearch
from mapgym.graphs.interface import Assignment, Proposals
from mapgym.graphs.labeling import kernels
from mapgym.graphs.labeling.board import NO_LABEL, new_board
from mapgym.graphs.labeling.metrics import LabelingGold
from mapgym.graphs.labeling.proposers import new_sweep
from mapgym.graphs.moves import NEVER, no_moves

if TYPE_CHECKING:
    from mapgym.graphs.labeling.instance import LabelingInstance


class LabelingSearch(CompiledSearch):
    KERNELS: ClassVar[Any] = kernels

    def __init__(
        self,
        instance: "LabelingInstance",
        start: Assignment,
        proposals: Proposals,
        gold: LabelingGold | None,
        rng: np.random.Generator,
    ) -> None:
        right = np.full(instance.size, NO_LABEL) if gold is None else gold.numbers(instance)
        episode = kernels.Episode(
            board=new_board(instance.rows, instance.scores, instance.interactions, instance.null_number, right, start),
            moves=no_moves(proposals, instance.size),
            sweep=new_sweep(proposals, instance.scores, instance.parents, rng),
            expected=-1 if gold is None else gold.expected(instance),
            begun=0,
            moves_made=0,
            moved_at=np.full(instance.size, NEVER),
        )
        super().__init__(episode)

    @property
    def assignment(self) -> Assignment:
        return self._episode.board.labels.astype(np.int64)

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        count = self._episode.board.scores.shape[1]
        if ((after < 0) | (after >= count)).any():
            raise UsageError(f"A move's groups must be indices of labels, from 0 to {count - 1}.")
        return after
