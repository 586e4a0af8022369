"""The steps of `mapgym dedupe`: read the tables and what is known, cluster the rows, and write."""

import contextlib
import gc
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mapgym import storage
from mapgym.agent import Agent
from mapgym.apps import files
from mapgym.apps.dedupe.clustering import ClusteredItems, clustered
from mapgym.apps.dedupe.fields import Fields, chosen_fields
from mapgym.apps.dedupe.input_tables import InputTables
from mapgym.apps.dedupe.items import Items, distinct_items
from mapgym.apps.dedupe.known import Known
from mapgym.apps.dedupe.records import Records
from mapgym.apps.dedupe.review import Decisions, excerpts_of, read_decisions, review_bytes
from mapgym.apps.matching.doubts import IN_DOUBT, Doubt, doubts_of
from mapgym.errors import UsageError, check_flag, check_integer
from mapgym.formats import tables
from mapgym.formats.text import File
from mapgym.learning.logistic import sigmoid
from mapgym.progress import counted, say
from mapgym.tasks.pairwise import PairFeaturizer


@dataclass(frozen=True)
class Deduplicated:
    """`cluster_ids` has one for each record, in order, and counts from 1. `fields` are the columns compared.

    `doubtful` counts the pairs that may be duplicates, and were left apart.
    """

    cluster_ids: list[int] = field(repr=False)
    output: Path | None
    rows: int
    clusters: int
    fields: list[str]
    doubtful: int = 0


class _Deduplication(NamedTuple):
    """All but the columns to compare."""

    sheets: InputTables
    labels: list[str]  # by row
    decisions: Decisions
    one_to_one: bool
    agent: Agent
    featurizer: PairFeaturizer


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A large table is millions of small lists without cycles. Searching them for some took an eighth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def dedupe(
    table: File,
    other: File | None = None,
    *,
    output: File | None = None,
    fields: str | Sequence[str] = (),
    labels: str | None = None,
    one_to_one: bool = False,
    model: File | None = None,
    save_model: File | None = None,
    review: File | None = None,
    reviewed: File | Sequence[File] | None = None,
    review_size: int = 50,
    embeddings: bool | str = False,
    sheet: str | None = None,
    no_header: bool = False,
) -> Deduplicated:
    """Cluster the rows of `table`, and of `other` if it is given. The options are those of `mapgym dedupe`."""
    files.check_outputs([table, other, model, *files.several(reviewed)], [output, save_model, review])
    check_integer("review_size", review_size, 1)
    if check_flag("one_to_one", one_to_one) and other is None:
        raise UsageError("--one-to-one is for linking two tables, and only one is given.")
    for path in (output, review):
        if path is not None:
            tables.check_suffix(path)
    agent, featurizer = files.load_model(model, "tables", Records, embeddings)

    sheets = InputTables([table] if other is None else [table, other], sheet, not check_flag("no_header", no_header))
    columns = chosen_fields(sheets.tables, [fields] if isinstance(fields, str) else fields or (), labels)
    excerpts = excerpts_of(sheets.places, Records(columns.with_ids(columns.possibly_telling()).compared).texts())
    decisions = read_decisions(files.several(reviewed), excerpts)
    given = _Deduplication(sheets, _row_labels(sheets, labels), decisions, one_to_one, agent, featurizer)

    items, answer = _cluster(given, columns)
    merged_items = len(answer.cluster) - len(np.unique(answer.cluster))
    if telling := columns.telling_ids(sheets.sides, merged_items):
        columns = columns.with_ids(telling)
        items, answer = _cluster(given, columns)
    columns.name_those_left_out()
    cluster_ids = _cluster_ids(answer, items)
    doubtful = sum(not doubt.linked for doubt in _doubts(answer, IN_DOUBT, exclusive=one_to_one))
    _name_the_main_conflict(answer, doubtful, len(columns.compared))

    contents: dict[File, bytes] = {}  # all are made before any is written, since making one can fail
    if output is not None:
        contents[output] = sheets.written(output, cluster_ids)
    if review is not None:
        doubts = itertools.islice(_doubts(answer, 0, exclusive=one_to_one), review_size)
        contents[review] = review_bytes(review, doubts, [excerpts[row] for row in items.first_rows])
    for path, content in contents.items():
        storage.write_atomically(path, content)
    if save_model is not None:
        agent.save(save_model)
    return Deduplicated(
        cluster_ids=cluster_ids,
        output=None if output is None else Path(output),
        rows=len(cluster_ids),
        clusters=max(cluster_ids),
        fields=list(columns.compared),
        doubtful=doubtful,
    )


def _row_labels(sheets: InputTables, column: str | None) -> list[str]:
    """Each row's known cluster, or an empty text."""
    if column is None:
        return [""] * len(sheets.places)
    labels = sheets.labels(column)
    if not any(labels):
        raise UsageError(f"The column {column!r} is empty, so there is nothing to learn from.")
    return labels


def _cluster(given: _Deduplication, columns: Fields) -> tuple[Items, ClusteredItems]:
    records, decisions = Records(columns.compared), given.decisions
    apart = range(records.size) if given.one_to_one else {row for pair in decisions.refused for row in pair}
    items = distinct_items(records, given.labels, apart)
    sides = [given.sheets.sides[row] for row in items.first_rows] if given.one_to_one else None
    labels = [given.labels[row] for row in items.first_rows]
    known = Known(labels, items.pairs(decisions.confirmed), items.pairs(decisions.refused), sides)
    if (clash := known.contradiction()) is not None:
        first, second = (given.sheets.places[items.first_rows[item]] for item in clash)
        raise UsageError(f"The labels and decisions put rows {first} and {second} both together and apart.")

    same_id = items.pairs(columns.same_id)
    hints = [*known.hints(), *((first, second) for first, second in same_id.tolist() if first != second)]
    cells = {name: [column[row] for row in items.first_rows] for name, column in records.fields.items()}
    problem = Records(cells, sides=sides, hints=hints)
    return items, clustered(problem, known, same_id, records.size - problem.size, given.agent, given.featurizer)


def _cluster_ids(answer: ClusteredItems, items: Items) -> list[int]:
    """For each row. Clusters are numbered from 1, in the order of their first rows."""
    ids: dict[int, int] = {}
    return [ids.setdefault(cluster, len(ids) + 1) for cluster in answer.cluster[items.of_row].tolist()]


def _doubts(answer: ClusteredItems, least: float, *, exclusive: bool) -> Iterator[Doubt]:
    """Among the pairs that are merged, or have the `least` probability."""
    linked = answer.cluster[answer.pairs[:, 0]] == answer.cluster[answer.pairs[:, 1]]
    chance = sigmoid(answer.logit)
    kept = linked | (chance >= least)
    # A review may ask about either item of a pair, so each pair is offered in both directions.
    pairs = np.concatenate([answer.pairs[kept], answer.pairs[kept, ::-1]])
    chance, linked, undecided = (np.tile(each[kept], 2) for each in (chance, linked, answer.undecided))
    return doubts_of(pairs, chance, linked, answer.cluster, undecided, exclusive=exclusive)


def _name_the_main_conflict(answer: ClusteredItems, doubtful: int, columns: int) -> None:
    """Only the user knows whether a column tells things apart, or is a date of entry."""
    name, count = max(answer.sole_conflicts.items(), key=lambda each: each[1])
    if columns > 1 and count >= max(doubtful / 2, 1):
        say(
            f"mapgym: the column {name!r} alone keeps {counted(min(count, doubtful), 'pair')} of similar rows apart. "
            "If it may differ between duplicates, name the other columns in --fields."
        )
