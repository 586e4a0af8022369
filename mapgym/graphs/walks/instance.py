"""The base of the instances whose episodes are walks: their objective is given, and a move relocates items."""

import functools
import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from mapgym import storage
from mapgym.errors import UsageError
from mapgym.graphs.capabilities import Enumerable, GivenObjective, HasOwnScore, HasRule
from mapgym.graphs.interface import Assignment, Instance, Proposals, Search, Settings
from mapgym.graphs.walks import columns, neighbour_columns, proposer, sweeps
from mapgym.graphs.walks.position import Position
from mapgym.graphs.walks.scoring import score_against
from mapgym.graphs.walks.search import WalkSearch

MOST_ITEMS = 1_000_000
LARGEST_WEIGHT = 1e100  # so that no sum overflows
RESOLUTION = 1e-9  # of a typical weight: a smaller gain counts as rounding
UNIT_SEED = 0


class WalkInstance(Instance, GivenObjective, Enumerable, HasOwnScore, HasRule):
    """A model to maximise by moving one item at a time. It needs no featurizer and no gold."""

    WHAT = "moves of single items, with their gains"
    METRICS = ("objective",)
    STEPS_PER_ITEM = 10
    SWEEPS = 0
    TIMED_COLUMNS = len(columns.TIMED)
    SEARCH_CLASS: ClassVar[type[WalkSearch]]
    RULE: ClassVar[Mapping[str, float]] = {"log_age": 0.15, "age_8": -2.0, "next_gain": 0.6}  # chosen on dev

    family = ""
    names: tuple[Hashable, ...] | None = None  # the user's own, for the items
    # A file's reader may set these two, for `solve`.
    objective_meaning = ""  # such as "log10"
    must_exceed = -math.inf  # an answer with a lower objective is not valid

    # What a structure defines, beside `objective`

    @abstractmethod
    def position(self, start: Assignment) -> Position:
        """A feasible answer with its cached gains, for the kernels."""

    @property
    @abstractmethod
    def typical_weight(self) -> float:
        """A positive number that scales with the weights."""

    @property
    def strengths(self) -> np.ndarray:
        """By item: the most that its edges, or the factors that it shares with others, can add to a move's gain."""
        raise UsageError(f"A {self.STRUCTURE} has no columns for features='neighbours'.")

    @property
    def shift_count(self) -> int:
        """The length of the scratch array `Neighbourhood.shifts`."""
        return self.size

    def plain_answer(self) -> Assignment:
        """One that takes no time to make."""
        return self.repair(np.zeros(self.size, np.int64))

    def renumbered(self, assignment: Assignment) -> Assignment:
        """The same answer as `solve` returns it."""
        return assignment

    def group_names(self, assignment: Assignment) -> list[Hashable]:
        """Each item's label or cluster, under the model's own name for it if it has one."""
        return assignment.tolist()

    # What they share

    @property
    def problem(self) -> Self:
        """No featurizer made it, so it is its own."""
        return self

    @property
    def group(self) -> str:
        return ""

    @functools.cached_property
    def digest(self) -> str:
        return storage.digest(self.to_state())

    @functools.cached_property
    def unit(self) -> float:  # type: ignore[override]
        """What gains and rewards are divided by: the median loss of an item's best move, at one local optimum.

        It is the size of the steps that a search must take downhill, so a policy carries over between models.
        """
        position = self.position(self.start("random", np.random.default_rng(UNIT_SEED)))
        sweeps.descend(position)
        gains = np.empty(self.size)
        sweeps.write_best_gains(position, gains)
        gains = gains[self._telling_items(position.group)]
        losses = -gains[np.isfinite(gains) & (gains < -position.tolerance)]
        return float(np.median(losses)) if len(losses) else self.typical_weight

    def _telling_items(self, local_optimum: Assignment) -> np.ndarray:
        """Those whose losses the unit is taken from."""
        return np.arange(self.size)

    def score(self, assignment: ArrayLike, reference: float) -> float:
        """1 - (reference - objective) / |reference|. An answer that holds a forbidden combination has at most 0."""
        objective = self.objective(assignment)
        is_valid = objective > -math.inf
        if not is_valid:
            objective = self.penalised_objective(assignment)
        return float(score_against(reference, objective, is_valid, self.unit))

    def item_name(self, item: int) -> str:
        return str(item if self.names is None else self.names[item])

    @property
    def factor_names(self) -> tuple[str, ...]:
        return columns.FACTOR_NAMES

    @property
    def move_feature_names(self) -> tuple[str, ...]:
        return columns.COLUMN_NAMES

    def column_names(self, neighbours: bool) -> tuple[str, ...]:
        return neighbour_columns.COLUMN_NAMES if neighbours else columns.COLUMN_NAMES

    @property
    def state_names(self) -> tuple[str, ...]:
        return columns.STATE_NAMES

    @classmethod
    def proposer_settings(cls) -> Settings:
        return {
            "best_share": cls.SEARCH_CLASS.SHARES.best,
            "block_share": cls.SEARCH_CLASS.SHARES.blocks,
            "plain_blocks": proposer.PLAIN_BLOCKS,
            "columns": columns.COLUMN_NAMES,
            "state": columns.STATE_NAMES,
            "recent": columns.RECENT,
        }

    def score_weights(self) -> dict[str, float]:
        return {"gain": 1.0}

    def rule_weights(self) -> dict[str, float]:
        """Go uphill, prefer items that have stood still and moves that open a good one, and take any new best."""
        return {"gain": 1.0, **self.RULE, "new_best": 10.0, "keep": -100.0}

    def exhaustive_rows(self) -> int:
        return self.size + 1

    def sweep_steps(self, proposals: Proposals) -> int:
        if proposals.exhaustive:
            return 1
        shares = self.SEARCH_CLASS.SHARES
        waiting_rows = (1 - shares.best - shares.blocks - shares.near) * (proposals.rows - 2)
        return math.ceil(self.size / max(waiting_rows, 1))

    def search(
        self, start: Assignment, proposals: Proposals, gold: Any, metric: str, rng: np.random.Generator
    ) -> Search:
        self.check_rows(proposals)
        if gold is not None:
            gold.check(self)
        reference = math.nan if gold is None else gold.value
        around = neighbour_columns.NOT_SHOWN
        if proposals.neighbours:
            around = neighbour_columns.new_neighbourhood(self.strengths, self.shift_count)
        return self.SEARCH_CLASS(self.position(start), around, proposals, self.unit, reference, rng)

    def local_optimum(self, start: ArrayLike) -> Assignment:
        """Where single moves lead from `start`, if each must gain."""
        position = self.position(self.repair(start))
        sweeps.descend(position)
        return position.group.astype(np.int64)


def checked_names(names: Iterable[Hashable] | None, size: int) -> tuple[Hashable, ...] | None:
    if names is None:
        return None
    if not isinstance(names, Iterable) or isinstance(names, str):
        raise UsageError(f"names must be a list with a name for each item, not {names!r:.80}.")
    listed = tuple(names)
    if len(listed) != size:
        raise UsageError(f"names must have one name for each of the {size} items, not {len(listed)}.")
    check_distinct("item", listed)
    return listed


def check_distinct(what: str, names: Sequence[Hashable]) -> None:
    try:
        name, count = Counter(names).most_common(1)[0]
    except TypeError as error:
        raise UsageError(f"A name must be hashable, such as a string or a number: {error}.") from None
    if count > 1:
        raise UsageError(f"Each {what} needs a name of its own, but {count} are named {name!r:.80}.")


def as_numbers(what: str, values: Any) -> np.ndarray:
    """An array of float64, which may be `values` itself."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise UsageError(f"{what} must have rows of equal length.") from None
    if array.dtype.kind not in "iuf":
        raise UsageError(f"{what} must be numbers, not {array.dtype.name} values.")
    return array.astype(np.float64, copy=False)
