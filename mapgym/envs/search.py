"""The environment. Every id is this class with another task."""

import copy
import dataclasses
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from mapgym import registry
from mapgym.envs import rewards, supply
from mapgym.envs.meter import LABELS, ROW_REWARDS, Meter
from mapgym.envs.objectives import OBJECTIVES
from mapgym.envs.observations import Observation
from mapgym.envs.options import (
    ALL,
    AUTO,
    MOST_ROWS,
    RENDER_MODES,
    RESET_OPTIONS,
    STEPS_PER_ITEM,
    SWEEPS,
    check_limits,
    is_word,
    parse,
)
from mapgym.envs.replay import Journal, Opening
from mapgym.envs.shelf import Entry, Shelf
from mapgym.errors import MapgymError, UsageError, check_choice, check_integer
from mapgym.graphs.interface import Assignment, Gold, Instance, Move, Proposals, Search
from mapgym.tasks.task import Dataset, Featurizer

BOUND = 1e15
EPISODE_FEATURES = ("log_size", "budget_left", "keep_run")
_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


class ResetNeeded(MapgymError, gym.error.ResetNeeded):
    """No episode has begun."""


class SearchEnv(gym.Env[Any, Any]):
    """MAP inference as local search. A state is a complete answer, and an action picks one of the proposed edits.

    The observation has `moves`, one row per action; `state`; and `action_mask`. Row 0 keeps the answer and draws new
    proposals, and a masked action counts as that. An episode terminates after `patience` keeps in a row, and is
    truncated at `max_steps`.

    Options:
        split: "train", "dev" or "test".
        proposer: "split-merge", "uniform", "single", or an object with `propose(instance, assignment, rng, k)`.
        num_moves: the number of rows, or "all" for every single move.
        patience: a number, None to never terminate, or "auto" for one sweep of the items.
        max_steps: a number, or "auto" for five steps per item and ten sweeps.
        reward: "delta", "distance", "goal", or weights over the move features.
        metric: for clusterings, "matching", "pairwise" or "bcubed"; for labelings, "label".
        start: "random" or "greedy"; for clusterings also "singletons" or "one-cluster".
        constraints, relax: further constraints, or a function from an instance to them; and the names of some to drop.
        blind: if True, the environment holds no gold.
        instances: the user's instances or problems, each alone or paired with its gold.
        featurizer: makes the instances, in place of the one fitted on the id's training split.
        render_mode: None, "ansi" or "rgb_array".
        size, noise: for generated tasks.
        embeddings: for ontologies and citations: True, or an ONNX encoder's name or folder.
        features, min_arguments: for semantic roles.

    `reset(options=...)` takes `instance` (an index), `start` (a name or an assignment), `patience` and `max_steps`.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 8}  # noqa: RUF012

    def __init__(
        self, _task: str, *, instances: Any = None, featurizer: Featurizer | None = None, **given: Any
    ) -> None:
        task = registry.resolve(_task)
        self.options = options = parse(task, given)
        if instances is None:
            own, golds = supply.own_supply(task, options.split, options.settings, featurizer)
        else:
            own, golds = supply.user_supply(task, instances, options.settings, featurizer)
        self.instances = supply.constrained(own, options.constraints, options.relax)
        self._golds = None if options.blind else golds
        self.blind = self._golds is None
        self._auxiliary = None if self.blind or instances is not None else task.further_examples(options.settings)
        self.render_mode = options.render_mode

        first = self.instances[0]
        self.featurizer: Featurizer | None = first.featurizer
        self.structure = first.STRUCTURE
        self.factor_names, self.move_feature_names = first.factor_names, first.move_feature_names
        self.state_feature_names = EPISODE_FEATURES + self.factor_names
        if instances is not None:  # the id's defaults are only lent, and must suit the user's structure
            metric = options.metric if "metric" in given or options.metric in first.METRICS else first.METRICS[0]
            kept = "start" in given or (options.start in first.STARTS and not first.constraints)
            start = options.start if kept else first.STARTS[0]
            self.options = options = dataclasses.replace(options, metric=metric, start=start)
        self.metric = check_choice("metric", options.metric, first.METRICS)
        self.objective = OBJECTIVES[task.objective](self.metric)
        if isinstance(options.start, str):
            check_choice("start", options.start, first.STARTS)

        self._weights = rewards.reward_weights(options.reward, self.move_feature_names)
        self._gold_reward = rewards.GOLD_REWARDS[options.reward if self._weights is None else "delta"]
        self._ends_at_gold = rewards.ends_at_gold(options.reward)
        if self._ends_at_gold and self.blind:
            raise UsageError(
                f"reward={options.reward!r} ends at the gold state: it cannot be blind, and is for training."
            )
        self._check_patience(options.patience)

        if not (exhaustive := is_word(options.num_moves, ALL)):
            rows = int(options.num_moves)
        elif instances is None:
            rows = _checked_rows(supply.most_rows(task, options.settings, featurizer))
        else:
            rows = _checked_rows(max(instance.exhaustive_rows() for instance in self.instances))
        self.proposals = Proposals(options.proposer if isinstance(options.proposer, str) else None, rows, exhaustive)
        self._proposer = None if isinstance(options.proposer, str) else options.proposer
        self._shape, self._state_size = (rows, len(self.move_feature_names)), len(self.state_feature_names)
        self.action_space = spaces.Discrete(rows)
        self.observation_space = spaces.Dict(
            moves=spaces.Box(-BOUND, BOUND, self._shape, np.float32),
            state=spaces.Box(-BOUND, BOUND, (self._state_size,), np.float32),
            action_mask=spaces.MultiBinary(rows),
        )
        self._search: Search | None = None
        self._shelf = Shelf(self.instances, self._golds, self.proposals)
        self._in_python = self._proposer is not None or self._weights is not None or self.render_mode == "rgb_array"
        self._row_rewards: np.ndarray | None = None
        self._entry: Entry
        self.meter: Meter | None = None  # set by whoever wants to know what an agent does
        self.journal: Journal | None = None

    def sibling(self) -> Self:
        """A new environment with the same instances, options and meter."""
        other = copy.copy(self)
        other._search = other.journal = other._np_random = other._np_random_seed = None
        return other

    def _check_patience(self, patience: Any) -> None:
        if self._ends_at_gold and patience is not None and not is_word(patience, AUTO):
            raise UsageError(f"reward={self.options.reward!r} is never positive, so it takes no patience.")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        own = self.options
        start, patience, max_steps, index = own.start, own.patience, own.max_steps, None
        if options is not None:
            if not isinstance(options, Mapping):
                raise UsageError(f"reset's options must be a dict, not {options!r}.")
            given = {check_choice("reset option", name, RESET_OPTIONS): value for name, value in options.items()}
            start, patience, max_steps = (
                given.get(name, getattr(own, name)) for name in ("start", "patience", "max_steps")
            )
            check_limits(patience, max_steps)
            self._check_patience(patience)
            if "instance" in given:
                index = check_integer("instance", given["instance"], 0, len(self.instances) - 1)
        super().reset(seed=int(seed) if isinstance(seed, np.integer) else seed)
        # Two seeds, so that the start cannot sway the sweep
        drawn, sweep_seed, start_seed = (self.np_random.bit_generator.random_raw(3) >> 1).tolist()
        index = drawn % len(self.instances) if index is None else index
        return self.begin(Opening(index, sweep_seed, start_seed, start, patience, max_steps))

    def begin(self, opening: Opening) -> tuple[Observation, dict]:
        """The part of `reset` that follows its checks and draws. A replay starts here."""
        index, sweep_seed, start_seed, start, patience, max_steps = opening
        entry = self._shelf[index]
        instance, sweep, seeds = entry.instance, entry.sweep, (sweep_seed, start_seed)
        search = instance.begin(start, self.proposals, entry.gold, self.metric, seeds, entry.take())
        if self.journal is not None:
            self.journal.open(opening, search)
        if self._search is not None and self._search.REUSABLE:
            self._entry.spares.append(self._search)

        self.patience = None if self._ends_at_gold or patience is None else sweep if patience == AUTO else int(patience)
        self.max_steps = STEPS_PER_ITEM * instance.size + SWEEPS * sweep if max_steps == AUTO else int(max_steps)
        self._keep_limit, self._keep_unit = self.patience or math.inf, self.patience or sweep
        self._index, self._log_size, self.steps, self._keeps = index, math.log(instance.size), 0, 0
        self.episode_options = {"instance": index, "patience": patience, "max_steps": max_steps}
        self._entry, self._instance, self._gold, self._search = entry, instance, entry.gold, search
        if self._in_python:
            self._proposer_rng, self._history = np.random.default_rng(sweep_seed), list[float]()
        return self._observe(search, 0)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict]:
        search = self._search or self._episode()
        row, meter = action if type(action) is int and 0 <= action < self._shape[0] else self._row(action), self.meter
        if meter is not None:
            meter.spend(1, self._mask.count(1) - 1)
        valid = self._mask[row]
        if not valid:
            row = 0
        self.steps += 1
        self._keeps = 0 if row else self._keeps + 1
        before, row_rewards = self._score, self._row_rewards
        observation, info = self._observe(search, row)
        info["invalid_action"] = not valid
        reward = self._gold_reward(before, self._score) if row_rewards is None else float(row_rewards[row])
        terminated = self._score == 1 if self._ends_at_gold else self._keeps >= self._keep_limit
        truncated = self.steps >= self.max_steps and not terminated
        if meter is not None:
            if self.journal is not None:
                self.journal.step(row)
            if terminated or truncated:
                meter.endings.append((meter.steps, self._score))
        return observation, reward, terminated, truncated, info

    def _observe(self, search: Search, row: int) -> tuple[Observation, dict]:
        """Make the move in `row`, and look at what is on offer next."""
        moves, state = np.empty(self._shape, _FLOAT32), np.empty(self._state_size, _FLOAT32)
        mask = np.empty(self._shape[0], _INT8)
        self._score = search.advance(row, moves, state, mask)
        if self._in_python:
            self._complete(moves, mask)
        state[0] = self._log_size
        state[1] = 1 - self.steps / self.max_steps
        state[2] = self._keeps / self._keep_unit
        self._mask = mask.tobytes()  # the caller may overwrite the array
        info = {"action_mask": mask} if self.blind else {"action_mask": mask, "score": self._score}
        return {"action_mask": mask, "moves": moves, "state": state}, info

    def _complete(self, moves: np.ndarray, mask: np.ndarray) -> None:
        """What the kernel leaves to Python: a user's proposals, a model's rewards, and the scores for the picture."""
        if self._proposer is not None:
            self._mask, self._row_rewards = bytes(len(mask)), None  # nothing stale is left if the proposer raises
            self._episode().offer(self._user_moves(self._proposer), moves, mask)
        self._row_rewards = None if self._weights is None else moves @ self._weights
        if self.render_mode == "rgb_array":
            self._history.append(self._score)

    def _user_moves(self, proposer: Any) -> list[Move]:
        wanted = self._shape[0] - 1
        moves = proposer.propose(self.instance, self.assignment, self._proposer_rng, wanted)
        if not isinstance(moves, list | tuple) or not all(isinstance(move, Move) for move in moves):
            raise UsageError(f"A proposer must return a list of mapgym.Move, not {moves!r:.200}.")
        if len(moves) > wanted:
            raise UsageError(f"The proposer returned {len(moves)} moves when asked for at most {wanted}.")
        return list(moves)

    def _row(self, action: Any) -> int:
        try:
            row = operator.index(action)
        except TypeError:
            raise UsageError(f"An action must be one integer, not {action!r}.") from None
        if not 0 <= row < self._shape[0]:
            raise UsageError(f"Action {row} is out of range: the rows are 0 to {self._shape[0] - 1}.")
        return row

    def _episode(self) -> Search:
        if self._search is None:
            raise ResetNeeded("No episode has begun. Call reset() first.")
        return self._search

    def size_of(self, index: int) -> int:
        """The number of items in one of `instances`."""
        return self._shelf[index].instance.size

    @property
    def instance_index(self) -> int:
        self._episode()
        return self._index

    @property
    def instance(self) -> Instance:
        self._episode()
        return self._instance

    @property
    def gold(self) -> Gold | None:
        """The current instance's gold, or None if the environment is blind."""
        if self.golds is not None:
            self._episode()
        return None if self.golds is None else self._gold

    @property
    def golds(self) -> Sequence[Gold] | None:
        self._reveal(LABELS)
        return self._golds

    @property
    def auxiliary(self) -> Dataset | None:
        """Labelled examples outside the splits that the id's featurizer learned from, for agents that fit another."""
        self._reveal(LABELS)
        return self._auxiliary

    def _reveal(self, supervision: str) -> None:
        if self.meter is not None and not self.blind:
            self.meter.supervision.add(supervision)

    @property
    def steps_left(self) -> int | None:
        """What is left of the training budget, if there is one. A step past it raises `BudgetSpent`."""
        return None if self.meter is None or self.meter.limit is None else self.meter.limit - self.meter.steps

    @property
    def assignment(self) -> Assignment:
        """A copy of the current answer: one integer per item."""
        return self._episode().assignment

    def action_masks(self) -> np.ndarray:
        self._episode()
        return np.frombuffer(self._mask, np.int8).copy()

    def simulate(self, action: Any) -> Assignment:
        """The answer that `action` would lead to. Nothing changes."""
        search, row = self._episode(), self._row(action)
        return search.simulate(row if self._mask[row] else 0)

    def move_rewards(self) -> np.ndarray:
        """The reward that each action would get. Nothing changes."""
        search = self._episode()
        if self._row_rewards is not None:
            return np.where(self.action_masks(), self._row_rewards, self._row_rewards[0])
        if self.blind:
            raise UsageError("A blind environment holds no gold, so it cannot tell the moves' rewards.")
        self._reveal(ROW_REWARDS)
        return self._gold_reward(self._score, search.scores())

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn(
                "render() draws nothing without a mode. Pass render_mode='rgb_array' or 'ansi' to gym.make."
            )
            return None
        instance = self.instance
        if self.render_mode == "rgb_array":
            from mapgym.envs.pictures import Scene, draw

            return draw(Scene(instance, self.assignment, self._gold, self._history, self.metric))
        score = "" if self.blind else f", {self.metric} F1 {self._score:.4f}"
        return f"{instance.name}: step {self.steps} of {self.max_steps}{score}\n{instance.describe(self.assignment)}\n"


def _checked_rows(rows: int) -> int:
    if rows > MOST_ROWS:
        raise UsageError(f"num_moves='all' would need {rows:,} rows, and the limit is {MOST_ROWS:,}. Give a number.")
    return max(rows, 2)
