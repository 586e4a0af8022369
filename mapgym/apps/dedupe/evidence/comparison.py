"""Finding the pairs of rows that are worth comparing, and comparing them without knowing what the columns mean."""

import itertools
import math
import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from scipy import sparse

from mapgym.apps.dedupe.columns.measures import Measure, close_pairs
from mapgym.apps.dedupe.evidence.agreement import EQUAL, MISSING, Agreement, levels
from mapgym.apps.dedupe.evidence.leftovers import leftovers
from mapgym.apps.dedupe.records import LONGEST_CELL, Records
from mapgym.learning import embeddings, text
from mapgym.learning.neighbours import distinct_pairs, nearest
from mapgym.tasks.pairwise import Evidence, Knowledge

SHORTLIST, CLOSE, MOST = 10, 0.35, 100  # neighbours of a row; and up to MOST of those whose cosine is CLOSE
FLOOR = 0.15  # pairs whose words and letters are both less alike than this are dropped
SLIP = 0.75  # in an exact column, what each typing error leaves of the similarity
KEYED, SAMPLE = 7, 20_000  # columns that make keys; random pairs
_WHOLE_NUMBER, _SPACED_DIGITS = re.compile(r"(-?\d+)\.0+$"), re.compile(r"[\d ]+")


class _PreparedField(NamedTuple):
    codes: np.ndarray  # by row: its text's number, or -1 if it is empty
    texts: np.ndarray
    runs: sparse.csr_array
    counts: np.ndarray
    worth: float  # from 0 to 1: how unlikely two rows are to agree by chance
    numeric: bool
    measure: Measure | None = None  # of a column of quantities
    is_exact: bool = False  # whether two cells that are more than a slip apart count as different


def _normal(cell: str) -> str:
    """Numbers are written in many ways, so one with no letters loses its spaces and punctuation."""
    whole_number = _WHOLE_NUMBER.match(cell[:LONGEST_CELL])
    found = text.plain(whole_number[1] if whole_number else cell[:LONGEST_CELL])
    return found.replace(" ", "") if _SPACED_DIGITS.fullmatch(found) else found


def _field(cells: Sequence[str]) -> _PreparedField:
    distinct, places = text.numbered(["", *cells])  # so the empty text is the first, whether or not a cell is empty
    texts, codes = distinct[1:], places[1:] - 1
    counts = np.bincount(codes[codes >= 0], minlength=len(texts))
    chance = (counts @ (counts - 1) + 0.1) / (counts.sum() ** 2 + 10)
    worth = min(-math.log(chance) / math.log(min(len(cells), 300) + 10), 1.0)
    numeric = sum(each.isdigit() for each in texts) > 0.7 * len(texts)
    return _PreparedField(codes, np.array(texts, object), text.tfidf_of_runs(texts), counts, worth, numeric)


def _similarity(field: _PreparedField, pairs: np.ndarray) -> np.ndarray:
    """From 0 to 1, which only equal texts reach; NaN where one is empty."""
    if field.measure is not None:
        return field.measure.similarity(pairs)
    codes = field.codes[pairs]
    found = np.where(codes.min(axis=1) < 0, np.nan, 1).astype(np.float32)
    differing = np.flatnonzero((codes.min(axis=1) >= 0) & (codes[:, 0] != codes[:, 1]))
    if len(differing):
        keys, place = np.unique(np.sort(codes[differing], axis=1) @ [len(field.texts), 1], return_inverse=True)
        a, b = np.divmod(keys, len(field.texts))
        first, second, text_pairs = field.texts[a], field.texts[b], np.column_stack([a, b])
        edits = process.cpdist(first, second, scorer=OSA.normalized_similarity)
        shared = 0 if field.numeric else text.dots(field.runs, field.runs, text_pairs)
        alike = np.minimum(np.maximum(edits**2, shared), 0.99)
        if field.is_exact:
            slips = process.cpdist(first, second, scorer=OSA.distance)
            texts = field.texts.tolist()
            is_part = text.contains(texts, texts, text_pairs)
            alike = np.minimum(alike, SLIP ** np.where(is_part, 1, slips))
        found[differing] = alike[place]
    return found


def _shortlist(problem: Records, fields: list[_PreparedField], whole: list[str], terms: sparse.csr_array) -> np.ndarray:
    """Rows that share rare terms, or the beginnings of two cells; and, for very common rows, neighbours in order."""
    keyed = sorted(fields, key=lambda field: -field.worth)[:KEYED]
    starts = [
        np.append(np.unique([t[: 3 + 3 * f.numeric] for t in f.texts], return_inverse=True)[1], -1)[f.codes]
        for f in keyed
    ]
    blocks = [terms]
    for a, b in itertools.combinations(starts, 2):
        rows = np.flatnonzero((a >= 0) & (b >= 0))
        _, key, uses = np.unique(a[rows].astype(np.int64) << 32 | b[rows], return_inverse=True, return_counts=True)
        weight = np.log((len(whole) + 1) / uses[key]) / math.log(len(whole) + 1) / math.sqrt(math.comb(len(starts), 2))
        blocks.append(sparse.csr_array((weight, (rows, key)), (len(whole), len(uses) + 1)))
    vectors = text.unit(sparse.hstack(blocks, format="csr"))
    if problem.sides is not None:
        left, right = (np.flatnonzero(np.equal(problem.sides, side)) for side in (0, 1))
        forth, back = (
            nearest(vectors[left], vectors[right], SHORTLIST),
            nearest(vectors[right], vectors[left], SHORTLIST),
        )
        found = np.concatenate([forth, back[:, ::-1]])
        return np.column_stack([left[found[:, 0]], right[found[:, 1]]])
    order = np.array(sorted(range(len(whole)), key=whole.__getitem__), np.int64)
    near = nearest(vectors, vectors, SHORTLIST, skip_own=True, close=(CLOSE, MOST))
    return np.concatenate([near, np.column_stack([order[:-1], order[1:]])])


def evidence(
    problem: Records, knowledge: Knowledge, measures: Mapping[str, Measure] | None = None, exact: Container[str] = ()
) -> Evidence:
    """Columns that have one of the `measures` are compared by it, and their digits are no words of the row.

    In the `exact` columns it is the number of typing errors that counts, however long the cells are.
    """
    measures = measures or {}
    size = problem.size
    cells = [text.each_distinct(_normal, column) for column in problem.fields.values()]
    named = dict(zip(problem.fields, cells, strict=True))
    fields = [
        _field(column)._replace(measure=measures.get(name), is_exact=name in exact) for name, column in named.items()
    ]
    wordy = [column for name, column in named.items() if name not in measures] or cells
    whole = [" ".join(filter(None, row)) for row in zip(*wordy, strict=True)]
    words, runs = text.tfidf(whole, str.split), text.tfidf_of_runs(whole)
    pairs = _shortlist(
        problem, fields, whole, text.unit(sparse.hstack([words, text.tfidf(whole, _halves)], format="csr"))
    )
    if knowledge.embeddings:
        vectors = embeddings.embed(knowledge.embeddings, problem.texts())
        pairs = np.concatenate([pairs, embeddings.closest(vectors, vectors, 4)])
    pairs = distinct_pairs(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1))
    alike = np.maximum(text.dots(words, words, pairs), text.dots(runs, runs, pairs)) >= FLOOR
    if len(measures) > 1:  # two names of one place may have nothing in common
        near = close_pairs(list(measures.values()))
        pairs, alike = np.concatenate([pairs, near]), np.concatenate([alike, np.ones(len(near), bool)])
    if knowledge.embeddings:
        alike |= embeddings.cosines(vectors, vectors, pairs) >= 0.6
    pairs = distinct_pairs(np.concatenate([pairs[alike], np.sort(np.array(problem.hints, np.int64).reshape(-1, 2))]))
    if problem.sides is not None:
        pairs = pairs[np.asarray(problem.sides)[pairs].sum(axis=1) == 1]

    columns = _whole_rows(whole, words, runs, pairs) | leftovers(whole, pairs)
    if knowledge.embeddings:
        columns["embedding"] = embeddings.cosines(vectors, vectors, pairs)
    similarity = np.array([_similarity(field, pairs) for field in fields])
    by_field, rarity = _by_field(fields, pairs, similarity)
    # With one column, the row as a whole is all there is, and so it counts differently.
    single = 1 / max(sum(field.worth * (field.codes >= 0).mean() for field in fields), 1)
    columns |= {f"{name}.single": column * single for name, column in columns.items()} | by_field
    columns["single"] = np.full(len(pairs), single)

    drawn = np.random.default_rng(0).integers(size, size=(min(SAMPLE, size * size), 2))
    drawn = drawn[drawn[:, 0] != drawn[:, 1]]
    observed = levels(similarity)
    local = {
        f"{name}.{what}": values
        for name, own, level in zip(problem.fields, similarity, observed, strict=True)
        for what, values in (
            ("alike", np.nan_to_num(own - 0.5)),
            ("equal", level == EQUAL),
            ("missing", level == MISSING),
        )
    }
    by_chance = levels(np.array([_similarity(field, drawn) for field in fields]))
    columns = {name: column.astype(np.float32) for name, column in columns.items()}
    lengths = [np.mean([len(each.split()) for each in field.texts[:1000]] or [1]) for field in fields]
    independent = (1 - single) * min(3 / max(lengths), 1)
    return Evidence(pairs, columns, Agreement(observed, by_chance, rarity, independent), local)


def _halves(row: str) -> list[str]:
    """Terms that survive a typing error: the first and the last letters of each word, and pairs of beginnings."""
    found = row.split()
    ends = [part for word in found if len(word) > 4 for part in (f"{word[:4]}>", f"<{word[-4:]}")]
    return ends + [f"{a[:3]} {b[:3]}" for a, b in itertools.pairwise(found)]


def _whole_rows(
    whole: list[str], words: sparse.csr_array, runs: sparse.csr_array, pairs: np.ndarray
) -> dict[str, np.ndarray]:
    columns = {"words": text.dots(words, words, pairs), "runs": text.dots(runs, runs, pairs)}
    overall = (columns["words"] + columns["runs"]) / 2
    columns["squared"] = overall**2
    for name, vectors in (("words", words), ("runs", runs)):
        mass, present = vectors.power(2), (vectors > 0).astype(float)
        covered = [text.dots(mass, present, each) for each in (pairs, pairs[:, ::-1])]
        columns |= {f"{name}.covered.least": np.minimum(*covered), f"{name}.covered.most": np.maximum(*covered)}
    numbers = (text.tfidf(whole, lambda row: re.findall(r"\d+", row)) > 0).astype(float)
    shared, fewer = text.dots(numbers, numbers, pairs), numbers.sum(axis=1)[pairs].min(axis=1)
    columns["numbers.differ"] = (fewer - shared) / np.maximum(fewer, 1)

    best = np.zeros(len(whole))
    np.maximum.at(best, pairs.T.ravel(), np.tile(overall, 2))
    columns |= {"behind.least": best[pairs].min(axis=1) - overall, "behind.most": best[pairs].max(axis=1) - overall}
    # Duplicates have the same neighbours, however careless the table is.
    links = sparse.csr_array((overall**2, tuple(pairs.T)), (len(whole), len(whole)))
    company = text.unit(links + links.T + sparse.diags_array(best**2))
    columns["company"] = text.dots(company, company, pairs)
    columns["company.cubed"] = columns["company"] ** 3
    return columns


def _by_field(
    fields: list[_PreparedField], pairs: np.ndarray, similarity: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Sums over the columns; and how much rarer than usual the values are on which a pair agrees, as a log ratio."""
    size, given, alike = len(fields[0].codes), ~np.isnan(similarity), np.nan_to_num(similarity)
    worth = np.array([field.worth for field in fields], np.float32)
    total = worth @ given + 0.01
    surprise, rarity = np.zeros(len(pairs)), np.zeros(len(pairs))
    for field, own in zip(fields, alike, strict=True):
        uses = np.append(field.counts, 1)[field.codes[pairs]].max(axis=1)
        surprise += np.log((size + 20) / uses) * own * (own >= 0.5)
        rarity += np.log((field.counts @ field.counts + 1) / (field.counts.sum() + 1) / uses) * (own == 1)
    clashing = worth @ (given & (alike < 0.3))
    # The columns whose values seldom repeat are those that tell one thing from another.
    variety = np.array([len(field.texts) / max(field.counts.sum(), 1) for field in fields], np.float32)
    telling = (variety / max(variety.max(), 0.01)) ** 3
    named = telling * [not field.numeric and not field.measure for field in fields]
    columns = {
        "telling.agreement": telling @ alike / (telling @ given + 0.01),
        "telling.best": (telling[:, None] * alike).max(axis=0),
        "telling.clash": (named[:, None] * given * (1 - alike)).max(axis=0),
        "telling.clashes": telling @ (given & (alike < 0.5)) / (telling @ given + 0.01),
        "agreement": worth @ alike / total,
        "agreement.equal": worth @ (alike == 1) / total,
        "agreement.close": worth @ (alike >= 0.6) / total,
        "clashes": np.minimum(clashing, 3),
        "clashes.share": clashing / total,
        "clashes.any": np.minimum(clashing, 1),
        "clashes.numbers": np.minimum(
            (worth * [f.numeric and not f.measure for f in fields]) @ (given & (alike < 1)), 2
        ),
        "given": total / (worth.sum() + 0.01),
        "surprise": np.clip(surprise - math.log(size + 20), -10, 20) / 10,
    }
    return columns, rarity
