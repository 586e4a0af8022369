"""An episode on the search track, as Python sees it."""

from typing import ClassVar

import numpy as np

from mapgym.graphs.compiled_search import CompiledSearch
from mapgym.graphs.interface import Assignment, Proposals
from mapgym.graphs.walks.best import best_at
from mapgym.graphs.walks.kernels import Walk
from mapgym.graphs.walks.memory import blank_memory
from mapgym.graphs.walks.position import Neighbourhood, Position
from mapgym.graphs.walks.proposer import Shares, empty_offer, new_proposer


class WalkSearch(CompiledSearch):
    """A structure adds how a user's move is numbered."""

    SHARES: ClassVar[Shares]
    NOT_SAVED = frozenset({"Walk.around", "WalkProposer.offered"})

    def __init__(
        self,
        position: Position,
        around: Neighbourhood,
        proposals: Proposals,
        unit: float,
        reference: float,
        rng: np.random.Generator,
    ) -> None:
        size = len(position.group)
        offer = empty_offer(proposals, size)
        walk = Walk(
            position=position,
            best=best_at(position),
            memory=blank_memory(size, rng.permutation(position.movable)),
            proposer=new_proposer(proposals, position, self.SHARES, rng),
            offer=offer,
            moves=offer.moves,
            around=around,
            unit=unit,
            reference=reference,
        )
        super().__init__(walk)

    def reseed(self, seed: int) -> None:
        self.record.proposer.rng.state = seed

    @property
    def assignment(self) -> Assignment:
        return self.record.position.group.astype(np.int64)

    @property
    def answer(self) -> Assignment:
        return self.record.best.group.astype(np.int64)
