"""Those who want to hear of every environment in this process, as a leaderboard's job does."""

import threading

from mapgym.envs.engine.meter import Meter


class Watcher:
    """While it is in `active`, all environments count on its meter too, and tell it of their use."""

    meter: Meter | None = None
    thread: int | None = None  # whose job it watches; None for the whole process
    watches_models = False  # whether it is told of `read_model`, which makes each use of an instance slower

    def opened(self, split: str) -> None:
        """An environment has been made."""

    def used(self, split: str, holds_gold: bool, is_step: bool) -> None:
        """An environment is reset, stepped or asked for its gold."""

    def read_model(self) -> None:
        """The weights or the objective of a search instance have been read, other than through observations."""

    def loaded_agent(self) -> None:
        """An agent file has been read."""


active: list[Watcher] = []  # outermost first. A step outside a job pays only for seeing that this is empty.


def watching() -> list[Watcher]:
    """Those that watch the calling thread: all, unless it runs a job of its own beside another thread's."""
    if len(active) < 2:
        return active
    thread = threading.get_ident()
    if any(watcher.thread == thread for watcher in active):
        return [watcher for watcher in active if watcher.thread in (thread, None)]
    return active
