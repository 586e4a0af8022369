"""The environment. Every id is this class, with other parts."""

import contextlib
import copy
import operator
from collections.abc import Sequence
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from mapgym import registry
from mapgym.envs.engine import transition, watched_models, watchers
from mapgym.envs.engine.accounts import Accounts
from mapgym.envs.engine.guard import ThreadGuard, in_use
from mapgym.envs.engine.instance_cache import InstanceCache
from mapgym.envs.engine.journal import EpisodeSetup
from mapgym.envs.engine.meter import LABELS, ROW_REWARDS, Meter, charge
from mapgym.envs.engine.runner import ResetNeeded, Runner, Standing
from mapgym.envs.engine.snapshots import Snapshot
from mapgym.envs.engine.trajectory import Trajectory
from mapgym.envs.engine.transition import EPISODE_FEATURES, KEEP, NO_PATIENCE
from mapgym.envs.observations import Observation
from mapgym.envs.options import RENDER_MODES, parse_reset_options
from mapgym.envs.parts import Parts, assemble, check_patience
from mapgym.envs.supply import InstanceFunction, UserInstances
from mapgym.envs.warming import compiling_beside
from mapgym.errors import UsageError, check_integer
from mapgym.graphs.capabilities import Drawable, track_of
from mapgym.graphs.interface import Assignment, Gold, Instance, printable
from mapgym.tasks.task import Dataset, Featurizer, fresh_number

Info = dict[str, Any]


class _NoEpisode(ResetNeeded, AttributeError):
    """Also an AttributeError, since libraries look for attributes such as `max_steps` with `hasattr`."""


class SearchEnv(gym.Env[Any, Any]):
    """MAP inference as local search. A state is a complete answer, and an action picks one of the proposed edits.

    The observation has `moves`, one row per action; `state`; and `action_mask`. Row 0 keeps the answer and draws new
    proposals, and a masked action counts as that. An episode terminates after `patience` keeps in a row, and is
    truncated at `max_steps`. On the search track the objective is given, and the answer is the best state visited.

    Options:
        split: "train", "dev" or "test".
        proposer: "split-merge", "uniform", "single", or an object with `propose(instance, assignment, rng, k)`.
        num_moves: the number of rows, or "all" for every single move.
        patience: a number, None to never terminate, or "auto" for one sweep of the items.
        max_steps: a number, or "auto" for five steps per item and ten sweeps; on the search track, ten per item,
            and for max-cut two. A graph alignment has one per item and one sweep, and no patience.
        reward: "delta", "distance", "goal", or weights over the move features; on the search track "delta", "best"
            or weights.
        metric: for clusterings, "matching", "pairwise" or "bcubed"; for labelings, "label"; for graph alignments,
            "matching".
        start: "random" or "greedy"; for clusterings and signed graphs also "singletons" or "one-cluster";
            for graph alignments also "given".
        constraints, relax: further constraints, or a function from an instance to them; and the names of some to drop.
        blind: if True, the environment holds no gold and no reference values.
        instances: the user's instances or problems, each alone or paired with its gold or reference value; or a
            function that makes one from a NumPy generator, which is called at each reset.
        columns: the names of the only columns that a row shows, in that order.
        featurizer: makes the instances, in place of the one fitted on the id's training split.
        render_mode: None, "ansi" or "rgb_array".
        observation: "rows"; or "graph", which adds the instance's nodes and edges, the answer, and what each row moves.
        pad_to: for "graph": None for room for all the id's splits, "instances" for this one's, or (nodes, edges).
        size: for generated tasks; on the learning track also noise.
        known: for graph alignment, the share of the gold links that is given.
        family: for the generated ids of the search track, CP-Lib and Gset.
        embeddings: for ontologies and citations: True, or an ONNX encoder's name or folder.
        features: for ontologies and citations, "raw" shows the evidence and no classifier's verdict; for semantic
            roles, "minimal"; on the search track, "basic" or "neighbours".
        candidates: for ontologies and citations, the number of candidate pairs that an item keeps.
        min_arguments: for semantic roles.

    `reset(options=...)` takes `instance` (an index), `start` (a name or an assignment), `patience` and `max_steps`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        _task: str | Parts,
        *,
        instances: UserInstances | InstanceFunction | None = None,
        featurizer: Featurizer | None = None,
        **options: Any,
    ) -> None:
        """`_task` is a task's "module:attribute", as an id gives it; or finished parts, which take no options."""
        if isinstance(_task, str):
            with compiling_beside(_task) if instances is None else contextlib.nullcontext():
                parts = assemble(registry.resolve(_task), instances=instances, featurizer=featurizer, **options)
        elif instances is None and featurizer is None and not options:
            parts = _task
        else:
            raise UsageError("An environment that is given its parts takes no options. Pass them to `assemble`.")
        self._parts = parts
        self.options = parts.options
        self.proposals = parts.proposals
        self.objective = parts.objective
        self.observer = parts.observer
        self.metric = parts.objective.metric
        self.blind = parts.golds is None
        self.render_mode = parts.options.render_mode

        first = parts.instances[0]
        self.featurizer: Featurizer | None = first.featurizer
        self.instance_class = type(first)
        if not isinstance(first, Drawable):
            self.metadata = self.metadata | {"render_modes": ["ansi"]}
        self.structure = first.STRUCTURE
        self.track = track_of(type(first))
        self.reward_needs_gold = parts.reward.needs_gold
        self.factor_names = tuple(name for name in parts.columns if name in first.factor_names)
        self.move_feature_names = parts.columns
        self.has_fresh_instances = parts.fresh is not None
        self.state_feature_names = EPISODE_FEATURES + first.state_names
        self.node_feature_names = parts.observer.node_feature_names
        self.edge_feature_names = parts.observer.edge_feature_names
        self.action_space = spaces.Discrete(parts.proposals.rows)
        self.observation_space = parts.observer.space()

        self.accounts = Accounts(parts.options.split, not self.blind, parts.objective.IS_GIVEN)
        self.guard = ThreadGuard()
        self._rows = parts.proposals.rows
        self._instance_count = len(parts.instances)
        self._usual_reset = parse_reset_options(None, parts.options, self._instance_count, has_fresh=False)
        self._cache = InstanceCache(parts)
        self._runner = Runner(parts, self._cache)
        for watcher in watchers.watching():
            watcher.opened(parts.options.split)

    def sibling(self) -> Self:
        """A new environment with the same instances, options and meter."""
        other = object.__new__(type(self))
        vars(other).update(
            vars(self),
            accounts=self.accounts.for_a_copy(),
            guard=ThreadGuard(),
            _runner=Runner(self._parts, self._cache),
            _np_random=None,
            _np_random_seed=None,
        )
        return other

    # A copy that was taken while another thread's kernel had a move staged would be corrupt.

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = object.__new__(type(self))
        with self.guard:
            vars(other).update(copy.deepcopy(vars(self), memo))
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Pickle reads the state after this returns, so it gets a copy of all that a step changes."""
        unchanging = (self._parts, self._cache, self.observer, self._parts.options.proposer)
        memo = {id(part): part for part in unchanging}
        with self.guard:
            changing = copy.deepcopy({"_runner": self._runner, "_np_random": self._np_random}, memo)
        return vars(self) | changing | {"accounts": self.accounts.for_a_copy()}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        observation = self.observer.empty()
        with self.guard:
            standing = self.reset_into(observation, seed, options)
        return observation, self._info(observation, *standing, invalid=False)

    def reset_into(self, observation: Observation, seed: int | None, options: dict[str, Any] | None) -> Standing:
        """`reset` for a caller that holds `guard`, and has arrays for the observation, as a vector environment does."""
        index, start, patience, max_steps = self._usual_reset
        if options is not None:
            index, start, patience, max_steps = parse_reset_options(
                options, self.options, self._instance_count, has_fresh=self.has_fresh_instances
            )
            check_patience(patience, self.options.reward)
        if seed is not None:
            super().reset(seed=int(seed) if isinstance(seed, np.integer) else seed)
        draw = self.np_random.bit_generator.random_raw
        drawn, sweep_seed, start_seed = draw() >> 1, draw() >> 1, draw() >> 1  # the start must not sway the sweep
        if index is None:
            index = fresh_number(drawn) if self.has_fresh_instances else drawn % self._instance_count
        return self._begin(EpisodeSetup(index, sweep_seed, start_seed, start, patience, max_steps), observation)

    def begin(self, setup: EpisodeSetup) -> tuple[Observation, Info]:
        """The part of `reset` that follows its checks and draws. A replay starts here."""
        observation = self.observer.empty()
        with self.guard:
            standing = self._begin(setup, observation)
        return observation, self._info(observation, *standing, invalid=False)

    def _begin(self, setup: EpisodeSetup, observation: Observation) -> Standing:
        if watchers.active:
            self.accounts.note_use()
        return self._runner.begin(setup, self.accounts.journal, observation)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        runner = self.runner
        if type(action) is not int or not 0 <= action < self._rows:
            action = self._checked_action(action)
        lock = self.guard.lock  # `with self.guard` is too slow for a step of a few microseconds
        if not lock.acquire(False):
            raise in_use()
        try:
            accounts = self.accounts
            is_metered = accounts.own_meter is not None or watchers.active
            if is_metered:
                charge(accounts.note_use(is_step=True), 1, runner.episode.offered)
            observation, (reward, value, best, score, terminated, truncated, invalid) = runner.step(action)
            if is_metered:
                accounts.record_step(runner, KEEP if invalid else action, terminated or truncated)
        finally:
            lock.release()
        return observation, reward, terminated, truncated, self._info(observation, value, best, score, invalid)

    def _checked_action(self, action: Any) -> int:
        try:
            row = operator.index(action)
        except TypeError:
            given = f"an array of shape {action.shape}" if getattr(action, "ndim", 0) else repr(action)
            raise UsageError(f"An action must be one integer, not {given:.200}.") from None
        if not 0 <= row < self._rows:
            raise UsageError(f"Action {row} is out of range: the rows are 0 to {self._rows - 1}.")
        return row

    def _info(self, observation: Observation, value: float, best: float, score: float, invalid: bool) -> Info:
        """The same keys after `reset` and `step`, which recorders and replay buffers rely on."""
        info: Info = {"action_mask": observation["action_mask"], "invalid_action": invalid}
        if self.objective.IS_GIVEN:
            info["objective"] = value
            info["best_objective"] = best
        if not self.blind:
            info[self.objective.INFO_KEY] = score
        return info

    # Snapshots

    def snapshot(self) -> Snapshot:
        """A cheap copy of the episode, which `restore` can return to any number of times."""
        runner = self.runner
        with self.guard:
            return runner.snapshot(self.accounts.journal)

    def restore(self, snapshot: Snapshot, seed: int | None = None) -> Observation:
        """Return to a snapshot, and to its observation. Steps that were taken since still count against any budget.

        Without a seed, the same actions lead to the same proposals again. With one, later proposals are drawn afresh.
        The snapshot may be of an earlier episode, or of another environment with the same instances and options.
        """
        if not isinstance(snapshot, Snapshot):
            raise UsageError(f"restore takes what snapshot() returned, not a {type(snapshot).__name__}.")
        if seed is not None:
            seed = check_integer("seed", seed, 0, 2**128)
        with self.guard:
            return self._runner.restore(snapshot, seed, self.accounts.journal)

    # Counting

    @property
    def meter(self) -> Meter | None:
        """Set by whoever wants to know what an agent does. Otherwise it is that of the job which is running, if any."""
        return self.accounts.meter

    @meter.setter
    def meter(self, meter: Meter | None) -> None:
        self.accounts.own_meter = meter

    # The current episode

    @property
    def has_begun(self) -> bool:
        return self._runner.has_begun

    @property
    def runner(self) -> Runner:
        """For code that calls the compiled transition in place of `step`. It must hold `guard` while it does."""
        if not self._runner.has_begun:
            raise _NoEpisode("No episode has begun. Call reset() first.")
        return self._runner

    @property
    def steps(self) -> int:
        return self.runner.episode.steps

    @steps.setter
    def steps(self, steps: int) -> None:
        self.runner.episode.steps = check_integer("steps", steps, 0)

    @property
    def max_steps(self) -> int:
        return self.runner.episode.max_steps

    @max_steps.setter
    def max_steps(self, max_steps: int) -> None:
        self.runner.episode.max_steps = check_integer("max_steps", max_steps, 1)

    @property
    def patience(self) -> int | None:
        patience = self.runner.episode.patience
        return None if patience == NO_PATIENCE else patience

    @patience.setter
    def patience(self, patience: int | None) -> None:
        check_patience(patience, self.options.reward)
        self.runner.episode.patience = NO_PATIENCE if patience is None else check_integer("patience", patience, 1)

    @property
    def instance(self) -> Instance:
        return self._handed_out(self.runner.prepared.instance)

    @property
    def instances(self) -> Sequence[Instance]:
        instances = self._parts.instances
        return watched_models.WatchedInstances(instances) if self._are_models_watched else instances

    @property
    def _are_models_watched(self) -> bool:
        return bool(watchers.active) and self.objective.IS_GIVEN and watched_models.is_watching()

    def _handed_out(self, instance: Instance) -> Instance:
        return watched_models.watched(instance, self.accounts.journal) if self._are_models_watched else instance

    @property
    def instance_index(self) -> int:
        return self.runner.setup.instance

    @property
    def episode_options(self) -> dict[str, Any]:
        """The options of `reset` that give this episode's instance and limits again."""
        setup = self.runner.setup
        return {"instance": setup.instance, "patience": setup.patience, "max_steps": setup.max_steps}

    @property
    def assignment(self) -> Assignment:
        """A copy of the current answer: one integer per item."""
        with self.guard:  # a kernel tries moves out in place
            return self.runner.search.assignment

    @property
    def answer(self) -> Assignment:
        """The episode's answer so far: on the search track the best state visited, and otherwise the current one."""
        with self.guard:
            return self.runner.search.answer

    @property
    def reward_scale(self) -> int:
        """What a learner may multiply this episode's rewards by, so that a move is worth about the same everywhere."""
        return 1 if self.objective.IS_GIVEN else self.instance.size

    def action_masks(self) -> np.ndarray:
        return np.array(self.runner.episode.mask)

    def simulate(self, action: Any) -> Assignment:
        """The answer that `action` would lead to. Nothing changes."""
        runner = self.runner
        row = self._checked_action(action)
        with self.guard:
            return runner.search.simulate(row if runner.episode.mask[row] else KEEP)

    def instance_at(self, index: int) -> Instance:
        """The one that `reset` gives for this value of its option `instance`."""
        return self._handed_out(self._cache[index].instance)

    def size_of(self, index: int) -> int:
        """The number of items in one of `instances`."""
        return self._cache[index].instance.size

    # What the gold tells, which the meter notes

    @property
    def gold(self) -> Gold | None:
        """The current instance's gold, or None if the environment is blind."""
        return None if self.golds is None else self.runner.prepared.gold

    @property
    def golds(self) -> Sequence[Gold] | None:
        self.accounts.note_supervision(LABELS)
        return self._parts.golds

    @property
    def scoring_golds(self) -> Sequence[Gold] | None:
        """`golds`, for code that scores answers and shows an agent no label. An agent must not read it."""
        return self._parts.golds

    @property
    def auxiliary(self) -> Dataset | None:
        """Labelled examples outside the splits that the id's featurizer learned from, for agents that fit another."""
        self.accounts.note_supervision(LABELS)
        return self._parts.auxiliary

    def move_rewards(self) -> np.ndarray:
        """The reward that each action would get. Nothing changes."""
        episode = self.runner.episode
        if self.reward_needs_gold:
            if self.blind:
                raise UsageError("A blind environment holds no gold, so it cannot tell the moves' rewards.")
            self.accounts.note_supervision(ROW_REWARDS)
        rewards = np.zeros(self._rows)
        with self.guard:
            transition.write_move_rewards(episode, rewards)
        return rewards

    @property
    def steps_left(self) -> int | None:
        """What is left of the training budget, if there is one. A step past it raises `BudgetSpent`."""
        return self.accounts.steps_left

    @property
    def seconds_left(self) -> float | None:
        """The processor seconds left for this answer, under `test_seconds`. A step past them raises `BudgetSpent`."""
        journal = self.accounts.journal
        return None if journal is None else journal.seconds_left

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn(
                "render() draws nothing without a mode. Pass render_mode='rgb_array' or 'ansi' to gym.make."
            )
            return None
        runner = self.runner
        instance = runner.prepared.instance
        value = runner.episode.value
        trajectory = self._trajectory()
        if self.render_mode == "rgb_array":
            from mapgym.envs.pictures import Scene, draw

            values = runner.history or [value]
            label = self.objective.LABEL
            return draw(Scene(instance, self.assignment, runner.prepared.gold, values, self.metric, label, trajectory))
        heading = f"{printable(instance.name)}: step {self.steps} of {self.max_steps}"
        if trajectory is not None:
            heading += f", {trajectory.summary()}\n{trajectory.chart()}"
        elif not self.blind:
            heading += f", {self.objective.describe(value)}"
        return f"{heading}\n{instance.describe(self.assignment)}\n"

    def _trajectory(self) -> Trajectory | None:
        """None on the learning track."""
        runner = self.runner
        if runner.trajectory is None:
            return None
        runner.note_trajectory()  # a compiled loop may have taken the last step
        instance: Any = runner.prepared.instance
        reference = getattr(runner.prepared.gold, "value", None)
        return Trajectory(
            instance, np.array(runner.trajectory.values), np.array(runner.trajectory.bests), self.answer, reference
        )
