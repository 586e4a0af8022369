"""Progress of slow work, on standard error."""

import sys
from collections.abc import Iterator, Sequence
from typing import TypeVar

Tracked = TypeVar("Tracked")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Sequence[Tracked], what: str, least: int = 2000) -> Iterator[Tracked]:
    """The items, with a bar on a terminal and otherwise one line. Fewer than `least` of them pass in silence."""
    if len(items) >= least and sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        yield from progress.track(items, what, console=Console(stderr=True), transient=True)
        return
    if len(items) >= max(least, 2000):
        say(f"mapgym: {what.lower()} ({len(items):,})")
    yield from items


def counted(number: int | None, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
