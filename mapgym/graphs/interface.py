"""What the environment needs from a kind of structure: clusterings, labelings, signed graphs and factor graphs."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapgym.errors import ConstraintError, UsageError, check_number
from mapgym.graphs.budget import NODES, SECONDS
from mapgym.tracks import LEARNING

Assignment = NDArray[np.int64]
Settings = Mapping[str, object]  # named constants, as JSON can hold them

PROPOSERS = ("split-merge", "uniform", "single")


class Move(NamedTuple):
    """Put `items[k]` in group `groups[k]`. In a clustering, a number that no cluster has opens a new cluster."""

    items: Sequence[int]
    groups: Sequence[int]
    log_ratio: float = 0.0  # log q(s | s') - log q(s' | s)


@runtime_checkable
class Proposer(Protocol):
    """A user's source of moves. It runs uncompiled, and infeasible moves are masked for it."""

    def propose(self, instance: Any, assignment: Assignment, rng: np.random.Generator, k: int) -> list[Move]:
        """At most `k` moves from `assignment`. The first becomes row 1, which Metropolis-Hastings reads."""


class Counts(NamedTuple):
    """The sums behind precision and recall. They add up over instances."""

    precise: float = 0.0
    predicted: float = 0.0
    recalled: float = 0.0
    expected: float = 0.0

    @classmethod
    def pooled(cls, counts: Iterable["Counts"]) -> "Counts":
        return cls(*(float(sum(column)) for column in zip(*counts, strict=True)))

    @property
    def precision(self) -> float:
        return self.precise / self.predicted if self.predicted else float(not self.expected)

    @property
    def recall(self) -> float:
        return self.recalled / self.expected if self.expected else float(not self.predicted)

    @property
    def f1(self) -> float:
        precision, recall = self.precision, self.recall
        return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


@dataclass(frozen=True)
class Solution:
    """An exact solver's answer: its objective, an upper bound on the optimum, and whether the two are known to meet."""

    assignment: Assignment
    objective: float
    bound: float
    proven: bool
    nodes: int = 0
    timed_out: bool = False  # the clock stopped the solver, so another machine may give another answer
    left_out: tuple[str, ...] = ()  # the instance's factors that this objective, and so the proof, does not cover


class Model(NamedTuple):
    """An objective that the ILP can solve: the local scores at a threshold; or a labeling's factors, weighted.

    `Instance.certify` checks both fields.
    """

    threshold: float | None = None  # None is the instance's own
    weights: Mapping[str, float] | None = None


class Immutable:
    """Never changed after construction, so copies of an environment share it."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class Gold(Immutable, ABC):
    """The right answer to one instance. Only rewards, metrics and training receive it."""

    @abstractmethod
    def check(self, instance: Any) -> None:
        """Raise unless this can be the gold of `instance`."""

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """The gold as plain values and arrays."""

    def counts(self, instance: Any, assignment: ArrayLike, metric: str) -> Counts:
        """Score an answer, if this is a right answer and not only its value."""
        raise UsageError(f"A {type(self).__name__} holds no right answer, so it gives no precision or recall.")

    def breakdown(self, instance: Any, assignment: ArrayLike) -> dict[str, Counts]:
        """Further scores by name. Those named "group/label" are pooled by group, and also macro-averaged."""
        return {}


@dataclass(frozen=True)
class Proposals:
    """How rows are filled. `proposer` is one of `PROPOSERS`, or None when the caller supplies the moves."""

    proposer: str | None
    rows: int
    exhaustive: bool = False


class Search(ABC):
    """One walk through an instance's answers: where it stands, and the moves on offer. It keeps no count of steps."""

    @property
    def is_reusable(self) -> bool:
        """Whether `Instance.begin` takes it as a `spare` once its episode is over."""
        return False

    record: Any  # what the kernels of `graphs.stepping` take

    @property
    @abstractmethod
    def assignment(self) -> Assignment:
        """A copy of the current answer."""

    @property
    def answer(self) -> Assignment:
        """A copy of what the episode would answer if it ended now."""
        return self.assignment

    @abstractmethod
    def advance(self, row: int, moves: np.ndarray, state: np.ndarray, mask: np.ndarray) -> float:
        """`stepping.advance`, from Python."""

    @abstractmethod
    def offer(self, proposed: Sequence[Move]) -> None:
        """Replace the proposals by the caller's. `advance(AS_SET, ...)` then describes them."""

    @abstractmethod
    def simulate(self, row: int) -> Assignment:
        """The answer that `row` leads to."""

    def save(self) -> Any:
        """All that its further course depends on. It can be loaded by any search of this instance and these options."""
        raise UsageError(f"A {type(self).__name__} takes no snapshots. Use copy.deepcopy on the environment.")

    def load(self, saved: Any) -> None:
        """Go back, or forward, to where `save` was called."""
        raise NotImplementedError

    def reseed(self, seed: int) -> None:
        """Draw all later proposals from this seed. The moves on offer stay."""
        raise NotImplementedError


class InstanceData(Immutable, ABC):
    """What may be seen at test time: items, features and constraints.

    Decoders, solvers and episodes take this as an argument, and it imports none of them.
    """

    STRUCTURE: ClassVar[str]  # "clustering", "labeling", "signed graph" or "factor graph"
    TRACK: ClassVar[str] = LEARNING
    TIMED_COLUMNS: ClassVar[int] = 0  # the last of a row, which the episode multiplies by the share of its steps left
    FURTHER_FACTORS: ClassVar[tuple[str, ...]]  # the kinds that an instance can have beside its local scores

    name: str
    size: int
    constraints: tuple[Any, ...]
    # Set by a featurizer: the domain object that this was made from, and the featurizer itself.
    problem: Any = None
    featurizer: Any = None
    # The default for decoding under the constraints: where a pair weighs zero, or a label ties with null.
    threshold = 0.5
    unit = 1.0  # what a change in an answer's value is divided by, to give a reward

    @property
    def group(self) -> str:
        """Instances that share material, such as a sector or a document, share a group. Empty if this stands alone."""
        return getattr(self.problem, "group", "")

    @property
    @abstractmethod
    def further_factors(self) -> tuple[str, ...]:
        """Those of `FURTHER_FACTORS` that it has."""

    def checked_threshold(self, threshold: float | None) -> float:
        """None is the instance's own."""
        return check_number("threshold", self.threshold if threshold is None else threshold, 0, 1, exclusive=True)

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """All that defines the instance, as plain values and arrays."""

    @property
    @abstractmethod
    def factor_names(self) -> tuple[str, ...]:
        """The components of phi(s): the first columns of a row."""

    @property
    @abstractmethod
    def move_feature_names(self) -> tuple[str, ...]:
        """All columns of a row: `factor_names`, then those that describe the move."""

    @property
    def state_names(self) -> tuple[str, ...]:
        """The entries of an observation's `state` that the structure writes."""
        return self.factor_names

    @abstractmethod
    def as_assignment(self, values: ArrayLike) -> Assignment:
        """`values` as an answer to this instance, feasible or not; an error if they have the wrong form."""

    @abstractmethod
    def violations(self, assignment: ArrayLike) -> list[str]:
        """One message for each constraint that the answer breaks."""

    @abstractmethod
    def with_constraints(self, added: Iterable[Any] = (), relaxed: Iterable[str] = ()) -> Self:
        """The same instance with further constraints, and without those of the given names."""


class Instance(InstanceData):
    """The data, with methods that hand it to its structure's decoders, solvers and episodes."""

    METRICS: ClassVar[tuple[str, ...]]
    STARTS: ClassVar[tuple[str, ...]]

    @classmethod
    @abstractmethod
    def proposer_settings(cls) -> Settings:
        """The constants that decide what is proposed and how it is described. They are part of an id's spec."""

    @abstractmethod
    def repair(self, assignment: ArrayLike) -> Assignment:
        """A feasible answer close to the given one."""

    @abstractmethod
    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        """One of `STARTS`."""

    @abstractmethod
    def best_match(self) -> Assignment:
        """Each item's best local choice, whatever the constraints say."""

    @abstractmethod
    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """A feasible answer, built in order of score."""

    @abstractmethod
    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
    ) -> Solution:
        """The best answer under `default_model`, by integer linear programming."""

    def default_model(self, threshold: float | None = None) -> Model:
        """What `optimise` solves unless it is told otherwise."""
        return Model(threshold)

    @abstractmethod
    def certify(self, model: Model, answer: ArrayLike) -> tuple[float, Solution]:
        """The model's score of an answer, and the ILP's solution of the same model."""

    @abstractmethod
    def exhaustive_rows(self) -> int:
        """The most rows that listing every single move can take, keep included."""

    @abstractmethod
    def sweep_steps(self, proposals: Proposals) -> int:
        """The steps it takes, at most, to propose moves for every item."""

    @abstractmethod
    def search(
        self, start: Assignment, proposals: Proposals, gold: Any, metric: str, rng: np.random.Generator
    ) -> Search:
        """Begin an episode at a feasible `start`. `gold` is None in a blind one."""

    def begin(
        self, start: Any, proposals: Proposals, gold: Any, metric: str, seeds: tuple[int, int], spare: Any = None
    ) -> Search:
        """`search`, from a start that may be a name or infeasible. `seeds` are those of the sweep and of the start."""
        return self.search(
            self.checked_start(start, seeds[1]), proposals, gold, metric, np.random.default_rng(seeds[0])
        )

    def checked_start(self, start: Any, seed: int) -> Assignment:
        named = isinstance(start, str)
        assignment = self.start(start, np.random.default_rng(seed)) if named else self.as_assignment(start)
        if broken := self.violations(assignment):
            what = f"start={start!r}" if named else "The start"
            raise ConstraintError(f"{what} breaks the constraint {' and '.join(broken)} in {self.name!r}.")
        return assignment

    @abstractmethod
    def describe(self, assignment: Assignment) -> str:
        """An answer as text for a terminal."""

    def check_episode(self, proposals: Proposals, gold: Gold | None) -> None:
        """The kernels check no bounds, so `search` calls this first."""
        if proposals.rows < (self.exhaustive_rows() if proposals.exhaustive else 2):
            raise UsageError(f"{proposals.rows} rows are too few for the moves of {self.name!r}.")
        if gold is not None:
            gold.check(self)


def shared_model(instances: Iterable[Instance], threshold: float | None) -> Model | None:
    """The one model that is the default of all these instances, or None if theirs differ."""
    models = [instance.default_model(threshold) for instance in instances if instance.further_factors]
    if not models:
        return Model(threshold)
    return models[0] if models.count(models[0]) == len(models) else None


def printable(name: str, width: int = 110) -> str:
    """One short line. Control characters in a user's text must not reach the terminal."""
    name = "".join(" " if unicodedata.category(character) == "Cc" else character for character in name)
    return name if len(name) <= width else name[: width - 3] + "..."
