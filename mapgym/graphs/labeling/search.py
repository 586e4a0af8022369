"""One labeling search, as Python sees it."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

import mapgym.graphs.labeling.kernels as kernels
from mapgym.compiled.jit import specialise
from mapgym.compiled.rng import shuffle_around
from mapgym.errors import UsageError
from mapgym.graphs.compiled_search import CompiledSearch
from mapgym.graphs.interface import Assignment, Proposals
from mapgym.graphs.labeling.data import LabelingData
from mapgym.graphs.labeling.metrics import LabelingGold
from mapgym.graphs.labeling.proposers import new_sweep
from mapgym.graphs.labeling.state import NO_LABEL, new_labeling
from mapgym.graphs.moves import no_moves


class LabelingSearch(CompiledSearch):
    """Episodes are short, and building one costs as much as thirty steps. So it can be used again: see `restart`."""

    is_reusable = True
    _restart: ClassVar[Callable[..., bool] | None] = None  # its machine code, which is called without dispatch
    NOT_SAVED = frozenset(
        {
            "Labeling.rows",
            "Labeling.scores",
            "Labeling.probability",
            "Labeling.interactions",
            "Labeling.gold",
            "Labeling.logged_row",
            "Labeling.logged_activity",
            "Labeling.first_term",
            "Labeling.next_term",
            "Labeling.term_row",
            "Labeling.first_end",
            "Labeling.next_end",
            "LabelingSweep.ranking",
            "LabelingSweep.parent",
        }
    )

    def __init__(self, instance: LabelingData, proposals: Proposals, gold: LabelingGold | None) -> None:
        right = np.full(instance.size, NO_LABEL) if gold is None else gold.numbers(instance)
        has_huge = instance.pairs is not None and instance.pairs.has_huge
        record = kernels.LabelingState(
            labeling=new_labeling(
                instance.rows, instance.scores, instance.interactions, instance.null_number, right, has_huge
            ),
            moves=no_moves(proposals, instance.size),
            sweep=new_sweep(proposals, instance.scores, instance.parents),
            expected=-1 if gold is None else gold.expected(instance),
            begun=0,
            moves_made=0,
            moved_at=np.empty(instance.size, np.int64),
        )
        super().__init__(record)

    def restart(self, start: Assignment | None, sweep_seed: int, start_seed: int = 0) -> bool:
        """From a feasible `start`, or from a random one. False if no random one was found."""
        if start is not None:
            self.record.labeling.labels[:] = start
        if LabelingSearch._restart is None:
            LabelingSearch._restart = specialise(kernels.restart, self.record, True, 0, 0)
        return LabelingSearch._restart(self.record, start is None, sweep_seed, start_seed)

    def reseed(self, seed: int) -> None:
        sweep = self.record.sweep
        sweep.rng.state = seed
        shuffle_around(sweep.rng, sweep.order, sweep.position)

    @property
    def assignment(self) -> Assignment:
        return self.record.labeling.labels.astype(np.int64)

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        count = self.record.labeling.scores.shape[1]
        if ((after < 0) | (after >= count)).any():
            raise UsageError(f"A move's groups must be indices of labels, from 0 to {count - 1}.")
        return after
