"""One blind episode of an agent, replayed with its scores: as scenes, and as a GIF."""

import io
import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from PIL import Image

from mapgym import storage
from mapgym.agent import Agent
from mapgym.envs.engine.journal import Journal
from mapgym.envs.engine.trajectory import Trajectory
from mapgym.envs.pictures import Scene, draw
from mapgym.envs.search import SearchEnv
from mapgym.errors import check_integer
from mapgym.leaderboard.running.attempts import PlannedAttempt, attempt
from mapgym.leaderboard.running.environments import EnvFactory

MOST_FRAMES, LAST_FRAME_SECONDS = 150, 2.5
MOST_SEARCH_FRAMES = 80  # nearly all of the search track's picture changes from one to the next


def scenes(agent: Agent, factory: EnvFactory, instance: int, seed: int) -> list[Scene]:
    """The start, each state that a move leads to, and the answer. A long search is thinned evenly."""
    judge, env = factory.testing(agent.featurizer, agent)
    check_integer("instance", instance, 0, len(judge.instances) - 1)
    answer, journal, *_ = attempt(agent, env, PlannedAttempt(instance, seed, seed))
    if judge.objective.IS_GIVEN:
        return _search_scenes(judge, journal, answer)
    moving_steps = np.flatnonzero(journal.actions)
    stride = max(math.ceil(len(moving_steps) / MOST_FRAMES), 1)
    shown_steps = set(moving_steps[::stride].tolist())

    objective = judge.objective
    shown = judge.instances[instance]
    gold = (judge.golds or ())[instance]
    values: list[float] = []
    found: list[Scene] = []

    def add_scene(state: np.ndarray) -> None:
        found.append(Scene(shown, state, gold, values.copy(), objective.metric, objective.LABEL))

    for setup, first, last in zip(journal.setups, journal.firsts, [*journal.firsts[1:], None], strict=True):
        _, info = judge.begin(setup)
        if not values or info[objective.INFO_KEY] != values[-1]:  # a restart from elsewhere counts as a step
            values.append(info[objective.INFO_KEY])
            add_scene(judge.assignment)
        for step, action in enumerate(journal.actions[first:last], start=first):
            *_, info = judge.step(action)
            values.append(info[objective.INFO_KEY])
            if step in shown_steps:
                add_scene(judge.assignment)
    if not np.array_equal(answer, judge.assignment):
        values.append(float(objective.pool(objective.tally(shown, gold, answer))))
    if len(values) > len(found[-1].scores):
        add_scene(answer)
    return found


def _search_scenes(judge: SearchEnv, journal: Journal, answer: np.ndarray) -> list[Scene]:
    """The early steps are shown more densely, since most of the climb is theirs. A solver's answer counts as a step."""
    shown_steps = set((np.linspace(0, 1, MOST_SEARCH_FRAMES) ** 2 * len(journal.actions)).round().tolist())
    values: list[float] = []
    bests: list[float] = []
    moments: list[tuple[int, np.ndarray, np.ndarray]] = []  # the number of values, the state, and the best state

    def note(info: dict[str, Any], is_shown: bool) -> None:
        values.append(info["objective"])
        bests.append(info["best_objective"])
        if is_shown:
            moments.append((len(values), judge.assignment, judge.answer))

    for setup, first, last in zip(journal.setups, journal.firsts, [*journal.firsts[1:], None], strict=True):
        note(judge.begin(setup)[1], is_shown=not moments)
        for step, action in enumerate(journal.actions[first:last], start=first + 1):
            note(judge.step(action)[-1], step in shown_steps)
    instance: Any = judge.instance
    if moments[-1][0] < len(values) or not np.array_equal(answer, judge.answer):
        values.append(instance.penalised_objective(answer))
        bests.append(values[-1])
        moments.append((len(values), answer, answer))

    reference = getattr(judge.gold, "value", None)
    all_values, all_bests = np.array(values), np.array(bests)
    found = []
    for count, state, best_state in moments:
        trajectory = Trajectory(instance, all_values[:count], all_bests[:count], best_state, reference)
        found.append(Scene(instance, state, judge.gold, (), judge.metric, judge.objective.LABEL, trajectory))
    return found


def save_gif(episode: Sequence[Scene], path: str | os.PathLike[str], fps: float) -> None:
    """All frames share one palette, so that only what changes is stored."""
    ends = np.concatenate([draw(episode[index]) for index in (0, len(episode) // 2, -1)])
    palette = Image.fromarray(ends).quantize(96, Image.Quantize.MAXCOVERAGE)

    def frames() -> Iterator[Image.Image]:
        for scene in episode:
            yield Image.fromarray(draw(scene)).quantize(palette=palette, dither=Image.Dither.NONE)

    durations = [max(1000 / fps, 20)] * (len(episode) - 1) + [1000 * LAST_FRAME_SECONDS]
    written, (first, *rest) = io.BytesIO(), frames()
    first.save(written, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    storage.write_atomically(path, written.getvalue())
