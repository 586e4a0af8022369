"""A search by toulbar2, which handles hard constraints far better than local search does.

It runs as a program of its own, `toulbar2_program`, since it keeps global state, holds the GIL and takes over Ctrl-C.
It minimises whole numbers, so it is given each entry's *loss* against its table's highest, scaled and rounded.
"""

import contextlib
import importlib.util
import math
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mapgym.graphs import precision
from mapgym.graphs.factored.incidence import ruled_out
from mapgym.graphs.factored.tables import Tables
from mapgym.graphs.interface import Assignment, Solution
from mapgym.progress import say

PROGRAM = Path(__file__).with_name("toulbar2_program.py")
MOST_ENTRIES = 30_000_000  # with each factor's counted
MOST_FACTORS = 300_000
COST_BITS = 44  # of the largest cost,
TOTAL_BITS = 55  # and of all factors' together
POLL_SECONDS = 0.02


class WholeCosts(NamedTuple):
    entries: np.ndarray  # infinite where an entry is forbidden
    are_faithful: bool  # whether the answer that costs least is the model's best


def can_search(tables: Tables) -> bool:
    is_small = len(tables) <= MOST_FACTORS and tables.sizes.sum() <= MOST_ENTRIES
    return bool(is_small and hasattr(os, "fork") and importlib.util.find_spec("pytoulbar2"))


def search(
    tables: Tables, evidence: Mapping[int, int], around: Assignment | None, eliminates: bool, seed: int
) -> Generator[Solution | None, None, None]:
    """See `Branchable.branched`. Only branch and bound gives proofs."""
    costs = whole_costs(tables)
    size = len(tables.domains)
    best = None
    task = {
        "domains": tables.domains,
        "scope_first": tables.scope_first,
        "scopes": tables.scopes,
        "starts": tables.starts,
        "sizes": tables.sizes,
        "costs": costs.entries,
        "evidence": list(evidence.items()),
        "around": [] if around is None else around,
        "eliminates": eliminates,
        "seed": seed,
    }
    with contextlib.suppress(OSError), _running(task) as output:  # such as a full disk
        for lines in _polled(output):
            if found := next((line for line in reversed(lines) if _is_answer(line, size)), None):
                best = np.array(found.split(), np.int64)
                yield Solution(best, tables.total(best), math.inf, proven=False)
            else:
                yield None
            if b"stopped" in lines:
                return
            if b"finished" in lines:
                if around is None and costs.are_faithful:
                    yield from _proof(tables, best)
                return
    say("mapgym: toulbar2 has failed on this model, so the search goes on without it.")


def _is_answer(line: bytes, size: int) -> bool:
    return line.count(b" ") == size and line.replace(b" ", b"").isdigit()


def _proof(tables: Tables, best: Assignment | None) -> Iterator[Solution]:
    if best is not None:
        objective = tables.total(best)
        yield Solution(best, objective, objective, proven=True)
    elif (ruled_out(tables) == np.isneginf(tables.entries)).all():  # or else an answer with a huge loss is valid
        yield Solution(np.zeros(len(tables.domains), np.int64), -math.inf, -math.inf, proven=True)


def whole_costs(tables: Tables) -> WholeCosts:
    is_allowed = ~ruled_out(tables)
    allowed = np.where(is_allowed, tables.entries, -np.inf)
    highest = tables.highest_by_entry(allowed)
    losses = highest[is_allowed] - allowed[is_allowed]
    sizes = np.unique(losses[losses > 0])
    largest = float(sizes.max(initial=0)) or 1.0
    bits = min(COST_BITS, TOTAL_BITS - len(tables).bit_length())
    step = max(precision.common_step(sizes), math.ldexp(largest, -bits))
    costs = np.full(len(allowed), np.inf)
    costs[is_allowed] = np.rint(losses / step)
    magnitude = float(np.abs(allowed[is_allowed]).max(initial=0))
    return WholeCosts(costs, precision.can_resolve(sizes, largest, magnitude))


@contextlib.contextmanager
def _running(task: dict[str, Any]) -> Iterator[int]:
    """The descriptor of the program's output. The program ends when its input does, and so also with this process."""
    with tempfile.TemporaryFile() as model:
        np.savez(model, **task)
        model.flush()
        with subprocess.Popen(
            [sys.executable, "-P", PROGRAM, str(model.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[model.fileno()],
            start_new_session=True,  # Ctrl-C is for this process to handle
        ) as program:
            assert program.stdout is not None
            try:
                yield program.stdout.fileno()
            finally:
                program.communicate(b"\n")  # a fork of this process could keep the input open


def _polled(output: int) -> Iterator[list[bytes]]:
    """The whole lines that have come in each short while, until the output ends."""
    unfinished = b""
    has_ended = False
    while not has_ended:
        parts = [unfinished]
        end = time.monotonic() + POLL_SECONDS
        while not has_ended and (left := end - time.monotonic()) > 0 and select.select([output], [], [], left)[0]:
            parts.append(os.read(output, 2**20))
            has_ended = not parts[-1]
        *lines, unfinished = b"".join(parts).split(b"\n")
        yield lines
