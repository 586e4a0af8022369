"""The `ilp` agent: its hyperparameters, and what it says of its answers."""

from dataclasses import dataclass
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

import mapgym.baselines.ilp.alternation as alternation
from mapgym.agent import core
from mapgym.baselines.decoders import Decoder
from mapgym.baselines.ilp.classifier import retrained_featurizer
from mapgym.baselines.ilp.thresholds import best_threshold
from mapgym.compiled import clock
from mapgym.envs.observations import Observation
from mapgym.envs.search import SearchEnv
from mapgym.errors import UsageError, check_choice, check_flag, check_integer, check_number
from mapgym.graphs.alignment.columns import LINK_COLUMNS
from mapgym.graphs.budget import NODES, SECONDS
from mapgym.graphs.capabilities import Assignable, Solvable, Thresholded, WeightedFactors, shared_model
from mapgym.graphs.interface import Model, Solution
from mapgym.graphs.labeling.optimum import SOLVERS
from mapgym.learning.classifiers import LEARNERS, PARADIGMS
from mapgym.tasks.task import Featurizer
from mapgym.tracks import SEARCH
from mapgym.training.builtin import TunedDefaults

NO_THRESHOLD = 0.0  # in `learned`, which holds only arrays, where none was fitted


@dataclass(kw_only=True, eq=False)
class Ilp(Decoder):
    """The best answer under the task's constraints. `solution` has the last bound, proof and factors left out.

    Hyperparameters:
        threshold: the probability at which a pair's weight is zero, or a label ties with null. If None, it is the
            instance's own, except that `fit` takes the best for a clustering's instances.
        node_limit: nodes of branch and bound per instance, after which the best answer so far is returned.
        time_limit: a backstop, in seconds per instance. A result that reaches it is flagged. On the search
            track, where most instances are too hard for a proof, the default is 3 and is usually reached.

    For labelings:
        learner, paradigm: if either is given, `fit` trains the agent a classifier of its own in that way.
        inference: False takes each variable's best label, whatever the constraints say.
        interactions: False leaves out the interacting factors. An answer is then not `proven`, if there are any.
        staged: the hierarchical objective, such as entities first and then relations.
        solver: "compiled" hands over to PuLP only where it cannot prove its answer; "pulp" always uses it.

    For graph alignments:
        rounds: of an exact assignment, with the evidence updated after each. `fit` learns the links' probabilities,
            and `threshold` is the one that a link needs in the last round.
    """

    NAME = "ilp"
    NEEDS = (Solvable, Assignable)
    DEFAULTS: ClassVar[TunedDefaults] = {SEARCH: {"time_limit": 3.0}}

    threshold: float | None = None
    node_limit: int = NODES
    time_limit: float = SECONDS
    learner: str | None = None
    paradigm: str | None = None
    inference: bool = True
    interactions: bool | None = None
    staged: bool = False
    solver: str = "compiled"
    rounds: int = alternation.ROUNDS

    def __post_init__(self) -> None:
        super().__post_init__()
        self.solution: Solution | None = None
        self._further_factors: tuple[str, ...] = ()  # those that the last instance could have had

    def _check(self) -> None:
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0, 1, exclusive=True)
        check_integer("rounds", self.rounds, 1)
        check_integer("node_limit", self.node_limit, 0)
        check_number("time_limit", self.time_limit, 0)
        for name, known in (("learner", LEARNERS), ("paradigm", PARADIGMS)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), known)
        check_flag("inference", self.inference)
        check_flag("staged", self.staged)
        if self.interactions is not None:
            check_flag("interactions", self.interactions)
        check_choice("solver", self.solver, SOLVERS)

    def check_fitted(self) -> None:
        if (self.learner or self.paradigm) and self.move_feature_names is None:
            raise UsageError("An ilp agent with a learner or paradigm is not trained until you call fit(env).")

    def _refuse_labeling_options(self, structure: str) -> None:
        changed = {
            "learner": self.learner is not None,
            "paradigm": self.paradigm is not None,
            "inference": not self.inference,
            "interactions": bool(self.interactions),
            "staged": self.staged,
        }
        for name, is_changed in changed.items():
            if is_changed:
                raise UsageError(f"The ilp's {name!r} is for labelings, and this environment holds {structure}s.")

    def _shapes(self, columns: int) -> dict[str, tuple[int, ...]]:
        return {"link_weights": (LINK_COLUMNS + 1,)} if "link_weights" in self.learned else {"threshold": ()}

    def _fitted_featurizer(self, env: gym.Env) -> Featurizer | None:
        if self.learner or self.paradigm:
            return retrained_featurizer(env, self.learner, self.paradigm)
        return super()._fitted_featurizer(env)

    def _fit(self, env: gym.Env, rng: np.random.Generator) -> dict[str, np.ndarray]:
        search = core(env)
        if issubclass(search.instance_class, Assignable):
            return {"link_weights": self._fit_links(search, rng)}
        threshold = NO_THRESHOLD
        if not issubclass(search.instance_class, WeightedFactors):  # whose scores are calibrated
            self._refuse_labeling_options(search.structure)
            if issubclass(search.instance_class, Thresholded) and self.threshold is None and search.golds is not None:
                threshold = best_threshold(search.instances, search.golds, search.metric)
                self.chosen["threshold"] = threshold
        return {"threshold": np.array(threshold)}

    def _fit_links(self, env: SearchEnv, rng: np.random.Generator) -> np.ndarray:
        self._refuse_labeling_options(env.structure)
        if env.golds is None:
            return alternation.unfitted_weights(env.instances[0])
        threshold = self.threshold or alternation.THRESHOLD
        return alternation.fitted_weights(env.instances, env.golds, threshold, self.rounds, rng)

    def _alternate(self, env: SearchEnv) -> np.ndarray:
        self._refuse_labeling_options(env.structure)
        weights = self.learned.get("link_weights", alternation.unfitted_weights(env.instance))
        threshold = self.threshold or alternation.THRESHOLD
        answer = env.assignment
        for done in alternation.alternate(env.instance, weights, answer, threshold, self.rounds):
            answer = done.assignment
        return answer

    @property
    def _threshold(self) -> float | None:
        if self.threshold is not None:
            return self.threshold
        learned = float(self.learned.get("threshold", NO_THRESHOLD))
        return None if learned == NO_THRESHOLD else learned

    def _solve(self, env: gym.Env, observation: Observation, seed: int) -> np.ndarray:
        search = core(env)
        instance: Any = search.instance
        self.solution = None
        if isinstance(instance, Assignable):
            return self._alternate(search)
        self._further_factors = instance.FURTHER_FACTORS
        if not issubclass(search.instance_class, WeightedFactors):
            self._refuse_labeling_options(search.structure)
            threshold = self._threshold if isinstance(instance, Thresholded) else self.threshold
            seconds = self.time_limit if (left := search.seconds_left) is None else max(left, clock.PROCESSOR_TICK)
            self.solution = instance.optimise(threshold, seconds, search.assignment, node_limit=self.node_limit)
        elif self.inference:
            self.solution = instance.optimise(
                self._threshold,
                self.time_limit,
                node_limit=self.node_limit,
                interactions=self.interactions,
                staged=self.staged,
                solver=self.solver,
            )
        else:
            return instance.best_match()
        return self.solution.assignment

    def model(self, env: gym.Env) -> Model | None:
        """The interacting factors count here even with `interactions=False`, so that the gap shows the loss."""
        if self.staged or not self.inference:
            return None
        return shared_model(core(env).instances, self._threshold)

    def report(self) -> dict[str, float]:
        """A `left_out_...` of 1 says that the instance has such factors, and that the other figures ignore them."""
        if self.solution is None:
            return {}
        names = ("objective", "bound", "proven", "nodes", "timed_out")
        report = {name: float(getattr(self.solution, name)) for name in names}
        for factor in self._further_factors:
            report[f"left_out_{factor}"] = float(factor in self.solution.left_out)
        return report
