"""Cheap copies of an episode, for planners."""

from typing import Any, NamedTuple

from mapgym import storage
from mapgym.envs.engine.environment_parts import Parts
from mapgym.envs.engine.instance_cache import PreparedInstance
from mapgym.envs.engine.journal import EpisodeSetup, Journal, JournalMark
from mapgym.errors import UsageError
from mapgym.graphs.interface import Gold, Instance


class Snapshot(NamedTuple):
    """An episode at one moment. Its fields are no interface: only `restore` reads them."""

    setup: EpisodeSetup
    prepared: PreparedInstance
    rules: tuple[object, ...]  # see `rules_of`
    search: Any  # what `Search.save` gave
    counters: bytes  # the `Episode` record's
    python_side: Any  # the state of a user's proposer's generator, and of a picture's curve
    mark: JournalMark | None

    def __repr__(self) -> str:
        return f"<Snapshot of an episode on {self.prepared.instance.name!r}>"


def rules_of(parts: Parts) -> tuple[object, ...]:
    """What decides the layout of a search and of what Python keeps beside it."""
    return parts.proposals, parts.objective.metric, parts.golds is None, parts.options.render_mode


def check_fits(snapshot: Snapshot, parts: Parts, prepared: PreparedInstance | None) -> None:
    """Kernels check no bounds, so a snapshot from another environment must be of the very same episode's kind.

    `prepared` is this environment's instance at the snapshot's index, if it has that many.
    """
    if snapshot.rules != rules_of(parts):
        raise UsageError(
            "The snapshot is of an environment with another proposer, num_moves, metric, blind or render_mode."
        )
    theirs = snapshot.prepared
    if prepared is None or not (_is_same(theirs.instance, prepared.instance) and _is_same(theirs.gold, prepared.gold)):
        raise UsageError(
            f"The snapshot is of {theirs.instance.name!r}, which is not instance {snapshot.setup.instance} of this "
            "environment."
        )


def _is_same(one: Instance | Gold | None, other: Instance | Gold | None) -> bool:
    if one is other:
        return True
    if one is None or other is None:
        return False
    return storage.digest(one.to_state()) == storage.digest(other.to_state())


def mark_in(journal: Journal, snapshot: Snapshot) -> JournalMark:
    if snapshot.mark is None or snapshot.mark.journal is not journal:
        raise UsageError(
            "While an agent is evaluated, its environment restores only the snapshots that it took itself during this "
            "solve, so that the episode can be replayed. Restore others on a copy: env.unwrapped.sibling()."
        )
    return snapshot.mark
