"""One search for links, as Python sees it."""

import numpy as np

from mapgym.compiled.records import zero_table
from mapgym.compiled.rng import shuffle_around
from mapgym.errors import UsageError
from mapgym.graphs.alignment import agreement
from mapgym.graphs.alignment.blocks import LARGEST_BLOCK
from mapgym.graphs.alignment.candidates import evidence_at
from mapgym.graphs.alignment.columns import LINK_COLUMNS
from mapgym.graphs.alignment.data import AlignmentData
from mapgym.graphs.alignment.gold import AlignmentGold
from mapgym.graphs.alignment.graph import NOBODY
from mapgym.graphs.alignment.kernels import AlignmentState
from mapgym.graphs.alignment.proposer import new_sweep
from mapgym.graphs.alignment.scorer import new_scorer
from mapgym.graphs.compiled_search import CheckedMove, CompiledSearch, SavedSearch
from mapgym.graphs.interface import Assignment, Move, Proposals
from mapgym.graphs.moves import NEVER, no_moves


class AlignmentSearch(CompiledSearch):
    # The agreement's tables follow from the links that it counted, and shortlists are made again when they are needed.
    NOT_SAVED = frozenset(
        {
            "AlignmentState.link",
            "AlignmentState.ended_targets",
            "LinkEvidence.lists",
            "LinkScorer.gold",
            "Matching.graph",
            "Matching.is_listed",
            "KindAgreement.strength",
            "KindAgreement.likeness",
            "KindAgreement.survival",
            "KindAgreement.counts",
        }
    )

    def __init__(
        self,
        data: AlignmentData,
        start: Assignment,
        proposals: Proposals,
        gold: AlignmentGold | None,
        rng: np.random.Generator,
    ) -> None:
        graph = data.graph
        known = evidence_at(graph, data.partners(start))
        known.matching.moved_at[:] = NEVER
        scorer = new_scorer(graph, None if gold is None else gold.links)
        if gold is not None:
            counts = gold.counts(data, start, "matching")
            scorer.right, scorer.predicted = int(counts.precise), int(counts.predicted)
        # A built-in row has a few entries, and a user's may have every source.
        longest = graph.sources if proposals.proposer is None else LARGEST_BLOCK
        record = AlignmentState(
            known=known,
            moves=no_moves(Proposals(None, proposals.rows), longest),
            sweep=new_sweep(graph, proposals, rng),
            scorer=scorer,
            link=zero_table((2, LINK_COLUMNS)),
            ended_source=NOBODY,
            ended_targets=np.zeros(longest, np.int32),
        )
        super().__init__(record)

    @property
    def assignment(self) -> Assignment:
        matching = self.record.known.matching
        assignment = np.arange(matching.graph.size)
        partner = matching.partner[: matching.graph.sources]
        np.copyto(assignment[: len(partner)], partner, where=partner != NOBODY)
        return assignment

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        return after

    def _checked(self, move: Move, assignment: Assignment) -> CheckedMove:
        """The partners of the move's targets are turned out. A move that breaks a constraint comes back empty."""
        graph = self.record.known.matching.graph
        items, groups, log_ratio = super()._checked(move, assignment)
        is_link = groups != items
        if (items >= graph.sources).any() or ((groups < graph.sources) | (groups >= graph.size))[is_link].any():
            raise UsageError(
                f"A move's items must be sources, from 0 to {graph.sources - 1}. Each group must be a target, from "
                f"{graph.sources} to {graph.size - 1}, or the source itself to unlink it."
            )
        if (graph.given[items] != NOBODY).any() or (graph.given[groups] != NOBODY).any():
            return CheckedMove(items[:0], groups[:0], 0.0)
        if len(np.unique(groups)) < len(groups):
            return CheckedMove(items[:0], groups[:0], 0.0)
        turned_out = np.setdiff1d(self.record.known.matching.partner[groups[is_link]], [NOBODY, *items])
        return CheckedMove(np.concatenate([items, turned_out]), np.concatenate([groups, turned_out]), log_ratio)

    def load(self, saved: SavedSearch) -> None:
        known = self.record.known
        counted = known.agreement.counted.copy()
        super().load(saved)
        known.matching.is_listed[:] = False
        if not np.array_equal(counted, known.agreement.counted):
            agreement.estimate(known.agreement, known.matching.graph)

    def reseed(self, seed: int) -> None:
        sweep = self.record.sweep
        sweep.rng.state = seed
        shuffle_around(sweep.rng, sweep.order, sweep.position)
