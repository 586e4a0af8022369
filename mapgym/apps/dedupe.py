"""Finding the duplicates in a user's table, or linking two tables."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mapgym import storage
from mapgym.apps import deciding, files
from mapgym.apps.sheets import Sheets
from mapgym.errors import FileFormatError, UsageError, check_flag, check_integer
from mapgym.formats import reviews, tables
from mapgym.formats.text import File
from mapgym.graphs.arrays import components
from mapgym.learning.logistic import sigmoid
from mapgym.learning.text import plain
from mapgym.progress import say
from mapgym.tasks.tables import Records

Pairs = list[tuple[int, int]]
SHOWN = 300  # characters of a row in a review


@dataclass(frozen=True)
class Deduplicated:
    """`cluster_ids` has one for each record, in order, and counts from 1. `fields` are the columns compared."""

    cluster_ids: list[int] = field(repr=False)
    output: Path | None
    rows: int
    clusters: int
    fields: list[str]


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
    if output is not None:
        tables.check_suffix(output)
    if review is not None:
        tables.check_suffix(review)
    agent, featurizer = files.load_model(model, "tables", Records, embeddings)
    sheets = Sheets([table] if other is None else [table, other], sheet, not check_flag("no_header", no_header))
    evidence = Records(sheets.fields([fields] if isinstance(fields, str) else fields or (), labels))
    texts, tags = evidence.texts(), sheets.labels(labels) if labels is not None else [""] * evidence.size
    if labels is not None and not any(tags):
        raise UsageError(f"The column {labels!r} is empty, so there is nothing to learn from.")
    confirmed, refused = _decisions(files.several(reviewed), sheets, texts)

    apart = range(evidence.size) if one_to_one else {row for pair in refused for row in pair}
    item_of, rows = _distinct(evidence, tags, apart)
    sides = [sheets.sides[row] for row in rows] if one_to_one else None
    joined, parted = (item_of[np.array(pairs, int).reshape(-1, 2)] for pairs in (confirmed, refused))
    known = _Known([tags[row] for row in rows], joined, parted, sides)
    if (clash := known.contradiction()) is not None:
        first, second = (sheets.places[rows[item]] for item in clash)
        raise UsageError(f"The labels and decisions put rows {first} and {second} both together and apart.")
    columns = {name: [cells[row] for row in rows] for name, cells in evidence.fields.items()}
    problem = Records(columns, sides=sides, hints=known.hints())

    scored = featurizer.scored(problem)
    pairs = scored.evidence.pairs
    yes, no = known.decided(pairs)
    if (yes | no).any():
        featurizer = deciding.learn(featurizer, scored, yes, no, sides=1, volunteered=known.labelled(pairs))
        scored = featurizer.rescored(scored)
    logit = deciding.settled(scored.logit, yes, no)
    instance, scored = featurizer.instance(problem, scored.evidence, logit), None  # type: ignore[assignment]
    files.use_featurizer(agent, featurizer)
    answer = deciding.search(agent, instance)
    together = np.flatnonzero((answer[pairs[:, 0]] == answer[pairs[:, 1]]) & ~no)
    answer = known.honoured(pairs[together[np.argsort(-logit[together], kind="stable")]])

    numbers: dict[int, int] = {}
    clusters = [numbers.setdefault(cluster, len(numbers) + 1) for cluster in answer[item_of].tolist()]
    written = {} if output is None else {output: sheets.written(output, clusters)}
    if review is not None:
        both = [np.tile(each, 2) for each in (sigmoid(logit), answer[pairs[:, 0]] == answer[pairs[:, 1]], ~yes & ~no)]
        doubts = deciding.doubts(
            np.concatenate([pairs, pairs[:, ::-1]]), both[0], both[1], answer, both[2], exclusive=one_to_one
        )
        shown = [(texts[row][:SHOWN], sheets.places[row]) for row in rows]
        written[review] = tables.report_bytes(review, _review(itertools.islice(doubts, review_size), shown))
    for path, content in written.items():
        storage.write_atomically(path, content)
    if save_model is not None:
        agent.save(save_model)
    return Deduplicated(clusters, None if output is None else Path(output), len(clusters), len(numbers), list(columns))


def _distinct(records: Records, tags: Sequence[str], apart: Any) -> tuple[np.ndarray, list[int]]:
    """Each row's item, and a row for each item. Equal rows are one item, and items are sorted by their text.

    So the order of the rows is no evidence. Rows that say nothing, and those in `apart`, stay on their own.
    """
    columns = [
        [cached[cell] for cell in cells]
        for cells in records.fields.values()
        for cached in [{c: plain(c) for c in set(cells)}]
    ]
    keys = [
        (cells, tag, row if row in apart or not any(cells) else -1)
        for row, (cells, tag) in enumerate(zip(zip(*columns, strict=True), tags, strict=True))
    ]
    first = {key: row for row, key in reversed(list(enumerate(keys)))}
    number = {key: item for item, key in enumerate(sorted(first))}
    return np.array([number[key] for key in keys]), [first[key] for key in number]


class _Known:
    """Items of one label are together and those of different labels apart. Single pairs are confirmed or refused."""

    def __init__(
        self, tags: Sequence[str], confirmed: np.ndarray, refused: np.ndarray, sides: list[int] | None
    ) -> None:
        self._tags, self._refused, self._sides = tags, refused, sides
        members = defaultdict(list)
        for item, tag in enumerate(tags):
            members[tag].append(item)
        members.pop("", None)
        near = [(a, b) for own in members.values() for k, a in enumerate(own) for b in own[k + 1 : k + 6]]
        self._confirmed = np.concatenate([np.array(near, int).reshape(-1, 2), confirmed])
        self._group = components(len(tags), self._confirmed)
        self._tag = np.full(len(tags), -1)  # by group
        for number, own in enumerate(members.values()):
            self._tag[self._group[own[0]]] = number

    def contradiction(self) -> tuple[int, int] | None:
        seen: dict[Any, int] = {}
        for item, (group, tag) in enumerate(zip(self._group.tolist(), self._tags, strict=True)):
            if tag and self._tags[first := seen.setdefault(group, item)] != tag:
                return first, item
            if self._sides and (first := seen.setdefault((group, self._sides[item]), item)) != item:
                return first, item
        return next(((a, b) for a, b in self._refused.tolist() if self._group[a] == self._group[b]), None)

    def hints(self) -> Pairs:
        return [(a, b) for a, b in np.concatenate([self._confirmed, self._refused]).tolist() if a != b]

    def labelled(self, pairs: np.ndarray) -> np.ndarray:
        return self._tag[self._group[pairs]].min(axis=1) >= 0

    def decided(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        groups = np.sort(self._group[pairs], axis=1)
        yes = groups[:, 0] == groups[:, 1]
        return yes, ~yes & (self.labelled(pairs) | deciding.among(groups, self._group[self._refused]))

    def honoured(self, links: np.ndarray) -> np.ndarray:
        """The clusters that `links` make, taken in order, when any that would break what is known is passed over."""
        root, tag = self._group.tolist(), self._tag.tolist()
        enemies: dict[int, list[int]] = defaultdict(list)
        for a, b in self._group[self._refused].tolist():
            enemies[a].append(b)
            enemies[b].append(a)
        sizes = Counter(root)

        def find(item: int) -> int:
            while root[item] != item:
                root[item] = root[root[item]]
                item = root[item]
            return item

        for a, b in links.tolist():
            a, b = find(a), find(b)
            full = self._sides is not None and sizes[a] + sizes[b] > 2
            if (
                a != b
                and min(tag[a], tag[b]) < 0
                and not full
                and all(find(other) != b for other in enemies.get(a, ()))
            ):
                root[b], tag[a], sizes[a] = a, max(tag[a], tag[b]), sizes[a] + sizes[b]
                enemies[a] += enemies.pop(b, [])
        return np.array([find(item) for item in range(len(root))])


def _review(doubts: Iterable[deciding.Doubt], shown: Sequence[tuple[str, str]]) -> list[Sequence[Any]]:
    rows: list[Sequence[Any]] = [
        (
            *(reviews.DECISION, "linked", "record", "match", "confidence", "runner_up", "runner_up_confidence"),
            *("record_row", "match_row", "runner_up_row"),
        )
    ]
    for each in doubts:
        texts, places = zip(
            *(("", "") if k is None else shown[k] for k in (each.item, each.partner, each.runner_up)), strict=True
        )
        linked = reviews.YES if each.linked else reviews.NO
        rows.append(("", linked, *texts[:2], each.confidence, texts[2], each.runner_up_confidence, *places))
    return rows


def _decisions(paths: Sequence[File], sheets: Sheets, texts: Sequence[str]) -> tuple[Pairs, Pairs]:
    """Rows are found by their number, or by their text if the table has been reordered since."""
    confirmed, refused = Pairs(), Pairs()
    row_at = {place: row for row, place in enumerate(sheets.places)}

    def letters(text: str) -> str:
        return plain(tables.unguarded(text)).lstrip("0")  # a spreadsheet drops leading zeros

    for path in paths:
        table, by_text = tables.read_table(path, known={reviews.DECISION, "record row"}), dict[str, int]()
        if table.find(reviews.DECISION) is None or table.find("record_row") is None:
            raise FileFormatError(
                f"{path} is not a review from `mapgym dedupe --review`: it lacks decision or record_row."
            )
        columns = (
            zip(table.values(f"{n}_row"), table.values(n), strict=True) for n in ("record", "match", "runner_up")
        )
        found = reviews.decided(table, *([each if each[0] else () for each in column] for column in columns))
        for pairs, own in zip((confirmed, refused), found, strict=True):
            for pair in own:
                rows = []
                for place, text in (each or ("", "") for each in pair):
                    row = row_at.get(place)
                    if row is None or (text and letters(texts[row][:SHOWN]) != letters(text)):
                        by_text = by_text or {letters(each[:SHOWN]): k for k, each in enumerate(texts)}
                        row = by_text.get(letters(text)) if text else None
                    if row is None:
                        raise FileFormatError(
                            f"{path} speaks of row {place!r} as {text[:80]!r}, and the table has no such row. "
                            "Use the table and the --fields that the review was made with."
                        )
                    rows.append(row)
                pairs.append((rows[0], rows[1]))
    if paths and not confirmed and not refused:
        say(f"mapgym: {paths[0]} holds no decision, so there is nothing to learn from.")
    return confirmed, refused
