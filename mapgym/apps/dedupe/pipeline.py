"""The steps of `mapgym dedupe`: read the tables and what is known, score the pairs, cluster, and write."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mapgym import storage
from mapgym.agent import Agent
from mapgym.apps import files
from mapgym.apps.dedupe.featurizers import TypedColumnsFeaturizer
from mapgym.apps.dedupe.input_tables import InputTables
from mapgym.apps.dedupe.items import Items, distinct_items
from mapgym.apps.dedupe.joining import joined
from mapgym.apps.dedupe.known import Known
from mapgym.apps.dedupe.records import Records
from mapgym.apps.dedupe.review import excerpts_of, read_decisions, review_bytes
from mapgym.apps.matching import feedback
from mapgym.apps.matching.doubts import Doubt, doubts_of
from mapgym.apps.matching.search import search
from mapgym.errors import UsageError, check_flag, check_integer
from mapgym.formats import tables
from mapgym.formats.text import File
from mapgym.learning.logistic import sigmoid
from mapgym.tasks.pairwise import PairFeaturizer


@dataclass(frozen=True)
class Deduplicated:
    """`cluster_ids` has one for each record, in order, and counts from 1. `fields` are the columns compared."""

    cluster_ids: list[int] = field(repr=False)
    output: Path | None
    rows: int
    clusters: int
    fields: list[str]


class _ClusteredItems(NamedTuple):
    cluster: np.ndarray  # by item
    pairs: np.ndarray  # the items that were compared
    logit: np.ndarray  # by pair
    undecided: np.ndarray  # by pair: whether the user has left it open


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
    records = Records(sheets.fields([fields] if isinstance(fields, str) else fields or (), labels))
    row_labels = _row_labels(sheets, labels)
    excerpts = excerpts_of(sheets.places, records.texts())
    decisions = read_decisions(files.several(reviewed), excerpts)

    apart = range(records.size) if one_to_one else {row for pair in decisions.refused for row in pair}
    items = distinct_items(records, row_labels, apart)
    item_excerpts = [excerpts[row] for row in items.first_rows]
    item_labels = [row_labels[row] for row in items.first_rows]
    sides = [sheets.sides[row] for row in items.first_rows] if one_to_one else None
    known = Known(item_labels, items.pairs(decisions.confirmed), items.pairs(decisions.refused), sides)
    if (clash := known.contradiction()) is not None:
        first, second = (item_excerpts[item].place for item in clash)
        raise UsageError(f"The labels and decisions put rows {first} and {second} both together and apart.")

    columns = {name: [cells[row] for row in items.first_rows] for name, cells in records.fields.items()}
    answer = _solve(Records(columns, sides=sides, hints=known.hints()), known, agent, featurizer)
    cluster_ids = _cluster_ids(answer, items)

    contents: dict[File, bytes] = {}  # all are made before any is written, since making one can fail
    if output is not None:
        contents[output] = sheets.written(output, cluster_ids)
    if review is not None:
        doubts = itertools.islice(_doubts(answer, exclusive=one_to_one), review_size)
        contents[review] = review_bytes(review, doubts, item_excerpts)
    for path, content in contents.items():
        storage.write_atomically(path, content)
    if save_model is not None:
        agent.save(save_model)
    return Deduplicated(
        cluster_ids=cluster_ids,
        output=None if output is None else Path(output),
        rows=len(cluster_ids),
        clusters=max(cluster_ids),
        fields=list(columns),
    )


def _row_labels(sheets: InputTables, column: str | None) -> list[str]:
    """Each row's known cluster, or an empty text."""
    if column is None:
        return [""] * len(sheets.places)
    labels = sheets.labels(column)
    if not any(labels):
        raise UsageError(f"The column {column!r} is empty, so there is nothing to learn from.")
    return labels


def _solve(problem: Records, known: Known, agent: Agent, featurizer: PairFeaturizer) -> _ClusteredItems:
    """The agent is left with the featurizer that has learned from what is known, ready to be saved."""
    scored = featurizer.scored(problem)
    pairs = scored.evidence.pairs
    together, apart = known.decided(pairs)
    if (together | apart).any():
        featurizer = feedback.learn(featurizer, scored, together, apart, sides=1, volunteered=known.labelled(pairs))
        scored = featurizer.rescored(scored)
    logit = feedback.settled(scored.logit, together, apart)
    instance = featurizer.instance(problem, scored.evidence, logit)
    del scored  # its rows take much of the memory, and the search does not need them

    files.use_featurizer(agent, featurizer)
    cluster = search(agent, instance)
    if isinstance(featurizer, TypedColumnsFeaturizer) and problem.sides is None:
        cluster = joined(cluster, pairs, sigmoid(logit))
    linked = np.flatnonzero((cluster[pairs[:, 0]] == cluster[pairs[:, 1]]) & ~apart)
    likeliest_first = linked[np.argsort(-logit[linked], kind="stable")]
    return _ClusteredItems(known.clusters(pairs[likeliest_first]), pairs, logit, ~together & ~apart)


def _cluster_ids(answer: _ClusteredItems, items: Items) -> list[int]:
    """For each row. Clusters are numbered from 1, in the order of their first rows."""
    ids: dict[int, int] = {}
    return [ids.setdefault(cluster, len(ids) + 1) for cluster in answer.cluster[items.of_row].tolist()]


def _doubts(answer: _ClusteredItems, *, exclusive: bool) -> Iterator[Doubt]:
    """A review may ask about either item of a pair, so each pair is offered in both directions."""
    pairs = np.concatenate([answer.pairs, answer.pairs[:, ::-1]])
    chance = np.tile(sigmoid(answer.logit), 2)
    linked = answer.cluster[pairs[:, 0]] == answer.cluster[pairs[:, 1]]
    return doubts_of(pairs, chance, linked, answer.cluster, np.tile(answer.undecided, 2), exclusive=exclusive)
