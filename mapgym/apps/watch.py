"""One blind episode of an agent, replayed with its scores: as scenes, and as a GIF."""

import io
import os
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from mapgym import storage
from mapgym.agent import Agent
from mapgym.envs.pictures import Scene, draw
from mapgym.errors import check_integer
from mapgym.leaderboard.evaluation import attempt
from mapgym.leaderboard.factory import EnvFactory

MOST_FRAMES, LAST_FRAME_SECONDS = 150, 2.5


def scenes(agent: Agent, factory: EnvFactory, instance: int, seed: int) -> list[Scene]:
    """The start, each state that a move leads to, and the answer. A long search is thinned evenly."""
    judge, env = factory.testing(agent.featurizer)
    check_integer("instance", instance, 0, len(judge.instances) - 1)
    answer, journal, _, _ = attempt(agent, env, instance, seed, seed)
    moves = np.flatnonzero(journal.actions)
    kept = set(moves[:: -(-len(moves) // MOST_FRAMES) or 1].tolist())
    scores, states = list[float](), []
    for setup, first, last in zip(journal.setups, journal.firsts, [*journal.firsts[1:], None], strict=True):
        score = judge.begin(setup)[1]["score"]
        if not scores or score != scores[-1]:  # a restart from elsewhere counts as a step
            scores.append(score)
            states.append((judge.assignment, len(scores)))
        for step, action in enumerate(journal.actions[first:last], start=first):
            scores.append(judge.step(action)[4]["score"])
            states += [(judge.assignment, len(scores))] if step in kept else []
    shown, gold = judge.instances[instance], (judge.golds or ())[instance]
    if not np.array_equal(answer, judge.assignment):
        scores.append(gold.counts(shown, answer, judge.metric).f1)
    states += [(answer, len(scores))] * (len(scores) > states[-1][1])
    return [Scene(shown, state, gold, scores[:length], judge.metric) for state, length in states]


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
