"""What a structure may offer beside its episodes. It offers a capability by inheriting from that class.

Callers ask with `isinstance(instance, Solvable)`, or demand with `require`. They never ask which structure it is.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mapgym.errors import UsageError, check_number
from mapgym.graphs.budget import NODES, SECONDS, Budget
from mapgym.graphs.interface import Assignment, Gold, Instance, Model, Proposals, Solution
from mapgym.graphs.view import View
from mapgym.tracks import LEARNING, SEARCH

if TYPE_CHECKING:  # Pillow is slow to import
    from mapgym.graphs.canvas import Box, Canvas, Legend, ShownState


class Capability:
    WHAT: ClassVar[str]  # completes "ilp needs ..."


Offered = TypeVar("Offered", bound=Capability)


Needs = type[Capability] | tuple[type[Capability], ...]  # any one of several will do


def lacking(structure: type[Instance], needs: Needs, caller: str) -> str | None:
    """Why `caller` cannot serve this structure, if it cannot."""
    if issubclass(structure, needs):
        return None
    capability = needs[0] if isinstance(needs, tuple) else needs
    return f"{caller} needs {capability.WHAT}, which a {structure.STRUCTURE} does not offer."


def require(instance: Instance, capability: type[Offered], caller: str) -> Offered:
    """The instance itself, if it has the capability."""
    if not isinstance(instance, capability):
        raise UsageError(lacking(type(instance), capability, caller))
    return instance


# For the environment's options


class Constrained(Capability, ABC):
    """For the options `constraints` and `relax`."""

    WHAT = "named constraints"

    constraints: tuple[Any, ...]  # each has a `name`

    @abstractmethod
    def with_constraints(self, added: Iterable[Any] = (), relaxed: Iterable[str] = ()) -> Self:
        """The same instance with further constraints, and without those of the given names."""


class Enumerable(Capability, ABC):
    """For `num_moves="all"`."""

    WHAT = "a list of every single move"

    @abstractmethod
    def exhaustive_rows(self) -> int:
        """The most rows that listing every single move can take, keep included."""

    def check_rows(self, proposals: Proposals) -> None:
        """The kernels check no bounds, so `search` calls this first."""
        if proposals.rows < (self.exhaustive_rows() if proposals.exhaustive else 2):
            raise UsageError(f"{proposals.rows} rows are too few for the moves of this instance.")


class Viewable(Capability):
    """For `observation="graph"`."""

    WHAT = "a view as nodes and edges"

    VIEW: ClassVar[type[View]]


class Drawable(Capability, ABC):
    """For `render_mode="rgb_array"`."""

    WHAT = "a picture"

    @abstractmethod
    def paint(self, canvas: "Canvas", box: "Box", shown: "ShownState") -> "Legend":
        """Draw one state inside the box. The environment adds the title and the scores."""


class GivenObjective(Capability, ABC):
    """An answer's value needs no gold. These structures make up the search track."""

    WHAT = "a given objective"

    family: str  # the kind of instance, by which results are broken down

    @abstractmethod
    def objective(self, assignment: ArrayLike) -> float:
        """Exact, and from scratch. It is minus infinity if the answer holds a forbidden combination."""

    def penalised_objective(self, assignment: ArrayLike) -> float:
        """What a search climbs: the objective, with a finite penalty for each forbidden combination."""
        return self.objective(assignment)

    @abstractmethod
    def score(self, assignment: ArrayLike, reference: float) -> float:
        """The objective beside the best one known, which scores 1."""


def track_of(structure: type[Instance]) -> str:
    return SEARCH if issubclass(structure, GivenObjective) else LEARNING


def tuning_of(structure: type[Instance]) -> str:
    return structure.TUNING or track_of(structure)


@dataclass(frozen=True)
class Reference(Gold):
    """The best objective known for an instance. It is treated as gold: no observation or reward depends on it."""

    value: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "value", check_number("A reference value", self.value, -math.inf))

    def check(self, instance: Any) -> None:
        require(instance, GivenObjective, "A reference value")

    def to_state(self) -> dict[str, Any]:
        return {"reference": self.value}


# For the baselines


class HasOwnScore(Capability, ABC):
    """For `climb`."""

    WHAT = "a score of its own"

    @abstractmethod
    def score_weights(self) -> Mapping[str, float]:
        """By column of a row: the weights whose sum is the change in the model's own score."""


class HasRule(Capability, ABC):
    """For `rule`, and as the start of `policy-search` and `dagger`."""

    WHAT = "a hand-written policy"

    @abstractmethod
    def rule_weights(self) -> Mapping[str, float]:
        """By column of a row: the weights of the best policy that can be written by hand."""


class Samplable(Capability):
    """For `samplerank`. Action 1 is an unfiltered random proposal, and each row has a column `log_ratio`."""

    WHAT = "proposals for Metropolis-Hastings"


class Thresholded(Capability):
    """Its decoders take a threshold: the probability at which a pair weighs zero, or a label ties with null."""

    WHAT = "probabilities"

    threshold = 0.5

    def checked_threshold(self, threshold: float | None) -> float:
        """None is the instance's own."""
        return check_number("threshold", self.threshold if threshold is None else threshold, 0, 1, exclusive=True)


class Decodable(Capability, ABC):
    """For `best-match` and `greedy`."""

    WHAT = "a greedy decoder"

    @abstractmethod
    def best_match(self) -> Assignment:
        """Each item's best local choice, whatever the constraints say."""

    @abstractmethod
    def greedy(self, threshold: float | None = None, start: ArrayLike | None = None) -> Assignment:
        """A feasible answer, built in order of score. The threshold is None unless it is `Thresholded`."""


class Solvable(Capability, ABC):
    """For `ilp`."""

    WHAT = "an integer linear program"

    FURTHER_FACTORS: ClassVar[tuple[str, ...]] = ()  # the kinds of factor that a solution may have `left_out`

    @abstractmethod
    def optimise(
        self,
        threshold: float | None = None,
        time_limit: float = SECONDS,
        start: ArrayLike | None = None,
        *,
        node_limit: int = NODES,
    ) -> Solution:
        """The best answer under the instance's own model. The threshold is None unless it is `Thresholded`."""


class Assignable(Capability, ABC):
    """For `ilp`, where the evidence for a link depends on the other links, so that no one program holds it."""

    WHAT = "an exact assignment"

    @abstractmethod
    def candidate_links(self, assignment: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The links worth weighing in this state, as rows of an item and its group; and their `factor_names`."""

    @abstractmethod
    def best_assignment(self, links: np.ndarray, gains: np.ndarray) -> Assignment:
        """The feasible answer made of these links that has the highest sum of their gains."""


class Certifiable(Capability, ABC):
    """For the leaderboard's gap between an agent's answers and the optimum of the agent's model."""

    WHAT = "an exact solver for an agent's model"

    def own_model(self, threshold: float | None = None) -> Model:
        """What `optimise` solves."""
        return Model(threshold)

    @abstractmethod
    def certify(self, model: Model, answer: ArrayLike) -> tuple[float, Solution]:
        """The model's score of an answer, and the ILP's solution of the same model."""


class WeightedFactors(Certifiable):
    """`certify` takes a `Model` with any weights on the factors, such as those that SampleRank has learned.

    `optimise` also takes `interactions`, `staged` and `solver`, as a labeling's does.
    """

    WHAT = "factors over labels"


def shared_model(instances: Iterable[Instance], threshold: float | None) -> Model | None:
    """The one model that all these instances have for their own. None if they have none, or if theirs differ."""
    models = []
    for instance in instances:
        if not isinstance(instance, Certifiable):
            return None
        models.append(instance.own_model(threshold))
    weighted = [model for model in models if model.weights is not None]  # they also suit an instance with no factors
    if not weighted:
        return Model(threshold)
    return weighted[0] if weighted.count(weighted[0]) == len(weighted) else None


# For `solve`

# Anneals a model from a start, at a temperature that it draws from a range. Both ends are in that model's unit.
AnnealingRun = Callable[[Any, Assignment, tuple[float, float]], Assignment]


class Crossable(Capability, ABC):
    WHAT = "a crossover"

    @abstractmethod
    def crossed(self, first: Assignment, second: Assignment, anneal: AnnealingRun) -> Assignment:
        """An answer that is no worse than either."""


class Perturbable(Capability, ABC):
    WHAT = "a perturbation"

    @abstractmethod
    def perturbed(self, answer: Assignment, rng: np.random.Generator) -> Assignment:
        """The answer with a large random change, which annealing at a low temperature would not make."""


class Penalised(Capability, ABC):
    WHAT = "a penalty for forbidden combinations"

    @abstractmethod
    def stiffened(self, stiffness: float) -> Self:
        """The same model, on which a search pays this many times the usual penalty."""


class Relaxable(Capability, ABC):
    WHAT = "message passing"

    @abstractmethod
    def relaxed(self, budget: Budget) -> Iterator[Solution]:
        """An answer and a bound after each round, until the bound stands still."""


class Branchable(Capability, ABC):
    WHAT = "a search by toulbar2"

    @property
    @abstractmethod
    def suits_toulbar2(self) -> bool:
        """Whether it is installed, and the model is not too large for it."""

    @abstractmethod
    def branched(
        self, around: Assignment | None, eliminates: bool, seed: int
    ) -> Generator[Solution | None, None, None]:
        """Branch and bound; or, around an answer, variable neighbourhood search. Closing the generator ends it.

        It yields many times a second: a better answer than before, or else None. With `eliminates`, variables are
        eliminated first if most have few neighbours. That alone solves a model of small width.
        """


class Reduction(NamedTuple):
    model: Any  # a smaller one with the same optimum
    restored: Callable[[Assignment], Assignment]  # from its answers to those of the whole


class Reducible(Capability, ABC):
    WHAT = "a way to prune its choices"

    @abstractmethod
    def reduced(self, start: Assignment, budget: Budget) -> Reduction | None:
        """None if it proves that no answer is valid."""


class Conditionable(Capability, ABC):
    WHAT = "variables to fix"

    @property
    @abstractmethod
    def evidence(self) -> Mapping[int, int]:
        """The labels that some variables must have."""

    @abstractmethod
    def with_evidence(self, evidence: Mapping[Any, Any]) -> Self:
        """The same model, with this evidence in place of its own."""
