"""One clustering search, as Python sees it."""

import functools
from collections.abc import Callable

import numpy as np

import mapgym.graphs.clustering.features as f
import mapgym.graphs.clustering.kernels as kernels
from mapgym.compiled.lanes import WIDTH
from mapgym.compiled.memory_snapshots import RecordMemory
from mapgym.compiled.rng import shuffle_around
from mapgym.graphs.arrays import canonical, with_free_numbers
from mapgym.graphs.clustering.change import no_change
from mapgym.graphs.clustering.graph import Graph
from mapgym.graphs.clustering.metrics import ClusteringGold
from mapgym.graphs.clustering.partition import singletons
from mapgym.graphs.clustering.scorer import singleton_scorer
from mapgym.graphs.clustering.sweep import EXTERNAL, new_sweep
from mapgym.graphs.compiled_search import CompiledSearch, SavedSearch
from mapgym.graphs.interface import Assignment, Proposals
from mapgym.graphs.moves import NEVER, no_moves

MOST_REUSED_BYTES = 2**19  # of a search's tables. A larger one's episodes are so long that building it is no matter.
# What `restart` need not put back
UNCHANGING = frozenset({"Partition.graph", "Moves.items", "Moves.groups", "Change.applied", "Change.relinked"})


class ClusteringSearch(CompiledSearch):
    """Building one costs as much as thirty steps. So a small one keeps an image of how it began, and is used again."""

    _unused: Callable[[], None] | None = None  # puts that image back. A copy of a search has none.
    _has_begun = False

    # Most of a search is the clusters' cached statistics. Their sums are exact, so moving the items back restores them.
    NOT_SAVED = frozenset(
        {
            "ClusteringState.change",
            "ClusteringState.sums",
            "ClusteringState.made",
            "Partition.graph",
            "Partition.counts",
            "Partition.home",
            "Partition.links",
            "Partition.values",
            "Partition.applicable",
            "Partition.summaries",
            "Partition.witnesses",
            "Scorer.label",
            "Scorer.label_size",
            "Scorer.first_partner",
            "Scorer.partner",
            "Scorer.first_joining",
            "Scorer.next_joining",
            "Scorer.gathered",
            "Scorer.tally",
            "Sampler.affinity",
        }
    )

    def __init__(self, graph: Graph, proposals: Proposals, gold: ClusteringGold | None, metric: str) -> None:
        """`restart` begins its first episode."""
        partition = singletons(graph)
        shapes = partition.phi[-len(f.SHAPE_NAMES) :]
        shapes[f.CLUSTERS] = shapes[f.UNPAIRED_ITEMS] = graph.size
        record = kernels.ClusteringState(
            partition=partition,
            change=no_change(partition),
            moves=no_moves(proposals, graph.size),
            sweep=new_sweep(proposals, graph.size),
            scorer=singleton_scorer(gold, metric, graph.side, bool(graph.two_sided)),
            sums=np.zeros((f.AGGREGATES, graph.values.shape[1] + WIDTH), np.float32),
            made=np.zeros((1, graph.factors + len(f.MOVE_NAMES)), np.float32),
        )
        super().__init__(record)
        if partition.values.nbytes + partition.summaries.nbytes + partition.witnesses.nbytes <= MOST_REUSED_BYTES:
            memory = RecordMemory(record, UNCHANGING)
            self._unused = functools.partial(memory.load, memory.save())

    @property
    def is_reusable(self) -> bool:
        return self._unused is not None

    def restart(self, start: Assignment | None, rng: np.random.Generator) -> None:
        """Begin an episode at a feasible `start`; if that is None, with every item alone."""
        record = self.record
        if self._has_begun and self._unused is not None:
            self._unused()
        self._has_begun = True
        record.sweep.sampler.rng.state = int(rng.integers(2**63))
        record.sweep.order[:] = rng.permutation(len(record.sweep.order))
        kernels.offer_jump(record, record.partition.group if start is None else canonical(start).astype(np.int32))
        self._jump()
        record.partition.moved_at[:] = NEVER  # the jump counts as nobody's recent move

    def _jump(self) -> None:
        """Make the move that `offer_jump` has set, and propose nothing."""
        record = self.record
        mode = record.sweep.mode
        record.sweep.mode = EXTERNAL
        self.advance(1, record.made.copy(), record.made[0].copy(), np.empty(1, np.int8))
        record.sweep.mode = mode

    def _save_further(self) -> np.ndarray:
        return self.record.partition.group.copy()

    def load(self, saved: SavedSearch) -> None:
        if kernels.offer_jump(self.record, saved.further):
            self._jump()
        super().load(saved)

    def reseed(self, seed: int) -> None:
        sweep = self.record.sweep
        sweep.sampler.rng.state = seed
        shuffle_around(sweep.sampler.rng, sweep.order, sweep.position)

    @property
    def assignment(self) -> Assignment:
        return self.record.partition.group.astype(np.int64)

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        return with_free_numbers(after, before)
