"""The Python side of an environment's episodes. It sets each one up for `transition`, and does what a kernel cannot."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from mapgym.compiled.jit import specialise
from mapgym.compiled.memory_snapshots import RecordMemory
from mapgym.envs.engine import snapshots, transition
from mapgym.envs.engine.environment_parts import Parts
from mapgym.envs.engine.instance_cache import InstanceCache, PreparedInstance
from mapgym.envs.engine.journal import EpisodeSetup, Journal
from mapgym.envs.engine.rewards import ends_at_gold
from mapgym.envs.engine.snapshots import Snapshot
from mapgym.envs.engine.trajectory import TrajectoryRecorder
from mapgym.envs.engine.transition import KEEP, NO_PATIENCE, Episode, StepResult
from mapgym.envs.observations import Observation
from mapgym.envs.options import AUTO
from mapgym.errors import MapgymError, UsageError
from mapgym.graphs.interface import Instance, Move, Proposer, Search
from mapgym.graphs.moves import AS_SET

Standing = tuple[float, float, float]  # see `transition.observe`
SEEDS = 2**63  # a kernel's generator holds a signed word
# Of the `Episode` record. The search saves itself, and describing the moves again fills the last three.
NOT_SAVED = frozenset(
    f"Episode.{name}"
    for name in ("search", "is_whole", "view_address", "weights", "shown", "all_moves", "mask", "row_rewards")
)


class ResetNeeded(MapgymError, gym.error.ResetNeeded):
    """No episode has begun."""


class _Kernels(NamedTuple):
    """The transition's machine code for one structure."""

    begin: Callable[..., None]
    observe: Callable[..., Standing]
    step: Callable[..., StepResult]


class Runner:
    """It trusts its caller: the environment checks the actions, and keeps other threads out."""

    # Set by `begin`
    episode: Episode  # the same record from one episode to the next
    setup: EpisodeSetup
    prepared: PreparedInstance
    search: Search
    history: list[float] | None  # the answer's value after each step, if it is to be drawn
    trajectory: TrajectoryRecorder | None  # in its place on the search track, for text too
    view: Any  # see `RowObserver.view_for`
    needs_python: bool  # whether `complete` must follow each compiled step,
    batch_needs_python: bool  # and whether it must even after the observer's `extend_batch`

    def __init__(self, parts: Parts, cache: InstanceCache) -> None:
        self.has_begun = False
        self._has_record = False
        self._parts = parts
        self._cache = cache
        self._observer = parts.observer
        self._rules = snapshots.rules_of(parts)
        self._proposer = None if isinstance(parts.options.proposer, str) else parts.options.proposer

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_kernels", "_counters", "view")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._has_record:
            self._attach()
        if self.has_begun:
            self._show(self._observer.view_for(self.prepared.instance))

    def _attach(self) -> None:
        """What depends on where the episode's record is in memory."""
        self._kernels = self._specialised()
        self._counters = RecordMemory(self.episode, NOT_SAVED)

    def _specialised(self) -> _Kernels:
        observation = self._observer.empty()
        arrays = (observation["moves"], observation["state"], observation["action_mask"])
        return _Kernels(
            begin=specialise(transition.begin, self.episode, 0, 0, 0, 0, 0.0),
            observe=specialise(transition.observe, self.episode, 0.0, *arrays),
            step=specialise(transition.step, self.episode, 0, *arrays),
        )

    def begin(self, setup: EpisodeSetup, journal: Journal | None, observation: Observation) -> Standing:
        """Write the first observation. If the start is refused, the last episode goes on."""
        parts = self._parts
        prepared = self._cache[setup.instance]
        view = self._observer.view_for(prepared.instance)
        seeds = (setup.sweep_seed, setup.start_seed)
        search = prepared.instance.begin(
            setup.start, parts.proposals, prepared.gold, parts.objective.metric, seeds, prepared.take_spare()
        )
        if journal is not None:
            journal.open(setup, search)
        self._switch_to(prepared, search)
        self._show(view)
        self.setup = setup
        render_mode = parts.options.render_mode
        self.history = [] if render_mode == "rgb_array" and not parts.objective.IS_GIVEN else None
        self.trajectory = TrajectoryRecorder() if render_mode is not None and parts.objective.IS_GIVEN else None
        keeps_history = self.history is not None or self.trajectory is not None
        is_attended = keeps_history or self._proposer is not None or bool(setup.reseeds)
        self.needs_python = is_attended or self._observer.EXTENDS
        self.batch_needs_python = is_attended or (self._observer.EXTENDS and not self._observer.EXTENDS_BATCHES)
        if self._proposer is not None:
            self._proposer_rng = np.random.default_rng(setup.sweep_seed)

        limits = (self._max_steps(setup), self._patience(setup), prepared.sweep_steps)
        self._kernels.begin(self.episode, *limits, prepared.instance.size, prepared.instance.unit)
        standing = self._look(KEEP, observation)
        self.has_begun = self.episode.is_whole = True
        if self.needs_python:
            self.complete(observation)
        return standing

    def _switch_to(self, prepared: PreparedInstance, search: Search) -> None:
        """The search that this replaces is kept as a spare."""
        if not self._has_record:
            self._make_record(prepared.instance, search)
        was_whole = self.has_begun
        self.episode.is_whole = self.has_begun = False
        self.episode.search = search.record
        if was_whole and self.search.is_reusable:
            self.prepared.spares.append(self.search)
        self.prepared = prepared
        self.search = search

    def _make_record(self, instance: Instance, search: Search) -> None:
        parts = self._parts
        self.episode = transition.new_episode(
            search.record,
            parts.observer,
            instance.TIMED_COLUMNS,
            parts.all_columns,
            parts.columns,
            parts.reward.kind,
            parts.reward.weights,
            parts.objective.PERFECT,
        )
        self._attach()
        self._has_record = True

    def _show(self, view: Any) -> None:
        self.view = view
        self.episode.view_address = 0 if view is None else view._address

    def _max_steps(self, setup: EpisodeSetup) -> int:
        if setup.max_steps == AUTO:
            return self.prepared.auto_steps
        return int(setup.max_steps)

    def _patience(self, setup: EpisodeSetup) -> int:
        if setup.patience is None or ends_at_gold(self._parts.options.reward):
            return NO_PATIENCE
        return self.prepared.sweep_steps if setup.patience == AUTO else int(setup.patience)

    def step(self, action: int) -> tuple[Observation, StepResult]:
        observation = self._observer.empty()
        result = self._kernels.step(
            self.episode, action, observation["moves"], observation["state"], observation["action_mask"]
        )
        if self.needs_python:
            self.complete(observation)
        return observation, result

    def complete(self, observation: Observation) -> None:
        """What the kernel leaves to Python: a user's proposals, an observer's further keys, and the picture's curve."""
        if self._proposer is not None:
            self.search.offer(self._user_moves(self._proposer))
            self._look(AS_SET, observation)
        self._observer.extend(observation, self.prepared.instance, self.search)
        if self.history is not None:
            self.history.append(self.episode.value)
        self.note_trajectory()
        for steps, seed in self.setup.reseeds:  # in the replay of a planner's episode
            if steps == self.episode.steps:
                self._reseed(seed)

    def note_trajectory(self) -> None:
        if self.trajectory is not None:
            self.trajectory.note(self.episode.steps, self.episode.value, self.episode.best)

    def _user_moves(self, proposer: Proposer) -> list[Move]:
        most = self._parts.proposals.rows - 1
        moves = proposer.propose(self.prepared.instance, self.search.assignment, self._proposer_rng, most)
        if not isinstance(moves, list | tuple) or not all(isinstance(move, Move) for move in moves):
            raise UsageError(f"A proposer must return a list of mapgym.Move, not {moves!r:.200}.")
        if len(moves) > most:
            raise UsageError(f"The proposer returned {len(moves)} moves when asked for at most {most}.")
        return list(moves)

    def observe_again(self) -> Observation:
        """The last observation, in fresh arrays. Nothing changes."""
        observation = self._observer.empty()
        self._look(AS_SET, observation)
        self._observer.extend(observation, self.prepared.instance, self.search)
        return observation

    def _look(self, row: int, observation: Observation) -> Standing:
        """Write an observation without taking a step: of new proposals for KEEP, and of the present ones for AS_SET."""
        moves, state, mask = observation["moves"], observation["state"], observation["action_mask"]
        value = self.search.advance(row, self.episode.all_moves if len(self.episode.shown) else moves, state, mask)
        return self._kernels.observe(self.episode, value, moves, state, mask)

    # Snapshots

    def snapshot(self, journal: Journal | None) -> Snapshot:
        python_side = None
        if self.needs_python:
            generator = None if self._proposer is None else self._proposer_rng.bit_generator.state
            python_side = (
                generator,
                copy.copy(self.history),
                copy.deepcopy(self.trajectory),
            )
        mark = None if journal is None else journal.mark()
        search = self.search.save()
        return Snapshot(self.setup, self.prepared, self._rules, search, self._counters.save(), python_side, mark)

    def restore(self, snapshot: Snapshot, seed: int | None, journal: Journal | None) -> Observation:
        mark = None if journal is None else snapshots.mark_in(journal, snapshot)
        if not self.has_begun or snapshot.prepared is not self.prepared:
            self._turn_to(snapshot)
        self.episode.is_whole = self.has_begun = False
        self.setup = snapshot.setup
        self.search.load(snapshot.search)
        self._counters.load(snapshot.counters)
        if snapshot.python_side is not None:
            generator, history, trajectory = snapshot.python_side
            self.history = copy.copy(history)
            self.trajectory = copy.deepcopy(trajectory)
            if generator is not None:
                self._proposer_rng.bit_generator.state = generator
        if seed is not None:
            self._reseed(seed)
        if journal is not None and mark is not None:
            journal.return_to(mark, self.search, seed)
        observation = self.observe_again()
        self.has_begun = self.episode.is_whole = True
        return observation

    def _turn_to(self, snapshot: Snapshot) -> None:
        """Have a search of the snapshot's instance, which may be from an earlier episode or another environment."""
        index = snapshot.setup.instance
        prepared = self._cache[index] if self._cache.has(index) else None
        snapshots.check_fits(snapshot, self._parts, prepared)
        if not self.has_begun or prepared is not self.prepared:
            self.begin(snapshot.setup, None, self._observer.empty())

    def _reseed(self, seed: int) -> None:
        self.search.reseed(seed % SEEDS)
        if self._proposer is not None:
            self._proposer_rng = np.random.default_rng(seed)
