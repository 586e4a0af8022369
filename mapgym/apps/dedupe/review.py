"""Writing a review of a table's doubtful pairs, and reading the user's decisions back."""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mapgym.apps.matching.doubts import Doubt
from mapgym.errors import FileFormatError
from mapgym.formats import tables
from mapgym.formats.tables import reviews
from mapgym.formats.text import File
from mapgym.learning.text import plain
from mapgym.progress import say

LONGEST_TEXT = 300  # characters of a row that a review shows
HEADER = (
    reviews.DECISION,
    "linked",
    "record",
    "match",
    "confidence",
    "runner_up",
    "runner_up_confidence",
    "record_row",
    "match_row",
    "runner_up_row",
)


class Excerpt(NamedTuple):
    """A row as a review shows it."""

    place: str  # its number in the file, after the table's letter if there are two tables
    text: str


NO_EXCERPT = Excerpt("", "")


class Decisions(NamedTuple):
    """Pairs of rows."""

    confirmed: list[tuple[int, int]]
    refused: list[tuple[int, int]]


def excerpts_of(places: Sequence[str], texts: Sequence[str]) -> list[Excerpt]:
    return [Excerpt(place, text[:LONGEST_TEXT]) for place, text in zip(places, texts, strict=True)]


def review_bytes(path: File, doubts: Iterable[Doubt], excerpts: Sequence[Excerpt]) -> bytes:
    """`excerpts` has one for each item."""
    rows: list[Sequence[object]] = [HEADER]
    for doubt in doubts:
        record = excerpts[doubt.item]
        match = excerpts[doubt.partner]
        runner_up = NO_EXCERPT if doubt.runner_up is None else excerpts[doubt.runner_up]
        rows.append(
            (
                "",
                reviews.YES if doubt.linked else reviews.NO,
                record.text,
                match.text,
                doubt.confidence,
                runner_up.text,
                doubt.runner_up_confidence,
                record.place,
                match.place,
                runner_up.place,
            )
        )
    return tables.report_bytes(path, rows)


def read_decisions(paths: Sequence[File], excerpts: Sequence[Excerpt]) -> Decisions:
    """`excerpts` has one for each row."""
    finder = _RowFinder(excerpts)
    decisions = Decisions([], [])
    for path in paths:
        table = tables.read_table(path, known={reviews.DECISION, "record row"})
        if table.find(reviews.DECISION) is None or table.find("record_row") is None:
            raise FileFormatError(
                f"{path} is not a review from `mapgym dedupe --review`: it lacks decision or record_row."
            )
        confirmed, refused = reviews.decided(
            table, _column(table, "record"), _column(table, "match"), _column(table, "runner_up")
        )
        decisions.confirmed.extend((finder.row(first, path), finder.row(second, path)) for first, second in confirmed)
        decisions.refused.extend((finder.row(first, path), finder.row(second, path)) for first, second in refused)
    if paths and not decisions.confirmed and not decisions.refused:
        say(f"mapgym: {paths[0]} holds no decision, so there is nothing to learn from.")
    return decisions


def _column(table: tables.Table, name: str) -> list[Excerpt | None]:
    cells = zip(table.values(f"{name}_row"), table.values(name), strict=True)
    return [Excerpt(place, text) if place else None for place, text in cells]


class _RowFinder:
    """Finds a row by its number, or by its text if the table has been reordered since the review was written."""

    def __init__(self, excerpts: Sequence[Excerpt]) -> None:
        self._excerpts = excerpts
        self._by_place = {excerpt.place: row for row, excerpt in enumerate(excerpts)}

    @functools.cached_property
    def _by_text(self) -> dict[str, int]:
        return {_comparable(excerpt.text): row for row, excerpt in enumerate(self._excerpts)}

    def _has_words(self, row: int | None, text: str) -> bool:
        return row is not None and set(_comparable(text).split()) <= set(plain(self._excerpts[row].text).split())

    def row(self, excerpt: Excerpt | None, review: File) -> int:
        place, text = excerpt or NO_EXCERPT
        row = self._by_place.get(place)
        if text and (row is None or _comparable(self._excerpts[row].text) != _comparable(text)):
            # The table may have been reordered, or the review made with fewer of its columns.
            row = self._by_text.get(_comparable(text), row if self._has_words(row, text) else None)
        if row is None:
            raise FileFormatError(
                f"{review} speaks of row {place!r} as {text[:80]!r}, and the table has no such row. "
                "Use the table and the --fields that the review was made with."
            )
        return row


def _comparable(text: str) -> str:
    return plain(tables.unguarded(text)).lstrip("0")  # a spreadsheet drops leading zeros
