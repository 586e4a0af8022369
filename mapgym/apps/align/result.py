"""What `mapgym.align` returns."""

from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path

from mapgym.formats.ontologies.alignments import Link
from mapgym.graphs.interface import Counts


@dataclass(frozen=True)
class Aligned:
    """`scores` is empty without a reference. `equal_names_f1` is what linking equal labels alone would score."""

    links: list[Link] = field(repr=False)
    output: Path | None
    sources: int
    targets: int
    scores: dict[str, float]
    equal_names_f1: float | None = None


def counts_of(answer: Set[object], wanted: Set[object]) -> Counts:
    return Counts(len(answer & wanted), len(answer), len(answer & wanted), len(wanted))
