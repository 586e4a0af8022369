"""What every structure gives the environment: instances, and episodes on them. `capabilities` has what is optional."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mapgym import storage
from mapgym.errors import ConstraintError, UsageError, check_choice

Assignment = NDArray[np.int64]
Settings = Mapping[str, object]  # named constants, as JSON can hold them

PROPOSERS = ("split-merge", "uniform", "single")
BOUND = 1e15  # on the size of any number in an observation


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

    `Certifiable.certify` checks both fields.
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
    neighbours: bool = False  # on the search track: whether rows have the columns of `features="neighbours"`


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
    def simulate(self, row: int) -> Assignment:
        """The answer that `row` leads to."""

    def offer(self, proposed: Sequence[Move]) -> None:
        """Replace the proposals by the caller's. `advance(AS_SET, ...)` then describes them."""
        raise UsageError(f"A {type(self).__name__} takes no proposer of your own.")

    def save(self) -> Any:
        """All that its further course depends on. It can be loaded by any search of this instance and these options."""
        raise UsageError(f"A {type(self).__name__} takes no snapshots. Use copy.deepcopy on the environment.")

    def load(self, saved: Any) -> None:
        """Go back, or forward, to where `save` was called."""
        raise NotImplementedError

    def reseed(self, seed: int) -> None:
        """Draw all later proposals from this seed. The moves on offer stay."""
        raise UsageError(f"A {type(self).__name__} cannot draw its proposals afresh, so restore takes no seed.")


class InstanceData(Immutable, ABC):
    """What may be seen at test time: items, features and constraints.

    Decoders, solvers and episodes take this as an argument, and it imports none of them.
    """

    STRUCTURE: ClassVar[str]  # its name in messages and specs, such as "clustering"
    TIMED_COLUMNS: ClassVar[int] = 0  # the last of a row, which the episode multiplies by the share of its steps left
    IS_UNFITTED: ClassVar[bool] = False  # whether its columns are raw evidence, for which no label was ever seen

    name: str
    size: int
    # Set by a featurizer: the domain object that this was made from, and the featurizer itself.
    problem: Any = None
    featurizer: Any = None
    unit = 1.0  # what a change in an answer's value is divided by, to give a reward

    @property
    def group(self) -> str:
        """Instances that share material, such as a sector or a document, share a group. Empty if this stands alone."""
        return getattr(self.problem, "group", "")

    @abstractmethod
    def to_state(self) -> dict[str, Any]:
        """All that defines the instance, as plain values and arrays."""

    @property
    def digest(self) -> str:
        return storage.digest(self.to_state())

    @property
    @abstractmethod
    def factor_names(self) -> tuple[str, ...]:
        """The components of phi(s): the first columns of a row."""

    @property
    @abstractmethod
    def move_feature_names(self) -> tuple[str, ...]:
        """All columns of a row: `factor_names`, then those that describe the move."""

    def column_names(self, neighbours: bool) -> tuple[str, ...]:
        """`move_feature_names`, with the columns that `Proposals.neighbours` adds."""
        return self.move_feature_names

    @property
    def state_names(self) -> tuple[str, ...]:
        """The entries of an observation's `state` that the structure writes."""
        return self.factor_names

    @abstractmethod
    def as_assignment(self, values: ArrayLike) -> Assignment:
        """`values` as an answer to this instance, feasible or not; an error if they have the wrong form."""

    def violations(self, assignment: ArrayLike) -> list[str]:
        """One message for each constraint that the answer breaks."""
        self.as_assignment(assignment)
        return []


class Instance(InstanceData):
    """The data, with the methods that begin an episode on it."""

    METRICS: ClassVar[tuple[str, ...]]
    STARTS: ClassVar[tuple[str, ...]]
    STEPS_PER_ITEM: ClassVar[int] = 5  # `max_steps="auto"` allows this many steps per item,
    SWEEPS: ClassVar[int] = 10  # and this many sweeps on top
    TUNING: ClassVar[str | None] = None  # which of `tracks.TUNINGS` suits it, if not its track's

    @classmethod
    def proposer_settings(cls) -> Settings:
        """The constants that decide what is proposed and how it is described. They are part of an id's spec."""
        return {}

    @classmethod
    def tiny(cls) -> Self | None:
        """One on which the structure's kernels can be compiled ahead: beside other work, or before a clock starts."""
        return None

    @abstractmethod
    def start(self, name: str, rng: np.random.Generator) -> Assignment:
        """One of `STARTS`."""

    @abstractmethod
    def sweep_steps(self, proposals: Proposals) -> int:
        """The steps it takes, at most, to propose moves for every item."""

    def auto_steps(self, proposals: Proposals) -> int:
        """What `max_steps="auto"` allows."""
        return self.STEPS_PER_ITEM * self.size + self.SWEEPS * self.sweep_steps(proposals)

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
        if isinstance(start, str):
            assignment = self.start(check_choice("start", start, self.STARTS), np.random.default_rng(seed))
        else:
            assignment = self.as_assignment(start)
        if broken := self.violations(assignment):
            what = f"start={start!r}" if isinstance(start, str) else "The start"
            raise ConstraintError(f"{what} breaks the constraint {' and '.join(broken)} in {self.name!r}.")
        return assignment

    def repair(self, assignment: ArrayLike) -> Assignment:
        """A feasible answer close to the given one. A structure that has `violations` must define it."""
        return self.as_assignment(assignment)

    def describe(self, assignment: Assignment) -> str:
        """An answer as text for a terminal."""
        return printable(" ".join(map(str, assignment.tolist())))


class InstanceWithGold:
    """What a user builds from names, and passes as one of `instances`. Agents are only ever given its `instance`."""

    instance: Instance
    gold: Gold | None


def printable(name: str, width: int = 110) -> str:
    """One short line. Control characters in a user's text must not reach the terminal."""
    name = "".join(" " if unicodedata.category(character) == "Cc" else character for character in name)
    return name if len(name) <= width else name[: width - 3] + "..."
