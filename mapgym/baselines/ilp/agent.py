"""Exact inference on the local scores."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from mapgym.agent import core
from mapgym.envs.meter import LABELS
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_choice, check_flag, check_integer, check_number
from mapgym.graphs.budget import NODES, SECONDS
from mapgym.graphs.interface import Counts, Model, Solution
from mapgym.learning.classifiers import LEARNERS, PARADIGMS
from mapgym.tasks import fitting
from mapgym.tasks.labelwise import LabelFeaturizer
from mapgym.tasks.task import Dataset
from mapgym.training.builtin import BuiltinAgent

THRESHOLDS = (0.5, 0.45, 0.55, 0.4, 0.6, 0.35, 0.3, 0.7, 0.25, 0.2, 0.15, 0.1)  # the first of equals wins
LABELING_ONLY = {"learner": None, "paradigm": None, "inference": True, "interactions": False, "staged": False}


@dataclass(kw_only=True, eq=False)
class Ilp(BuiltinAgent):
    """The best answer under the task's constraints. `solution` holds the last bound, and whether it is proven.

    Hyperparameters:
        threshold: the probability at which a pair's weight is zero, or a label ties with null. If None, it is the
            instance's own, except that `fit` takes the best for a clustering's instances.
        node_limit: nodes of branch and bound per instance, after which the best answer so far is returned.
        time_limit: a backstop, in seconds per instance. A result that reaches it is flagged.

    For labelings:
        learner, paradigm: if either is given, `fit` trains the agent a classifier of its own in that way.
        inference: False takes each variable's best label, whatever the constraints say.
        interactions: add the interacting factors to the objective.
        staged: the hierarchical objective, such as entities first and then relations.
        solver: "compiled" hands over to PuLP only where it cannot prove its answer; "pulp" always uses it.
    """

    NAME = "ilp"
    supervision = LABELS

    threshold: float | None = None
    node_limit: int = NODES
    time_limit: float = SECONDS
    learner: str | None = None
    paradigm: str | None = None
    inference: bool = True
    interactions: bool = False
    staged: bool = False
    solver: str = "compiled"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.solution: Solution | None = None

    def _check(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1, exclusive=True)
        check_integer("node_limit", self.node_limit, 0)
        check_number("time_limit", self.time_limit, 0)
        for name, known in (("learner", LEARNERS), ("paradigm", PARADIGMS)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), known)
        for name in ("inference", "interactions", "staged"):
            check_flag(name, getattr(self, name))
        check_choice("solver", self.solver, ("compiled", "pulp"))

    def check_fitted(self) -> None:
        if (self.learner or self.paradigm) and self.move_feature_names is None:
            raise UsageError("An ilp agent with a learner or paradigm is not trained until you call fit(env).")

    def _is_labeling(self, env: SearchEnv) -> bool:
        labeling = env.structure == "labeling"
        if not labeling and (given := [name for name, value in LABELING_ONLY.items() if getattr(self, name) != value]):
            raise UsageError(f"The ilp's {given[0]!r} is for labelings, and this environment holds clusterings.")
        return labeling

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"threshold": ()}

    def fit(self, env: gym.Env, *, seed: int = 0) -> None:
        super().fit(env, seed=seed)
        if self.learner or self.paradigm:
            search, own = core(env), self.featurizer
            if not isinstance(own, LabelFeaturizer) or search.golds is None:
                raise UsageError("To train its own classifier, ilp needs gold, and instances made by a featurizer.")
            options = own.options | {name: getattr(self, name) or own.options[name] for name in ("learner", "paradigm")}
            data = Dataset([instance.problem for instance in search.instances], search.golds)
            self.featurizer = fitting.fitted(type(own), data, search.auxiliary, **options)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        search = core(env)
        if self._is_labeling(search) or self.threshold is not None or search.golds is None:
            return {"threshold": np.array(0.0)}  # none was fitted
        examples = list(zip(search.instances, search.golds, strict=True))

        def f1(threshold: float) -> float:
            # Given no nodes, the solver returns its first incumbent, which is near enough to compare thresholds.
            answers = ((each, gold, each.optimise(threshold, node_limit=0).assignment) for each, gold in examples)
            return Counts.pooled(gold.counts(instance, answer, search.metric) for instance, gold, answer in answers).f1

        return {"threshold": np.array(max(THRESHOLDS, key=f1))}

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search = core(env)
        names = ("interactions", "staged", "solver") if self._is_labeling(search) else ()
        if not self.inference:
            return search.instance.best_match()
        options = {name: getattr(self, name) for name in ("node_limit", *names)}
        self.solution = search.instance.optimise(self._threshold, self.time_limit, search.assignment, **options)
        return self.solution.assignment

    @property
    def _threshold(self) -> float | None:
        return self.threshold or float(self.learned.get("threshold", 0)) or None

    def model(self, env: gym.Env) -> Model | None:
        if self.staged or not self.inference:
            return None
        weights = dict.fromkeys(("local", "label_pairs", "label_sequence"), 1.0) if self.interactions else None
        return Model(self._threshold, weights)

    def report(self) -> dict[str, float]:
        solution = self.solution
        if solution is None:
            return {}
        return {name: float(getattr(solution, name)) for name in ("objective", "bound", "proven", "nodes", "timed_out")}
