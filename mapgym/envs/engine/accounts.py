"""Telling an environment's meters, watchers and journal what is done with it."""

import math
from collections.abc import Sequence

from mapgym.envs.engine import watchers
from mapgym.envs.engine.journal import Journal
from mapgym.envs.engine.meter import Meter, UnscoredEnding, steps_left
from mapgym.envs.engine.runner import Runner


class Accounts:
    def __init__(self, split: str, holds_gold: bool, is_given: bool, own_meter: Meter | None = None) -> None:
        """`is_given` is the objective's."""
        self._split = split
        self._holds_gold = holds_gold
        self._is_given = is_given
        self.own_meter = own_meter
        self.journal: Journal | None = None  # set by whoever wants to replay the episodes

    def for_a_copy(self) -> "Accounts":
        """A copy's steps count, but are no part of the recorded episode."""
        return Accounts(self._split, self._holds_gold, self._is_given, self.own_meter)

    @property
    def meter(self) -> Meter | None:
        """Its own, or else that of the job which is running."""
        if self.own_meter is not None or not watchers.active:
            return self.own_meter
        return watchers.watching()[-1].meter

    @property
    def steps_left(self) -> int | None:
        return steps_left(self._meters(watchers.watching()))

    def note_use(self, *, is_step: bool = False) -> list[Meter]:
        """Tell the watchers, and return all the meters that count this use."""
        watching = watchers.watching()
        for watcher in watching:
            watcher.used(self._split, self._holds_gold, is_step)
        return self._meters(watching)

    def _meters(self, watching: Sequence[watchers.Watcher]) -> list[Meter]:
        meters = [] if self.own_meter is None else [self.own_meter]
        for watcher in watching:
            if watcher.meter is not None and watcher.meter is not self.own_meter:
                meters.append(watcher.meter)
        return meters

    def note_supervision(self, supervision: str) -> None:
        if self._holds_gold:
            for meter in self.note_use():
                meter.supervision.add(supervision)

    def record_step(self, runner: Runner, row: int, has_ended: bool) -> None:
        """For a step that has been taken. The meters were charged before it."""
        if self.journal is not None:
            self.journal.step(row)
        if has_ended:
            self.record_ending(runner)

    def record_ending(self, runner: Runner) -> None:
        """A job's learning curve is of training episodes, so those on other splits stay out of it."""
        meter = self.meter if self._split == "train" else self.own_meter
        if meter is None:
            return
        episode = runner.episode
        if not math.isnan(episode.score):  # it is NaN where there is no reference
            meter.end_episode(episode.score)
        elif self._is_given:
            ending = UnscoredEnding(meter.steps, runner.setup.instance, episode.best, episode.unit)
            meter.unscored_endings.append(ending)
