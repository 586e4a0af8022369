"""The optimum of a factor graph, by integer linear programs that are as small as they can be made.

1. `pruning` removes labels that no optimum needs.
2. `messages` shifts weight between the tables, until a good answer selects the highest entry of most. What it falls
   short by in the others is its *loss*.
3. A `program` minimises the loss in each region where there is some. A factor at a region's edge joins the region
   only once a solution causes a loss in it.
"""

import math
from collections.abc import Mapping

import numpy as np

from mapgym.graphs import precision
from mapgym.graphs.arrays import spans
from mapgym.graphs.budget import Budget
from mapgym.graphs.connectivity import grouped
from mapgym.graphs.factored import messages, program
from mapgym.graphs.factored.evidence import allowed_labels
from mapgym.graphs.factored.fusion import fused, linked_components
from mapgym.graphs.factored.incidence import incidence_of
from mapgym.graphs.factored.labels import labels_at
from mapgym.graphs.factored.pruning import pruned
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment, Solution
from mapgym.graphs.walks import sweeps

ROUNDING = 1e-14  # of the largest loss: what message passing may leave of a loss of 0
WHOLE_SHARE = 0.5  # regions that hold more of the variables give way to one program for the whole model


def optimise(tables: Tables, evidence: Mapping[int, int], start: Assignment, budget: Budget) -> Solution:
    """If no valid answer exists, a proof of that has minus infinity as its objective and its bound."""
    core = pruned(tables, allowed_labels(tables, evidence), start, budget)
    if core is None:
        return Solution(start, -math.inf, -math.inf, True, budget.spent, budget.timed_out)
    proof = _Proof(core.tables, core.start)
    bound, proven = proof.run(budget)
    return Solution(core.restored(proof.best), proof.objective, bound, proven, budget.spent, budget.timed_out)


class _Proof:
    """The best answer so far, and the search for a bound that meets it."""

    def __init__(self, tables: Tables, start: Assignment) -> None:
        self.tables = tables
        self.best = start

    @property
    def objective(self) -> float:
        return -program.loss_of(self.tables, self.best) + 0.0

    def run(self, budget: Budget) -> tuple[float, bool]:
        """The bound, and whether the best answer is proven."""
        tables = self.tables
        if not len(tables):
            return 0.0, True
        highest = tables.highest(tables.entries)
        if highest.min() == -np.inf:
            return -math.inf, True
        simple_bound = precision.rounded_up(highest.tolist())
        losses = np.repeat(highest, tables.sizes) - tables.entries
        while (loss := math.fsum(losses[tables.selected(self.best)].tolist())) > 0:
            if not budget.allows_more():
                return simple_bound, False
            affordable = (losses <= loss * program.SLACK) & np.isfinite(losses)  # no better answer selects another
            largest = float(losses[affordable].max()) or 1.0
            scaled = np.where(affordable, losses, np.inf) / -largest
            floor, is_met = self._raise_floor(Tables(tables.domains, tables.arities, tables.scopes, scaled), budget)
            if floor == math.inf:
                return -math.inf, True
            if is_met and self._can_resolve(affordable, largest):
                break
            loss = math.fsum(losses[tables.selected(self.best)].tolist())
            if not is_met or loss * program.SLACK >= largest:  # or else a program without the largest sees more
                margin = precision.PRECISION * (1 + floor)
                bound = precision.rounded_up([*highest.tolist(), (margin - floor) * largest])
                return max(min(bound, simple_bound), self.objective), False
        return self.objective, True

    def _can_resolve(self, affordable: np.ndarray, largest: float) -> bool:
        """The weights that count are those by which another answer can differ from the best one in a single table."""
        tables = self.tables
        selected = np.repeat(tables.entries[tables.selected(self.best)], tables.sizes)[affordable]
        differences = np.abs(tables.entries[affordable] - selected)
        differs = differences > precision.NOISE * np.abs(selected)
        magnitude = (differences + np.abs(selected))[differs].max(initial=0)
        return precision.can_resolve(differences[differs], largest, magnitude)

    def _raise_floor(self, scaled: Tables, budget: Budget) -> tuple[float, bool]:
        """For entries from -1 to 0: a number that no answer's loss is below, and whether the best answer meets it."""
        (tables, bound), preferred = messages.tightened(scaled, budget)
        if bound == -math.inf:
            return math.inf, True
        self._offer(preferred, budget)
        trial = self.best.copy()
        floor = 0.0
        is_inside = np.zeros(len(trial), bool)
        is_covered = np.zeros(len(tables), bool)  # by factor: all its variables are inside
        solved: dict[bytes, program.LeastLoss] = {}
        while not precision.meets(program.loss_of(tables, self.best), floor, 1.0):
            is_losing = ~is_covered & (tables.entries[tables.selected(trial)] < -ROUNDING)
            if not is_losing.any():
                break
            is_inside[tables.scopes[is_losing[tables.owners]]] = True
            if is_inside.sum() > WHOLE_SHARE * (tables.domains > 1).sum():
                is_inside[:] = True
            is_covered = np.bincount(tables.owners, ~is_inside[tables.scopes], len(tables)) == 0
            total, are_optimal = self._solve_regions(tables, is_covered, trial, solved, budget)
            floor = max(floor, total)
            self._offer(trial, budget)
            if floor == math.inf or not are_optimal:
                return floor - bound, False
        return floor - bound, True

    def _solve_regions(
        self,
        tables: Tables,
        is_covered: np.ndarray,
        trial: Assignment,
        solved: dict[bytes, program.LeastLoss],
        budget: Budget,
    ) -> tuple[float, bool]:
        """Write each region's best labels into `trial`. Returns the sum of their floors, and whether all are met."""
        component = linked_components(tables, np.flatnonzero(is_covered[tables.owners]))
        covered = np.flatnonzero(is_covered & (tables.arities > 0))
        total = 0.0
        are_optimal = True
        for factors in grouped(covered, component[tables.scopes[tables.scope_first[covered]]]):
            if not budget.allows_more():
                return total, False
            variables, region = _region(tables, factors)
            key = factors.tobytes()
            if key not in solved:
                solved[key] = program.least_loss(region, self.best[variables], budget)
            trial[variables] = solved[key].answer
            total += solved[key].floor
            are_optimal &= solved[key].is_optimal
        return total, are_optimal

    def _offer(self, answer: Assignment, budget: Budget) -> None:
        """Keep what is better in it, or in the local optimum that it leads to."""
        tables = self.tables
        self._keep_if_better(answer.copy())
        self._keep_if_better(fused(tables, self.best, answer))
        if budget.seconds_left > 0:
            graph = incidence_of(tables, tables.domains > 1)
            tolerance = precision.PRECISION * float(np.abs(graph.entries).mean())
            position = labels_at(graph, answer, tables.selected(answer), tolerance)
            sweeps.descend(position)
            self._keep_if_better(fused(tables, self.best, position.group.astype(np.int64)))

    def _keep_if_better(self, answer: Assignment) -> None:
        old, new = (self.tables.entries[self.tables.selected(labels)] for labels in (self.best, answer))
        if np.isinf(old).any() or np.isinf(new).any():
            is_better = np.isinf(new).sum() < np.isinf(old).sum()
        else:
            is_better = math.fsum(np.append(new, -old).tolist()) > 0
        if is_better:
            self.best = answer


def _region(tables: Tables, factors: np.ndarray) -> tuple[np.ndarray, Tables]:
    """The variables of these factors, and a model of just those."""
    places = spans(tables.scope_first[factors], tables.arities[factors])
    variables, scopes = np.unique(tables.scopes[places], return_inverse=True)
    entries = tables.entries[spans(tables.starts[factors], tables.sizes[factors])]
    return variables, Tables(tables.domains[variables], tables.arities[factors], scopes, entries)
