"""`FactorGraph`: the data, and the methods that hand it to decoders, solvers and episodes."""

import copy
import functools
import math
from collections.abc import Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_choice
from mapgym.graphs.arrays import as_labels
from mapgym.graphs.budget import Budget
from mapgym.graphs.capabilities import (
    AnnealingRun,
    Branchable,
    Conditionable,
    Crossable,
    Drawable,
    Penalised,
    Reducible,
    Reduction,
    Relaxable,
    Viewable,
)
from mapgym.graphs.factored import conversion, draws, ising, messages, neighbours, toulbar2
from mapgym.graphs.factored.evidence import Positions, allowed_labels, numbered
from mapgym.graphs.factored.incidence import Incidence, incidence_of
from mapgym.graphs.factored.labels import Labels, labels_at
from mapgym.graphs.factored.tables import Tables, tables_of
from mapgym.graphs.factored.view import FactorGraphView
from mapgym.graphs.interface import Assignment, Settings, Solution, printable
from mapgym.graphs.precision import rounded_up
from mapgym.graphs.walks.cooling import Cooling, Vectorisable, fits_single_precision
from mapgym.graphs.walks.instance import RESOLUTION, check_distinct, checked_names
from mapgym.graphs.walks.proposer import Shares
from mapgym.graphs.walks.search import WalkSearch
from mapgym.graphs.walks.solving import SolvableWalk
from mapgym.graphs.weighted.adjacency import Adjacency

SHOWN_VARIABLES = 400
PER_LINE = 40
MOST_PRUNED = 40_000_000  # entries, with each factor's counted. Pruning works on copies of them.
LEAST_PRUNED = 0.1  # of the entries. For less, it does not pay to give each factor a table of its own.
ILP_ENTRIES_PER_SECOND = 2_000_000


class LabelsSearch(WalkSearch):
    SHARES = Shares(best=0.3, blocks=0.25)
    NOT_SAVED = WalkSearch.NOT_SAVED | {"Labels.graph", "Labels.movable", "Labels.reached", "Labels.earlier_labels"}

    def _numbered(self, after: Assignment, before: Assignment) -> Assignment:
        """A move against the evidence becomes no move, and so is masked."""
        graph = self.record.position.graph
        _check_labels("A move", after, graph.domains)
        return before if ((after != before) & (graph.is_movable == 0)).any() else after


class FactorGraph(
    SolvableWalk,
    Viewable,
    Drawable,
    Crossable,
    Penalised,
    Reducible,
    Relaxable,
    Branchable,
    Vectorisable,
    Conditionable,
):
    """A Markov or Bayesian network. The objective is the sum of the log potentials that an answer selects.

    Args:
        domains: how many labels each variable has.
        factors: pairs of a list of variables and their table of log potentials, with an axis for each variable.
            A flat table has its last variable changing fastest. An entry of `-inf` forbids its combination.
        evidence: a dict from variables to the labels that they must have. Each is a name, or else a number.
        names: the variables' own names, if they have any.
        label_names: for each variable, the names of its labels.

    An answer has a label for each variable, counted from 0.
    """

    STRUCTURE = "factor graph"
    STARTS = ("random", "greedy")
    SEARCH_CLASS = LabelsSearch
    RULE: ClassVar[Mapping[str, float]] = {"log_age": 0.2, "age_8": -0.5, "next_gain": 0.6}
    VIEW = FactorGraphView
    _stiffness = 1.0

    def __init__(
        self,
        domains: ArrayLike,
        factors: Iterable[tuple[Sequence[int], ArrayLike]] | Tables,
        *,
        evidence: Mapping[Any, Any] | None = None,
        names: Iterable[Hashable] | None = None,
        label_names: Iterable[Iterable[Hashable]] | None = None,
        name: str = "factor graph",
        family: str = "",
    ) -> None:
        self.tables = factors if isinstance(factors, Tables) else tables_of(domains, factors)
        self.domains = self.tables.domains
        if not np.array_equal(self.domains, domains):
            raise UsageError("domains differs from the domains of the tables.")
        self.size = len(self.domains)
        self.names = checked_names(names, self.size)
        self.label_names = self._checked_label_names(label_names)
        self._evidence = numbered(evidence, self.domains, self.names, self.label_names)
        self.name = str(name)
        self.family = str(family)

    @classmethod
    def from_pgmpy(cls, M: Any, evidence: Mapping[Hashable, Hashable] | None = None) -> Self:
        """From a Markov network, factor graph or Bayesian network, in natural logs. `evidence` goes by their names."""
        states, factors = conversion.pgmpy_factors(M)
        return cls(
            [len(names) for names in states.values()],
            factors,
            evidence=Positions(conversion.numbered_evidence(evidence, states)),
            names=states,
            label_names=states.values(),
            name=M.name or "factor graph",
        )

    def _checked_label_names(self, label_names: Any) -> tuple[tuple[Hashable, ...], ...] | None:
        if label_names is None:
            return None
        if not _is_list(label_names) or not all(map(_is_list, lists := list(label_names))):
            raise UsageError(f"label_names must have a list of names for each variable, not {label_names!r:.80}.")
        listed = tuple(tuple(names) for names in lists)
        if [len(names) for names in listed] != self.domains.tolist():
            raise UsageError("label_names must have a list for each variable, with a name for each of its labels.")
        for variable, names in enumerate(listed):
            check_distinct(f"label of variable {self.item_name(variable)}", names)
        return listed

    @property
    def evidence(self) -> Mapping[int, int]:
        return Positions(self._evidence)

    def with_evidence(self, evidence: Mapping[Any, Any]) -> Self:
        """The same model, with this evidence in place of its own."""
        model = copy.copy(self)
        model._evidence = numbered(evidence, self.domains, self.names, self.label_names)
        for cached in ("digest", "unit", "suits_lanes"):
            vars(model).pop(cached, None)
        return model

    @property
    def factors(self) -> list[tuple[tuple[int, ...], np.ndarray]]:
        """Each factor's variables and table."""
        return [self.tables.factor(index) for index in range(len(self.tables))]

    def __repr__(self) -> str:
        return f"<FactorGraph {self.name!r}: {self.size:,} variables, {len(self.tables):,} factors>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("incidence", "_cut_graph")}

    def to_state(self) -> dict[str, Any]:
        tables = self.tables.unshared()
        return {
            "domains": tables.domains,
            "arities": tables.arities,
            "scopes": tables.scopes,
            "entries": tables.entries,
            "evidence": [list(pair) for pair in self._evidence.items()],
        }

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {**super().proposer_settings(), "longest_chain": draws.LONGEST_CHAIN, "fruitless": draws.FRUITLESS}

    # Answers

    def as_assignment(self, values: ArrayLike) -> Assignment:
        labels = as_labels("An assignment", values, self.size)
        _check_labels("An assignment", labels, self.domains)
        return labels

    def violations(self, assignment: ArrayLike) -> list[str]:
        """Those of the evidence. A forbidden combination is none, since a search may pass through it."""
        labels = self.as_assignment(assignment)
        return [
            printable(f"evidence: variable {self.item_name(variable)} must have the label {label}")
            for variable, label in self._evidence.items()
            if labels[variable] != label
        ]

    def repair(self, assignment: ArrayLike) -> Assignment:
        labels = self.as_assignment(assignment)
        labels[list(self._evidence)] = list(self._evidence.values())
        return labels

    def objective(self, assignment: ArrayLike) -> float:
        """Exact. It is minus infinity if the answer holds a forbidden combination, or goes against the evidence."""
        if self.violations(assignment):
            return -math.inf
        return self.tables.total(self.as_assignment(assignment))

    def penalised_objective(self, assignment: ArrayLike) -> float:
        return math.fsum(self.incidence.entries[self.tables.selected(self.as_assignment(assignment))].tolist())

    def label_name(self, variable: int, label: int) -> str:
        return str(label if self.label_names is None else self.label_names[variable][label])

    def describe(self, assignment: Assignment) -> str:
        shown = assignment[:SHOWN_VARIABLES].tolist()
        if self.names is None and self.label_names is None:
            width = len(str(max(shown)))
            firsts = range(0, len(shown), PER_LINE)
            lines = ["  " + " ".join(f"{label:>{width}}" for label in shown[k : k + PER_LINE]) for k in firsts]
        else:
            lines = [
                "  " + printable(f"{self.item_name(variable)} = {self.label_name(variable, label)}")
                for variable, label in enumerate(shown)
            ]
        if self.size > len(shown):
            lines.append(f"  and {self.size - len(shown):,} more")
        return "\n".join(["labels, by variable:", *lines])

    def paint(self, canvas: Any, box: Any, shown: Any) -> Any:
        import mapgym.graphs.factored.picture as picture  # Pillow is slow to import

        picture.paint(canvas, box, self, shown.assignment, shown.best)
        return picture.legend(self)

    # Starts and decoders

    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        if check_choice("start", name, self.STARTS) == "greedy":
            return self.greedy()
        return self.repair((rng.random(self.size) * self.domains).astype(np.int64))

    def best_match(self) -> Assignment:
        """Each variable's best label under the factors that are over it alone."""
        worths = [np.zeros(labels) for labels in self.domains.tolist()]
        for index in np.flatnonzero(self.tables.arities == 1).tolist():
            (variable,), table = self.tables.factor(index)
            worths[variable] += table
        return self.repair([int(worth.argmax()) for worth in worths])

    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """Iterated conditional modes, by default from `best_match`."""
        self.refuse_threshold(threshold)
        return self.local_optimum(self.best_match() if start is None else start)

    def solve_exactly(self, start: Assignment, budget: Budget) -> Solution:
        from mapgym.graphs.factored import ilp  # PuLP is slow to import

        return ilp.optimise(self.tables, self.evidence, start, budget)

    # For `solve`

    @classmethod
    def tiny(cls) -> Self:
        """A triangle whose three pairs cannot all have their way."""
        pairs = [(0, 1), (1, 2), (0, 2)]
        return cls([2, 2, 2, 2], [*((pair, [0, 1, 1, 0]) for pair in pairs), ([3], [0, 1])])

    def group_names(self, assignment: Assignment) -> list[Hashable]:
        if self.label_names is None:
            return assignment.tolist()
        return [names[label] for names, label in zip(self.label_names, assignment.tolist(), strict=True)]

    def crossed(self, first: Assignment, second: Assignment, anneal: AnnealingRun) -> Assignment:
        from mapgym.graphs.factored.fusion import fused  # SciPy is slow to import

        return fused(self.tables, first, second)

    def reduced(self, start: Assignment, budget: Budget) -> Reduction | None:
        """Without the labels that the evidence rules out, or that no optimum needs."""
        from mapgym.graphs.factored.pruning import pruned

        entries = self.tables.sizes.sum()
        if entries <= MOST_PRUNED:
            core = pruned(self.tables, allowed_labels(self.tables, self._evidence), start, budget)
            if core is None:
                return None
            if self.tables.table_of is None or len(core.tables.entries) < (1 - LEAST_PRUNED) * entries:
                return Reduction(FactorGraph(core.tables.domains, core.tables), core.restored)
        return Reduction(self, restored=lambda answer: answer)

    def stiffened(self, stiffness: float) -> Self:
        model = self.with_evidence(self.evidence)
        model._stiffness = stiffness
        return model

    def simple_bound(self) -> float:
        highest = self.tables.highest(self.tables.entries)
        return -math.inf if np.isneginf(highest).any() else rounded_up(highest.tolist())

    def least_ilp_seconds(self, answer: Assignment) -> float:
        entries = int(self.tables.sizes.sum())
        return entries / ILP_ENTRIES_PER_SECOND if entries <= MOST_PRUNED else math.inf

    def relaxed(self, budget: Budget) -> Iterator[Solution]:
        for answer, bound in messages.rounds(self.tables, allowed_labels(self.tables, self._evidence), budget):
            answer = self.local_optimum(answer)
            yield Solution(answer, self.objective(answer), bound, proven=False)

    @property
    def suits_toulbar2(self) -> bool:
        return toulbar2.can_search(self.tables)

    def branched(
        self, around: Assignment | None, eliminates: bool, seed: int
    ) -> Generator[Solution | None, None, None]:
        return toulbar2.search(self.tables, self._evidence, around, eliminates, seed)

    @functools.cached_property
    def suits_lanes(self) -> bool:
        is_ising = not self._evidence and ising.is_ising(self.tables)
        return is_ising and fits_single_precision(self._cut_graph.weights, self.typical_weight)

    def lane_cooling(self, start: Assignment, rng: np.random.Generator) -> Cooling:
        return ising.IsingReplicas(self._cut_graph, self.typical_weight, start, rng)

    # For the kernels

    @functools.cached_property
    def _cut_graph(self) -> Adjacency:
        return ising.cut_graph(self.tables)

    @property
    def typical_weight(self) -> float:
        return self.incidence.typical_spread

    @functools.cached_property
    def strengths(self) -> np.ndarray:
        return neighbours.strengths_of(self.tables)

    @property
    def shift_count(self) -> int:
        return int(self.domains.sum())

    @functools.cached_property
    def incidence(self) -> Incidence:
        """The model as the kernels read it."""
        is_movable = self.domains > 1
        is_movable[list(self._evidence)] = False
        return incidence_of(self.tables, is_movable, self._stiffness)

    def position(self, start: Assignment) -> Labels:
        start = self.repair(start)
        return labels_at(self.incidence, start, self.tables.selected(start), RESOLUTION * self.typical_weight)


def _is_list(value: object) -> bool:
    """Of any kind. A set has no order, so it is none."""
    return isinstance(value, Iterable) and not isinstance(value, set | frozenset)


def _check_labels(what: str, labels: np.ndarray, domains: np.ndarray) -> None:
    if (outside := (labels < 0) | (labels >= domains)).any():
        variable = outside.argmax()
        raise UsageError(
            f"{what} gives variable {variable} the label {labels[variable]}, but its labels run from 0 to "
            f"{domains[variable] - 1}."
        )
